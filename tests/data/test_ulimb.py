"""Drinking, by stroke survivors and controls: U-Limb (Averta et al., 2021)."""

import json
import os
from itertools import groupby
from pathlib import Path

import numpy as np
from files import read_trc, write_trc
from harness import CommandTest

DATA = Path(os.environ["REACH_DATA"])
FILES = sorted((DATA / "ulimb").glob("*.trc"))


class Drinking(CommandTest):
    def measure(self, files):
        done = self.launch("kinematics", *files, "--task", "drink", "--json")
        return json.loads(done.stdout)

    def test_a_trial_is_one_repetition_and_the_groups_differ(self):
        reports = self.measure(FILES)
        self.assertEqual(len(reports), 59)
        phases = [[len(r["phases"]) for r in report["repetitions"]] for report in reports]
        self.assertGreaterEqual(phases.count([5]), 0.9 * len(FILES))
        stroke = np.array([path.name.startswith("S") for path in FILES])
        signs = {"duration_s": 1, "movement_units": 1, "peak_speed_m_s": -1}
        for key, sign in (signs | {"trunk_displacement_m": 1}).items():
            values = sign * np.array([report[key] for report in reports], float)
            worse, well = (values[group & ~np.isnan(values)] for group in (stroke, ~stroke))
            self.assertGreater((np.sign(worse[:, None] - well).mean() + 1) / 2, 0.75, key)

    def test_a_persons_trials_in_one_file_are_counted(self):
        counts = {}
        for person, paths in groupby(FILES, lambda path: path.name.split("_")[0]):
            trials = [read_trc(path)[0] for path in paths]
            points = np.concatenate([np.stack(list(trial.values()), 1) for trial in trials])
            counts[write_trc(f"{person}.trc", list(trials[0]), points, 100)] = len(trials)
        found = [len(report.get("repetitions", [])) for report in self.measure(counts)]
        self.assertEqual(len(counts), 20)
        self.assertGreaterEqual(np.mean(np.equal(found, list(counts.values()))), 0.9)

    def test_idrink_goes_out_twice_with_the_left_arm(self):
        paths = sorted((DATA / "idrink").glob("*.trc"))
        self.assertEqual(len(paths), 2)
        for path in paths:
            found = self.report("kinematics", path)
            self.assertEqual((found["side"], len(found["repetitions"])), ("left", 2))
            self.assertGreater(found["path_directness"], 0.95)
            self.refuses(["kinematics", path, "--side", "right"], "does not move")
