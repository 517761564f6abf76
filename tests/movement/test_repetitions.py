"""Repetitions, phases and the measures of each, in recordings whose truth is known."""

import csv
from pathlib import Path

import numpy as np
from files import arm_names, write_trc
from harness import CommandTest
from measures import measure
from reaches import REST, Way, arm_for, draw_case, minimum_jerk
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

NAMES, RATE = arm_names("right")[:3], 60
FAR, CUP, MOUTH = (REST + way for way in ([0.3, 0.05, 0], [0.25, 0, -0.1], [-0.05, 0.35, -0.18]))


def reaches(count, way=None):
    way = way or Way().wait(1)
    for _ in range(count):
        way.move(FAR, 1).wait(0.5).move(REST, 1).wait(1)
    return way


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


class Measuring(CommandTest):
    def measure(self, way, *options, names=NAMES):
        arm = way.arm(RATE) if isinstance(way, Way) else way
        return self.report("kinematics", write_trc("a.trc", names, arm, RATE), *options)

    def durations(self, *arguments):
        return [r["duration_s"] for r in self.measure(*arguments)["repetitions"]]


class Finding(Measuring):
    def test_any_reach_is_counted_and_measured_as_if_it_were_alone(self):
        cases = [draw_case(seed) for seed in range(1000, 1040)]
        paths = [write_trc(f"{i}.trc", NAMES, c.arm, c.rate) for i, c in enumerate(cases)]
        right = []
        for case, found in zip(cases, self.report("kinematics", *paths), strict=True):
            self.assertEqual(len(found["repetitions"]), case.count, found["file"])
            alone = measure(case.alone, case.rate)
            right += [
                r["movement_units"] == case.steps
                and abs(r["duration_s"] / alone["duration_s"] - 1) < 0.15
                and abs(r["sparc"] / alone["sparc"] - 1) < 0.1
                for r in found["repetitions"]
            ]
        self.assertGreaterEqual(np.mean(right), 0.95)

    def test_one_clean_reach_has_the_measures_of_the_whole_recording(self):
        arm = (
            Way()
            .wait(1)
            .move(REST + np.array([0.1, 0.06, 0]), 0.7)
            .wait(0.3)
            .move(FAR, 1)
            .wait(1)
            .arm(RATE)
        )
        found = self.measure(arm)
        for key, value in measure(arm, RATE).items():
            np.testing.assert_allclose(found[key], value, 1e-3, 1e-6, err_msg=key)

    def test_noise_and_rest_leave_the_time_to_peak(self):
        arm = Way().wait(4).move(FAR, 1.5).wait(4).arm(RATE)
        noisy = arm + np.random.default_rng(0).normal(0, 0.001, arm.shape)
        for options in ([], ["--whole"]):
            self.assertAlmostEqual(self.measure(noisy, *options)["time_to_peak_s"], 0.7, delta=0.08)

    def test_a_correction_belongs_to_the_reach_and_a_fidget_does_not(self):
        fidget, beyond = REST + np.array([0.01, 0, 0.015]), FAR + np.array([0.08, 0.05, 0])
        way = Way().wait(1).move(fidget, 0.4).wait(3).move(beyond, 1).move(FAR, 0.5).wait(2)
        way.move(FAR + np.array([0.008, 0, 0]), 0.3).wait(1).move(REST, 1).wait(1)
        (found,) = self.measure(way)["repetitions"]
        self.assertEqual(found["movement_units"], 2)
        ends = [phase["end_s"] for phase in found["phases"]]
        np.testing.assert_allclose([found["start_s"], *ends], [4.4, 5.9, 9.2, 10.2], atol=0.12)

    def test_the_way_to_the_resting_place_is_no_repetition(self):
        from_lap = Way(REST + np.array([-0.05, -0.25, 0])).wait(1).move(REST, 1.6).wait(1)
        np.testing.assert_allclose(self.durations(reaches(3, from_lap)), [0.9] * 3, atol=0.05)

    def test_a_hand_that_barely_moves_is_measured_and_one_at_rest_is_not(self):
        noise = np.random.default_rng(0).normal(0, 0.001, (241, 3, 3))
        barely = Way().wait(1).move(REST + np.array([0.03, 0, 0]), 2).wait(1).arm(RATE) + noise
        self.assertAlmostEqual(self.measure(barely)["reach_extent_m"], 0.03, delta=0.005)
        path = write_trc("a.trc", NAMES, Way().wait(4).arm(RATE) + noise, RATE)
        for options in ([], ["--whole"]):
            self.refuses(["kinematics", path, *options], "a.trc", "does not move")

    def test_noise_as_smooth_as_a_pose_estimators_is_no_movement(self):
        noise = gaussian_filter1d(np.random.default_rng(0).normal(size=(721, 3, 3)), 4, axis=0)
        noise *= 0.008 / noise.std()
        path = write_trc("a.trc", NAMES, Way().wait(12).arm(RATE) + noise, RATE)
        self.refuses(["kinematics", path], "does not move")
        self.assertEqual(len(self.durations(reaches(3).wait(0.5).arm(RATE) + noise)), 3)

    def test_a_tremor_that_goes_on_at_rest_is_not_taken_for_noise(self):
        wrist = reaches(1).arm(RATE)[:, 2]
        wrist[:, 0] += 0.01 * np.sin(2 * np.pi * 4 * np.arange(len(wrist)) / RATE)
        self.assertIn(self.measure(arm_for(wrist))["movement_units"], (3, 4))

    def test_only_the_way_out_is_the_reach(self):
        back = Way().wait(1).move(FAR, 1).wait(1).move(0.3 * REST + 0.7 * FAR, 0.6).wait(4)
        lap = Way(REST + np.array([-0.05, -0.15, 0])).wait(1).move(REST, 1).wait(2)
        for way in (back.move(REST, 1).wait(1), reaches(1, lap)):
            np.testing.assert_allclose(self.durations(way), [0.9], atol=0.05)

    def test_a_recording_that_starts_in_mid_movement_takes_no_return_for_a_reach(self):
        way = Way().wait(1)
        for _ in range(4):
            way.move(FAR, 1).wait(0.5).move(REST, 2).wait(1)
        for from_s in (1.5, 3.05):
            np.testing.assert_allclose(self.durations(way, "--from", from_s), [0.9] * 3, atol=0.05)

    def test_a_larger_or_faster_movement_hides_no_reach(self):
        way = Way().wait(1)
        for target in [REST + np.array([0.1, 0, 0])] * 3 + [np.array([0.08, 1.25, 0.1])]:
            way.move(target, 1).wait(0.5).move(REST, 1).wait(1)
        self.assertEqual(len(self.durations(way)), 4)
        drops = Way().wait(1).move(FAR, 20).wait(0.5).move(REST, 0.4).wait(1)
        np.testing.assert_allclose(self.durations(drops), [17.7], atol=0.3)

    def test_joined_trials_may_shift_the_whole_arm_but_not_one_marker(self):
        trial = reaches(1).arm(RATE)
        joined = np.concatenate([trial, trial + np.array([0, 0, 0.05])])
        joined += np.random.default_rng(0).normal(0, 1e-4, joined.shape)
        np.testing.assert_allclose(self.durations(joined), [0.9] * 2, atol=0.05)
        joined[-30:, 2, 2] += 0.06
        self.refuses(["kinematics", write_trc("a.trc", NAMES, joined, RATE)], "jumps", "8.53 s")

    def test_a_reach_that_is_cut_off_or_lost_has_no_figures(self):
        arm = reaches(3).arm(RATE)[: int(8.5 * RATE)]
        arm[int(4.8 * RATE) : int(5.2 * RATE), 1] = np.nan
        found = self.measure(arm)
        first, lost, cut = found["repetitions"]
        self.assertEqual((found["measured_repetitions"], found["sparc"]), (1, first["sparc"]))
        self.assertIn("lost", lost["withheld"])
        self.assertIn("cuts", cut["withheld"])
        self.assertEqual((lost["duration_s"], cut["duration_s"]), (None, None))
        alone = self.measure(arm, "--from", 7.5)
        self.assertEqual((alone["duration_s"], alone["withheld"]), (None, cut["withheld"]))

    def test_a_span(self):
        found = self.measure(reaches(4), "--from", 4, "--to", 11)
        starts = [r["start_s"] for r in found["repetitions"]]
        np.testing.assert_allclose(starts, [4.55, 8.05], atol=0.05)
        self.refuses(["kinematics", "a.trc", "--from", 99], "a.trc", "from 0.00 to 15.00 s")
        self.refuses(["kinematics", "a.trc", "--from", 5, "--to", 4], "--to")
        self.refuses(["kinematics", "a.trc", "--task", "eat"], "reach or drink")

    def test_the_arm_that_moves_is_taken(self):
        moving = reaches(1).arm(RATE)
        still = moving[[0] * len(moving)] - [0, 0, 0.36]
        both = NAMES + arm_names("left")[:3]
        self.assertEqual(self.measure(np.hstack([moving, still]), names=both)["side"], "right")
        self.assertEqual(self.measure(np.hstack([still, moving]), names=both)["side"], "left")
        self.assertIn("the left arm", self.reach("kinematics", "a.trc"))

    def test_the_five_phases_of_drinking(self):
        way = Way().wait(1)
        for _ in range(2):
            way.move(CUP, 1).wait(0.5).move(MOUTH, 1).wait(1).move(CUP, 1).wait(0.5).move(REST, 1)
            way.wait(1)
        found = self.measure(way, "--task", "drink")
        self.assertEqual(found["movement_units"], 4)
        self.assertAlmostEqual(found["duration_s"], 5.9, delta=0.1)
        for start_s, repetition in zip((1, 8), found["repetitions"], strict=True):
            names = " ".join(phase["name"] for phase in repetition["phases"])
            self.assertEqual(names, "reach forward_transport drink back_transport return")
            ends = [phase["end_s"] - start_s for phase in repetition["phases"]]
            np.testing.assert_allclose(ends, [1.5, 2.5, 3.5, 5, 6], atol=0.15)
        self.assertIn("five phases", self.measure(reaches(1), "--task", "drink")["withheld"])
        stays = Way().wait(1).move(CUP, 1).wait(0.5).move(MOUTH, 1).wait(1)
        stays.move((MOUTH + CUP) / 2, 1).wait(0.3).move(CUP, 1).wait(2)
        self.assertIn("five phases", self.measure(stays, "--task", "drink")["withheld"])


class Posture(Measuring):
    def test_angles_are_to_the_trunk_whatever_the_rooms_axes(self):
        """X is forwards, Y up and Z to the right, before the whole is turned."""
        part = minimum_jerk(np.arange(181) / RATE - 1)[:, None]
        flexion, abduction, elbow = (np.radians(part * d) for d in (60, 20, 50))
        trunk = ["Sternum", "RHip", "LHip"]
        for side, sign in (("R", 1), ("L", -1)):
            upper = np.hstack([np.sin(flexion), -np.cos(flexion), sign * np.tan(abduction)])
            upper *= np.cos(abduction)
            bent = np.hstack([np.cos(flexion), np.sin(flexion), 0 * part])
            shoulder = 0 * upper + [0, 0.5, sign * 0.18]
            fore = np.cos(elbow) * bent + np.sin(elbow) * upper
            points = [shoulder, shoulder + 0.3 * upper, shoulder + 0.3 * upper + 0.26 * fore]
            others = ([0, 0.5, -sign * 0.18], [0, 0.4, 0], [0, 0, 0.1], [0, 0, -0.1])
            body = np.stack([*points, *(0 * upper + point for point in others)], 1)
            lean = Rotation.from_rotvec(part * [0, 0, -15], degrees=True).as_matrix()
            body = np.einsum("fij,fmj->fmi", lean, body) @ Rotation.random(rng=0).as_matrix()
            other = "L" if side == "R" else "R"
            labels = [f"{side}Shoulder", f"{side}Elbow", f"{side}Wrist", f"{other}Shoulder", *trunk]
            found = self.measure(body + 1, names=labels)
            wanted = {
                "shoulder_flexion_max_deg": 60,
                "shoulder_abduction_max_deg": 20,
                "elbow_angle_max_deg": 140,
                "elbow_peak_velocity_deg_s": 50 * 1.875,
                "trunk_lean_deg": 15,
                "trunk_displacement_m": 0.8 * np.sin(np.radians(7.5)),
                "reach_extent_m": np.linalg.norm(body[-1, 2] - body[0, 2]),
            }
            for key, value in wanted.items():
                np.testing.assert_allclose(found[key], value, 0.01, err_msg=key)

    def test_what_the_markers_cannot_bear_is_null(self):
        found = self.measure(reaches(1))
        for key in ("trunk_displacement_m", "trunk_lean_deg", "shoulder_flexion_max_deg"):
            self.assertIsNone(found[key])
        self.assertIn("need a marker", self.reach("kinematics", "a.trc"))


class Results(Measuring):
    def test_the_median_and_the_quartiles(self):
        way = Way().wait(1)
        for seconds in (1, 2.5, 1.5, 0.8):
            way.move(FAR, seconds).wait(0.5).move(REST, 1).wait(1)
        found = self.measure(way)
        for key in ("duration_s", "peak_speed_m_s"):
            spread = found["spread"][key]
            np.testing.assert_allclose(
                [spread["lower_quartile"], found[key], spread["upper_quartile"]],
                np.percentile([r[key] for r in found["repetitions"]], [25, 50, 75]),
                1e-6,
            )

    def test_tidy_tables(self):
        write_trc("=b.trc", NAMES, reaches(1).arm(RATE), RATE)
        alone = self.measure(reaches(2))["repetitions"]
        tables = ["--repetitions", "r.csv", "--series", "s.csv", "-o", "m.csv"]
        self.reach("kinematics", "a.trc", "=b.trc", "absent.trc", *tables, status=1)
        rows = rows_of("r.csv")
        names = [(row["file"], row["repetition"], bool(row["error"])) for row in rows]
        wanted = [("a.trc", "1", False), ("a.trc", "2", False), ("'=b.trc", "1", False)]
        self.assertEqual(names, [*wanted, ("absent.trc", "", True)])
        self.assertAlmostEqual(float(rows[1]["sparc"]), alone[1]["sparc"], places=5)
        self.assertAlmostEqual(float(rows[1]["hold_phase_s"]), 0.6, delta=0.06)
        samples = [row for row in rows_of("s.csv") if row["file"] == "a.trc"]
        top = max(samples[: 2 * RATE], key=lambda row: float(row["hand_speed_m_s"]))
        self.assertEqual((top["time_s"], top["repetition"], top["phase"]), ("1.5", "1", "reach"))
        self.assertEqual((len(samples), samples[0]["phase"]), (8 * RATE + 1, ""))

        Path("m.csv").write_text(Path("m.csv").read_text().replace(",side,", ",FMA,side,", 1))
        self.refuses(["kinematics", "a.trc", "-o", "m.csv"], "m.csv", "columns added")

    def test_two_recordings_side_by_side(self):
        write_trc("<b>.trc", NAMES, Way().wait(1).move(FAR, 2).wait(1).arm(RATE), RATE)
        first = self.measure(reaches(2))
        second = self.report("kinematics", "a.trc", "<b>.trc", "--report", "page.html")[1]
        page = Path("page.html").read_text()
        self.assertEqual((page.count("<svg"), page.count("<circle")), (4, 3))
        self.assertIn(f"<td>{second['duration_s'] - first['duration_s']:+.2f}", page)
        self.assertNotIn("<b>", page)
        self.refuses(["kinematics", *["a.trc"] * 3, "--report", "page.html"], "two side by side")
