"""`reach triangulate` on keypoints that OpenCV projected, and the calibrations that it reads."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from files import read_trc, write_calibration, y_up
from harness import CommandTest
from keypoints import SKELETONS
from trials import make_cameras

PLACES = {"Shoulder": (0.18, 0, 0.25), "Elbow": (0.2, 0.1, 0), "Wrist": (0.15, 0.33, 0.05)}
FRAMES = 12


def person(names, seed):
    """[frame, keypoint, axis], swaying."""
    points = np.random.default_rng(seed).uniform(-0.25, 0.25, (len(names), 3))
    for i, name in enumerate(names):
        place = (PLACES | {"Hip": (0.1, 0, -0.25)}).get(name[1:], points[i])
        points[i] = np.multiply(place, (-1 if name[0] == "L" else 1, 1, 1))
    return points + 0.05 * np.sin(np.arange(FRAMES)[:, None, None] / 4 + np.arange(3))


def sighted(cameras, points):
    """[camera, frame, keypoint, (x, y, confidence)]"""
    pixels = np.array([camera.project(points) for camera in cameras])
    return np.concatenate([pixels, np.full_like(pixels[..., :1], 0.9)], -1)


class Keypoints(CommandTest):
    def setUp(self):
        self.random = np.random.default_rng(0)
        self.cameras = make_cameras(self.random, 4, (1920, 1080))
        self.use("body25b")

    def use(self, skeleton):
        self.skeleton, self.names = skeleton, SKELETONS[skeleton].split()
        self.truth = person(self.names, 1)
        self.seen = sighted(self.cameras, self.truth)
        write_calibration("c.toml", self.cameras)

    def arguments(self, *people, first=(0, 0, 0, 0)):
        folders = [Path(self.id(), f"{camera.name}_json") for camera in self.cameras]
        extra = [5, 5, 1] * 110 * (self.skeleton == "COCO_133")
        for view, folder in enumerate(folders):
            folder.mkdir(parents=True, exist_ok=True)
            for frame in range(FRAMES):
                lists = [p[view, frame].ravel().tolist() + extra for p in (self.seen, *people)]
                entries = [
                    {"pose_keypoints_2d": x} for x in self.random.permutation(lists).tolist()
                ]
                path = folder / f"cam1_{first[view] + frame:012}_keypoints.json"
                path.write_text(json.dumps({"version": 1.3, "people": entries}))
        options = ["--calibration", "c.toml", "--skeleton", self.skeleton, "--rate", 60]
        return ["triangulate", *options, *folders[::-1], "-o", "found.trc"]

    def errors_m(self, *arguments):
        self.reach(*arguments)
        markers, rate = read_trc("found.trc")
        self.assertEqual((list(markers), rate), (self.names, 60))
        return np.linalg.norm(np.stack(list(markers.values()), 1) - y_up(self.truth), axis=2)

    def test_each_skeleton(self):
        for skeleton in SKELETONS:
            self.use(skeleton)
            self.assertLess(self.errors_m(*self.arguments()).max(), 1e-5, skeleton)

    def test_each_lens_model(self):
        strong = [-0.3, 0.1, 0.01, -0.02, -0.02, 0.1, 0.02, 0.01, 0.01, -0.01, 0.02, 0.01]
        for count, fisheye in ((4, True), (5, False), (8, False), (12, False)):
            lens = {"distortions": np.array(strong[:count]), "fisheye": fisheye}
            self.cameras = [replace(camera, **lens) for camera in self.cameras]
            self.use("body25b")
            self.assertLess(self.errors_m(*self.arguments()).max(), 1e-5, count)

    def test_bystanders_and_outlying_views_are_left_out(self):
        places = np.array([[-0.5, -1.2, 0], [0.6, -1.2, 0]])
        others = [sighted(self.cameras, person(self.names, 2) + place) for place in places]
        for other in others:
            other[(other[..., :2] > (1920, 1080)).any(-1)] = 0
        self.seen[0, :, 7, :2] += 150
        self.seen[2, :, [9, 10]] = self.seen[2, :, [10, 9]]
        self.seen[3, 4:8] = 0
        self.seen[3, 4:8, [7, 9, 10]] = sighted(self.cameras, self.truth)[3, 4:8, [7, 9, 10]]
        self.assertLess(self.errors_m(*self.arguments(*others)).max(), 1e-5)

    def test_confidence_weighs_the_views(self):
        self.seen[1, :, 7, 1] += 12
        sure = self.errors_m(*self.arguments())[:, 7].mean()
        self.seen[1, :, 7, 2] = 0.35
        self.assertLess(self.errors_m(*self.arguments())[:, 7].mean(), sure / 3)

    def test_what_one_camera_alone_sees_is_empty(self):
        self.seen[1:, 3, 9] = 0
        self.seen[1:, 5] = np.nan
        expected = np.zeros((FRAMES, len(self.names)), bool)
        expected[3, 9] = expected[5] = True
        np.testing.assert_array_equal(np.isnan(self.errors_m(*self.arguments())), expected)

    def test_offsets(self):
        arguments = self.arguments(first=(6, 0, 12, 3))
        self.assertLess(self.errors_m(*arguments, "--offsets", "0.1,0.2,0,0.15").max(), 1e-5)

    def test_calibrations_as_people_save_them(self):
        arguments, clean = self.arguments(), Path("c.toml").read_text()
        for text in (
            "\ufeff# Our lab\r\n" + clean.replace("\n", " # note\r\n"),
            clean.replace("], ", ",],\n    ").replace('"', "'").replace(" = ", "="),
            re.sub(r"^\[cam0(\d)\]", r"[cam_\1]", clean, flags=re.M).replace("1920.0", "1_920"),
            clean.replace("matrix", "Matrix").replace("fisheye = false\n", "") + "at = 2024-01-02",
        ):
            Path("c.toml").write_bytes(text.encode())
            self.assertLess(self.errors_m(*arguments).max(), 1e-5, text)

    def test_calibrations_that_are_wrong(self):
        arguments, clean = self.arguments(), Path("c.toml").read_text()
        for text, *words in (
            ("a = 1", "c.toml", "no table has a 'matrix'"),
            (clean.replace("distortions", "other", 1), "c.toml", "[cam01] has no 'distortions'"),
            (clean.replace("1920.0, ", "1920.0 "), "c.toml", "line 3", "a comma"),
            (clean.replace("1920.0", "nan"), "c.toml", "line 3", "'size' must be"),
            ("a = " + "[" * 99, "c.toml", "nested more than 16"),
            (clean.replace(", 0.0, 959.0", ", 90.0, 959.0"), "c.toml", "free of skew"),
            (clean.replace("[1920.0, 1080.0]", "[640, 360]"), "does not fit the video's size"),
        ):
            Path("c.toml").write_text(text)
            self.refuses(arguments, *words)
        write_calibration("c.toml", self.cameras, scale=100)
        self.refuses(arguments, "impossible length", "centimetres", "--units")
        write_calibration("c.toml", self.cameras, turn=np.diag([1, -1, -1]))
        self.refuses(arguments, "lying down", "--up -z")

    def test_keypoints_that_are_wrong(self):
        arguments = self.arguments()
        self.refuses(
            [*arguments, "--skeleton", "coco"], "keypoints.json", "take 54", "body25 or body25b"
        )
        broken = next(Path(self.id()).rglob("*007_keypoints.json"))
        broken.write_text('{"people": [')
        self.refuses(arguments, broken, "not JSON")
