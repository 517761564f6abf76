"""Compares the command with PyTorch and OpenCV."""

from dataclasses import replace
from pathlib import Path

import clip
import cv2
import numpy as np
from harness import CommandTest
from make_case import SMALL, write_case
from safetensors.numpy import load_file

TOLERANCE = 3e-4
ODD = replace(
    SMALL,
    frames=19,
    size=53,
    width=7,
    dim=30,
    heads=3,
    hidden=50,
    mixer_hidden=11,
    adapter=5,
    flow_channels=2,
)


def error(ours, reference):
    ours, reference = np.float64(ours), np.float64(reference)
    return np.linalg.norm(ours - reference) / np.linalg.norm(reference)


class Comparison(CommandTest):
    @classmethod
    def make_case(cls, video, config):
        network = write_case(Path(video), Path(), config, seed=1)
        cls.reach("convert", "checkpoint.pth", "-o", "model")
        return network

    def check_taps(self, *options):
        self.reach("dump", "--model", "model", "reference.safetensors", "-o", "taps", *options)
        ours, reference = load_file("taps"), load_file("reference.safetensors")
        self.assertEqual(set(ours), set(reference))
        for name, tap in reference.items():
            self.assertEqual(ours[name].shape, tap.shape, name)
            self.assertLess(error(ours[name], tap), TOLERANCE, name)

    def check_inputs(self, video):
        self.reach("preprocess", video, "--whole", "--model", "model", "-o", "inputs")
        ours, reference = load_file("inputs"), load_file("reference.safetensors")
        levels = abs(ours["input.rgb"] - reference["input.rgb"]).mean((0, 2, 3, 4)) * clip.STD * 255
        pixels = np.linalg.norm((ours["input.flow"] - reference["input.flow"])[0, :2], axis=0)
        self.assertLess(levels.mean(), 0.5)
        self.assertLess(pixels.mean() * clip.FLOW_BOUND, 0.05)

    def check_flow(self, first, second, *options):
        self.reach("flow", first, second, "-o", "ours.flo", *options)
        reference = clip.tvl1(*(cv2.imread(name, cv2.IMREAD_COLOR_RGB) for name in (first, second)))
        self.assertLess(
            np.linalg.norm(cv2.readOpticalFlow("ours.flo") - reference, axis=2).mean(), 0.05
        )
