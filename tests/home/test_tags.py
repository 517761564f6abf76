"""A kept video loses its tags, and keeps its frames, their times, its rotation and its sound."""

import random
import struct
from pathlib import Path

from clinic import ServerTest, pictures, probe
from harness import ffmpeg, make_video, set_matrix
from test_video_time import set_edits

PLACE = b"+48.8577+002.2950/"
TAGS = [
    *("-metadata", f"location={PLACE.decode()}", "-metadata", "title=At home"),
    *("-metadata", "comment=At home", "-metadata:s:v", "title=At home"),
    *("-metadata", "creation_time=2011-11-11T11:11:11Z"),
]
SOUND = ["-f", "lavfi", "-i", "sine=duration=0.4:sample_rate=44100"]
SMALL = {"size": "64x48", "seconds": 0.4}


def times(path):
    frames = probe(path, "frame=media_type,best_effort_timestamp_time")["frames"]
    stamps = [f.get("best_effort_timestamp_time") for f in frames if f.get("media_type") == "video"]
    return [float(each) - float(stamps[0]) for each in stamps if each and stamps[0]]


def tracks(path):
    return [each["codec_type"] for each in probe(path, "stream=codec_type")["streams"]]


class Tags(ServerTest):
    def setUp(self):
        self.server, _, self.patient = self.clinic("--keep-videos")

    def check_copy(self, path, media_type=None):
        result = self.patient.assess(Path(path).read_bytes())
        answer = self.kept_video(self.patient, result)
        self.assertEqual((answer.status, result["video_kept"]), (200, True))
        self.assertEqual(
            answer.headers["Content-Type"], media_type or answer.headers["Content-Type"]
        )
        copy = Path("copy")
        copy.write_bytes(answer.data)
        for stored in [copy, *self.uploads(self.server)]:
            for tag in (PLACE, b"At home", "At home".encode("utf-16-le"), b"loci"):
                self.assertFalse(tag in stored.read_bytes(), tag)
        self.assertNotIn("2011", str(probe(copy, "format_tags:stream_tags")))
        self.assertEqual(pictures(copy), pictures(path))
        for ours, theirs in zip(times(copy), times(path), strict=False):
            self.assertAlmostEqual(ours, theirs, delta=0.002)
        return copy

    def test_every_container(self):
        cases = {
            "a.mp4": ("video/mp4", *SOUND, "-vf", "setpts='PTS+N*N/300/TB'", "-vsync", "vfr"),
            "a.mov": ("video/quicktime", *SOUND, "-c:v", "prores", "-c:a", "pcm_s16le"),
            "apple.mov": (
                "video/mp4",
                "-movflags",
                "use_metadata_tags",
                "-timecode",
                "11:11:11:11",
            ),
            "pieces.mp4": ("video/mp4", "-movflags", "frag_keyframe+empty_moov"),
            "a.webm": ("video/webm", "-c:v", "libvpx"),
            "a.mkv": ("video/x-matroska", *SOUND),
            "a.avi": ("video/x-msvideo", *SOUND),
            "a.ts": ("video/mp2t", *SOUND, "-c:v", "libx264"),
            "a.ogv": (None, *SOUND),
            "a.mxf": (None, "-r", 25),
            "a.dv": (None, "-s", "720x576", "-r", 25, "-pix_fmt", "yuv420p"),
            "a.ivf": (None, "-c:v", "libvpx"),
            "a.m4v": (None, "-f", "m4v"),
            "a.hevc": (None, "-x265-params", "log-level=none"),
        }
        endings = ["mpg", "m2v", "flv", "wmv", "nut", "gif", "h264", "mjpeg", "y4m"]
        cases |= {f"a.{ending}": (None,) for ending in endings}
        for name, (media_type, *options) in cases.items():
            with self.subTest(name):
                copy = self.check_copy(make_video(name, *options, *TAGS, **SMALL), media_type)
                self.assertEqual("audio" in tracks(copy), SOUND[-1] in options)

    def test_a_phones_video_stays_turned_and_trimmed(self):
        make_video("whole.mp4", **SMALL)
        ffmpeg("-ss", 0.15, "-i", "whole.mp4", "-c", "copy", *TAGS, "trimmed.mp4")
        for degrees, mirror in ((90, False), (180, True)):
            self.check_copy(set_matrix("trimmed.mp4", "turned.mp4", degrees, mirror))

    def test_an_edit_list_and_slow_motion_keep_their_meaning(self):
        def copy_of(path):
            result = self.patient.assess(Path(path).read_bytes())
            Path("copy").write_bytes(self.kept_video(self.patient, result).data)

        whole = pictures(make_video("whole.mp4", "-g", 10, "-bf", 0, size="64x48"))
        for edits in ([(0.1, 0.4, 1)], [(0.1, 0.2, 1), (0.3, 0.2, 0.25)]):
            copy_of(set_edits("whole.mp4", "edited.mov", *edits))
            self.assertEqual(pictures("copy"), whole[3:15])

        rate = "com.android.capture.fps"
        tagged = ["-movflags", "use_metadata_tags", "-metadata", f"{rate}=120.0 At home", *TAGS]
        copy_of(make_video("slow.mp4", *tagged, **SMALL))
        self.assertEqual(probe("copy", "format_tags")["format"]["tags"][rate], "120.0")
        self.assertFalse(PLACE in Path("copy").read_bytes())

    def test_places_outside_the_tags(self):
        Path("track.srt").write_bytes(b"1\n00:00:00,000 --> 00:00:00,300\n" + PLACE + b"\n")
        video = Path(make_video("drone.mp4", "-i", "track.srt", "-c:s", "mov_text", **SMALL))
        xmp = bytes.fromhex("be7acfcb97a942e89c71999491e3afac") + PLACE
        video.write_bytes(video.read_bytes() + struct.pack(">I4s", 8 + len(xmp), b"uuid") + xmp)
        self.assertEqual(tracks(self.check_copy(video)), ["video"])

        jpegs = Path(make_video("exif.mjpeg", **SMALL))
        exif = struct.pack(">HH", 0xFFE1, 8 + len(PLACE)) + b"Exif\0\0" + PLACE
        jpegs.write_bytes(jpegs.read_bytes().replace(b"\xff\xd8", b"\xff\xd8" + exif))
        self.check_copy(jpegs)

        message = f"17ee8c60-f84d-11d9-8cd6-0800200c9a66+MDPM\x04{PLACE.decode()}xx"
        camcorder = ["-c:v", "libx264", "-bsf:v", f"h264_metadata=sei_user_data={message}"]
        self.assertIn(PLACE, Path(make_video("camcorder.ts", *camcorder, **SMALL)).read_bytes())
        self.check_copy("camcorder.ts")

    def test_what_cannot_be_copied_is_kept_and_never_served(self):
        cut = Path(make_video("cut.mp4", *TAGS, **SMALL)).read_bytes()[:200] + PLACE
        result = self.patient.assess(cut)
        self.fails(self.kept_video(self.patient, result), 404)
        self.assertFalse(result["video_kept"])
        self.assertEqual([each.read_bytes() for each in self.uploads(self.server)], [cut])

    def test_damage_crashes_nothing(self):
        chance = random.Random(4)
        for name in ("b.mjpeg", "b.h264"):
            whole = Path(make_video(name, **SMALL)).read_bytes()
            for _ in range(4):
                damaged = bytearray(whole)
                for piece in (b"\x20\x0c\x9a\x66MDPM\xff", b"\xff\xd8\xff\xe1", b"\xff\xfe\0\1"):
                    at = chance.randrange(len(whole) // 2, len(whole) + 1)
                    damaged[at:at] = piece
                self.patient.assess(bytes(damaged + b"\x20\x0c\x9a\x66MDPM"))
        self.server.stop()
        self.assertNotIn("tried again", self.server.printed)
