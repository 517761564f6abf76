"""Takes the seat of someone outside the checkout. It builds the last commit, twice."""

import json
import os
import re
import shutil
import subprocess
import tarfile
import unittest
from pathlib import Path

from driver import Server
from harness import ROOT, CommandTest, ffmpeg

EXAMPLES = ROOT / "docs/examples"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]


def run(*command, **environment):
    arguments = list(map(str, command))
    done = subprocess.run(
        arguments, env=os.environ | environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, f"{arguments}\n{done.stdout[-3000:]}{done.stderr[-3000:]}"
    return done.stdout


def symbols(*arguments):
    lines = run("nm", "--format=posix", *arguments).splitlines()
    return {line.split()[0].split("@")[0] for line in lines if " " in line}


class Installed(CommandTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        run("git", "clone", "--no-local", ROOT, "clone")
        run("meson", "setup", "clone/build", "clone", "-Dtests=disabled")
        run("meson", "dist", "-C", "clone/build", "--no-tests", "--formats=gztar")
        with tarfile.open(next(Path("clone/build/meson-dist").glob("*.tar.gz"))) as archive:
            archive.extractall("archive")
        source, cls.prefix = next(Path("archive").iterdir()), Path("prefix").absolute()
        run(
            "meson",
            "setup",
            "build",
            source,
            f"--prefix={cls.prefix}",
            "--libdir=lib",
            "-Dtests=disabled",
        )
        run("meson", "install", "-C", "build")
        for folder in ("clone", "build"):
            shutil.rmtree(folder)
        source.rename("source")

        cls.library = cls.prefix / "lib"
        cls.model = cls.prefix / "share/reach/simulated.safetensors"
        os.environ["REACH"] = str(cls.prefix / "bin/reach")
        os.environ["PKG_CONFIG_PATH"] = str(cls.library / "pkgconfig")
        cls.reach("simulate", "--count", 1, "-o", ".")
        cls.video = "simulated-0001.mp4"
        cls.score = cls.report("assess", cls.video, "--model", cls.model)["score"]

    def example(self, name, package, *arguments):
        flags = run("pkg-config", "--cflags", "--libs", package).split()
        run("cc", "-std=c11", *STRICT, EXAMPLES / f"{name}.c", "-o", name, *flags)
        return run(f"./{name}", *arguments, LD_LIBRARY_PATH=str(self.library))

    def test_the_command_does_the_main_job(self):
        self.assertIn(f"{self.video},{self.score},", Path("manifest.csv").read_text())

    def test_the_server_scores_an_upload(self):
        options = "--model", self.model, "--demo"
        server = Server([os.environ["REACH"], "serve"], Path("clinic"), *options)
        self.addCleanup(server.stop)
        patient = server.first_clinician().add_patient("Patient 1")
        self.assertEqual(patient.assess(Path(self.video).read_bytes())["score"], self.score)

    def test_the_examples(self):
        self.assertIn(
            f"Score {self.score},", self.example("assess", "reach-media", self.model, self.video)
        )
        self.assertLess(len((EXAMPLES / "assess.c").read_text().splitlines()), 50)
        self.assertIn("simulation", self.example("frames", "reach", self.model))
        self.assertIn("Brighter: 0.881", self.example("graph", "reach"))  # 1 / (1 + exp(-2))
        for name, corner in (("a.png", "3:1"), ("b.png", "0:0")):
            crop = f"format=rgb24,crop=200:200:{corner}"
            ffmpeg(
                "-f",
                "lavfi",
                "-i",
                "mandelbrot",
                "-frames:v",
                1,
                "-vf",
                f"scale=240:240,{crop}",
                name,
            )
        self.assertEqual(
            self.example("flow", "reach", "a.png", "b.png"), "3.0 pixels right, 1.0 down\n"
        )

    def test_the_static_libraries(self):
        flags = run("pkg-config", "--cflags", "--libs", "--static", "reach").split()
        flags[flags.index("-lreach")] = self.library / "libreach.a"
        run("cc", EXAMPLES / "frames.c", "-o", "static", "-Wl,--as-needed", *flags)
        self.assertIn("Score", run("./static", self.model))
        self.assertTrue((self.library / "libreach-media.a").exists())

    def test_cmake(self):
        run("cmake", "-S", EXAMPLES, "-B", "cmake")
        run("cmake", "--build", "cmake")
        self.assertIn(f"Score {self.score},", run("cmake/assess", self.model, self.video))

    def test_as_a_subproject_with_clang_and_without_video_or_server(self):
        shutil.copytree(EXAMPLES, "host")
        shutil.copytree("source", "host/subprojects/reach")
        options = ["-Dreach:media=disabled", "-Dreach:server=disabled", "-Dreach:werror=true"]
        run("meson", "setup", "host/build", "host", *options, CC="clang", PKG_CONFIG_PATH="")
        run("ninja", "-C", "host/build")
        compiled = json.loads(Path("host/build/compile_commands.json").read_text())
        for source in ("/kernels/gemm.c", "/ops/winograd.c"):  # the host's own type is "debug"
            commands = [entry["command"] for entry in compiled if entry["file"].endswith(source)]
            self.assertEqual({re.findall(r" -O(\w)", line)[-1] for line in commands}, {"3"})
        self.assertIn("Score", run("host/build/frames", self.model))
        Path("pictures").mkdir()
        ffmpeg("-i", self.video, "pictures/%d.png")
        bare = "host/build/subprojects/reach/tools/reach/reach"
        self.assertIn(f"Score: {self.score} ", run(bare, "assess", "pictures", "-m", self.model))
        with self.assertRaisesRegex(AssertionError, "only a folder of PNGs"):
            run(bare, "assess", self.video)

    def test_each_header_stands_alone(self):
        headers = sorted((self.prefix / "include/reach").iterdir())
        self.assertEqual([h.name for h in headers], sorted(os.listdir(ROOT / "include/reach")))
        for header in headers:
            run("cc", "-std=c11", "-xc", "-fsyntax-only", *STRICT, header)
            run("c++", "-std=c++11", "-xc++", "-fsyntax-only", *STRICT, header)

    def test_the_libraries_export_their_headers_and_nothing_else(self):
        text = "".join(path.read_text() for path in (self.prefix / "include/reach").iterdir())
        declared = set(re.findall(r"^REACH_API[^(]*?(\w+)\(", text, re.M))
        shared = [self.library / f"{name}.so" for name in ("libreach", "libreach-media")]
        self.assertEqual(symbols("-D", "--defined-only", *shared), declared)
        inner = symbols("-g", "--defined-only", *self.library.glob("*.a"))
        self.assertEqual({name for name in inner if not name.startswith("reach_")}, set())

    def test_the_core_is_a_quiet_guest(self):
        core = self.library / "libreach.so"
        loud = (
            r"abort|_?exit|__assert_fail|(__)?v?[fd]?printf(_chk)?|puts|putchar|perror|std(out|err)"
        )
        self.assertEqual({name for name in symbols("-Du", core) if re.fullmatch(loud, name)}, set())
        self.assertNotRegex(run("ldd", core), r"libav|libsw|microhttpd|sqlite|sodium|c\+\+|blas")

    def test_the_man_page_and_completion_know_every_option(self):
        page = run(
            "man", "--warnings", "-l", self.prefix / "share/man/man1/reach.1", MANWIDTH="200"
        )
        script = self.prefix / "share/bash-completion/completions/reach"

        def complete(*words):
            code = '. "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _reach "$1"; '
            code += 'echo "${COMPREPLY[@]}"'
            return run("bash", "-c", code, script, os.environ["REACH"], *words).split()

        self.assertEqual(complete("ass"), ["assess"])
        self.assertEqual(complete("assess", "--mo"), ["--model"])
        for command in complete("")[:-2]:
            section = page.split(f"\n   reach {command} ")[1].split("Example:")[0]
            for option in complete(command, "-")[:-1]:
                self.assertIn(option, section)


if __name__ == "__main__":
    unittest.main()
