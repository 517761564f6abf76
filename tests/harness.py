"""What the Python suites share. It needs only the standard library; REACH names the command."""

import array
import json
import os
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).parents[1]
SCENE = "testsrc2=size={}:rate=30:duration={},gblur=sigma=1"


def ffmpeg(*arguments):
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True)


def make_video(path, *options, size="160x120", seconds=1):
    ffmpeg("-f", "lavfi", "-i", SCENE.format(size, seconds), *options, path)
    return path


def make_reach(path, distance=45):
    """A patch crosses a still ground once, in 0.8 s."""
    ffmpeg(
        "-filter_complex",
        "testsrc2=size=36x36,loop=-1:1[hand]; mandelbrot=size=160x120:rate=15,loop=-1:1[ground];"
        f"[ground][hand]overlay=x='62-{distance}*cos(PI*clip((t-0.3)/0.8,0,1))':y=42:format=yuv444",
        *("-t", 1.4, "-pix_fmt", "yuv420p", path),
    )
    return Path(path).read_bytes()


def set_matrix(source, target, degrees, mirror=False):
    """Has players turn an MP4 clockwise, after any mirroring. FFmpeg's option varies by release."""
    cos, sin = {0: (1, 0), 90: (0, 1), 180: (-1, 0), 270: (0, -1)}[degrees]
    sign = -1 if mirror else 1
    data = bytearray(Path(source).read_bytes())
    at = data.rindex(b"tkhd") + 44
    for index, value in {0: sign * cos, 1: sign * sin, 3: -sin, 4: cos}.items():
        struct.pack_into(">i", data, at + 4 * index, value << 16)
    Path(target).write_bytes(data)
    return target


def read_tensors(path):
    """A safetensors file of float32, as flat arrays by name."""
    data = Path(path).read_bytes()
    start = 8 + struct.unpack_from("<Q", data)[0]
    header = json.loads(data[8:start])
    header.pop("__metadata__", None)
    spans = {name: entry["data_offsets"] for name, entry in header.items()}
    return {name: array.array("f", data[start + a : start + b]) for name, (a, b) in spans.items()}


class CommandTest(unittest.TestCase):
    """The tests of a class share a folder, which is also the working directory."""

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.addClassCleanup(os.chdir, ROOT)
        os.chdir(folder.name)

    @staticmethod
    def launch(*arguments, **options):
        command = [os.environ["REACH"], *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=False, **options)

    @classmethod
    def reach(cls, *arguments, status=0):
        done = cls.launch(*arguments)
        assert (done.returncode, done.stderr) == (status, ""), done.stderr + done.stdout[:2000]
        return done.stdout

    @classmethod
    def report(cls, *arguments, status=0):
        return json.loads(cls.reach(*arguments, "--json", status=status))

    def refuses(self, arguments, *words, **options):
        """Exit status 2, one line with all the words, and no new file."""
        before = set(Path().rglob("*"))
        done = self.launch(*arguments, **options)
        self.assertEqual((done.returncode, done.stdout), (2, ""), done.stderr)
        self.assertEqual(done.stderr.count("\n"), 1, done.stderr)
        for word in words:
            self.assertIn(str(word), done.stderr)
        self.assertEqual(set(Path().rglob("*")), before)
