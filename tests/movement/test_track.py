"""`reach track` on rendered trials, against the joints that were rendered."""

import shutil
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from files import read_arm, write_calibration
from harness import CommandTest, ffmpeg
from measures import TRACKING_LIMITS, tracking_errors
from trials import RATE, make_trial


class Tracking(CommandTest):
    def track(self, trial, side, *options):
        report = self.report("track", trial, "--side", side, "-o", "found.trc", *options)
        return report, read_arm("found.trc", side)

    def check(self, trial, side, *options):
        report, found = self.track(trial, side, *options)
        errors = tracking_errors(found, read_arm(f"{trial}/truth.trc", side), RATE)
        for key, limit in TRACKING_LIMITS.items():
            self.assertLessEqual(errors[key], limit, key)
        return report


class Trials(Tracking):
    def test_either_arm_in_any_colours(self):
        for seed in (0, 1):
            with self.subTest(seed):
                self.check(f"{seed}", make_trial(f"{seed}", seed, seconds=2)[0])

    def test_1080p_from_three_cameras(self):
        self.check("large", make_trial("large", 2, 0.4, (1920, 1080), count=3)[0])

    def test_cameras_that_start_apart(self):
        early = np.array([0, 7, 3, 12])
        side, _ = make_trial("apart", 3, seconds=1.5, count=4, early=list(early), flash=True)
        starts_s = (early.max() - early) / RATE
        for options in ([], ["--flash"], ["--offsets", ",".join(map(str, starts_s + 5))]):
            report = self.check("apart", side, *options)
            found_s = np.array([camera["start_s"] for camera in report["cameras"]])
            np.testing.assert_allclose(found_s - found_s.min(), starts_s, atol=1e-3)

    def test_the_movement_shows_when_the_cameras_started(self):
        early = np.array([0, 7, 3, 0])
        side, _ = make_trial("late", 3, seconds=2, count=4, early=list(early))
        for options in ([], ["--offsets", "0,-0.1,-0.1,0"]):
            report, found = self.track("late", side, *options)
            self.assertEqual(report["aligned_by"], "movement")
            starts_s = [camera["start_s"] for camera in report["cameras"]]
            np.testing.assert_allclose(starts_s, -early / RATE, atol=1e-3)
            errors = tracking_errors(found, read_arm("late/truth.trc", side), RATE)
            self.assertLess(errors["joint_mm"], TRACKING_LIMITS["joint_mm"])

    def test_frames_that_show_no_arm_stay_empty(self):
        side, _ = make_trial("dark", 4, seconds=0.7, count=3, dark=(8, 9, 15))
        report, found = self.track("dark", side)
        self.assertEqual(list(np.flatnonzero(np.isnan(found).all((1, 2)))), [8, 9, 15])
        self.assertEqual(report["lost_frames"], 3)


class OneTrial(Tracking):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.side, cls.cameras = make_trial("clean", 5, seconds=0.7)

    def setUp(self):
        shutil.rmtree("trial", ignore_errors=True)
        shutil.copytree("clean", "trial")

    def refused(self, *words, options=()):
        self.refuses(["track", "trial", "--side", self.side, "-o", "no.trc", *options], *words)

    def test_threads_and_the_truth_change_nothing(self):
        report, found = self.track("trial", self.side, "--threads", 1)
        self.assertIsNone(report["aligned_by"])
        Path("trial/truth.trc").unlink()
        np.testing.assert_array_equal(self.track("trial", self.side, "--threads", 7)[1], found)

    def test_a_view_may_have_no_labels_or_lack_a_part(self):
        cv2.imwrite("trial/labels/cam02.png", np.zeros((120, 180, 3), np.uint8))
        for name, channel in (("cam03", 0), ("cam04", 1), ("cam05", 2)):
            labels = cv2.imread(f"trial/labels/{name}.png")
            labels[..., channel] = 0
            cv2.imwrite(f"trial/labels/{name}.png", labels)
        self.check("trial", self.side)

    def test_the_overlay_draws_the_joints_on_each_view(self):
        self.track("trial", self.side, "--overlay", "overlay.mp4")
        ffmpeg("-i", "overlay.mp4", "-frames:v", 1, "overlay.png")
        tiles = cv2.imread("overlay.png").reshape(2, 360, 3, 540, 3)
        elbow = read_arm("found.trc", self.side)[0, 1][[2, 0, 1]]
        for i, camera in enumerate(self.cameras):
            x, y = np.rint(3 * camera.project(elbow[None])[0] + 1).astype(int)
            self.assertGreater(tiles[i // 3, y, i % 3, x].min(), 200)

    def test_another_axis_up(self):
        expected = self.track("trial", self.side)[1]
        write_calibration("trial/calibration.toml", self.cameras, turn=np.eye(3)[[1, 2, 0]])
        self.refused("lying down", "--up y")
        np.testing.assert_allclose(
            self.track("trial", self.side, "--up", "y")[1], expected, 0, 1e-3
        )

    def test_a_calibration_in_millimetres(self):
        write_calibration("trial/calibration.toml", self.cameras, scale=1000)
        self.refused("impossible length", "millimetres", "--units")
        self.check("trial", self.side, "--units", "mm")

    def test_a_video_of_another_size(self):
        ffmpeg("-i", "clean/cam03.mp4", "-vf", "scale=360:240", "trial/cam03.mp4")
        self.refused("does not fit the video's size", "180x120", "cam03.mp4 is 360x240")

    def rename(self, names):
        for old, new in names.items():
            shutil.copy(f"clean/{old}.mp4", f"trial/{new}.mp4")
            shutil.copy(f"clean/labels/{old}.png", f"trial/labels/{new}.png")
        for old in set(names) - set(names.values()):
            Path(f"trial/{old}.mp4").unlink()
            Path(f"trial/labels/{old}.png").unlink()

    def test_videos_in_the_wrong_order(self):
        own = [camera.name for camera in self.cameras]
        for names in (list("fdbace"), [own[i] for i in (0, 1, 3, 2, 4, 5)]):
            self.setUp()
            self.rename(dict(zip(own, names, strict=True)))
            report = self.check("trial", self.side, "--overlay", "overlay.mp4")
            self.assertEqual([Path(camera["input"]).stem for camera in report["cameras"]], names)

    def test_a_spare_camera(self):
        Path("trial/cam02.mp4").unlink()
        Path("trial/labels/cam02.png").unlink()
        cameras = self.check("trial", self.side, "--overlay", "overlay.mp4")["cameras"]
        self.assertEqual([camera["name"][-1] for camera in cameras], list("13456"))
        self.assertTrue(all(0 < camera["reprojection_px"] < 4 for camera in cameras), cameras)

    def test_a_camera_that_has_moved(self):
        turn = cv2.Rodrigues(np.array([0.1, 0, 0]))[0]
        cameras = list(self.cameras)
        cameras[2] = replace(cameras[2], rotation=turn @ cameras[2].rotation)
        write_calibration("trial/calibration.toml", cameras)
        self.refused("cam03.mp4", "disagrees", "has moved")

    def test_a_calibration_with_an_encoder_s_padding(self):
        expected = self.track("trial", self.side)[1]
        padded = [replace(camera, size=(180, 128)) for camera in self.cameras]
        write_calibration("trial/calibration.toml", padded)
        np.testing.assert_array_equal(self.track("trial", self.side)[1], expected)

    def test_pixels_that_are_not_square(self):
        """Stored at 240x120, and calibrated so. The labels are as stored, or as shown."""
        cameras, stretch = list(self.cameras), np.array([[4 / 3, 0, 1 / 6], [0, 1, 0], [0, 0, 1]])
        for i in (1, 3):
            name = cameras[i].name
            cameras[i] = replace(cameras[i], size=(240, 120), matrix=stretch @ cameras[i].matrix)
            ffmpeg(
                "-i", f"clean/{name}.mp4", "-vf", "scale=240:120", "-crf", 8, f"trial/{name}.mp4"
            )
        labels = cv2.imread("trial/labels/cam02.png")
        cv2.imwrite(
            "trial/labels/cam02.png",
            cv2.resize(labels, (240, 120), interpolation=cv2.INTER_NEAREST_EXACT),
        )
        write_calibration("trial/calibration.toml", cameras)
        self.check("trial", self.side)

    def test_slow_motion_takes_a_rate(self):
        report, found = self.track("trial", self.side, "--rate", 4 * RATE)
        self.assertEqual(report["rate_hz"], 4 * RATE)
        np.testing.assert_array_equal(found, self.track("trial", self.side)[1])

    def test_files_that_are_missing_or_broken(self):
        self.refused("no red flash", options=["--flash"])
        self.refused("each of the 6 cameras", options=["--offsets", "0,1"])
        self.refused("not replaced", options=["--overlay", "trial/cam02.mp4"])
        Path("trial/cam06.mp4").write_text("no video")
        self.refused("cam06.mp4")
        Path("trial/cam05.mp4").unlink()
        self.refused("no video named cam05")
        Path("trial/labels/cam04.png").unlink()
        self.refused("none for 'cam04'")
