"""Real video of an arm reaching over a desk, at the paper's size. REACH_DATA names the folder."""

import os
from pathlib import Path

import torch
from comparison import TOLERANCE, Comparison, error
from harness import ffmpeg
from reach_train.network import Assessor, Config
from safetensors.torch import load_file

VIDEO = Path(os.environ["REACH_DATA"]) / "desk" / "cam1_test.mp4"


class Desk(Comparison):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.make_case(VIDEO, Config())

    def test_every_tap_agrees_with_pytorch(self):
        self.check_taps()

    def test_assess_agrees_with_the_reference(self):
        self.check_inputs(VIDEO)
        network, inputs = Assessor(Config()).eval(), load_file("inputs")
        network.load_state_dict(torch.load("checkpoint.pth")["state_dict"])
        with torch.no_grad():
            logits = network(inputs["input.rgb"], inputs["input.flow"])[0].numpy()
        self.assertLess(
            error(self.report("assess", VIDEO, "--whole", "--model", "model")["logits"], logits),
            TOLERANCE,
        )

    def test_flow_agrees_with_opencv(self):
        for size in ("720x720", "256x256", "301x167"):
            with self.subTest(size):
                ffmpeg("-ss", 6, "-i", VIDEO, "-s", size, "-frames:v", 2, "%d.png")
                self.check_flow("1.png", "2.png")
