"""TRC, C3D and calibration files, read and written with no help from the product."""

import struct
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

JOINTS = ("Shoulder", "Elbow", "Wrist", "Hand")


def arm_names(side):
    return [side[0].upper() + joint for joint in JOINTS]


def trc_text(names, points, rate, first_s=0, units="m", times=None):
    count = len(points)
    times = first_s + np.arange(count) / rate if times is None else times
    rows = [
        ["PathFileType", 4, "(X/Y/Z)", "made.trc"],
        ["DataRate", "CameraRate", "NumFrames", "NumMarkers", "Units", "OrigDataRate"],
        [rate, rate, count, len(names), units, rate],
        ["Frame#", "Time", *(cell for name in names for cell in (name, "", ""))],
        ["", "", *(f"{axis}{i + 1}" for i in range(len(names)) for axis in "XYZ")],
        [],
    ]
    for i, row in enumerate(points.reshape(count, -1) * {"m": 1, "mm": 1000}[units]):
        cells = ("" if np.isnan(x) else f"{x:.9f}" for x in row)
        rows.append([i + 1, f"{times[i]:.6f}", *cells])
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def write_trc(path, *arguments, **options):
    Path(path).write_text(trc_text(*arguments, **options))
    return path


def c3d_bytes(names, points, rate, processor="intel", step_mm=None, analog=0, parameters=()):
    """No package writes DEC's or MIPS's numbers. With `step_mm`, the points are integers.

    `parameters` adds to those of the POINT group, or replaces them.
    """
    order = ">" if processor == "mips" else "<"

    def words(values):
        return np.asarray(values).astype(np.int64).astype(order + "u2").tobytes()

    def floats(values):
        if processor != "dec":
            return np.asarray(values, order + "f4").tobytes()
        return (4 * np.asarray(values, "<f4")).reshape(-1, 1).view("<u2")[:, ::-1].tobytes()

    def entry(group, name, body):
        return (
            struct.pack("bb", len(name), group)
            + name.encode()
            + words(len(body) + 3)
            + body
            + b"\0"
        )

    def parameter(group, name, value):
        if isinstance(value, str):
            return entry(group, name, bytes([255, 1, len(value)]) + value.encode())
        if isinstance(value, list):
            width = max(map(len, value), default=1)
            text = "".join(label.ljust(width) for label in value).encode()
            return entry(group, name, bytes([255, 2, width, len(value)]) + text)
        return entry(
            group,
            name,
            b"\4\0" + floats(value) if isinstance(value, float) else b"\2\0" + words(value),
        )

    count, scale = len(points), float(step_mm or -1)
    labels = {
        f"LABELS{i // 255 + 1 if i else ''}": names[i : i + 255] for i in range(0, len(names), 255)
    }
    point = {
        "USED": len(names),
        "FRAMES": min(count, 65535),
        "RATE": float(rate),
        "SCALE": scale,
        "UNITS": "mm",
        "DATA_START": 16,
    }
    groups = {
        "POINT": point | labels | dict(parameters),
        "ANALOG": {"USED": analog, "RATE": float(rate), "LABELS": ["a"] * analog},
    }
    section = bytes([1, 80, 14, {"intel": 84, "dec": 85, "mips": 86}[processor]])
    for group, (name, members) in enumerate(groups.items(), 1):
        section += entry(-group, name, b"") + b"".join(
            parameter(group, *m) for m in members.items()
        )
    header = b"\2P" + words([len(names), analog, 1, min(count, 65535), 0]) + floats(scale)
    header += words([16, 1]) + floats(rate)

    # What an unseen point holds does not count.
    residuals = np.where(np.isnan(points[..., :1]), -1, 3)
    frames = np.dstack([np.nan_to_num(1000 * points / abs(scale), nan=123), residuals])
    frames = np.hstack([frames.reshape(count, -1), np.full((count, analog), -7)])
    data = words(frames.round()) if step_mm else floats(frames)
    return (
        header.ljust(512, b"\0") + section.ljust(14 * 512, b"\0") + data + bytes(-len(data) % 512)
    )


def read_trc(path):
    """As Pose2Sim reads it: the markers by name, in metres, and the rate."""
    lines = Path(path).read_text().split("\n")
    names = [name for name in lines[3].split("\t")[2::3] if name]
    rows = [line.split("\t")[2:] for line in lines[5:] if line.strip()]
    points = np.array([[float(cell or "nan") for cell in row] for row in rows])
    points = points.reshape(len(rows), len(names), 3)
    return dict(zip(names, points.transpose(1, 0, 2), strict=True)), float(lines[2].split()[0])


def read_arm(path, side):
    markers, _ = read_trc(path)
    return np.stack([markers[name] for name in arm_names(side) if name in markers], 1)


def y_up(points):
    return points[..., [1, 2, 0]]


@dataclass
class Camera:
    name: str
    size: tuple
    matrix: np.ndarray
    distortions: np.ndarray
    rotation: np.ndarray  # from the world to the camera
    position: np.ndarray
    fisheye: bool = False

    @classmethod
    def facing(cls, name, size, focal, distortions, position, target, fisheye=False):
        ahead = (target - position) / np.linalg.norm(target - position)
        right = np.cross(ahead, [0, 0, 1])
        right /= np.linalg.norm(right)
        matrix = np.array([[focal, 0, size[0] / 2 - 1], [0, focal * 1.01, size[1] / 2], [0, 0, 1]])
        rotation = np.array([right, np.cross(ahead, right), ahead])
        return cls(name, size, matrix, np.array(distortions), rotation, position, fisheye)

    def project(self, points):
        local = ((points - self.position) @ self.rotation.T).reshape(-1, 1, 3)
        lens = cv2.fisheye if self.fisheye else cv2
        pixels, _ = lens.projectPoints(local, *np.zeros((2, 3)), self.matrix, self.distortions)
        return pixels.reshape(*points.shape[:-1], 2)

    def toml(self, scale=1, turn=None):
        """`turn` takes the world's points to those of the calibration."""
        rotation = self.rotation if turn is None else self.rotation @ np.transpose(turn)
        return (
            f'[{self.name}]\nname = "{self.name}"\nsize = {[float(x) for x in self.size]}\n'
            f"matrix = {self.matrix.tolist()}\ndistortions = {self.distortions.tolist()}\n"
            f"rotation = {cv2.Rodrigues(rotation)[0].ravel().tolist()}\n"
            f"translation = {(-scale * self.rotation @ self.position).tolist()}\n"
            f"fisheye = {str(self.fisheye).lower()}\n\n"
        )


def write_calibration(path, cameras, **options):
    tables = "".join(camera.toml(**options) for camera in cameras)
    Path(path).write_text(tables + "[metadata]\nadjusted = false\nerror = 0.0\n")
    return path
