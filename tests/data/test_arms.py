"""Tracking and kinematics on data that others made. REACH_DATA names the folder."""

import itertools
import os
import shutil
from pathlib import Path

import numpy as np
from files import read_arm
from harness import CommandTest, ffmpeg
from measures import TRACKING_LIMITS, measure, tracking_errors

DATA = Path(os.environ["REACH_DATA"])


class Arms(CommandTest):
    def check_six_cameras(self, trial, first=0):
        report = self.report("track", trial, "--side", "left", "-o", "a.trc")
        truth = read_arm(DATA / "six-cameras/truth.trc", "left")[first:]
        for key, value in tracking_errors(read_arm("a.trc", "left"), truth, 30).items():
            self.assertLessEqual(value, TRACKING_LIMITS[key], key)
        return report

    def test_six_cameras(self):
        self.assertIsNone(self.check_six_cameras(DATA / "six-cameras")["aligned_by"])

    def test_six_cameras_of_which_one_is_early(self):
        shutil.copytree(DATA / "six-cameras", "early", copy_function=shutil.copyfile)
        Path("early").chmod(0o700)
        ffmpeg(
            "-i",
            DATA / "six-cameras/cam03.mp4",
            "-vf",
            "tpad=start=6:start_mode=clone",
            "-crf",
            8,
            "early/cam03.mp4",
        )
        self.assertAlmostEqual(self.check_six_cameras("early")["cameras"][2]["start_s"], -0.2, 3)

    def test_idrink(self):
        paths = list(DATA.glob("idrink/*.trc"))
        self.assertEqual(len(paths), 2)
        for path in paths:
            report = self.report("kinematics", path, "--whole", "--side", "left")
            wanted = measure(read_arm(path, "left"), 60)
            if "filt" not in path.name:  # its noise is taken out of the 6 Hz speed, unlike SciPy's
                np.testing.assert_allclose(report["peak_speed_m_s"], wanted["peak_speed_m_s"], 0.01)
                wanted = {key: wanted[key] for key in list(wanted)[:8]}  # the paper's, at 2 Hz
            for key, value in wanted.items():
                np.testing.assert_allclose(report[key], value, 1e-4, err_msg=key)


class Pose2Sim(CommandTest):
    folder = DATA / "pose2sim"
    names = ("cam01", "cam02", "cam03", "cam04")

    def command(self, names=names, late=(0, 0, 0, 0)):
        """Camera i's files go to `names[i]`, renumbered as if it started `late[i]` frames late."""
        shutil.rmtree("pose", ignore_errors=True)
        for own, name, frames in zip(self.names, names, late, strict=True):
            if name:
                Path(f"pose/{name}_json").mkdir(parents=True)
                for frame, path in enumerate(sorted(self.folder.glob(f"pose/{own}_json/*"))):
                    if frame >= frames:
                        Path(f"pose/{name}_json/{frame - frames}.json").symlink_to(path)
        options = ["--calibration", self.folder / "Calib_qualisys.toml", "--skeleton", "body25b"]
        return ["triangulate", *options, "--rate", 60, "pose", "-o", "a.trc"]

    def setUp(self):
        self.in_step = self.report(*self.command())
        self.wrists = self.read_wrists()

    @staticmethod
    def read_wrists():
        return np.stack([read_arm("a.trc", side)[:, 2] for side in ("left", "right")], 1)

    def wrist_errors_m(self):
        frames = np.rint(60 * np.genfromtxt("a.trc", skip_header=5, usecols=1)).astype(int)
        return np.linalg.norm(self.read_wrists() - self.wrists[frames], axis=2)

    def test_it_agrees_with_pose2sim_s_own_result(self):
        self.assertIsNone(self.in_step["aligned_by"])
        for side in ("left", "right"):
            theirs = read_arm(next(self.folder.glob("pose-3d/*100.trc")), side)
            distances_m = np.linalg.norm(read_arm("a.trc", side) - theirs, axis=2)
            self.assertLess(np.median(distances_m, 0).max(), 0.015)

    def test_a_camera_that_is_early_or_late(self):
        for camera, frames in itertools.product(range(4), (-18, -11, -6, -1, 1, 2, 6, 13, 18)):
            with self.subTest(camera=camera, frames=frames):
                late = frames * np.eye(4, dtype=int)[camera]
                report = self.report(*self.command(late=late))
                starts_s = [each["start_s"] for each in report["cameras"]]
                np.testing.assert_allclose(starts_s, late / 60, atol=1e-6)
                self.assertGreaterEqual(report["frames"], 100 - abs(frames))
                self.assertLess(self.wrist_errors_m().max(), 0.01)

    def test_every_order(self):
        for names in itertools.permutations("abcd"):
            with self.subTest(names):
                report = self.report(*self.command(names))
                found = [each["input"] for each in report["cameras"]]
                self.assertEqual(found, [f"pose/{name}_json" for name in names])
                self.assertEqual(self.wrist_errors_m().max(), 0)

    def test_any_two_or_three_cameras_are_left_as_they_are(self):
        for kept in (
            *itertools.combinations(self.names, 2),
            *itertools.combinations(self.names, 3),
        ):
            report = self.report(*self.command([name * (name in kept) for name in self.names]))
            self.assertIsNone(report["aligned_by"], kept)
            self.assertLess(np.nanmedian(self.wrist_errors_m()), 0.06, kept)

    def test_the_wrong_skeleton(self):
        self.refuses([*self.command(), "--skeleton", "body25"], "skeleton body25,", "as body25b")
