"""One smooth reach, and a test case that expects its measures."""

from pathlib import Path

import numpy as np
from files import arm_names
from harness import CommandTest
from measures import measure

NAMES = arm_names("right")[:3]
TIMES = np.arange(180) / 60
KEYS = ("duration_s", "peak_speed_m_s", "movement_units", "elbow_angle_mean_deg", "sparc")


def reaching(times=TIMES):
    """Shoulder, elbow and wrist with no noise: exactly still but from 0.75 to 2.25 s."""
    s = np.clip((times - 0.75) / 1.5, 0, 1)
    angle = 1.3 * (10 * s**3 - 15 * s**4 + 6 * s**5)
    shoulder = np.tile([0.1, 1, 0.2], (len(times), 1))
    elbow = shoulder + 0.3 * np.stack([np.sin(angle), -np.cos(angle), 0 * angle], 1)
    return np.stack([shoulder, elbow, np.add(elbow, [0.26, 0, 0])], 1)


def save(contents):
    """The name says nothing of the format."""
    Path("trial").write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return "trial"


class ArmTest(CommandTest):
    def measures(self, contents, *options, arm=None, rate=60, within=1e-4):
        """Checks that the file gives the measures of `arm`, and returns the report."""
        report = self.report("kinematics", save(contents), *options)
        expected = measure(reaching() if arm is None else arm, rate)
        for key in KEYS:
            np.testing.assert_allclose(report[key], expected[key], within, err_msg=key)
        return report

    def is_refused(self, contents, *words):
        self.refuses(["kinematics", save(contents)], "trial", *words)
