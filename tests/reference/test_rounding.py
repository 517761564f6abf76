"""`verify` blames no correct network for rounding, and still finds small faults."""

import copy

import public
import torch
from harness import CommandTest
from make_case import TAPS
from reach_train.dump import write_dump
from safetensors.torch import load_file, save_file


class Rounding(CommandTest):
    @classmethod
    def setUpClass(cls):
        """Untrained, with norms that fit the clip, a deep network magnifies rounding."""
        super().setUpClass()
        torch.manual_seed(0)
        shape = (8, 48, 48)
        smooth = torch.nn.functional.interpolate(
            torch.randn(1, 3, 4, 6, 6), shape, mode="trilinear"
        )
        cls.clip = smooth + 0.1 * torch.randn(1, 3, *shape)
        cls.network = public.build("resnet101-B", classes=10, width=8)
        for module in cls.network.modules():
            module.momentum = 1.0
        with torch.no_grad():
            cls.network.train()(cls.clip)
        torch.save(cls.network.state_dict(), "checkpoint")
        cls.reach("convert", "checkpoint", "-o", "model", "--frames", 8, "--size", 48)

    def verify(self, *options, status=0):
        return self.report("verify", "-m", "model", "dump", *options, status=status)

    def dump(self, kind=torch.float32, change=None, **options):
        network = copy.deepcopy(self.network)
        if change:
            with torch.no_grad():
                change(network)
        write_dump(network.to(kind), "dump", self.clip.to(kind), **options)

    def test_error_that_piles_up_is_no_fault(self):
        blocks = tuple(name for name, _ in self.network.named_modules() if TAPS.fullmatch(name))
        for taps in (("*",), blocks):
            self.dump(taps=taps)
            found = self.verify()
            self.assertGreater(max(tap["error"] for tap in found["taps"]), 3e-4)
            self.assertEqual(found["precision"], "float32")
        self.assertIn("by rounding alone", self.reach("verify", "-m", "model", "dump"))
        self.verify("--tolerance", 3e-4, status=1)

    def test_a_fault_smaller_than_that_error_is_found(self):
        for name in ("layer1.1.conv2", "layer4.1.conv2"):
            self.dump(change=lambda n, name=name: n.get_submodule(name).weight.mul_(1.0002))
            self.assertEqual(self.verify(status=1)["first_failure"], name)
        self.dump(change=lambda network: setattr(network.layer2[0].bn2, "eps", 1e-3))
        self.assertEqual(self.verify(status=1)["first_failure"], "layer2.0.bn2")

    def test_half_precision(self):
        for kind, gain in ((torch.float16, 1.01), (torch.bfloat16, 1.05)):
            with self.subTest(kind):
                self.dump(kind)
                for options in ([], ["--isolate"]):
                    self.assertEqual(f"torch.{self.verify(*options)['precision']}", str(kind))
                self.dump(kind, lambda n, gain=gain: n.layer3[2].conv2.weight.mul_(gain))
                self.assertEqual(self.verify(status=1)["first_failure"], "layer3.2.conv2")

    def test_float32_that_was_only_stored_as_float16(self):
        self.dump()
        save_file({name: x.half() for name, x in load_file("dump").items()}, "dump")
        self.assertEqual(self.verify()["precision"], "float16")

    def test_a_dump_too_coarse_to_tell_does_not_pass(self):
        self.dump(torch.bfloat16, taps=())
        self.assertEqual(self.verify(status=1)["taps"][0]["verdict"], "undecided")
        self.assertIn("Dump more modules", self.reach("verify", "-m", "model", "dump", status=1))
