"""Each form of a video must give the network inputs of a clean file of the same scene."""

import struct
import subprocess
from pathlib import Path

import clip
import numpy as np
from comparison import Comparison
from harness import ffmpeg, set_matrix
from PIL import Image
from safetensors.numpy import load_file
from scenes import Scene

SCENE = {"width": 416, "height": 312, "shake": 0.002, "rest_s": 0.0, "travel": 0.4, "noise": 0}
EXACT = "accurate_rnd+full_chroma_int"
H264 = ["-c:v", "libx264", "-preset", "veryfast", "-crf", 2, "-bf", 0]
HEVC = ["-c:v", "libx265", "-preset", "ultrafast", "-crf", 2, "-x265-params", "log-level=none"]


def yuv(matrix="bt709", levels="tv", pixels="yuv420p", before="null", after="null"):
    tag = {"bt601": "smpte170m", "bt2020": "bt2020nc"}.get(matrix, matrix)
    scale = f"scale=out_color_matrix={matrix}:out_range={levels}:flags={EXACT},format={pixels}"
    return ["-vf", f"{before},{scale},{after}", "-colorspace", tag, "-color_range", levels]


class Phones(Comparison):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.reach("seed", "--small", "-o", "seeded")
        cls.reach("convert", "seeded", "-o", "model", "--size", 128)
        Scene(**SCENE).save("scene.mkv", "-c:v", "ffv1")
        cls.clean = cls.inputs(cls.make("clean.mp4", *yuv(), *H264))

    @staticmethod
    def make(name, *options):
        ffmpeg("-i", "scene.mkv", *options, name)
        return name

    @classmethod
    def inputs(cls, video):
        cls.reach("preprocess", video, "--whole", "--model", "model", "-o", "inputs")
        return load_file("inputs")

    def check(self, video, clean=None, levels=1):
        ours, clean = self.inputs(video), clean or self.clean
        apart = (
            abs(ours["input.rgb"] - clean["input.rgb"]).mean((0, 2, 3, 4)) * clip.STD
        ).mean() * 255
        moved = (
            np.linalg.norm((ours["input.flow"] - clean["input.flow"])[0, :2], axis=0).mean() * 20
        )
        print(f"{video}: {apart:.2f} levels, {moved:.3f} px")
        with self.subTest(video):
            self.assertLess(apart, levels)
            self.assertLess(moved, 0.1)

    def test_turns_and_mirrors(self):
        undo = {0: "null", 90: "transpose=cclock", 180: "hflip,vflip", 270: "transpose=clock"}
        for degrees, turn in undo.items():
            for mirror in (False, True):
                self.make("stored.mp4", *yuv(before=turn + ",hflip" * mirror), *H264)
                self.check(
                    set_matrix("stored.mp4", f"turned-{degrees}-{mirror}.mp4", degrees, mirror)
                )

    def test_sizes(self):
        self.check(self.make("narrow.mp4", *yuv(before="scale=312:312:flags=lanczos"), *H264))
        self.check(self.make("828.mp4", *yuv(before="scale=828:620:flags=lanczos"), *H264))
        self.check(self.make("odd.mkv", *yuv(before="scale=415:311:flags=lanczos"), "-c:v", "ffv1"))
        self.make("a.h264", *yuv(), *H264, "-frames:v", 18)
        self.make(
            "b.h264",
            *yuv(
                before="trim=start_frame=18,setpts=PTS-STARTPTS,fps=30,scale=640:480:flags=lanczos"
            ),
            *H264,
        )
        Path("both.h264").write_bytes(Path("a.h264").read_bytes() + Path("b.h264").read_bytes())
        ffmpeg("-r", 30, "-i", "both.h264", "-c", "copy", "resized.mp4")
        self.check("resized.mp4")

    def test_matrices_and_ranges(self):
        for matrix in ("bt601", "bt709", "bt2020"):
            for levels in ("tv", "pc"):
                self.check(self.make(f"{matrix}-{levels}.mp4", *yuv(matrix, levels), *H264))

    def test_codecs_and_containers(self):
        self.check(self.make("hevc.mov", *yuv(pixels="yuv420p10le"), *HEVC))
        self.check(self.make("hevc-full.mp4", *yuv("bt2020", "pc", "yuv420p10le"), *HEVC))
        self.check(
            self.make("vp9.webm", *yuv(), "-c:v", "libvpx-vp9", "-lossless", 1, "-cpu-used", 8)
        )
        self.check(
            self.make(
                "av1.mkv",
                *yuv(),
                "-c:v",
                "libaom-av1",
                "-crf",
                2,
                "-cpu-used",
                8,
                "-usage",
                "realtime",
            )
        )
        self.check(
            self.make("mjpeg.avi", *yuv("bt601", "pc", "yuvj420p"), "-c:v", "mjpeg", "-q:v", 1)
        )
        self.check(self.make("h264.avi", *yuv(), *H264))

    def test_hdr_and_wide_gamut(self):
        forms = [
            ("arib-std-b67", "bt2020", 3),
            ("smpte2084", "bt2020", 3),
            ("bt709", "bt2020", 1),
            ("bt709", "smpte432", 1),
        ]
        for transfer, primaries, levels in forms:
            source = "format=gbrp,zscale=tin=bt709:pin=bt709:min=gbr:rin=pc:npl=203:agamma=false"
            target = f"t={transfer}:p={primaries}:m=bt2020nc:r=tv:c=center,format=yuv420p10le"
            tags = [
                "-color_trc",
                transfer,
                "-color_primaries",
                primaries,
                "-colorspace",
                "bt2020nc",
            ]
            self.check(
                self.make(f"{transfer}-{primaries}.mp4", "-vf", f"{source}:{target}", *tags, *HEVC),
                levels=levels,
            )

    def test_hdr_greys(self):
        """White is at 58% of PQ's range and 75% of HLG's, and 26 nits at 38% of both."""
        for transfer, white in (("smpte2084", 0.58), ("arib-std-b67", 0.75)):
            found = []
            for signal in (0.38, white, 1):
                luma = round(64 + 876 * signal)
                grey = f"color=s=64x64:d=0.1,format=yuv420p10le,lutyuv=u=512:v=512:y={luma}"
                tag = f"setparams=color_trc={transfer}"
                ffmpeg("-f", "lavfi", "-i", grey, "-vf", tag, "-c:v", "ffv1", "grey.mkv")
                found.append(
                    (self.inputs("grey.mkv")["input.rgb"][0, 1].mean() * clip.STD[1] + clip.MEAN[1])
                    * 255
                )
            np.testing.assert_allclose(found, [255 * (26 / 203) ** (1 / 2.4), 252, 255], atol=1.5)

    def test_a_trim_by_edit_list(self):
        ffmpeg("-ss", 0.4, "-i", "clean.mp4", "-c", "copy", "trimmed.mp4")
        self.check(
            "trimmed.mp4",
            self.inputs(
                self.make(
                    "rest.mp4", *yuv(before="trim=start_frame=12,setpts=PTS-STARTPTS,fps=30"), *H264
                )
            ),
        )

    def test_frame_counts_that_are_absent_or_wrong(self):
        command = [
            "ffmpeg",
            "-v",
            "error",
            "-i",
            "clean.mp4",
            "-c",
            "copy",
            "-live",
            "1",
            "-f",
            "matroska",
            "-",
        ]
        Path("browser.webm").write_bytes(subprocess.check_output(command))
        self.check("browser.webm")
        for count in (20, 500):
            data = bytearray(Path(self.make("wrong.avi", *yuv(), *H264)).read_bytes())
            struct.pack_into("<I", data, data.index(b"avih") + 24, count)
            struct.pack_into("<I", data, data.index(b"strh") + 40, count)
            Path("wrong.avi").write_bytes(data)
            self.check("wrong.avi")

    def test_frame_rates(self):
        """The middle frames of 24 segments fall at the same instants at all of these rates."""
        clean = self.inputs(self.retimed(30))
        for rate_hz in (60, 120, 240):
            self.check(self.retimed(rate_hz), clean)
        ffmpeg("-i", "30.mp4", "-vf", "fps=60", *H264, "doubled.mp4")
        self.check("doubled.mp4", clean)

    @staticmethod
    def retimed(rate_hz):
        scene = Scene(rate_hz=rate_hz, **SCENE | {"rest_s": 0.2})  # 48 frames at 30 Hz
        return scene.save(f"{rate_hz}.mp4", *map(str, yuv() + H264))

    def test_rates_whose_instants_differ(self):
        """The reference takes the same instants from a lossless file."""
        scene = Scene(rate_hz=120, **SCENE).save("fast.mkv", "-c:v", "ffv1")
        config = clip.Config(frames=24, size=128)
        for name, keep in {
            "24.mp4": "not(mod(n,5))",
            "variable.mp4": "not(mod(n,if(lt(n,60),2,5)))",
        }.items():
            chosen, timing = f"select='{keep}'", ["-fps_mode", "passthrough"]
            ffmpeg("-i", scene, *yuv(before=chosen), *timing, *H264, name)
            ffmpeg("-i", scene, "-vf", chosen, *timing, "-c:v", "ffv1", "lossless.mkv")
            expected = clip.network_inputs(*clip.decode(Path("lossless.mkv"), 128), config)
            self.check(name, {f"input.{key}": tensor for key, tensor in expected.items()})

    def test_timestamps_that_repeat_or_are_missing(self):
        pairs = "setpts='floor(N/2)*2/30/TB'"
        self.check(
            self.make("repeated.mkv", *yuv(after=pairs), "-fps_mode", "passthrough", "-c:v", "ffv1")
        )
        self.check(self.make("bare.h264", *yuv(), *H264))

    def test_cover_art_first(self):
        self.make("cover.jpg", "-frames:v", 1)
        for name, marks in {
            "cover.mp4": ["-disposition:0", "attached_pic"],
            "cover.mkv": [],
        }.items():
            ffmpeg(
                "-i",
                "cover.jpg",
                "-i",
                "clean.mp4",
                "-map",
                0,
                "-map",
                1,
                "-c",
                "copy",
                *marks,
                name,
            )
            self.check(name)

    def folder(self, name, *options):
        Path(name).mkdir()
        self.make(f"file:{name}/f%d.PNG", *options)
        Path(name, "Thumbs.db").touch()
        return name

    def test_folders(self):
        for pixels in ("rgb24", "rgba", "rgb48be", "rgba64be"):
            self.check(self.folder(f"é: {pixels}", "-pix_fmt", pixels))
        for pixels in ("gray", "gray16be", "ya8", "pal8"):
            folder, plain = self.folder(pixels, "-pix_fmt", pixels), Path(f"{pixels}-plain")
            plain.mkdir()
            for path in Path(folder).glob("*.PNG"):
                picture = Image.open(path)
                picture = (
                    Image.fromarray(np.uint8(np.rint(np.divide(picture, 257))))
                    if "16" in pixels
                    else picture
                )
                picture.convert("RGB").save(plain / f"{int(path.stem[1:]):03}.png")
            self.check(folder, self.inputs(plain), levels=0.01)
