"""Files that were trimmed or joined without re-encoding give the frames that can be shown."""

from pathlib import Path

from harness import ffmpeg, make_video
from videos import CLOSED_GOP, HEVC, OPEN_GOP, VideoTest, copy, join, lossless

CODECS = {
    "closed": CLOSED_GOP,
    "open": OPEN_GOP,
    "hevc": HEVC,
    "mpeg4": ["-c:v", "mpeg4", "-g", 12, "-bf", 2],
    "av1": ["-c:v", "libaom-av1", "-g", 12, "-cpu-used", 8, "-usage", "realtime"],
}


class Cuts(VideoTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        for name, options in CODECS.items():
            make_video(f"{name}.mp4", *options, size="96x64", seconds=2)

    def test_a_trim_starts_at_its_time(self):
        for name in CODECS:
            with self.subTest(name):
                ffmpeg("-ss", 0.5, "-i", f"{name}.mp4", "-c", "copy", "trimmed.mp4")
                self.assert_same("trimmed.mp4", lossless(f"{name}.mp4", "rest.mkv", "gte(n,15)"))

    def test_frames_before_the_first_keyframe_are_left_out(self):
        forms = [(name, "late.mp4") for name in CODECS]
        forms += [("open", "late.mkv"), ("closed", "late.ts"), ("hevc", "late.ts")]
        for name, late in forms:
            with self.subTest(name, container=late):
                copy(f"{name}.mp4", late, "-ss", 0.1, "-copyinkf")
                rest = lossless(f"{name}.mp4", "rest.mkv", "gte(n,12)")
                self.assert_same(late, rest, "--threads", 2)

    def test_a_video_with_no_keyframe_is_refused(self):
        copy("hevc.mp4", "none.mkv", "-ss", 0.05, "-frames:v", 4, "-copyinkf")
        self.refuses_video("none.mkv", "no keyframe")

    def test_transport_streams_can_be_joined(self):
        for name in ("closed", "hevc"):
            for second, options in {
                "whole": [],
                "later": ["-output_ts_offset", 500],
                "continued": ["-output_ts_offset", 2.1, "-avoid_negative_ts", "make_zero"],
            }.items():
                with self.subTest(name, second=second):
                    first = copy(f"{name}.mp4", "a.ts", "-avoid_negative_ts", "make_zero")
                    join("joined.ts", first, copy(f"{name}.mp4", "b.ts", *options))
                    ffmpeg(
                        "-i",
                        f"{name}.mp4",
                        "-vf",
                        "loop=1:60,setpts=N/30/TB",
                        "-c:v",
                        "ffv1",
                        "twice.mkv",
                    )
                    rate = ["--rate", 30] * (second == "continued")  # which keeps its gap
                    self.assert_same("joined.ts", "twice.mkv", *rate)

    def test_a_joined_part_may_start_before_its_keyframe(self):
        for name in ("closed", "hevc"):
            with self.subTest(name):
                late = copy(f"{name}.mp4", "b.ts", "-ss", 0.1, "-copyinkf")
                join("joined.ts", copy(f"{name}.mp4", "a.ts"), late)
                both = "loop=1:60,select='not(between(n,60,71))',setpts=N/30/TB"
                ffmpeg("-i", f"{name}.mp4", "-vf", both, "-c:v", "ffv1", "both.mkv")
                self.assert_same("joined.ts", "both.mkv", "--rate", 30)

    def test_a_splice_leaves_out_the_frames_that_lead_its_keyframe(self):
        units = Path(copy("hevc.mp4", "whole.hevc")).read_bytes().split(b"\0\0\1")
        starts = [i for i, unit in enumerate(units) if unit[:2] == b"\x40\1"]  # of each GOP
        Path("spliced.hevc").write_bytes(b"\0\0\1".join(units[: starts[1]] + units[starts[3] :]))
        count = sum(unit[0] >> 1 < 32 for unit in units[1 : starts[1]])
        both = lossless("hevc.mp4", "both.mkv", f"lt(n,{count})+gte(n,36)")
        self.assert_same("spliced.hevc", both, "--threads", 2)

    def test_a_box_may_claim_more_than_the_frames_need(self):
        data = bytearray(
            Path(copy("closed.mp4", "long.mp4", "-movflags", "faststart")).read_bytes()
        )
        at = data.index(b"mdat") - 4
        data[at : at + 4] = (len(data) - at + 8).to_bytes(4, "big")
        Path("long.mp4").write_bytes(data)
        self.assert_same("long.mp4", "closed.mp4")
        Path("long.mp4").write_bytes(data[:-1])
        self.refuses_video("long.mp4", "cut short")
