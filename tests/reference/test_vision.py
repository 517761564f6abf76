import cv2
import numpy as np
from comparison import ODD, Comparison
from harness import ffmpeg


def scene(width, height, shift):
    """A textured disc that moves over a still, textured ground."""
    noise = np.random.default_rng(0).uniform(0, 255, (2, height + 40, width + 40, 3))
    ground, disc = ((cv2.GaussianBlur(layer, (0, 0), 2) - 128) * 4 + 128 for layer in noise)
    y, x = np.mgrid[:height, :width]
    inside = np.hypot(x - width / 3 - 2 * shift, y - height / 2 + shift) < min(width, height) / 4
    moved = np.roll(disc, (-shift, 2 * shift), (0, 1))
    return (
        np.where(inside[..., None], moved[:height, :width], ground[:height, :width])
        .clip(0, 255)
        .astype("u1")
    )


class Vision(Comparison):
    def test_flow_agrees_with_opencv(self):
        for width, height in ((256, 256), (97, 61), (15, 40), (20, 20), (400, 33)):
            with self.subTest(width=width, height=height):
                cv2.imwrite("a.png", scene(width, height, 0))
                cv2.imwrite("b.png", scene(width, height, 1 + width // 200))
                self.check_flow("a.png", "b.png")
                self.check_flow("a.png", "b.png", "--isa", "c")

    def test_inputs_agree_with_the_reference_for_hd_at_a_varying_rate(self):
        for i in range(30):
            cv2.imwrite(f"hd{i}.png", scene(160, 90, i))
        frames = "select='lt(n,12)+not(mod(n,3))',scale=1280:720"
        options = ["-fps_mode", "passthrough", "-pix_fmt", "yuv420p", "-preset", "ultrafast"]
        ffmpeg("-r", 30, "-i", "hd%d.png", "-vf", frames, *options, "hd.mp4")
        self.make_case("hd.mp4", ODD)
        self.check_inputs("hd.mp4")

    def test_inputs_agree_with_the_reference_at_any_frame_rate(self):
        for i in range(40):
            cv2.imwrite(f"{i}.png", scene(322, 242, i))
        for rate in (24, 30, 60):
            with self.subTest(rate=rate):
                ffmpeg("-r", rate, "-i", "%d.png", "-pix_fmt", "yuv420p", "clip.mp4")
                self.make_case("clip.mp4", ODD)
                self.check_inputs("clip.mp4")
