"""What the tests of video files share."""

import statistics
from pathlib import Path

from harness import CommandTest, ffmpeg, make_video, read_tensors

LEVEL = 1 / 255 / 0.2737  # one grey level, in the network's units
X264 = ["-c:v", "libx264", "-g", 12, "-bf", 3, "-x264-params"]
CLOSED_GOP = [*X264, "b-adapt=0:scenecut=0"]
OPEN_GOP = [*X264, "b-adapt=0:scenecut=0:open-gop=1"]
HEVC = ["-c:v", "libx265", "-preset", "ultrafast", "-x265-params"]
HEVC += ["log-level=none:keyint=12:min-keyint=12"]


def copy(source, target, *options):
    ffmpeg("-i", source, "-c", "copy", *options, target)
    return target


def lossless(source, target, frames):
    """Those of a video's frames that an expression in `n` selects, 30 to a second."""
    ffmpeg("-i", source, "-vf", f"select='{frames}',setpts=N/30/TB", "-c:v", "ffv1", target)
    return target


def join(target, *parts):
    Path(target).write_bytes(b"".join(Path(part).read_bytes() for part in parts))
    return target


class VideoTest(CommandTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.reach("seed", "--small", "-o", "model")
        make_video("clean.mp4", "-c:v", "libx264", "-crf", "12")

    def inputs(self, video, *options):
        self.reach(
            "preprocess", "--whole", "--model", "model", "-o", "inputs", *options, "--", video
        )
        return read_tensors("inputs")

    def pixels(self, video):
        return self.inputs(video)["input.rgb"]

    def levels_apart(self, video, other):
        pairs = zip(self.pixels(video), self.pixels(other), strict=True)
        return statistics.fmean(abs(a - b) for a, b in pairs) / LEVEL

    def assert_same(self, video, other, *options):
        """The same frames are taken, and their flow, which depends on their times, is the same."""
        ours, expected = self.inputs(video, *options), self.inputs(other)
        self.assertTrue(ours["input.rgb"] == expected["input.rgb"], f"{video}: other frames")
        pairs = zip(ours["input.flow"], expected["input.flow"], strict=True)
        size = sum(map(abs, expected["input.flow"]))
        self.assertLess(sum(abs(a - b) for a, b in pairs), 0.03 * size, f"{video}: other times")

    def refuses_video(self, name, *words):
        self.refuses(
            ["preprocess", name, "--whole", "--model", "model", "-o", "out"], f"{name}: ", *words
        )
