"""Real recordings are measured with no names given, and lose nothing that is sound."""

import os
from pathlib import Path

import numpy as np
from files import read_trc
from harness import CommandTest
from measures import measure

DATA = Path(os.environ["REACH_DATA"])


class Recordings(CommandTest):
    def test_motion_capture_of_stroke_survivors(self):
        paths = sorted(DATA.glob("ulimb/*.trc"))
        self.assertEqual(len(paths), 59)
        for path, report in zip(paths, self.report("kinematics", "--whole", *paths), strict=True):
            markers, rate = read_trc(path)
            arm = np.stack([markers[name] for name in ("Shoulder", "Elbow", "Wrist")], 1)
            for key, value in measure(arm, rate).items():
                np.testing.assert_allclose(report[key], value, 1e-4, err_msg=f"{path} {key}")
            self.assertEqual(report["interpolated_frames"], 0)
            self.assertEqual(report["markers"]["trunk"], "Sternum")

    def test_both_arms_and_the_trunk(self):
        for pattern, max_spikes, landmarks in (
            ("opencap/*.trc", 0, {"trunk": None, "pelvis": "LHip+RHip"}),
            ("idrink/*394.trc", 0, {"head": "Nose", "pelvis": "LHip+RHip"}),
            ("idrink/*butterworth.trc", 0, {"pelvis": "LHip+RHip"}),
            ("pose2sim/pose-3d/*100.trc", 5, {"trunk": "Neck", "head": "Head"}),
            ("pose2sim/pose-3d/*butterworth.trc", 0, {"trunk": "Neck"}),
        ):
            paths = list(DATA.glob(pattern))
            self.assertTrue(paths, pattern)
            for path in paths:
                for side, other in (("left", "RShoulder"), ("right", "LShoulder")):
                    if "idrink" in pattern and side == "right":
                        continue  # it rests, and test_ulimb sees it refused
                    report = self.report("kinematics", path, "--whole", "--side", side)
                    self.assertLessEqual(report["interpolated_frames"], max_spikes, path)
                    for key, names in (landmarks | {"other_shoulder": other}).items():
                        self.assertEqual(report["markers"][key], names, path)
