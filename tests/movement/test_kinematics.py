"""`reach kinematics --whole`, against NumPy and SciPy."""

import csv
import io
import re
from pathlib import Path

import numpy as np
from files import arm_names, trc_text, write_trc
from harness import CommandTest
from measures import bridge, measure
from trials import Figure

NAMES = arm_names("left")


def drink(seed, rate=60):
    """With half a second of rest at each end, and noise."""
    random = np.random.default_rng(seed)
    seconds = random.uniform(3, 6)
    figure = Figure(random, "left", seconds)
    times = np.arange(-0.5, seconds + 0.5, 1 / rate).clip(0, seconds)
    arm = np.array([figure.pose(time_s)[0] for time_s in times])
    return arm + random.normal(0, 2e-4, arm.shape)


class Measuring(CommandTest):
    def check(self, report, expected):
        for key, value in expected.items():
            np.testing.assert_allclose(float(report[key]), value, 1e-4, err_msg=key)


class Kinematics(Measuring):
    def test_every_measure(self):
        for seed, rate in enumerate((25, 29.97, 60, 100, 240)):
            arm = drink(seed, rate)
            path = write_trc("a.trc", NAMES, arm, rate)
            self.check(
                self.report("kinematics", "--whole", path, "--side", "left"), measure(arm, rate)
            )

    def test_settings_and_the_wrist_for_a_hand(self):
        arm = drink(0)[:, :3]
        path = write_trc("a.trc", NAMES[:3], arm, 60, units="mm")
        report = self.report("kinematics", "--whole", path, "--cutoff", 4, "--threshold", 0.1)
        self.check(report, measure(arm, 60, (4, 0.1), (4, 0.1)))
        self.assertEqual(report["hand_marker"], "LWrist")

    def test_gaps(self):
        arm = drink(1)
        arm[100:112, 3] = arm[105:115, 1] = np.nan
        report = self.report("kinematics", "--whole", write_trc("a.trc", NAMES, arm, 60))
        self.check(report, measure(bridge(arm), 60) | {"interpolated_frames": 15})
        arm[112, 3] = np.nan
        path = write_trc("a.trc", NAMES, arm, 60)
        self.refuses(
            ["kinematics", "--whole", path], "a.trc", "LHand has a gap of 0.22 s", "from 1.67 s"
        )

    def test_a_long_gap_at_rest_is_no_error(self):
        arm = drink(1)
        duration_s = measure(arm, 60)["duration_s"]
        arm[1:16] = np.nan
        report = self.report("kinematics", "--whole", write_trc("a.trc", NAMES, arm, 60))
        self.assertAlmostEqual(report["duration_s"], duration_s, delta=0.02)

    def test_files_as_people_save_them(self):
        arm = drink(2)
        arm[50, 3] = np.nan
        clean, expected = trc_text(NAMES, arm, 60), measure(bridge(arm), 60)
        for text in (
            "\ufeff" + clean.replace("\n", "\r\n"),
            clean.replace("\n\n", "\n").replace("\n", "\r").upper(),
            "Patient 4\n\n" + clean.replace("\t", ",") + ",,,\n\n",
            clean.replace("\t", ";").replace(".", ","),
            clean.replace("\tL", "\tSubject1:left_").rstrip(),
            clean.replace("\t\t\t\n51", "\tNaN\tNaN\tNaN\n51").replace("\n", "\t\n"),
        ):
            Path("a.trc").write_bytes(text.encode())
            self.check(self.report("kinematics", "--whole", "a.trc"), expected)

    def test_files_that_are_wrong(self):
        arm = drink(2)
        clean = trc_text(NAMES, arm, 60)
        for text, *words in (
            ("x,y\n1,2\n", "not a TRC"),
            (clean[: clean.index("\n90\t")], "89 frames", "cut short"),
            (clean.replace("\tm\t", "\tinch\t"), "'inch'"),
            (re.sub(r"(\n7\t.*?\t)", r"\1x", clean), "line 13, column 3", "not a number"),
            (clean.replace("LElbow", "LKnee"), "no marker"),
            (trc_text(NAMES, arm[[0] * 30], 60), "does not move"),
            (
                trc_text(NAMES + arm_names("right"), np.hstack([arm, arm]), 60),
                "both arms",
                "--side",
            ),
        ):
            Path("a.trc").write_text(text)
            self.refuses(["kinematics", "a.trc"], "a.trc", *words)

    def test_many_files_give_one_table(self):
        paths = [write_trc(name, NAMES, drink(i), 60) for i, name in enumerate(("a.trc", "=b.trc"))]
        rows = list(
            csv.DictReader(
                io.StringIO(self.reach("kinematics", "--whole", *paths, "no.trc", status=1))
            )
        )
        self.assertEqual([row["file"] for row in rows], ["a.trc", "'=b.trc", "no.trc"])
        self.check(rows[1], measure(drink(1), 60))
        self.assertEqual([bool(row["error"]) for row in rows], [False, False, True])

    def test_the_report_has_plots_and_keeps_names_as_text(self):
        path = write_trc("<i>.trc", [f"<b>:{name}" for name in NAMES], drink(0), 60)
        report = self.report("kinematics", "--whole", path, "--report", "a.html")
        page = Path("a.html").read_text()
        self.assertEqual((page.count("<svg"), page.count("<circle")), (2, report["speed_peaks"]))
        self.assertNotRegex(page, "<[ib]>")
