"""Every way of saving must give the logits of a plain checkpoint."""

import argparse
import copy
import gzip
import json
import os
import pickle
import zipfile
from collections import OrderedDict, namedtuple
from dataclasses import asdict, dataclass
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from comparison import ODD, Comparison
from harness import make_video, read_tensors
from safetensors.torch import save_file

SETTINGS = ["--frames", ODD.frames, "--size", ODD.size, "--heads", ODD.heads]
CONTAINERS = {"zip": {}, "legacy": {"_use_new_zipfile_serialization": False}}


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


@dataclass(slots=True)
class Slots:
    frames: int = ODD.frames
    size: int = ODD.size
    mean: tuple = (0.5, 0.5, 0.5)


Nameless = namedtuple("Nameless", "frames size")


class AsPython2:
    """Pickles as Python 2's OrderedDict did: a call on a list of pairs, and then its attributes."""

    def __init__(self, items):
        self.pairs = [list(pair) for pair in items.items()]

    def __reduce__(self):
        return OrderedDict, (self.pairs,), {"_metadata": {"": {"version": 1}}}


def rezip(path, **options):
    with zipfile.ZipFile(path) as old:
        members = {name: old.read(name) for name in old.namelist()}
    with zipfile.ZipFile(path, "w", **options) as new:
        for name, data in members.items():
            new.writestr(name, data)


class Checkpoints(Comparison):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.network = cls.make_case(make_video("clip.mp4"), ODD)
        cls.state = cls.network.state_dict()
        cls.plain = cls.logits("checkpoint.pth")

    @classmethod
    def logits(cls, path, *options):
        cls.reach("convert", path, "-o", "model", *SETTINGS, *options)
        cls.reach(
            "dump", "-m", "model", "reference.safetensors", "--tap", "classifier", "-o", "taps"
        )
        return read_tensors("taps")["classifier"]

    def check(self, saved, *options, expected=None, **saving):
        for name, container in CONTAINERS.items():
            with self.subTest(name):
                torch.save(saved, "saved", **container, **saving)
                self.assertEqual(self.logits("saved", *options), expected or self.plain)

    def changed(self, change):
        return {name: change(x) if x.is_floating_point() else x for name, x in self.state.items()}

    def test_pickle_protocols(self):
        for protocol in range(2, 6):
            with self.subTest(protocol):
                self.check(self.state, pickle_protocol=protocol)

    def test_zip64_and_compression(self):
        torch.save(self.state, "saved")
        with mock.patch("zipfile.ZIP64_LIMIT", 0):
            rezip("saved", compression=zipfile.ZIP_DEFLATED)
        self.assertIn(b"PK\6\6", Path("saved").read_bytes()[-200:])
        self.assertEqual(self.logits("saved"), self.plain)

    def test_number_types(self):
        for kind in (torch.float32, torch.float16, torch.bfloat16, torch.float64):
            with self.subTest(kind):
                state = self.changed(lambda x, kind=kind: x.to(kind))
                torch.save({name: x.float() for name, x in state.items()}, "rounded")
                expected = self.logits("rounded")
                self.assertEqual(expected == self.plain, kind.itemsize >= 4)
                self.check(state, expected=expected)
                save_file(state, "saved")
                self.assertEqual(self.logits("saved"), expected)

    def test_strides(self):
        self.check(
            copy.deepcopy(self.network).to(memory_format=torch.channels_last_3d).state_dict()
        )
        self.check(self.changed(lambda x: x.transpose(0, -1).contiguous().transpose(0, -1)))
        self.check(self.changed(lambda x: torch.stack([x * 9, x, x * 9], -1)[..., 1]))

    def test_one_storage_shared_at_offsets(self):
        floats = {name: x for name, x in self.state.items() if x.is_floating_point()}
        parts = torch.cat([x.flatten() for x in floats.values()]).split(
            [x.numel() for x in floats.values()]
        )
        self.check(
            {name: part.view_as(floats[name]) for name, part in zip(floats, parts, strict=True)}
        )

    def test_parameters(self):
        self.check(self.network.state_dict(keep_vars=True))
        marked = self.changed(torch.nn.Parameter)
        marked["classifier.weight"].no_decay = True
        self.check(marked)

    def test_wrappers(self):
        self.check(torch.nn.DataParallel(self.network).state_dict())
        self.check({f"_orig_mod.module.{name}": x for name, x in self.state.items()})
        self.check(
            {name.replace("backbone.", "backbone._orig_mod."): x for name, x in self.state.items()}
        )

    def test_whole_modules(self):
        self.check(self.network)
        self.check({"model": torch.nn.DataParallel(self.network), "epoch": 3})

    def test_all_else_is_passed_over_and_nothing_runs(self):
        network = copy.deepcopy(self.network)
        optimiser = torch.optim.Adam(network.parameters())
        sum(p.sum() for p in network.parameters()).backward()
        optimiser.step()
        others = {
            "optimizer": optimiser.state_dict(),
            "scheduler": torch.optim.lr_scheduler.MultiStepLR(optimiser, [3, 9]).state_dict(),
            "best": np.float64(0.5),
            "history": np.arange(6.0).reshape(2, 3),
            "args": argparse.Namespace(rate=1e-3, folder=Path("x"), tags={"a", b"b"}, big=-(2**80)),
            "random": torch.get_rng_state(),
            "device": (
                torch.device("cpu"),
                torch.float16,
                torch.Size([1]),
                frozenset([1]),
                2j,
                bytearray(3),
            ),
            "trap": Trap(),
            "spectrum": torch.ones(3, dtype=torch.complex64),
            "tiny": torch.ones(3).to(torch.float8_e4m3fn),
        }
        others["cycle"] = others
        for home in ("state_dict", "model", "model_state"):
            for protocol in (2, 5):
                self.check(others | {home: self.state}, pickle_protocol=protocol)
        self.assertFalse(Path("sprung").exists())

    def test_settings_come_from_the_checkpoint_or_from_options(self):
        config = asdict(ODD) | {"mean": (0.5, 0.5, 0.5)}
        crowded = {"files": ["a.mp4"] * 40000} | config
        forms = config, OrderedDict(config), argparse.Namespace(**config), json.dumps(config)
        for form in (*forms, Slots(), crowded):
            torch.save({"model": self.state, "config": form, "trained_on": "Ward 3 é"}, "saved")
            self.reach("convert", "saved", "-o", "model", "--heads", 5)
            found = self.report("inspect", "model")
            self.assertEqual(found["trained_on"], "Ward 3 é")
            settings = [found["settings"][key] for key in ("frames", "size", "heads", "mean")]
            self.assertEqual(settings, [ODD.frames, ODD.size, 5, [0.5] * 3])
        torch.save(self.state, "saved")
        self.refuses(["convert", "saved", "-o", "x", "--size", 53], "--frames --heads")
        self.refuses(["convert", "saved", "-o", "x", *SETTINGS, "--mean", "114,107,99"], "255")
        torch.save({"model": self.state, "config": Nameless(8, 8)}, "saved")
        self.refuses(["convert", "saved", "-o", "x"], "its config")
        self.assertEqual(self.logits("saved"), self.plain)

    def test_python_2s_ordered_dicts(self):
        self.check(AsPython2(self.state))
        self.check(AsPython2({"epoch": 3, "state_dict": AsPython2(self.state)}))

    def test_weights_under_any_key(self):
        self.check({"epoch": 3, "best_loss": torch.tensor(0.5), "network": self.state})
        self.assertEqual(self.report("inspect", "saved")["key"], "network")
        doubled = self.changed(lambda x: 2 * x)
        self.check({"student": doubled, "ema": {"shadow": self.state}}, "--key", "ema.shadow")
        for command in (["convert", "saved", "-o", "x"], ["inspect", "saved"]):
            self.refuses(command, "saved: ", "student, ema.shadow", "--key")
            self.refuses([*command, "--key", "teacher"], "'teacher'", "student, ema.shadow")
        self.check({"model": self.state, "ema": doubled})
        self.assertEqual(self.report("convert", "saved", "-o", "model", *SETTINGS)["unused"], "ema")

    def test_numpys_numbers_are_settings(self):
        config = {"frames": np.int64(ODD.frames), "size": np.uint8(200), "heads": 3.0}
        config |= {"mean": np.array([0.1, 0.2, 0.3]), "std": [np.float32(0.5)] * 3}
        for protocol in (2, 4, 5):
            torch.save({"model": self.state, "config": config}, "saved", pickle_protocol=protocol)
            found = self.report("convert", "saved", "-o", "model")["settings"]
            self.assertEqual(
                [found[key] for key in config], [ODD.frames, 200, 3, [0.1, 0.2, 0.3], [0.5] * 3]
            )

    def test_a_setting_that_is_not_honoured_is_refused(self):
        cases = {
            "norm_first = 1": {"config": {"norm_first": True}},
            "pre_norm = true": {"config": json.dumps({"pre_norm": True})},
            "activation = gelu": {"config": {"activation": torch.nn.functional.gelu}},
            "encoder.act = GELU": {"config": {"encoder": {"act": torch.nn.GELU()}}},
            "args.layer_norm_eps": {"args": argparse.Namespace(layer_norm_eps=1e-6)},
            "hidden_act = gelu": {"config": {"hidden_act": "gelu"}},
            "encoder.mlp.act = gelu": {"config": {"encoder": {"mlp": {"act": "gelu"}}}},
            "use_gelu = 1": {"config": {"use_gelu": True}},
            "normFirst = 1": {"config": {"normFirst": True}},
            "pre-layer-norm = 1": {"config": {"pre-layer-norm": True}},
            "stack.pre_ln = true": {"config": json.dumps({"stack": [{}, {"pre_ln": True}]})},
            "is_causal = 1": {"config": {"is_causal": True}},
            "channel_order = BGR": {"config": {"channel_order": "BGR"}},
            "activation = silu": {"activation": "silu"},
            "model_kwargs.norm_first": {"model_kwargs": {"norm_first": True}},
            "pooling = cls": {"config": {"pooling": "cls"}},
            "image_mean = [0.5": {"config": {"data": {"image_mean": [0.5] * 3}}},
            "class_names": {"config": {"class_names": ["a", "b", "c", None]}},
            "trained_on": {"trained_on": "x" * 2000},
        }
        for words, entries in cases.items():
            with self.subTest(words):
                torch.save({"model": self.state} | entries, "saved")
                self.refuses(["convert", "saved", "-o", "x", *SETTINGS], "saved: ", words)

    def test_a_whole_modules_attributes_are_settings(self):
        for name, value in (("norm_first", True), ("activation", torch.nn.GELU())):
            network = copy.deepcopy(self.network)
            setattr(network.flow.encoder.layers[1], name, value)
            torch.save(network, "saved")
            self.refuses(
                ["convert", "saved", "-o", "x", *SETTINGS], f"flow.encoder.layers.1.{name}"
            )
        torch.save(self.network, "saved")
        self.refuses(
            ["convert", "saved", "-o", "x", "--preset", "paper"], "num_heads = 3", "--heads"
        )

    def test_settings_that_agree_pass_and_the_rest_are_listed(self):
        config = {"norm_first": False, "activation": "nn.ReLU()", "mixer": {"activation": "gelu"}}
        config |= {"layer_norm_eps": 1e-5, "nhead": ODD.heads, "optimizer": {"eps": 1e-8}}
        config |= {"mlp_act": "gelu", "transformer": {"mlp_act": "relu"}, "colorSpace": "RGB"}
        torch.save({"model": self.state, "config": config | {"final_act": "softmax"}}, "saved")
        said = self.reach("convert", "saved", "-o", "model", *SETTINGS)
        self.assertIn("Not used: optimizer.eps, final_act\n", said)

    def test_a_weight_of_integers_is_not_dropped(self):
        self.check(self.state | {"class_order": torch.arange(4)}, "--rename", "class_order=-")
        self.refuses(["convert", "saved", "-o", "x", *SETTINGS], "unexpected weight: class_order")

    def test_other_networks_and_files_are_named(self):
        networks = {
            "R(2+1)D": {"conv1_s.weight": 5, "layer1.0.conv1_s.weight": 5, "fc.weight": 2},
            "MobileNet": {"features.1.conv.0.0.weight": 5, "classifier.1.weight": 2},
            "2D convolutions": {"conv1.weight": 4, "fc.weight": 2},
            "'body.0.weight'": {"classifier.weight": 2} | {f"body.{i}.weight": 5 for i in range(9)},
        }
        for words, ranks in networks.items():
            torch.save({name: torch.ones([2] * rank) for name, rank in ranks.items()}, "other")
            self.refuses(["convert", "other", "-o", "x"], "other: ", words)
        torch.jit.trace(torch.nn.Linear(2, 2), torch.ones(2)).save("other")
        self.refuses(["convert", "other", "-o", "x"], "other: ", "TorchScript")
        files = {
            "Git LFS": b"version https://git-lfs.github.com/spec/v1\n",
            "web page": b"<!DOCTYPE html>",
            "gzip": gzip.compress(b"weights"),
            "plain pickle": pickle.dumps({"fc.weight": [1.0]}),
        }
        for words, contents in files.items():
            Path("other").write_bytes(contents)
            self.refuses(["convert", "other", "-o", "x"], "other: ", words)

    def test_a_checkpoint_in_a_models_place_is_pointed_to_convert(self):
        for command in (
            ["assess", "clip.mp4"],
            ["preprocess", "clip.mp4", "-o", "x"],
            ["dump", "reference.safetensors", "-o", "x"],
            ["verify", "reference.safetensors"],
        ):
            self.refuses([*command, "-m", "checkpoint.pth"], "checkpoint.pth: ", "'reach convert'")

    def test_renaming(self):
        def mine(name):
            return "net." + name.replace("backbone", "cnn.body").replace("classifier", "head")

        renamed = {mine(name): x for name, x in self.state.items()} | {
            "net.aux.bias": torch.ones(1)
        }
        rules = ["--rename", "^net=", "--rename", "cnn.body=backbone", "--rename", "aux=-"]
        self.check(renamed, *rules, "--rename", "head.=classifier.")
        convert = ["convert", "saved", "-o", "x", *SETTINGS]
        self.refuses(convert, "saved: ", "net.rgb.", "--rename")
        self.refuses(
            [*convert, *rules],
            "missing weights: classifier.weight",
            "unexpected weights: head.weight",
        )
        self.refuses([*convert, "--rename", "net"], "FROM=TO")

    def test_damage_is_found(self):
        for container in CONTAINERS.values():
            torch.save(self.state, "saved", **container)
            whole = Path("saved").read_bytes()
            for size in (30, 2000, len(whole) // 2, len(whole) - 1):
                Path("cut").write_bytes(whole[:size])
                self.refuses(["convert", "cut", "-o", "x", *SETTINGS], "cut: ", "cut short")
        whole = bytearray(Path("checkpoint.pth").read_bytes())
        whole[whole.index(self.state["classifier.weight"].numpy().tobytes())] ^= 1
        Path("flipped").write_bytes(whole)
        self.refuses(["convert", "flipped", "-o", "x"], "flipped: ", "CRC")

    def test_inspect(self):
        torch.save(self.changed(torch.Tensor.half), "saved")
        found = self.report("inspect", "saved")
        self.assertEqual(found["architecture"], "two_stream")
        self.assertEqual(found["parameters"], sum(p.numel() for p in self.network.parameters()))
        floats = {name: x for name, x in self.state.items() if x.is_floating_point()}
        expected = [
            {"name": name, "type": "F16", "shape": list(x.shape)} for name, x in floats.items()
        ]
        self.assertEqual(found["tensors"], expected)
        self.assertIsNone(found["settings"]["heads"])
        self.assertIn("--heads", found["problem"])
        self.assertIsNone(self.report("inspect", "saved", *SETTINGS)["problem"])
        torch.save({k: x for k, x in self.state.items() if "mixer" not in k}, "saved")
        self.assertIn("missing weights: mixer.", self.report("inspect", "saved")["problem"])
        torch.save({"odd\033": torch.ones(2)}, "saved")
        self.assertRegex(self.reach("inspect", "saved"), r"(?s)^odd\? .*none recognised")
