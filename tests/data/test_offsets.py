"""The time offset that `agree` finds in real movements. REACH_DATA names the folder."""

import itertools
import os
from pathlib import Path

import numpy as np
from files import arm_names, write_trc
from harness import CommandTest
from scipy.interpolate import CubicSpline
from scipy.stats import ortho_group

DATA = Path(os.environ["REACH_DATA"])
TRIALS = sorted((DATA / "ulimb").glob("*.trc"))
MARKERS = "--markers", "Shoulder,Elbow,Wrist"


class Offsets(CommandTest):
    def test_raw_and_filtered_files_are_in_step(self):
        for folder, side in itertools.product(("idrink", "pose2sim/pose-3d"), ("left", "right")):
            report = self.report("agree", *sorted((DATA / folder).glob("*.trc")), "--side", side)
            self.assertEqual(report["pairs"][0]["offset_s"], 0)

    def test_shifted_copies_with_noise_and_gaps(self):
        random, errors_ms = np.random.default_rng(0), []
        for trial in TRIALS:
            arm = np.loadtxt(trial, skiprows=5, usecols=range(2, 11)).reshape(-1, 3, 3)
            times, start = np.arange(len(arm)) / 100, random.uniform(-3, 0.7)
            rate = random.choice([15, 25, 30, 60])
            ours = np.arange(start, times[-1] + random.uniform(-0.7, 3), 1 / rate)
            copy = CubicSpline(times, arm)(ours.clip(0, times[-1]))
            copy = copy @ ortho_group.rvs(3, random_state=random)
            copy += random.normal(0, 0.005, copy.shape)
            copy[random.random(copy.shape[:2]) < 0.1] = np.nan
            path = write_trc("a.trc", arm_names("left")[:3], copy, rate)
            found = self.report("agree", path, trial, *MARKERS)["pairs"][0]["offset_s"]
            errors_ms.append(1000 * abs(found - start))
        print(f"median {np.median(errors_ms):.1f} ms, largest {max(errors_ms):.1f} ms")
        self.assertLess(np.median(errors_ms), 3)
        self.assertLess(max(errors_ms), 16)

    def test_two_trials_of_one_person_are_refused(self):
        for a, b in itertools.combinations(TRIALS, 2):
            if a.stem[:-2] == b.stem[:-2]:
                with self.subTest(f"{a.stem} against {b.stem}"):
                    self.refuses(["agree", a, b, *MARKERS], "--offset")
