"""Recordings of repeated reaches, with what is known about them. An arm is [frame, joint, axis]."""

from dataclasses import dataclass

import numpy as np

SHOULDER, REST = np.array([0, 1, 0.18]), np.array([0.17, 0.78, 0.2])
UPPER_M, FORE_M = 0.33, 0.31


def minimum_jerk(part):
    part = np.clip(part, 0, 1)
    return 10 * part**3 - 15 * part**4 + 6 * part**5


def arm_for(wrist):
    """The elbow hangs as low as the two bones let it."""
    line = wrist - SHOULDER
    length = np.linalg.norm(line, axis=1, keepdims=True)
    along = (UPPER_M**2 - FORE_M**2 + length**2) / (2 * length)
    down = [0, -1, 0] + line * line[:, 1:2] / length**2
    down /= np.linalg.norm(down, axis=1, keepdims=True)
    elbow = SHOULDER + line / length * along + down * np.sqrt(np.maximum(UPPER_M**2 - along**2, 0))
    return np.stack([np.broadcast_to(SHOULDER, wrist.shape), elbow, wrist], 1)


class Way:
    """A wrist's way, built from minimum-jerk moves and waits."""

    def __init__(self, place=REST):
        self.start, self.place, self.time_s, self.moves = place, place, 0, []

    def wait(self, seconds):
        self.time_s += seconds
        return self

    def move(self, to, seconds):
        self.moves.append((self.time_s, seconds, to - self.place))
        self.place = np.asarray(to)
        return self.wait(seconds)

    def arm(self, rate):
        times = np.arange(round(self.time_s * rate) + 1)[:, None] / rate
        ways = (
            way * minimum_jerk((times - start_s) / took_s) for start_s, took_s, way in self.moves
        )
        return arm_for(sum(ways, self.start + 0 * times))


@dataclass
class Case:
    arm: np.ndarray
    rate: int
    count: int
    steps: int
    alone: np.ndarray  # the reach once, with no noise and nothing after it


def add_steps(path, random, target, count):
    start, ends = path.place, np.cumsum(random.uniform(0.7, 1.3, count))
    for i, part in enumerate(ends / ends[-1]):
        stray = random.normal(0, 0.008, 3) * (i + 1 < count)
        path.wait(random.uniform(0, 0.6) * (i > 0))
        path.move(start + part * (target - start) + stray, random.uniform(0.8, 2) / count**0.6)


def draw_case(seed):
    """One to five steps, noise, rests, holds, returns in one to three steps, and 30 to 200 Hz."""
    random = np.random.default_rng(seed)
    rate = int(random.choice([30, 50, 60, 100, 120, 200]))
    steps, count = int(random.integers(1, 6)), int(random.integers(1, 16))
    way = np.array(
        [random.uniform(0.22, 0.38), random.uniform(0, 0.15), random.uniform(-0.15, 0.1)]
    )
    manner = int(random.integers(1 << 30))  # the same reach each time

    def reach(path):
        add_steps(path, np.random.default_rng(manner), path.place + way, steps)
        return path

    def rest_s():
        return random.choice([random.uniform(0, 0.3), random.uniform(0.3, 2), random.uniform(2, 6)])

    path = Way().wait(rest_s())
    for left in range(count, 0, -1):
        reach(path).wait(rest_s() / 2)
        if left > 1 or random.random() < 0.7:
            add_steps(path, random, REST + random.normal(0, 0.008, 3), random.choice([1, 1, 2, 3]))
        path.wait(rest_s())
    arm = path.arm(rate)
    noisy = arm + random.normal(0, random.uniform(0, 0.0015), arm.shape)
    return Case(noisy, rate, count, steps, reach(Way().wait(0.5)).wait(0.5).arm(rate))
