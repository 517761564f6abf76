"""Every option of every command that names an output: what it replaces, and who may read it."""

import json
import os
import re
import shutil
import stat
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from harness import ROOT, CommandTest, make_video
from safetensors.numpy import save_file
from test_triangulate import SKELETONS, person, sighted
from trials import make_trial


@dataclass
class Writer:
    """A command line that lacks only the output's name."""

    line: str
    kind: str  # what it may replace besides its own file has this kind too
    private: str = ""  # an input whose permissions the output must follow
    name: str = "out"
    inside: str = ""  # the file that it writes into a folder

    @property
    def option(self):
        words = self.line.split()
        return words[0], words[-1]


FLOW = "flow frames/1.png frames/2.png --output"
SIMULATE = "simulate --count 1 --height 32 --output"
TRACK = "track trial --side SIDE"
WRITERS = [
    Writer("assess reach.mp4 --report", "assessment", "reach.mp4"),
    Writer("assess reach.mp4 --output", "videos", "reach.mp4"),
    Writer("assess reach.mp4 --repetitions", "a video's repetitions", "reach.mp4"),
    Writer("assess reach.mp4 --series", "a video's series", "reach.mp4"),
    Writer("preprocess reach.mp4 --whole --model seeded --output", "dump", "reach.mp4"),
    Writer(FLOW, "flo", "frames/2.png"),
    Writer(FLOW, "picture", "frames/1.png", name="out.png"),
    Writer("flow frames --output", "flo", "frames/3.png", inside="000001.flo"),
    Writer("convert seeded --provenance unknown --output", "model", "seeded"),
    Writer("seed --small --output", "untrained"),
    Writer("dump --model seeded inputs --output", "dump", "inputs"),
    Writer("bench --model seeded --runs 1 --video reach.mp4 --trace", "trace", "reach.mp4"),
    Writer(SIMULATE, "simulated video", inside="simulated-0001.mp4"),
    Writer(SIMULATE, "simulated joints", inside="simulated-0001.trc"),
    Writer(SIMULATE, "simulated manifest", inside="manifest.csv"),
    Writer("split study.csv --output", "side", "study.csv", inside="train.csv"),
    Writer("split study.csv --output", "side", "study.csv", inside="test.csv"),
    Writer("batch study.csv --output", "scores", "other.mp4"),
    Writer("batch study.csv -o /dev/null --repetitions", "a study's repetitions", "other.mp4"),
    Writer("batch study.csv -o /dev/null --series", "a study's series", "other.mp4"),
    Writer("eval scores.csv --picture", "confusion", "scores.csv", name="out.svg"),
    Writer(f"{TRACK} --output", "tracked", "trial/cam02.mp4"),
    Writer(f"{TRACK} --output /dev/null --overlay", "overlay", "trial/cam01.mp4"),
    Writer(
        "triangulate --calibration trial/calibration.toml --skeleton coco17 --rate 30"
        " keypoints/cam01 keypoints/cam02 keypoints/cam03 --output",
        "tracked",
        "keypoints/cam02",
    ),
    Writer("kinematics trial/truth.trc --output", "measures", "trial/truth.trc"),
    Writer("kinematics trial/truth.trc --report", "movement", "trial/truth.trc"),
    Writer("kinematics trial/truth.trc --repetitions", "an arm's repetitions", "trial/truth.trc"),
    Writer("kinematics trial/truth.trc --series", "an arm's series", "trial/truth.trc"),
    Writer("plan --list --output", "never"),
]
# The other options that name a path. A new one fails the test until it is in one list or the other.
INPUTS = {"--model", "--labels", "--video", "--inputs", "--calibration", "--content"}
INPUTS |= {"--tls-cert", "--tls-key"}
# These take a clinic's folder, and replace nothing; tests/home covers them.
OWN_FOLDER = {(command, "--data") for command in ("serve", "backup", "restore")}
OWN_FOLDER |= {("backup", "--output")}


def write_keypoints(cameras):
    """A swaying body in COCO's 17 points, as each camera sees it."""
    points = person(SKELETONS["coco17"].split(), 1)
    for camera, frames in zip(cameras, sighted(cameras, points), strict=True):
        Path("keypoints", camera.name).mkdir(parents=True)
        for i, frame in enumerate(frames):
            people = {"people": [{"pose_keypoints_2d": frame.ravel().tolist()}]}
            Path("keypoints", camera.name, f"a_{i:012}_keypoints.json").write_text(
                json.dumps(people)
            )


class Outputs(CommandTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.addClassCleanup(os.umask, os.umask(0o022))
        make_video("reach.mp4", size="32x24", seconds=0.15)
        make_video("other.mp4", size="48x24", seconds=0.15)
        Path("frames").mkdir()
        make_video("frames/%d.png", size="32x24", seconds=0.1)
        cls.reach("seed", "--small", "-o", "small")
        cls.reach("convert", "small", "--frames", 17, "--size", 16, "-o", "seeded")
        cls.reach("preprocess", "reach.mp4", "--model", "seeded", "-o", "inputs")
        Path("study.csv").write_text("video,label,patient\nreach.mp4,1,A\nother.mp4,2,B\n")
        Path("scores.csv").write_text("video,label,score\nreach.mp4,1,1\nother.mp4,2,1\n")
        side, cameras = make_trial("trial", 1, seconds=1.5, count=3)
        cls.side = side
        write_keypoints(cameras)

    def setUp(self):
        self.addCleanup(shutil.rmtree, "work")
        Path("work").mkdir()

    def prepare(self, writer, content=None, mode=0o644):
        """Gives the command line and the file that it writes, which first holds `content`."""
        shutil.rmtree("work")
        target = Path("work", writer.name, writer.inside)
        (target.parent if content is not None else Path("work")).mkdir(parents=True)
        if content is not None:
            target.write_bytes(content)
            target.chmod(mode)
        return [*writer.line.replace("SIDE", self.side).split(), f"work/{writer.name}"], target

    def succeeds(self, arguments):
        """The videos are too brief to hold a reach, for which a batch's rows get an error."""
        self.reach(*arguments, status=int(arguments[0] == "batch"))

    def written_by(self, writer):
        arguments, target = self.prepare(writer)
        self.succeeds(arguments)
        return target.read_bytes()

    def others_files(self):
        self.reach("convert", "seeded", "--provenance", "clinical", "-o", "work/clinical")
        save_file({"input.rgb": np.zeros((1, 3, 17, 16, 16), "f4")}, "work/reference")
        save_file({"conv1.weight": np.zeros((4, 3, 7, 7, 7), "f4")}, "work/checkpoint")
        paths = ["reach.mp4", "frames/1.png", "trial/truth.trc", "trial/calibration.toml"]
        paths += ["scores.csv", "work/clinical", "work/reference", "work/checkpoint"]
        return {path: Path(path).read_bytes() for path in paths} | {
            "clinical scores": b"file,patient,fugl_meyer,score,error\na.trc,A,41,2,none\n",
            "a page": b"<!DOCTYPE html>\n<title>Notes</title>\n",
            "a drawing": b"<svg xmlns='http://www.w3.org/2000/svg'></svg>\n",
            "a byte": b"x",
        }

    def test_no_option_is_left_out(self):
        found = {
            (command, option)
            for command in re.findall(r"^  (\w+) ", self.reach("--help"), re.M)
            for option in re.findall(
                r"(--[\w-]+) (?:FILE|FOLDER|PATH|PAGE|MODEL|DUMP|VIDEO|BACKUP|\S+\.\w+)\b",
                self.reach(command, "--help").split("\n\n")[2],
            )
            if option not in INPUTS
        }
        self.assertEqual(found, {writer.option for writer in WRITERS} | OWN_FOLDER)

    def test_an_output_replaces_its_own_kind_and_nothing_else(self):
        files = self.others_files()
        files["model"] = (ROOT / "weights/simulated.safetensors").read_bytes()
        files |= {writer.kind: self.written_by(writer) for writer in WRITERS}
        for writer in WRITERS:
            own = {writer.kind} - {"never"} | ({"untrained"} if writer.kind == "model" else set())
            for kind, content in files.items():
                with self.subTest(writer.line, onto=kind):
                    arguments, target = self.prepare(writer, content)
                    before = target.stat().st_ino
                    if kind in own:
                        with open(target):  # so that the new file cannot have its number
                            self.succeeds(arguments)
                        self.assertNotEqual(target.stat().st_ino, before)
                    else:
                        done = self.launch(*arguments)
                        self.assertEqual((done.returncode, target.read_bytes()), (2, content))
                        self.assertIn(target.name, done.stderr)
            with self.subTest(writer.line, onto="a read-only file"):
                arguments, target = self.prepare(writer, files[writer.kind], 0o444)
                self.refuses(arguments, target.name, "read-only")

    def test_an_output_is_no_more_readable_than_its_input(self):
        for writer in WRITERS:
            with self.subTest(writer.line):
                arguments, target = self.prepare(writer)
                self.succeeds(arguments)
                self.assertEqual(stat.S_IMODE(target.stat().st_mode), 0o644)
                if not writer.private:
                    continue
                mode = Path(writer.private).stat().st_mode
                Path(writer.private).chmod(mode & ~0o077)
                done = self.launch(*arguments)
                Path(writer.private).chmod(mode)
                self.assertIn(done.returncode, (0, 1), done.stderr)
                self.assertEqual(stat.S_IMODE(target.stat().st_mode), 0o600)

    def test_a_link_is_judged_by_what_it_leads_to(self):
        Path("work/page.html").symlink_to("../other.mp4")
        self.refuses(["assess", "reach.mp4", "--report", "work/page.html"], "not replaced")

    def test_a_pattern_that_the_shell_expands_loses_no_file(self):
        before = Path("other.mp4").read_bytes()
        done = subprocess.run('"$REACH" assess --report *.mp4', shell=True, capture_output=True)
        self.assertEqual((done.returncode, Path("other.mp4").read_bytes()), (2, before))

    def test_two_outputs_cannot_share_a_name(self):
        both = ["kinematics", "trial/truth.trc", "-o", "work/x", "--report", "work/./x"]
        self.refuses(both, "share a name")

    def test_only_clinical_weights_replace_clinical_weights(self):
        for _ in range(2):
            self.reach("convert", "seeded", "--provenance", "clinical", "-o", "work/model")
        self.refuses(["convert", "seeded", "-o", "work/model"], "without clinical weights")
