"""A program may read a video again and again, through the library."""

import ctypes as c
import math
import os
import unittest
from pathlib import Path

from harness import CommandTest, make_video
from videos import OPEN_GOP, copy

SIDE = 16


class Image(c.Structure):
    _fields_ = (
        ("pixels", c.c_void_p),
        *((name, c.c_size_t) for name in ("width", "height", "stride")),
    )


class Frame(c.Structure):
    _fields_ = (("image", Image), ("preview", Image), ("time_s", c.c_double))


class Source(c.Structure):
    _fields_ = (
        ("name", c.c_char_p),
        *((name, c.c_size_t) for name in ("width", "height", "frame_count")),
        ("times_s", c.POINTER(c.c_double)),
        ("read", c.CFUNCTYPE(c.c_int, *[c.c_void_p] * 4)),
        ("rewind", c.CFUNCTYPE(c.c_int, *[c.c_void_p] * 2)),
    )


@unittest.skipIf(os.environ["REACH_SANITIZED"], "Python cannot load a sanitized library")
class Rewind(CommandTest):
    def open(self, name):
        build = Path(os.environ["REACH"]).parents[2]
        library = c.CDLL(str(next(build.glob("lib/**/libreach-media.so"))))
        library.reach_media_silence()
        context, source = c.c_void_p(), c.POINTER(Source)()
        self.assertEqual(library.reach_context_create(None, c.byref(context), None), 0)
        self.addCleanup(library.reach_context_destroy, context)
        self.assertEqual(
            library.reach_source_open_video(context, name.encode(), c.byref(source), None), 0
        )
        self.addCleanup(library.reach_source_close, source)
        return source.contents

    def read(self, source, wanted):
        """The frames' times and pixels. It rewinds after them."""
        pixels, frames = c.create_string_buffer(3 * SIDE * SIDE), []
        frame, count = Frame(Image(c.addressof(pixels), SIDE, SIDE)), c.c_size_t(1)
        while count.value and len(frames) < wanted:
            self.assertEqual(source.read(c.byref(source), c.byref(frame), c.byref(count), None), 0)
            frames += [(frame.time_s, pixels.raw)] * count.value
        self.assertEqual(source.rewind(c.byref(source), None), 0)
        return frames

    def test_it_rewinds_from_any_point(self):
        make_video("whole.mp4", *OPEN_GOP, size="96x64")
        make_video("mpeg4.mp4", "-c:v", "mpeg4", "-g", 12, "-bf", 2, size="96x64")
        late = ["-ss", 0.1, "-copyinkf"]
        for name, count in {
            "whole.mp4": 30,
            copy("whole.mp4", "late.mkv", *late): 18,
            copy("mpeg4.mp4", "late.avi", *late): 18,  # which announces more than it shows
            copy("whole.mp4", "whole.avi"): 30,  # which announces other times
        }.items():
            with self.subTest(name):
                source = self.open(name)
                self.read(source, 3)
                first = self.read(source, source.frame_count)
                self.assertEqual((len(first), source.frame_count), (count, count))
                expected = list(zip(source.times_s[:count], (p for _, p in first), strict=True))
                for wanted in (0, 5, count, math.inf, 0, 1, math.inf):
                    self.assertEqual(self.read(source, wanted), expected[: min(wanted, count)])
