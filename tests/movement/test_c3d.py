"""C3D files, from two packages' writers and from one of our own that those packages check."""

import io
import warnings
from pathlib import Path

import c3d
import ezc3d
import numpy as np
from arms import NAMES, ArmTest, reaching, save
from files import c3d_bytes, write_trc


def by_ezc3d(names, points, units="mm", first_frame=0):
    file = ezc3d.c3d()
    for name, value in {"RATE": [60], "LABELS": names, "UNITS": [units]}.items():
        file["parameters"]["POINT"][name]["value"] = value
    file["parameters"]["ANALOG"]["RATE"]["value"] = [120]
    file["parameters"]["ANALOG"]["LABELS"]["value"] = ["EMG"]
    file["header"]["points"]["first_frame"] = first_frame
    file["data"]["points"] = points.T * {"m": 1, "cm": 100, "mm": 1000}[units]
    file["data"]["analogs"] = np.full((1, 1, 2 * len(points)), -5.0)
    file.write("written.c3d")
    return Path("written.c3d").read_bytes()


def by_c3d(points, scale):
    writer, stream = c3d.Writer(point_rate=60, point_scale=scale), io.BytesIO()
    writer.set_point_labels(NAMES)
    frames = np.dstack([1000 * points, np.zeros((*points.shape[:2], 2))]).astype("f4")
    writer.add_frames([(frame, np.zeros((0, 0))) for frame in frames])
    writer.write(stream)
    return stream.getvalue()


def long_rest(frames):
    """The reach comes last, so a reader that stops early misses it."""
    return np.pad(reaching(), ((frames - 180, 0), (0, 0), (0, 0)), "edge")


class Files(ArmTest):
    def setUp(self):
        warnings.filterwarnings("ignore", module="c3d")

    def test_ezc3d(self):
        for units in ("m", "cm", "mm"):
            self.measures(by_ezc3d(NAMES, reaching(), units))
        arm = reaching()
        arm[90, 1] = np.nan
        report = self.measures(by_ezc3d(NAMES, arm, first_frame=600), within=0.002)
        self.assertEqual(report["interpolated_frames"], 1)
        self.assertAlmostEqual(report["paper"]["start_s"], 10.83, delta=0.03)

    def test_the_c3d_package(self):
        self.measures(by_c3d(reaching(), -1))
        self.measures(by_c3d(reaching(), 0.04), within=0.002)

    def test_every_processor_and_kind_of_number(self):
        arm = reaching() - 0.5
        arm[90, 2] = np.nan
        for processor in ("intel", "dec", "mips"):
            for step_mm in (None, 0.02):
                contents = c3d_bytes(NAMES, arm, 60, processor, step_mm)
                frames = c3d.Reader(io.BytesIO(contents)).read_frames()
                theirs = np.array([points for _, points, _ in frames])
                theirs = np.where(theirs[..., 3:4] < 0, np.nan, theirs[..., :3] / 1000)
                np.testing.assert_allclose(theirs, arm, atol=2e-5)
                path = save(c3d_bytes(NAMES, arm, 60, processor, step_mm, analog=3))
                report = self.report(
                    "agree", path, write_trc("b.trc", NAMES, theirs, 60), "--no-align"
                )
                for key in ("shoulder_m", "elbow_m", "wrist_m"):
                    self.assertLess(report[key]["rms"], 1e-7)
                self.assertEqual(self.report("kinematics", path)["interpolated_frames"], 1)

    def test_more_than_255_points(self):
        names = [f"M{i}" for i in range(520)] + NAMES
        points = np.hstack([np.ones((180, 520, 3)), reaching()])
        self.measures(by_ezc3d(names, points))
        self.measures(c3d_bytes(names, points, 60, "mips", 0.04), within=0.002)

    def test_more_than_65535_frames(self):
        arm = long_rest(66000)
        for contents in (
            by_ezc3d(NAMES, arm),
            by_c3d(arm, -1),
            *(
                c3d_bytes(NAMES, arm, 60, parameters={key: 66000.0})
                for key in ("FRAMES", "LONG_FRAMES")
            ),
        ):
            self.assertGreater(self.measures(contents)["paper"]["start_s"], 1097)
        self.is_refused(contents[:-2000], "of its 66000 frames")

    def test_a_stale_count_loses_no_frames(self):
        self.measures(c3d_bytes(NAMES, reaching(), 60, parameters={"FRAMES": 90}))

    def test_files_that_are_wrong(self):
        whole = c3d_bytes(NAMES, reaching(), 60)
        for size in (100, 600, 3000, 8000, len(whole) - 600):
            self.is_refused(whole[:size], "cut short")
        self.is_refused(whole[:515] + b"\1" + whole[516:], "processor type is 1")
        for parameters, word in (
            ({"UNITS": "px"}, "'px'"),
            ({"UNITS": "m"}, "probably millimetres"),
            ({"USED": 4}, "POINT:USED"),
            ({"RATE": -60.0}, "rate"),
            ({"RATE": 120.0}, "rate of 60 Hz, but POINT:RATE is 120"),
            ({"LABELS": ["A", ""]}, "A, *2, *3"),
        ):
            self.is_refused(c3d_bytes(NAMES, reaching(), 60, parameters=parameters), word)
