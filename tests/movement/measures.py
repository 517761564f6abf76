"""The measures of docs/measures.md, in NumPy and SciPy. An arm is [frame, joint, axis]."""

import numpy as np
from scipy import signal, stats


def smooth(arm, rate, cutoff):
    return signal.filtfilt(*signal.butter(2, cutoff, fs=rate), arm, axis=0)


def bridge(arm):
    frames, columns = np.arange(len(arm)), arm.reshape(len(arm), -1).T
    filled = [np.interp(frames, frames[~np.isnan(x)], x[~np.isnan(x)]) for x in columns]
    return np.stack(filled, 1).reshape(arm.shape)


def speed(path, rate):
    return np.linalg.norm(np.gradient(path, axis=0), axis=1) * rate


def angle(a, b):
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), (a * b).sum(-1)))


def elbow_angle(arm):
    return angle(arm[:, 0] - arm[:, 1], arm[:, 2] - arm[:, 1])


def movement(arm, rate, cutoff, threshold):
    """The arm and the speeds of hand and shoulder, while the hand moves."""
    arm = smooth(arm, rate, cutoff)
    hand = speed(arm[:, -1], rate)
    first, last = np.flatnonzero(hand > threshold * hand.max())[[0, -1]]
    return (x[first : last + 1] for x in (arm, hand, speed(arm[:, 0], rate)))


def speed_peaks(hand):
    return len(signal.find_peaks(np.r_[0, hand, 0], prominence=0.1 * hand.max())[0])


def movement_units(hand, rate):
    times = []
    minima = np.r_[0, signal.find_peaks(-hand)[0]]
    for peak in signal.find_peaks(hand)[0]:
        rise = hand[peak] - hand[minima[minima < peak][-1]]
        if rise > 0.02 and (not times or peak / rate - times[-1] > 0.15 - 1e-9):
            times.append(peak / rate)
    return len(times)


def sparc(values, rate):
    size = 2 ** int(np.ceil(np.log2(len(values))) + 4)
    spectrum = np.abs(np.fft.rfft(values, size))[np.fft.rfftfreq(size, 1 / rate) <= 10]
    spectrum /= spectrum.max()
    first, last = np.flatnonzero(spectrum >= 0.05)[[0, -1]]
    return -np.hypot(1 / (last - first), np.diff(spectrum[first : last + 1])).sum()


def log_dimensionless_jerk(values, rate):
    integral = ((np.diff(values, 2) * rate**2) ** 2).sum() / rate
    return -np.log((len(values) / rate) ** 3 / values.max() ** 2 * integral)


def measure(arm, rate, paper=(2, 0.05), current=(6, 0.02)):
    moving, hand, shoulder = movement(arm, rate, *paper)
    found = {"duration_s": (len(hand) - 1) / rate, "speed_peaks": speed_peaks(hand)}
    for key, values in (
        ("hand_speed_{}_m_s", hand),
        ("shoulder_speed_{}_m_s", shoulder),
        ("elbow_angle_{}_deg", elbow_angle(moving)),
    ):
        found |= {key.format("mean"): values.mean(), key.format("sd"): values.std()}

    moving, hand, _ = movement(arm, rate, *current)
    away = np.linalg.norm(moving - moving[0], axis=2)
    outward = moving[: away[:, -1].argmax() + 1]
    path = np.linalg.norm(np.diff(outward[:, -1], axis=0), axis=1).sum()
    upper = outward[:, 1] - outward[:, 0]
    return found | {
        "peak_speed_m_s": hand.max(),
        "time_to_peak_s": hand.argmax() / rate,
        "movement_units": movement_units(hand, rate),
        "sparc": sparc(hand, rate),
        "log_dimensionless_jerk": log_dimensionless_jerk(hand, rate),
        "path_directness": away[:, -1].max() / path,
        "shoulder_displacement_m": away[:, 0].max(),
        "shoulder_elbow_r": stats.pearsonr(angle(upper, upper[0]), elbow_angle(outward))[0],
    }


def tracking_errors(found, truth, rate):
    """With no alignment. Lost frames are bridged for the filter, and left out of the distances."""
    ours, theirs = (smooth(arm, rate, 2) for arm in (bridge(found), truth))
    return {
        "joint_mm": 1000 * np.nanmean(np.linalg.norm(found - truth, axis=2), 0).max(),
        "elbow_deg": np.nanstd(elbow_angle(found) - elbow_angle(truth)),
        "speed_cm_s": 100 * np.std(speed(ours[:, 3], rate) - speed(theirs[:, 3], rate)),
        "lost_percent": 100 * np.isnan(found).any((1, 2)).mean(),
    }


TRACKING_LIMITS = {"joint_mm": 12, "elbow_deg": 2.85, "speed_cm_s": 1.3, "lost_percent": 2}
