import json
import os
import pty
import re
import subprocess
from pathlib import Path

from harness import CommandTest, make_reach, make_video, read_tensors


class Usage(CommandTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.reach("seed", "--small", "-o", "model")
        Path("frames").mkdir()
        make_video("frames/%d.png", size="64x48", seconds=0.2)
        make_reach("reach.mp4")

    def test_every_command_has_help_with_an_example(self):
        commands = re.findall(r"^  (\w+) ", self.reach("--help"), re.MULTILINE)
        self.assertIn("assess", commands)
        for command in commands:
            self.assertIn(f"Example: reach {command} ", self.reach(command, "--help"))

    def test_mistakes_are_named(self):
        assess = ["assess", "frames", "--model", "model"]
        self.refuses(["score"], "no command 'score'")
        self.refuses(["assess"], "usage: reach assess VIDEO")
        self.refuses([*assess, "--fast"], "--fast")
        self.refuses([*assess, "--threads"], "a value must follow")
        self.refuses([*assess, "--threads", "1.5"], "--threads")
        self.refuses([*assess, "--rate", "0"], "--rate")
        self.refuses([*assess, "--isa", "mmx"], "mmx")
        self.refuses(["flow", "frames"], "--output")

    def test_assess_gives_a_score_and_says_what_it_is_worth(self):
        result = self.report("assess", "reach.mp4", "--model", "model")
        self.assertEqual(result["trained_on"], "nothing")
        self.assertEqual(result["score"], result["logits"].index(max(result["logits"])))
        self.assertAlmostEqual(sum(result["probabilities"]), 1, places=5)
        text = self.reach("assess", "reach.mp4", "--model", "model")
        for words in (f"Score: {result['score']} of 3", result["meaning"], "untrained"):
            self.assertIn(words, text)

    def test_progress_is_drawn_on_a_terminal(self):
        terminal, device = pty.openpty()
        command = [os.environ["REACH"], "assess", "frames", "--model", "model"]
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=device, check=True)
        self.assertIn(b"Preparing weights: ", os.read(terminal, 4096))
        os.close(device)
        os.close(terminal)

    def test_preprocess_and_dump_give_the_logits_of_assess(self):
        self.reach("preprocess", "reach.mp4", "--model", "model", "-o", "inputs")
        self.reach("dump", "--model", "model", "inputs", "-o", "taps")
        logits = self.report("assess", "reach.mp4", "--model", "model")["logits"]
        for dumped, assessed in zip(read_tensors("taps")["classifier"], logits, strict=True):
            self.assertAlmostEqual(dumped, assessed, places=6)
        self.reach(
            "dump", "--model", "model", "inputs", "-o", "taps", "--tap", "rgb.*.layer1.0.bn?"
        )
        self.assertEqual(len(read_tensors("taps")), 2 + 3)
        self.refuses(["dump", "--model", "model", "inputs", "-o", "x", "--tap", "nil"], "'nil'")
        self.refuses(["dump", "--model", "model", "model", "-o", "x"], "model: ", "input.rgb")

    def test_flow_of_a_folder_is_the_flow_of_its_pairs(self):
        self.reach("flow", "frames", "-o", "flows")
        self.reach("flow", "frames/5.png", "frames/6.png", "-o", "last.flo")
        written = sorted(Path("flows").iterdir())
        self.assertEqual(len(written), 5)
        self.assertEqual(written[-1].read_bytes(), Path("last.flo").read_bytes())
        self.reach("flow", "frames/5.png", "frames/6.png", "-o", "last.PNG")
        self.assertEqual(Path("last.PNG").read_bytes()[1:4], b"PNG")

    def test_bench_reports_stages_layers_and_a_trace(self):
        options = ["--model", "model", "--runs", "3", "--video", "frames", "--threads", "1,2"]
        result = self.report("bench", *options, "--trace", "trace.json")
        network = result["network"]
        self.assertTrue(0 < network["min_s"] <= network["median_s"] <= network["max_s"])
        self.assertEqual([each["threads"] for each in result["by_threads"]], [1, 2])
        self.assertEqual(set(result["stages"]), {"load", "decode", "flow"})
        self.assertLessEqual(sum(layer["min_s"] for layer in result["layers"]), network["min_s"])
        events = json.loads(Path("trace.json").read_text())["traceEvents"]
        self.assertEqual(sum(event["name"] == "classifier" for event in events), 2 * 3)
        self.assertIn("Speed-up", self.reach("bench", *options))

    def test_bad_models_are_refused(self):
        Path("empty").touch()
        Path("cut").write_bytes(Path("model").read_bytes()[:-1])
        cases = {
            "absent": "No such file",
            "empty": "is empty",
            "cut": "cut short",
            "frames": "a folder",
            "frames/1.png": "not a safetensors file",
        }
        for name, cause in cases.items():
            self.refuses(["assess", "frames", "--model", name], f"{name}: ", cause)
            self.refuses(["convert", name, "-o", "out"], f"{name}: ", cause)

    def test_bad_pictures_are_refused(self):
        Path("few").mkdir()
        preprocess = ["preprocess", "few", "--model", "model", "-o", "out"]
        self.refuses(preprocess, "few: ", "no PNG")
        picture = Path("frames/1.png").read_bytes()
        Path("few/1.png").write_bytes(picture)
        self.refuses(preprocess, "few: ", "1 frame")
        self.refuses(["flow", "few", "-o", "out"], "few: ", "one frame")
        Path("few/2.png").write_bytes(picture[:-20])
        self.refuses(preprocess, "2.png: ", "cut short")
        self.refuses(["flow", "few", "-o", "out"], "2.png: ", "cut short")
        self.refuses(["flow", "few/1.png", "model", "-o", "out"], "model: not a PNG")

    def test_outputs_that_cannot_be_written_are_refused(self):
        self.refuses(["seed", "--small", "-o", "nowhere/model"], "nowhere/model: No such")
        self.refuses(["preprocess", "frames", "--model", "model", "-o", "./model"], "replace")
