"""A video is read in real time, or refused if nothing says what that is."""

import re
import struct
from pathlib import Path

from harness import ffmpeg, make_video
from videos import VideoTest, copy

ANDROID = "com.android.capture.fps"
APPLE = "com.apple.quicktime.full-frame-rate-playback-intent"


def encode(name, rate, *options, frames="1", sound=False):
    """The same 96 pictures, whatever `rate` the file gives them."""
    sources = ["-r", rate, "-i", "scene.y4m", *["-f", "lavfi", "-i", "sine=d=3"] * sound]
    timing = ["-vf", f"select='{frames}'", "-fps_mode", "passthrough"]
    ffmpeg(*sources, *timing, "-c:v", "libx264", "-qp", 0, *options, name)
    return name


def tag(key, value):
    return "-movflags", "use_metadata_tags", "-metadata", f"{key}={value}"


def set_edits(source, target, *edits):
    """Each is a start and a length in seconds of the media, and a speed. The header comes last."""
    data = bytearray(Path(source).read_bytes())
    movie_hz, media_hz = (
        struct.unpack_from(">I", data, data.rindex(box) + 16)[0] for box in (b"mvhd", b"mdhd")
    )
    entries = b"".join(
        struct.pack(
            ">Iii", round(length / speed * movie_hz), round(start * media_hz), int(speed * 65536)
        )
        for start, length, speed in edits
    )
    at = data.rindex(b"elst")
    data[at + 8 : at + 24] = struct.pack(">I", len(edits)) + entries
    for box in (b"moov", b"trak", b"edts", b"elst"):
        at = data.rindex(box) - 4
        struct.pack_into(">I", data, at, struct.unpack_from(">I", data, at)[0] + len(entries) - 12)
    Path(target).write_bytes(data)
    return target


def without_timing(parameters):
    """Ends a baseline stream's sequence parameter set before its usability information."""
    bits, at = "".join(f"{b:08b}" for b in parameters.replace(b"\0\0\3", b"\0\0")), 32
    for exp_golomb in (1, 1, 1, 1, 0, 1, 1, 0, 0, 0):
        at += 1 + exp_golomb * 2 * (bits.index("1", at) - at)
    size = (at + 9) // 8
    return int((bits[:at] + "01").ljust(8 * size, "0"), 2).to_bytes(size, "big")


class Time(VideoTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        make_video("scene.y4m", "-pix_fmt", "yuv420p", size="96x64", seconds=3.2)
        encode("120.mp4", 120)
        encode("30.mp4", 30)

    def test_androids_slow_motion_and_time_lapse_are_undone(self):
        self.assert_same(encode("slow.mp4", 30, *tag(ANDROID, "120.000000")), "120.mp4")
        self.assert_same(encode("loud.mp4", 30, *tag(ANDROID, 120), sound=True), "120.mp4")
        self.assert_same(encode("half.mp4", 30, *tag(ANDROID, 60)), encode("60.mp4", 60))
        self.assert_same(encode("lapse.mp4", 30, *tag(ANDROID, 10)), encode("10.mp4", 10))

    def test_slow_motion_keeps_the_place_of_dropped_frames(self):
        frames = "not(between(n,30,49))"
        slow = encode("slow.mp4", 30, *tag(ANDROID, 120), frames=frames)
        self.assert_same(slow, encode("gap.mp4", 120, frames=frames))

    def test_a_tag_does_not_change_what_plays_in_real_time(self):
        self.assert_same(encode("tagged.mp4", 120, *tag(ANDROID, 120)), "120.mp4")
        self.assert_same(encode("tagged.mov", 120, *tag(APPLE, 0)), "120.mp4")
        self.assert_same(encode("dim.mp4", 30, *tag(ANDROID, 60), sound=True), "30.mp4")
        self.assert_same(encode("dim.mp4", 15, *tag(ANDROID, 30)), encode("15.mp4", 15))
        self.assert_same(encode("fast.mp4", 120, *tag(ANDROID, 30)), "120.mp4")
        for value in (0, -120, "nan", "fast"):
            self.assert_same(encode("odd.mp4", 30, *tag(ANDROID, value)), "30.mp4")

    def test_an_edit_list_that_slows_a_part_is_undone(self):
        slowed = (0, 0.2, 1), (0.2, 0.2, 0.25), (0.4, 0.4, 1)
        self.assert_same(set_edits("120.mp4", "ramp.mov", *slowed), "120.mp4")
        trimmed = set_edits("120.mp4", "trimmed.mov", (0.1, 0.1, 1), (0.2, 0.3, 0.25))
        self.assert_same(trimmed, encode("part.mp4", 120, frames="between(n,12,59)"))

    def test_a_given_rate_overrules_the_file(self):
        self.assert_same("30.mp4", "120.mp4", "--rate", 120)
        self.assert_same(encode("slow.mp4", 30, *tag(ANDROID, 240)), "120.mp4", "--rate", 120)
        self.refuses(["assess", "30.mp4", "--rate", "1e7"], "rate must be")

    def test_a_bare_stream_has_the_rate_that_it_states(self):
        self.assert_same(encode("120.h264", 120), "120.mp4")

    def test_a_bare_stream_with_no_rate_needs_one(self):
        ffmpeg("-r", 120, "-i", "scene.y4m", "-c:v", "mjpeg", "-pix_fmt", "yuvj420p", "jpeg.mov")
        ffmpeg("-r", 120, "-i", "scene.y4m", "-profile:v", "baseline", "baseline.mp4")
        units = re.split(b"\0\0\0?\1", Path(copy("baseline.mp4", "bare.h264")).read_bytes())[1:]
        units = [without_timing(unit) if unit[0] & 31 == 7 else unit for unit in units]
        Path("bare.h264").write_bytes(b"".join(b"\0\0\0\1" + unit for unit in units))
        for bare, timed in (
            (copy("jpeg.mov", "bare.mjpeg"), "jpeg.mov"),
            ("bare.h264", "baseline.mp4"),
        ):
            with self.subTest(bare):
                self.refuses_video(bare, "does not state its frame rate", "--rate")
                self.assert_same(bare, timed, "--rate", 120)

    def test_frames_are_chosen_by_their_times(self):
        """A recorder that stores no frame while nothing changes shows the same as one that does."""
        frames = "not(between(n,5,40))"
        ffmpeg("-i", encode("sparse.mp4", 30, frames=frames), "-vf", "fps=30", "-qp", 0, "full.mp4")
        self.assertEqual(self.levels_apart("sparse.mp4", "full.mp4"), 0)
