"""Finding the arm and the trunk by name, and what is done about markers that misbehave."""

import numpy as np
from arms import NAMES, TIMES, ArmTest, reaching, save
from files import trc_text

LANDMARKS = ("shoulder", "elbow", "wrist", "hand", "trunk", "other_shoulder", "pelvis", "head")
# The right arm's landmarks in that order, with "-" for one that the set lacks.
SETS = {
    "OpenSim's gait2392": "R.Acromium R.Elbow R.Wrist.Lat+R.Wrist.Med - Sternum L.Acromium "
    "R.ASIS+L.ASIS Top.Head",
    "OpenSim's arm26": "r_acromion r_humerus_epicondyle r_radius_styloid - - - - -",
    "OpenSim's Rajagopal": "RACR RLEL+RMEL RFAradius+RFAulna - CLAV LACR RASI+LASI+RPSI+LPSI -",
    "Plug-in Gait": "Ann:RSHO Ann:RELB Ann:RWRA+Ann:RWRB Ann:RFIN Ann:C7 Ann:LSHO Ann:SACR "
    "Ann:RFHD+Ann:LFHD",
    "OpenCap's markers": "R_Shoulder R_elbow_lat+R_elbow_med R_wrist_radius+R_wrist_ulna - "
    "R_Sternum+L_Sternum L_Shoulder R_HJC+L_HJC -",
    "OpenCap's videos": "r_shoulder_study r_lelbow_study+r_melbow_study "
    "r_lwrist_study+r_mwrist_study - C7_study L_shoulder_study RHJC_study+LHJC_study -",
    "Qualisys's sports": "Q_RShoulderTop Q_RElbowOut+Q_RElbowIn Q_RWristOut+Q_RWristIn Q_RHand2 "
    "Q_Chest Q_LShoulderTop Q_WaistLFront+Q_WaistRFront Q_HeadFront",
    "Qualisys's gait": "R_SAE R_HLE R_RSP+R_USP R_HM2 SJN L_SAE R_IAS+L_IAS SGL",
    "Pose2Sim": "RShoulder RElbow RWrist - Neck LShoulder RHip+LHip Nose",
    "no side": "Shoulder Elbow Wrist - Sternum - - -",
}


def body(landmarks):
    """Markers lie evenly about their landmark, and the hand's on the wrist."""
    arm, markers = reaching(), {}
    for i, landmark in enumerate(landmarks):
        names = landmark.split("+")
        for k, name in enumerate(names):
            markers[name] = arm[:, min(i, 2) if i < 4 else 0] + 0.03 * (k - (len(names) - 1) / 2)
    markers.pop("-", None)
    return markers


def text_of(markers):
    return trc_text(list(markers), np.stack(list(markers.values()), 1), 60)


class Names(ArmTest):
    def test_marker_sets(self):
        for title, text in SETS.items():
            with self.subTest(title):
                landmarks = text.split()
                found = self.measures(text_of(body(landmarks)))["markers"]
                landmarks[3] = landmarks[2] if landmarks[3] == "-" else landmarks[3]
                for key, expected in zip(LANDMARKS, landmarks, strict=True):
                    self.assertCountEqual((found[key] or "-").split("+"), expected.split("+"))

    def test_the_other_arm_is_not_taken(self):
        for title in ("OpenCap's videos", "Qualisys's sports", "Pose2Sim"):
            path = save(text_of(body(SETS[title].split())))
            self.refuses(["kinematics", path, "--side", "left"], "left elbow")

    def test_markers_that_were_not_measured_are_passed_over(self):
        markers = body(["RSHO", "RELB", "RWRA", "RFIN", "C7"])
        markers["RWRB"] = np.where(TIMES[:, None] < 2, markers["RWRA"] + 0.04, np.nan)
        markers["RFIN"] *= 0
        markers["CLAV"] = markers["C7"] * np.nan
        found = self.measures(text_of(markers))["markers"]
        self.assertEqual((found["hand"], found["trunk"]), ("RWRA", "C7"))

    def test_unknown_names_are_listed_and_can_be_given(self):
        text = text_of(body(["SA_3", "EL", "W1+W2", "-", "STRN", "LSHO"]))
        self.is_refused(text, "SA_3, EL, W1, W2, STRN, LSHO", "--markers")
        report = self.measures(text, "--markers", "SA_3,EL,W1+W2", "--side", "right")
        self.assertEqual(report["hand_marker"], "W1+W2")
        self.assertEqual([report["markers"][key] for key in LANDMARKS[4:6]], ["STRN", "LSHO"])
        self.refuses(["kinematics", "trial", "--markers", "SA_3,EL,W3"], "'W3'", "W1, W2")
        many = trc_text([f"Marker{i}" for i in range(500)], np.ones((3, 500, 3)), 60)
        self.is_refused(many, "Marker0, ", " more", "--markers")

    def test_two_people_are_not_mixed(self):
        names = ["RSHO", "RELB", "RWRA", "RFIN", "C7", "LSHO"]
        text = text_of(body([f"A:{x}" for x in names]) | body([f"B:{x}" for x in names]))
        self.is_refused(text, "several people", "A:RELB", "B:RELB", "--markers")
        found = self.measures(text, "--markers", "B:RSHO,B:RELB,B:RWRA")["markers"]
        self.assertEqual((found["trunk"], found["other_shoulder"]), ("B:C7", "B:LSHO"))

    def test_a_name_that_two_markers_have(self):
        arm = reaching()
        self.measures(trc_text(NAMES * 2, np.hstack([arm, arm]), 60))
        two = trc_text(NAMES * 2, np.hstack([arm, arm + 1]), 60)
        self.is_refused(two, "markers 1 and 4 are both named RShoulder")


class Glitches(ArmTest):
    def test_a_still_arm_is_no_gap(self):
        for rate in (10, 30, 240):
            out = reaching(np.arange(3 * rate) / rate)
            there_and_back = np.concatenate([out, out[::-1]])
            for arm in (there_and_back, there_and_back.round(3)):
                report = self.report("kinematics", save(trc_text(NAMES, arm, rate)))
                self.assertEqual(report["interpolated_frames"], 0)

    def test_noise_is_no_gap(self):
        for noise_m in (0.001, 0.02):
            arm = reaching() + np.random.default_rng(0).normal(0, noise_m, (180, 3, 3))
            report = self.report("kinematics", save(trc_text(NAMES, arm, 60)))
            self.assertEqual(report["interpolated_frames"], 0)

    def test_held_values(self):
        for first, count in ((70, 1), (100, 6)):
            arm = reaching()
            arm[first : first + count, 2] = arm[first - 1, 2]
            report = self.measures(trc_text(NAMES, arm, 60), within=0.02)
            self.assertEqual(report["interpolated_frames"], count)
        for held, source in ((slice(80, 100), 79), (slice(95, None), 94), (slice(85), 85)):
            arm = reaching()
            arm[held] = arm[source]
            self.is_refused(trc_text(NAMES, arm, 60), "has a gap", "held")

    def test_one_of_two_markers_is_held(self):
        markers = body(["RSHO", "RELB", "RWRA+RWRB"])
        markers["RWRB"][80:100] = markers["RWRB"][79]
        self.is_refused(text_of(markers), "gap of 0.33 s", "held")

    def test_jumps_away_and_back(self):
        for frames in ([20], [90], [0], [1], [179], [60, 62], [100, 101, 102]):
            for size_m in (0.04, 0.36):
                with self.subTest(frames=frames, size_m=size_m):
                    arm = reaching()
                    arm[frames, 2, 2] += size_m
                    self.measures(trc_text(NAMES, arm, 60), within=0.005)

    def test_a_jump_that_lasts(self):
        arm = reaching() + np.random.default_rng(0).normal(0, 1e-4, (180, 3, 3))
        arm[20:50, 2, 2] += 0.36
        self.is_refused(trc_text(NAMES, arm, 60), "RWrist jumps 0.36 m", "0.33 s")
        arm[20:50, 2, 2] -= 0.3
        self.is_refused(trc_text(NAMES, arm, 60), "RWrist jumps 0.06 m", "0.33 s")

    def test_impossible_sizes_and_speeds(self):
        for factor, cause in (
            (1000, "millimetres (mm), stated as metres"),
            (100, "centimetres (cm), stated as metres"),
            (0.001, "metres (m), stated as millimetres"),
            (450, "pixels"),
            (3, "right markers"),
        ):
            self.is_refused(trc_text(NAMES, factor * reaching(), 60), "impossible", cause)
        self.is_refused(trc_text(NAMES, reaching(), 6000), "impossible speed", "6000 Hz")
        for factor in (0.45, 1.4):
            arm = factor * reaching()
            self.measures(trc_text(NAMES, arm, 60), arm=arm)
