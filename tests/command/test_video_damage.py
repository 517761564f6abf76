"""Damage to the picture is refused. Damage elsewhere is not, nor is a want of memory called so."""

import os
import random
import re
import resource
import unittest
from pathlib import Path

from harness import ffmpeg, make_video
from videos import CLOSED_GOP, HEVC, VideoTest, copy

PACKET = 188
PICTURE, SOUND = 0x100, 0x101


def transport_packets(path):
    data = Path(path).read_bytes()
    return [data[at : at + PACKET] for at in range(0, len(data), PACKET)]


def places_of(packets, stream):
    return [i for i, p in enumerate(packets) if int.from_bytes(p[1:3], "big") & 0x1FFF == stream]


class Damage(VideoTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        make_video("h264.mp4", *CLOSED_GOP, size="96x64", seconds=2)
        make_video("hevc.mp4", *HEVC, size="96x64", seconds=2)
        ffmpeg("-i", "h264.mp4", "-f", "lavfi", "-i", "sine=d=2", "-c:v", "copy", "sound.ts")

    def test_lost_sound_is_passed_over_but_not_lost_picture(self):
        packets = transport_packets("sound.ts")
        lost = places_of(packets, SOUND)[20]
        Path("lost.ts").write_bytes(b"".join(packets[:lost] + packets[lost + 1 :]))
        self.assert_same("lost.ts", "h264.mp4")
        for lost in random.Random(1).sample(places_of(packets, PICTURE)[1:-1], 6):
            with self.subTest(lost):
                Path("lost.ts").write_bytes(b"".join(packets[:lost] + packets[lost + 1 :]))
                self.refuses_video("lost.ts", "damaged")

    def test_an_upload_that_stopped_within_the_sound_is_refused(self):
        packets = transport_packets("sound.ts")
        Path("half.ts").write_bytes(b"".join(packets[: places_of(packets, SOUND)[40]]))
        self.refuses_video("half.ts", "cut short")

    def test_half_an_upload_in_the_rarer_containers_is_refused(self):
        for name, codec in (("a.wmv", "wmv2"), ("a.ogv", "libtheora"), ("a.flv", "libx264")):
            ffmpeg("-i", "sound.ts", "-c:v", codec, "-q:v", 7, "-ar", 44100, name)
            self.pixels(name)
            whole = Path(name).read_bytes()
            half = whole[: len(whole) * 7 // 10]
            for contents in (half, half.ljust(len(whole), b"\0")):
                with self.subTest(name, size=len(contents)):
                    Path(name).write_bytes(contents)
                    self.refuses_video(name, "cut short")

    def test_a_cut_mpeg4_stream_does_not_abort_the_decoder(self):
        ffmpeg("-i", "h264.mp4", "-c:v", "mpeg4", "-q:v", 2, "-f", "m4v", "whole.m4v")
        whole = Path("whole.m4v").read_bytes()
        starts = [picture.start() for picture in re.finditer(b"\0\0\1\xb6", whole)]
        for picture in (24, 30, 36):
            Path("cut.m4v").write_bytes(whole[: (starts[picture] + starts[picture + 1]) // 2])
            self.refuses(["assess", "cut.m4v", "--threads", 2], "damaged")

    def test_lost_sound_at_the_end_may_have_taken_frames_with_it(self):
        ffmpeg("-i", "h264.mp4", "-f", "lavfi", "-i", "sine=d=4", "-c:v", "copy", "long.ts")
        packets = transport_packets("long.ts")
        last_frame = [i for i in places_of(packets, PICTURE) if packets[i][1] & 0x40][-1]
        resumes = [i for i in places_of(packets, SOUND) if i > last_frame][2]
        Path("lost.ts").write_bytes(b"".join(packets[:last_frame] + packets[resumes:]))
        self.refuses_video("lost.ts", "damaged")

    def test_a_damaged_message_is_passed_over(self):
        """The encoder's note of its settings follows its size and an identifier of 16 bytes."""
        for source, target in (
            ("h264", "a.mp4"),
            ("h264", "a.ts"),
            ("hevc", "a.mp4"),
            ("hevc", "a.ts"),
        ):
            with self.subTest(source, container=target):
                data = bytearray(Path(copy(f"{source}.mp4", target)).read_bytes())
                for note in re.finditer(rb"x264 - core|x265 \(build", data):
                    data[note.start() - 17] = 255
                Path(target).write_bytes(data)
                self.assert_same(target, f"{source}.mp4")

    def test_damaged_messages_never_crash(self):
        whole, generator = Path("h264.mp4").read_bytes(), random.Random(2)
        start = whole.index(b"mdat") + 9  # past the unit's length and its header
        for _ in range(6):
            noise = bytes(generator.choice([0, 1, 3, 6, 47, 128, 255]) for _ in range(24))
            noise = re.sub(b"\0\0[\0\1]", b"\0\0\3", noise)
            Path("noise.mp4").write_bytes(whole[:start] + noise + whole[start + len(noise) :])
            self.assertEqual(len(self.pixels("noise.mp4")), len(self.pixels("h264.mp4")))

    def test_hevc_frames_that_lack_a_reference_are_not_made_up(self):
        units = Path(copy("hevc.mp4", "whole.hevc")).read_bytes().split(b"\0\0\1")
        referenced = [i for i, unit in enumerate(units) if unit[:2] == b"\2\1"]
        del units[referenced[5]]
        Path("gap.hevc").write_bytes(b"\0\0\1".join(units))
        for threads in (1, 2):
            self.refuses(["assess", "gap.hevc", "--threads", threads], "damaged")

    def test_a_damaged_first_keyframe_is_not_taken_for_a_trim(self):
        for target in ("first.mp4", "first.h264", "first.ts"):
            with self.subTest(target):
                data = bytearray(Path(copy("h264.mp4", target)).read_bytes())
                data[data.index(b"\x65\x88")] = 0x61
                Path(target).write_bytes(data)
                self.refuses_video(target, "damaged")

    @unittest.skipIf(os.environ["REACH_SANITIZED"], "the sanitizers reserve terabytes")
    def test_a_want_of_memory_is_never_called_damage(self):
        ffmpeg(
            "-i", "h264.mp4", "-frames:v", 8, "-s", "2560x1440", "-preset", "veryfast", "big.mp4"
        )
        statuses = set()
        for megabytes in range(24, 250, 20):
            limit = (megabytes << 20,) * 2
            done = self.launch(
                *(
                    "preprocess",
                    "big.mp4",
                    "--whole",
                    "--model",
                    "model",
                    "-o",
                    "big",
                    "--threads",
                    4,
                ),
                timeout=60,
                preexec_fn=lambda limit=limit: resource.setrlimit(resource.RLIMIT_DATA, limit),
            )
            if done.stderr.startswith("reach: model:"):  # it did not come as far as the video
                continue
            self.assertIn(done.returncode, (0, 3), f"{megabytes} MB: {done.stderr}")
            self.assertNotIn("damaged", done.stderr)
            statuses.add(done.returncode)
        self.assertEqual(statuses, {0, 3})
