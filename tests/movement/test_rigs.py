"""`reach triangulate` on rigs with faults: each is put right, or refused for its cause."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from files import write_calibration
from harness import CommandTest
from keypoints import Take, make_ring, swap_sides

BEHIND = ((-1, -1.2, 0),)


def ring(count, seed=0, level=False):
    return make_ring(np.random.default_rng(seed), count, level)


def column(report, key):
    return [camera[key] for camera in report["cameras"]]


def inputs(report):
    return [Path(path).name.removesuffix("_json") for path in column(report, "input")]


class Rigs(CommandTest):
    def check(self, take, *options, folders=None, limit_m=0.012):
        report = self.report(*take.write(folders), *options)
        self.assertLess(take.wrist_errors_m().max(), limit_m)
        return report


class SoundRigs(Rigs):
    def test_they_are_left_as_they_are(self):
        for seed in range(12):
            random = np.random.default_rng(seed)
            take = Take(
                ring((2, 3, 4, 8)[seed % 4], seed, level=seed % 5 == 0),
                rate=random.choice([10, 25]),
                noise_px=random.choice([1, 4]),
                bias_px=random.choice([0, 6]),
                lift=(1, 0.4, 0.03)[seed % 3],
                bystanders=BEHIND * (seed % 2),
            )
            report = self.report(*take.write())
            self.assertIsNone(report["aligned_by"], seed)
            self.assertEqual(inputs(report), column(report, "name"), seed)
            self.assertFalse(any(column(report, "swapped_frames")), seed)

    def test_the_reprojection_error_is_opencv_s(self):
        take = Take(ring(4), seconds=1, noise_px=3)
        report = self.report(*take.write())
        points = np.genfromtxt("found.trc", skip_header=5)[:, 2:].reshape(30, -1, 3)[..., [2, 0, 1]]
        for camera, found_px in zip(take.cameras, column(report, "reprojection_px"), strict=True):
            files = [Path(f"pose/{camera.name}_json/{n}.json").read_text() for n in range(30)]
            seen = [json.loads(text)["people"][0]["pose_keypoints_2d"] for text in files]
            errors_px = np.linalg.norm(
                np.reshape(seen, (30, -1, 3))[..., :2] - camera.project(points), axis=2
            )
            self.assertAlmostEqual(found_px, np.median(np.median(errors_px, 1)), 2)

    def test_a_spare_camera_and_tables_for_pairs(self):
        take = Take(ring(4), seconds=1)
        for folders in (
            ["cam1", "cam2", None, "cam4"],
            ["v1", "v2", None, "v4"],
            ["c", "a", None, "b"],
        ):
            command = take.write(folders)
            with open("c.toml", "a") as file:
                file.write("[stereo_0_1]\nrotation = [0, 1, 0]\ntranslation = [1, 0, 0]\n")
            report = self.report(*command)
            self.assertEqual(column(report, "name"), ["cam1", "cam2", "cam4"])
            self.assertEqual(inputs(report), [name for name in folders if name])
            self.assertLess(take.wrist_errors_m().max(), 0.012)

    def test_a_camera_that_sees_nobody(self):
        def hide(camera, _, keypoints):
            keypoints *= camera != 1

        report = self.check(Take(ring(4), rate=10, late_s={3: 0.2}, edit=hide))
        self.assertEqual(
            (column(report, "frames_used")[1], column(report, "reprojection_px")[1]), (0, None)
        )

    def test_the_whole_body_can_be_read_as_its_first_17_points(self):
        self.check(Take(ring(3), seconds=1, skeleton="COCO_133"), "--skeleton", "coco17")

    def test_a_crowd_before_32_cameras(self):
        places = [(x, y, 0) for x in (-2.4, -1.6, 1.6, 2.4) for y in (-3, -2, 2, 3)][1:]
        cameras = [replace(c, position=c.position * (3, 3, 2)) for c in ring(32)]
        take = Take(cameras, seconds=0.1, noise_px=0.2, bystanders=places)
        report = self.report(*take.write())
        self.assertEqual(report["lost_frames"], 0)
        self.assertAlmostEqual(report["forearm_m"], 0.26, 2)


class Time(Rigs):
    def test_cameras_that_start_apart(self):
        for count, rate, late_s in (
            (2, 30, {1: 0.3}),
            (3, 25, {0: -0.12}),
            (4, 60, {1: 0.3}),
            (4, 10, {2: 0.04}),
            (5, 30, {0: 0.25, 3: -0.71}),
        ):
            take = Take(ring(count), rate=rate, noise_px=0.5, late_s=late_s)
            report = self.check(take)
            self.assertEqual(report["aligned_by"], "movement")
            expected_s = [late_s.get(i, 0) for i in range(count)]
            np.testing.assert_allclose(column(report, "start_s"), expected_s, atol=0.25 / rate)

    def test_seconds_apart_in_a_repeated_movement(self):
        report = self.check(Take(ring(3), rate=10, seconds=16, late_s={2: 3.4}), limit_m=0.02)
        self.assertAlmostEqual(column(report, "start_s")[2], 3.4, 2)

    def test_offsets_that_are_fractions_of_a_frame_or_wrong(self):
        take = Take(ring(3), rate=10, noise_px=0.1, late_s={0: -0.25, 1: -0.03})
        report = self.check(take, "--offsets", "0,0.22,0.25", limit_m=0.004)
        self.assertEqual(report["aligned_by"], "offsets")
        report = self.check(take, "--offsets", "0.1,0.22,0.25", limit_m=0.004)
        self.assertAlmostEqual(column(report, "start_s")[0], 0, 2)

    def test_another_frame_rate(self):
        for count, rate in ((4, 15), (3, 25), (2, 60)):
            self.refuses(Take(ring(count), rates={1: rate}).write(), "cam2_json", "drifts in time")

    def test_frames_that_are_lost_in_mid_recording(self):
        def lose(camera, _, keypoints):
            if camera == 1:
                keypoints[40:-3] = keypoints[43:].copy()

        for count in (2, 3):
            take = Take(ring(count, count), rate=15, seconds=10, edit=lose)
            self.refuses(take.write(), "cam2_json", "in time")

    def test_a_camera_that_is_frozen(self):
        def freeze(camera, times_s, keypoints):
            keypoints[:] = keypoints[0] if camera == 1 else keypoints

        self.refuses(Take(ring(3), edit=freeze).write(), "cam2_json", "time")


class Order(Rigs):
    def test_any_order(self):
        for seed, count in enumerate((2, 3, 4, 6, 8, 12)):
            take = Take(ring(count, seed), rate=10, bystanders=BEHIND * (count == 4))
            order = np.roll(np.arange(count), 1)
            for folders in ([chr(97 + i) for i in order], [f"cam{i + 1}" for i in order]):
                self.assertEqual(inputs(self.check(take, folders=folders, limit_m=0.02)), folders)

    def test_two_cameras_that_stand_alike_give_no_mirror_image(self):
        take = Take(ring(2, level=True), rate=10, noise_px=2)
        self.assertEqual(inputs(self.check(take, folders="ba", limit_m=0.04)), ["b", "a"])

    def test_an_order_that_cannot_be_told(self):
        cameras = ring(2)
        cameras.append(replace(cameras[1], name="twin"))
        self.refuses(Take(cameras, rate=10).write(["a", "b", None]), "b_json", "order", "cannot")


class Sides(Rigs):
    def test_swaps_are_repaired(self):
        for count, level, frames, part in (
            (2, True, slice(42, 47), (5, 17)),
            (2, False, slice(0, 20), (5, 11)),
            (2, False, slice(0, 90), (1, 17)),
            (3, True, slice(0, 90), (1, 17)),
            (4, False, slice(10, 80), (1, 17)),
        ):
            for swapped in (0, 1):

                def swap(camera, _, keypoints, swapped=swapped, where=(frames, *part)):
                    if camera == swapped:
                        swap_sides(keypoints, *where)

                report = self.check(Take(ring(count, level=level), noise_px=0.5, edit=swap))
                expected = [(frames.stop - frames.start) * (i == swapped) for i in range(count)]
                self.assertEqual(column(report, "swapped_frames"), expected)

    def test_with_a_late_start_a_wrong_order_and_a_bystander(self):
        def swap(camera, times_s, keypoints):
            if camera == 2:
                swap_sides(keypoints, times_s > 1)

        take = Take(ring(4), late_s={1: -0.2}, bystanders=BEHIND, edit=swap)
        self.assertEqual(inputs(self.check(take, folders="dacb")), list("dacb"))


class Refusals(Rigs):
    def test_pictures_of_another_size(self):
        for count, scaled, scale, *words in (
            (4, range(4), 2 / 3, "fits 1280x720"),
            (2, range(2), 1 / 2, "fits 960x540"),
            (3, [1], 2 / 3, "cam2_json fits 1280x720"),
            (4, [2], 0.93, "cam3_json"),
            (3, range(3), 1 / 1920, "not in pixels"),
        ):

            def resize(camera, _, keypoints, scaled=scaled, scale=scale):
                keypoints[..., :2] *= scale if camera in scaled else 1

            self.refuses(Take(ring(count), rate=10, edit=resize).write(), "size", *words)

    def test_a_camera_that_has_moved(self):
        for count in (2, 4):
            cameras = ring(count)
            command = Take(cameras, rate=10).write()
            turn = cv2.Rodrigues(np.array([0.06, 0, 0]))[0]
            cameras[1] = replace(cameras[1], rotation=turn @ cameras[1].rotation)
            write_calibration("c.toml", cameras)
            self.refuses(command, "cam2_json", "has moved")

    def test_a_copy_of_another_folder(self):
        command = Take(ring(3), rate=10).write(["cam1", None, None])
        shutil.copytree("pose/cam1_json", "pose/cam2_json")
        self.refuses(command, "cam1_json", "cam2_json", "copy")

    def test_two_views_that_disagree_on_the_arms_alone(self):
        def displace(camera, times_s, keypoints):
            keypoints[np.arange(len(times_s)) % 6 > 0, 9:11, 1] += 150 * camera

        take = Take(ring(2), rate=10, lift=0, edit=displace)
        self.refuses(take.write(), "cam1_json", "cam2_json", "arms in 25 of the 30")

    def test_two_views_get_no_spare_camera_against_their_names(self):
        self.refuses(Take(ring(3), rate=10).write(["cam1", None, "cam2"]), "fits cam3 better")

    def test_another_skeleton_of_as_many_points(self):
        for right, wrong in (("body25b", "body25"), ("BODY_25", "body25b")):
            command = Take(ring(3), rate=10, skeleton=right).write()
            named = right.lower().replace("_", "")
            self.refuses([*command, "--skeleton", wrong], f"skeleton {wrong},", f"as {named}\n")
