import copy
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from comparison import Comparison, error
from harness import make_video
from make_case import SMALL
from reach_train.dump import write_dump
from safetensors.numpy import load_file, save_file


class Verify(Comparison):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.network = cls.make_case(make_video("clip.mp4"), SMALL)
        cls.dump = load_file("reference.safetensors")
        cls.inputs = [torch.from_numpy(cls.dump[f"input.{name}"]) for name in ("rgb", "flow")]
        cls.modules = write_dump(cls.network, "everything", *cls.inputs)[2:]

    def verify(self, dump, *options, model="model", status=0):
        if isinstance(dump, dict):
            save_file(dump, "changed")
        path = "changed" if isinstance(dump, dict) else dump
        report = self.report("verify", "--model", model, path, *options, status=status)
        return report | {"taps": {tap["name"]: tap for tap in report["taps"]}}

    def test_every_module_is_compared_in_the_order_of_execution(self):
        for options in ([], ["--isolate"]):
            report = self.verify("everything", *options)
            self.assertEqual((report["first_failure"], report["unknown"]), (None, []))
            self.assertEqual(list(report["taps"]), self.modules)

    def test_fused_taps_come_from_the_plan_of_assess(self):
        few, many = self.verify("reference.safetensors")["taps"], self.verify("everything")["taps"]
        self.assertTrue(many["rgb.backbone.layer1.0.conv2"]["unfused"])
        for name in ("rgb.backbone.maxpool", "flow.backbone.layer4", "classifier"):
            self.assertFalse(many[name]["unfused"])
            self.assertEqual(many[name], few[name])
        self.assertIn("fused away", self.reach("verify", "--model", "model", "everything"))

    def test_a_changed_weight_is_reported_at_its_own_block(self):
        blocks = {
            "rgb.backbone.conv1.weight": "rgb.backbone.maxpool",
            "flow.backbone.layer3.1.conv2.weight": "flow.backbone.layer3",
            "rgb.encoder.layers.1.linear2.weight": "rgb.encoder.layers.1",
            "mixer.feature.fc1.weight": "mixer",
            "cross.adapter1.fc2.weight": "cross.adapter1",
            "classifier.bias": "classifier",
        }
        for weight, block in blocks.items():
            with self.subTest(weight):
                checkpoint = torch.load("checkpoint.pth")
                values = checkpoint["state_dict"][weight].view(-1)
                values[len(values) // 3] += 0.5
                torch.save(checkpoint, "faulty.pth")
                self.reach("convert", "faulty.pth", "-o", "faulty")
                faulty = {"model": "faulty", "status": 1}
                self.assertEqual(
                    self.verify("reference.safetensors", **faulty)["first_failure"], block
                )
                self.assertEqual(
                    self.verify("everything", **faulty)["first_failure"], weight.rsplit(".", 1)[0]
                )
                taps = self.verify("reference.safetensors", "--isolate", **faulty)["taps"]
                failed = [name for name, tap in taps.items() if not tap["passed"]]
                # An adapter's output is fused away, so the model's own plan carries its fault on.
                also = {"cross.adapter1": ["cross"], "classifier": ["output"]}
                self.assertEqual(failed, [block, *also.get(block, [])])

    def test_a_network_that_differs_after_its_last_tap_fails(self):
        first_token, reversed_logits = copy.deepcopy(self.network), copy.deepcopy(self.network)

        def forward(rgb, flow, n=first_token):
            query = n.rgb(rgb)
            context = n.mixer(torch.cat([query, n.flow(flow)], 1))
            return n.classifier(n.cross(query, context)[:, 0])

        first_token.forward = forward
        reversed_logits.register_forward_hook(lambda _module, _inputs, y: {"logits": y.flip(1)})
        for network, taps in ((first_token, ("*.layer?", "cross*")), (reversed_logits, ("*",))):
            write_dump(network, "other", *self.inputs, taps=taps)
            for options in ([], ["--isolate"]):
                self.assertEqual(
                    self.verify("other", *options, status=1)["first_failure"], "output"
                )

    def test_nothing_passes_without_the_output(self):
        kept = ("input.rgb", "input.flow", "mixer")
        dump = {name if name in kept else f"my.{name}": x for name, x in self.dump.items()}
        found = self.verify(dump, status=1)
        self.assertEqual((found["passed"], found["output"]), (False, None))
        self.assertEqual(found["modules_compared"], 1)
        self.assertGreaterEqual(found["modules"], len(self.modules))
        said = self.reach("verify", "-m", "model", "changed", status=1)
        self.assertIn("output was not compared", said)
        self.assertNotIn("pass", said)
        self.assertEqual(self.verify(dump, "--rename", "^my=")["output"], "output")

    def test_the_last_module_stands_for_a_missing_output(self):
        dump = {name: x for name, x in self.dump.items() if name != "output"}
        self.assertEqual(self.verify(dump)["output"], "classifier")
        self.assertIn("is not checked", self.reach("verify", "-m", "model", "changed"))

    def test_the_figures_are_numpys(self):
        name = "rgb.backbone.layer2"
        self.reach("dump", "--model", "model", "reference.safetensors", "-o", "ours")
        ours, theirs = load_file("ours")[name], self.dump[name].copy()
        theirs[0, 5, 2, 3, 1] += 7
        tap = self.verify(self.dump | {name: theirs}, status=1)["taps"][name]
        cosine = (
            np.vdot(np.float64(ours), theirs)
            / np.linalg.norm(np.float64(ours))
            / np.linalg.norm(np.float64(theirs))
        )
        self.assertAlmostEqual(tap["error"], error(ours, theirs), places=8)
        self.assertAlmostEqual(tap["cosine"], cosine, places=8)
        self.assertAlmostEqual(tap["max_abs_error"], 7, places=3)
        self.assertEqual(tap["max_abs_error_at"], [0, 5, 2, 3, 1])

    def test_nans_zeros_and_other_shapes_fail(self):
        mixer = self.dump["mixer"]
        with_nan = mixer.copy()
        with_nan[0, 0, 0] = np.nan
        for tap in (with_nan, mixer * 0, mixer[0]):
            report = self.verify(self.dump | {"mixer": tap}, "--tolerance", 1e9, status=1)
            self.assertEqual(report["first_failure"], "mixer")
            self.assertIn(
                "first failure is mixer.", self.reach("verify", "-m", "model", "changed", status=1)
            )

    def test_tolerances(self):
        dump = self.dump | {"mixer": self.dump["mixer"] * np.float32(1.01)}
        self.verify(dump, status=1)
        self.verify(dump, "--tolerance", 0.02)
        self.verify(dump, "--tolerance", "mix*=0.02", "--tolerance", "1e-3")
        self.verify(dump, "--tolerance", "cross*=0.02", status=1)
        self.refuses(["verify", "-m", "model", "changed", "--tolerance", "nil=1"], "'nil'")
        self.refuses(["verify", "-m", "model", "changed", "--tolerance", "tight"], "'tight'")

    def test_unknown_names(self):
        inputs = {name: x for name, x in self.dump.items() if name.startswith("input.")}
        mine = inputs | {"module.head": self.dump["classifier"]}
        self.assertEqual(self.verify(self.dump | mine)["unknown"], ["head"])
        self.assertEqual(
            list(self.verify(mine, "--rename", "head=classifier")["taps"]), ["classifier"]
        )
        self.refuses(
            ["verify", "-m", "model", "changed"], "changed: ", "nothing to compare", "head"
        )
        save_file({"mixer": self.dump["mixer"]}, "changed")
        self.refuses(["verify", "-m", "model", "changed"], "changed: ", "input.rgb")

    def test_npz(self):
        expected = self.verify("reference.safetensors")
        others = {"note": "text", "epoch": 3}
        np.savez("plain.npz", **self.dump, **others)
        np.savez_compressed(
            "wide.npz", **{k: np.asfortranarray(x, "f8") for k, x in self.dump.items()}
        )
        self.assertEqual(self.verify("plain.npz"), expected | {"passed_over": 2})
        self.assertEqual(self.verify("wide.npz"), expected)
        np.savez("big.npz", mixer=self.dump["mixer"].astype(">f4"))
        self.refuses(["verify", "-m", "model", "big.npz"], "big.npz: ", "'>f4'")

    def test_a_batch(self):
        write_dump(self.network, "batch", *(torch.cat([x, x.flip(2)]) for x in self.inputs))
        self.assertEqual(self.verify("batch", "--isolate")["taps"]["classifier"]["shape"], [2, 4])

    def test_the_helper_copes_with_any_module(self):
        network = torch.nn.Sequential(
            torch.nn.Linear(3, 9), torch.nn.ReLU(inplace=True), torch.nn.Dropout()
        )
        x = torch.randn(5, 3, dtype=torch.float64)
        write_dump(network.double(), Path("any"), x)
        dump = load_file("any")
        np.testing.assert_array_equal(dump["0"], network[0](x).detach().float())
        np.testing.assert_array_equal(dump["2"], dump["0"].clip(0))
        self.assertTrue(network.training and network[2].training)

    def test_the_helper_replaces_only_a_dump_and_keeps_it_private(self):
        network, x = torch.nn.Linear(3, 2), torch.ones(1, 3)
        for name in ("checkpoint.pth", "model", "clip.mp4"):
            before = Path(name).read_bytes()
            self.assertRaises(FileExistsError, write_dump, network, name, x)
            self.assertEqual(Path(name).read_bytes(), before)
        for _ in range(2):
            self.assertEqual(write_dump(network, "own", x), ["input.rgb", "output"])
        self.assertEqual(Path("own").stat().st_mode & 0o777, 0o600)
        before = {path: path.stat().st_ino for path in Path().iterdir()}
        with mock.patch("os.fsync", side_effect=OSError("the disk is full")):
            self.assertRaises(OSError, write_dump, network, "own", x)
        Path("own").chmod(0o400)
        self.assertRaises(PermissionError, write_dump, network, "own", x)
        self.assertEqual({path: path.stat().st_ino for path in Path().iterdir()}, before)
