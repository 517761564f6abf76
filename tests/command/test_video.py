import shutil
import struct
from pathlib import Path

from harness import ffmpeg, make_video, set_matrix
from videos import VideoTest, copy


class Video(VideoTest):
    def test_a_video_is_read_as_a_player_shows_it(self):
        for turn in (0, 90, 180, 270):
            with self.subTest(turn):
                Path(str(turn)).mkdir()
                set_matrix("clean.mp4", "turned.mp4", turn)
                ffmpeg(
                    "-i",
                    "turned.mp4",
                    "-sws_flags",
                    "accurate_rnd+full_chroma_int",
                    f"{turn}/%d.png",
                )
                self.assertLess(self.levels_apart("turned.mp4", turn), 1)

    def test_an_orientation_message_holds_until_the_next(self):
        make_video("plain.mp4", "-g", 10)
        for message, (turn, mirror) in {
            "rotate=90": (270, False),
            "rotate=-90": (90, False),
            "rotate=180": (180, False),
            "flip=horizontal": (0, True),
        }.items():
            with self.subTest(message):
                insert = f"h264_metadata=display_orientation=insert:{message}"
                copy("plain.mp4", "message.mp4", "-bsf:v", insert)
                self.assert_same("message.mp4", set_matrix("plain.mp4", "box.mp4", turn, mirror))

    def test_an_orientation_message_sets_the_size(self):
        insert = "h264_metadata=display_orientation=insert:rotate=90"
        copy("clean.mp4", "upright.mp4", "-frames:v", 2, "-bsf:v", insert)
        self.reach("flow", "upright.mp4", "-o", "upright")
        self.assertEqual(
            struct.unpack_from("<4xii", next(Path("upright").iterdir()).read_bytes()), (120, 160)
        )

    def test_colours_that_are_not_stated_go_by_the_size(self):
        for size, matrix in {"1280x720": 1, "720x1280": 1, "720x576": 6, "480x640": 6}.items():
            with self.subTest(size):
                make_video("unstated.mp4", "-frames:v", 2, "-preset", "ultrafast", size=size)
                for value in (2, matrix):  # 2 states nothing, 1 is BT.709, and 6 is BT.601
                    copy(
                        "unstated.mp4",
                        f"{value}.mp4",
                        "-bsf:v",
                        f"h264_metadata=matrix_coefficients={value}",
                    )
                self.assert_same("2.mp4", f"{matrix}.mp4")

    def test_the_track_is_the_moving_picture(self):
        make_video("colour.mkv", "-c:v", "mjpeg")
        make_video("cover.mkv", "-c:v", "mjpeg", "-frames:v", 1, size="320x240")
        make_video("depth.mkv", "-c:v", "ffv1", "-pix_fmt", "gray16le", size="320x240")
        make_video("infrared.mkv", "-c:v", "ffv1", "-pix_fmt", "gray", size="320x240")
        make_video("preview.mkv", size="80x60")
        make_video("other.mkv", size="320x240")
        for tracks in (
            "colour:default depth:0",
            "depth:default colour:0",
            "cover:0 colour:default",
            "cover:default colour:0",
            "other:0 colour:default",
            "infrared:default colour:default",
            "preview:default colour:default",
        ):
            with self.subTest(tracks):
                sources, options = [], []
                for i, (name, mark) in enumerate(track.split(":") for track in tracks.split()):
                    sources += ["-i", f"{name}.mkv"]
                    options += ["-map", i, f"-disposition:{i}", mark]
                ffmpeg(*sources, *options, "-c", "copy", "tracks.mkv")
                self.assert_same("tracks.mkv", "colour.mkv")

    def test_the_container_and_the_name_change_nothing(self):
        shutil.copy("clean.mp4", "http: é 1.mp4")
        self.assertEqual(self.levels_apart("clean.mp4", "http: é 1.mp4"), 0)
        for name in ("a.mkv", "a.mov", "a.ts", "a.avi", "a.h264"):
            with self.subTest(name):
                ffmpeg("-i", "clean.mp4", "-c", "copy", name)
                self.assertEqual(self.levels_apart("clean.mp4", name), 0)

    def test_a_video_that_is_cut_short_is_refused(self):
        forms = {
            "b.mp4": [],
            "fast.mp4": ["-movflags", "faststart"],
            "pieces.mp4": ["-movflags", "frag_keyframe+empty_moov"],
            "b.mkv": [],
            "b.avi": [],
            "b.ts": [],
            "live.mkv": ["-live", 1],
        }
        for name, options in forms.items():
            ffmpeg("-i", "clean.mp4", "-c", "copy", *options, name)
            whole = Path(name).read_bytes()
            for part in (0.01, 0.3, 0.6, 0.9):
                with self.subTest(name, part=part):
                    Path(name).write_bytes(whole[: int(part * len(whole))])
                    self.refuses_video(name, "cut short")
                    Path(name).write_bytes(whole[: int(part * len(whole))].ljust(len(whole), b"\0"))
                    self.refuses_video(name)

    def test_an_avi_is_refused_wherever_zeros_take_over(self):
        ffmpeg("-i", "clean.mp4", "-c", "copy", "zeros.avi")
        whole = Path("zeros.avi").read_bytes()
        for size in range(len(whole) // 3, len(whole) - 1024, len(whole) // 30):
            with self.subTest(size):
                Path("zeros.avi").write_bytes(whole[:size].ljust(len(whole), b"\0"))
                self.refuses_video("zeros.avi")

    def test_fragments_that_are_still_zeros_are_missed(self):
        ffmpeg("-i", "clean.mp4", "-g", 5, "-movflags", "frag_keyframe+empty_moov", "zeros.mp4")
        whole = Path("zeros.mp4").read_bytes()
        Path("zeros.mp4").write_bytes(whole[: whole.rindex(b"moof") - 4].ljust(len(whole), b"\0"))
        self.refuses_video("zeros.mp4", "cut short")

    def test_an_avi_may_end_in_padding(self):
        ffmpeg("-i", "clean.mp4", "-c", "copy", "padded.avi")
        body, expected = Path("padded.avi").read_bytes()[8:], self.pixels("padded.avi")
        junk = b"JUNK" + struct.pack("<I", 4096) + bytes(4096)
        for inside, after in ((junk, b""), (b"", bytes(4096))):
            size = struct.pack("<I", len(body + inside))
            Path("padded.avi").write_bytes(b"RIFF" + size + body + inside + after)
            self.assertEqual(self.pixels("padded.avi"), expected)

    def test_what_is_no_video_is_refused(self):
        Path("empty.mp4").touch()
        Path("text.mp4").write_text("not a video\n" * 99)
        Path("list.mp4").write_text("ffconcat version 1.0\nfile clean.mp4\n")
        ffmpeg("-f", "lavfi", "-i", "sine=duration=1", "sound.m4a")
        make_video("still.mp4", "-frames:v", "1")
        self.refuses_video("absent.mp4", "No such file")
        self.refuses_video("empty.mp4", "is empty")
        self.refuses_video("text.mp4", "not a video")
        self.refuses_video("list.mp4", "not a video")
        self.refuses_video("model", "not a video")
        self.refuses_video("sound.m4a", "no video")
        self.refuses_video("still.mp4", "1 frame")

    def test_flow_has_a_file_for_each_pair(self):
        self.reach("flow", "clean.mp4", "-o", "flows")
        sizes = [path.stat().st_size for path in Path("flows").iterdir()]
        self.assertEqual(sizes, [12 + 8 * 160 * 120] * 29)
