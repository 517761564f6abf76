"""A seated person who reaches, as a rig of cameras and a pose estimator would give them."""

import json
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from files import Camera, read_trc, write_calibration, y_up

FACE = "Nose LEye REye LEar REar"
ARMS = "LShoulder RShoulder LElbow RElbow LWrist RWrist"
LEGS = "LHip RHip LKnee RKnee LAnkle RAnkle"
COCO_17 = f"{FACE} {ARMS} {LEGS}"
FEET = "LBigToe LSmallToe LHeel RBigToe RSmallToe RHeel"
RIGHT_FIRST = "Nose Neck RShoulder RElbow RWrist LShoulder LElbow LWrist"
LEGS_AND_FACE = "RHip RKnee RAnkle LHip LKnee LAnkle REye LEye REar LEar"
SKELETONS = {
    "BODY_25": f"{RIGHT_FIRST} CHip {LEGS_AND_FACE} {FEET}",
    "body25b": f"{COCO_17} Neck Head {FEET}",
    "COCO": f"{RIGHT_FIRST} {LEGS_AND_FACE}",
    "coco17": COCO_17,
    "COCO_133": f"{COCO_17} {FEET}",
    "HALPE-26": f"{COCO_17} Head Neck Hip LBigToe RBigToe LSmallToe RSmallToe LHeel RHeel",
    "blazepose": "Nose LEyeInner LEye LEyeOuter REyeInner REye REyeOuter LEar REar LMouth RMouth "
    f"{ARMS} LPinky RPinky LIndex RIndex LThumb RThumb {LEGS} LHeel RHeel LBigToe RBigToe",
}
# Z is up and the person faces Y. These are on the midline or the right.
PLACES = {
    "Nose": (0, 0.11, 0.45),
    "Neck": (0, 0, 0.27),
    "Head": (0, 0, 0.6),
    "Eye": (0.03, 0.09, 0.48),
    "Ear": (0.075, 0, 0.46),
    "Mouth": (0.025, 0.09, 0.41),
    "Shoulder": (0.18, 0, 0.25),
    "Hip": (0.1, 0, -0.25),
    "Knee": (0.1, 0.42, -0.25),
    "Ankle": (0.1, 0.42, -0.65),
}


def place(name, lift):
    """[time, axis]. `lift` raises the right arm, from 0 to 1."""
    sided = name[0] in "LR"
    part, right = name[sided:], name[0] == "R"
    angle = 1.3 * lift * right
    elbow = PLACES["Shoulder"] + 0.3 * np.stack([0 * lift, np.sin(angle), -np.cos(angle)], 1)
    if part in ("Elbow", "Wrist", "Pinky", "Index", "Thumb"):
        points = elbow + np.array([0, {"Elbow": 0, "Wrist": 0.26}.get(part, 0.33), 0])
    else:
        known = [at for key, at in PLACES.items() if key in part] or [(0.1, 0.5, -0.7)]
        points = np.tile(known[0], (len(lift), 1))
    return points * (sided * (1 if right else -1), 1, 1)


def make_ring(random, count, level=False):
    """Cameras on an arc. Level ones stand alike, which makes their order hard to tell."""
    cameras = []
    for i, angle in enumerate(np.linspace(-1, 1, count) * min(0.33 * count, 2.7)):
        turn, distance, height = (
            (0, 3, 0.5) if level else random.uniform((-0.2, 2.4, 0), (0.2, 3.6, 1))
        )
        position = np.array(
            [distance * np.sin(angle + turn), distance * np.cos(angle + turn), height]
        )
        target = np.array([0, 0.15, 0]) + (0 if level else random.uniform(-0.15, 0.15, 3))
        lens = [0 if level else random.uniform(-0.1, 0.05), 0, 0, 0]
        cameras.append(Camera.facing(f"cam{i + 1}", (1920, 1080), 1400, lens, position, target))
    return cameras


@dataclass
class Take:
    """Dictionaries are by camera. `edit(camera, times_s, keypoints)` alters each person's."""

    cameras: list
    rate: float = 30
    seconds: float = 3
    noise_px: float = 1
    bias_px: float = 0  # an error of each keypoint that lasts
    lift: float = 1
    skeleton: str = "coco17"
    late_s: dict = field(default_factory=dict)
    rates: dict = field(default_factory=dict)
    bystanders: tuple = ()  # their places
    edit: object = None

    @property
    def names(self):
        return SKELETONS[self.skeleton].split()

    def pose(self, times_s):
        """[time, keypoint, axis]. The arm goes up and down every 5 s, first from 0.75 s on."""
        phase = (times_s % 5)[:, None] - (0.75, 3.25)
        rise = np.clip(phase / 1.5, 0, 1)
        lift = (10 * rise**3 - 15 * rise**4 + 6 * rise**5) @ (1, -1)
        lift *= self.lift * (1 - 0.2 * np.sin(times_s // 5 * 2) ** 2)
        return np.stack([place(name, lift) for name in self.names], 1)

    def sight(self, random, camera, points):
        pixels = camera.project(points) + random.normal(0, self.bias_px, (len(self.names), 2))
        pixels += random.normal(0, self.noise_px, pixels.shape)
        shown = ((pixels > 0) & (pixels < camera.size)).all(-1, keepdims=True)
        return np.concatenate([pixels, np.full(shown.shape, 0.9)], -1) * shown

    def write(self, folders=None, seed=0):
        """Returns the command. Camera i's files go to `folders[i]`, unless that is None."""
        random = np.random.default_rng(seed)
        shutil.rmtree("pose", ignore_errors=True)
        write_calibration("c.toml", self.cameras)
        for i, camera in enumerate(self.cameras):
            name, rate = folders[i] if folders else camera.name, self.rates.get(i, self.rate)
            if name is None:
                continue
            times_s = np.arange(round(self.seconds * rate)) / rate + self.late_s.get(i, 0)
            people = [self.sight(random, camera, self.pose(times_s))]
            for at in self.bystanders:
                people.append(self.sight(random, camera, self.pose(0 * times_s) + at))
            for keypoints in people if self.edit else ():
                self.edit(i, times_s, keypoints)
            Path(f"pose/{name}_json").mkdir(parents=True)
            for frame, seen in enumerate(np.stack(people, 1).round(3)):
                extra = [5, 5, 1] * 110 * (self.skeleton == "COCO_133")
                entries = [
                    {"pose_keypoints_2d": p.ravel().tolist() + extra}
                    for p in random.permutation(seen)
                ]
                Path(f"pose/{name}_json/{frame}.json").write_text(json.dumps({"people": entries}))
        options = ["--calibration", "c.toml", "--skeleton", self.skeleton, "--rate", self.rate]
        return ["triangulate", *options, "pose", "-o", "found.trc"]

    def wrist_errors_m(self, clock_s=0):
        """Of found.trc, whose time 0 is the person's `clock_s`."""
        times_s = np.genfromtxt("found.trc", skip_header=5, usecols=1) + clock_s
        truth = y_up(self.pose(times_s))[:, self.names.index("RWrist")]
        return np.linalg.norm(read_trc("found.trc")[0]["RWrist"] - truth, axis=1)


def swap_sides(keypoints, frames, first=1, end=17):
    """For COCO's order, in which each left keypoint is followed by its right one."""
    keypoints[frames, first:end] = keypoints[frames][
        :, np.arange(end - first) + first + (1, -1) * ((end - first) // 2)
    ]
