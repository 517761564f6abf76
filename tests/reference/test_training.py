import contextlib
import csv
import io
import os
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

import public
import torch
from harness import CommandTest, ffmpeg
from reach_train import __main__ as program
from reach_train import data, loop, options, weights
from reach_train.network import Assessor
from safetensors.torch import load_file

TINY = [
    "--network",
    "small",
    "--frames",
    "8",
    "--size",
    "32",
    "--cache",
    "cache",
    "--device",
    "cpu",
]


class Training(CommandTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.reach("simulate", "--count", 8, "--height", 48, "-o", "study")

    def train(self, folder, *more, manifest="study/manifest.csv", status=0):
        start = [] if "--backbone" in more else ["--from-scratch"]
        arguments = ["reach-train", manifest, "-o", folder, *TINY, "--epochs=2", *start, *more]
        said = io.StringIO()
        with (
            mock.patch.object(sys, "argv", arguments),
            contextlib.redirect_stdout(said),
            contextlib.redirect_stderr(said),
        ):
            self.assertEqual(program.main(), status, said.getvalue())
        return said.getvalue()

    def test_the_defaults_are_the_papers(self):
        with mock.patch.object(sys, "argv", ["reach-train", "m", "-o", "o", "--backbone", "b"]):
            o = options.parse()
        self.assertEqual(
            (o.optimizer, o.rate, o.batch, o.epochs, o.epsilon), ("sgd", 1e-3, 2, 200, 1)
        )
        self.assertEqual(options.network_config(o), options.Config())

    def test_from_simulation_to_statistics(self):
        command = [sys.executable, "-m", "reach_train", "study/manifest.csv", "-o", "run", *TINY]
        more = ["--from-scratch", "--epochs=30", "--optimizer=adamw", "--batch=4", "--anneal"]
        said = subprocess.check_output([*command, *more, "--trained-on=Ward 3"], text=True)
        self.assertIn("agrees with PyTorch", said)
        self.assertIn("Trained on: simulation only: Ward 3", said)
        self.assertIn("Provenance: simulation", said)
        self.reach("batch", "run/train.csv", "-m", "run/model.safetensors", "-o", "learned.csv")
        self.assertEqual(self.report("eval", "learned.csv")["accuracy"], 1)
        patients = []
        for name in ("learned.csv", "run/scores.csv"):
            with open(name) as file:
                patients.append({row["patient"] for row in csv.DictReader(file)})
        self.assertEqual((len(patients[0] | patients[1]), patients[0] & patients[1]), (2, set()))

    def test_one_stream(self):
        for stream in ("rgb", "flow"):
            self.train(stream, "--streams", stream)
            model = f"{stream}/model.safetensors"
            self.assertEqual(self.report("inspect", model)["architecture"], f"{stream}_only")
            found = self.report(
                "assess", "study/simulated-0001.mp4", "-m", model, "--report", "page"
            )
            self.assertIn("simulation", found["caution"])

    def test_a_resumed_run_ends_as_an_unbroken_one(self):
        more = ["--augment", "--anneal", "--epochs=3"]
        self.train("unbroken", *more)
        learn = loop.Trainer.learn

        def stop_half_way(trainer, loss, progress):
            if progress > 0.5:
                raise KeyboardInterrupt
            learn(trainer, loss, progress)

        with mock.patch.object(loop.Trainer, "learn", stop_half_way):
            self.train("broken", *more, status=130)
        self.assertIn("other rate", self.train("broken", *more, "--rate=0.1", status=2))
        self.assertIn("Resuming after epoch 1", self.train("broken", *more))
        models = [load_file(f"{name}/model.safetensors") for name in ("unbroken", "broken")]
        torch.testing.assert_close(*models, rtol=0, atol=0)

    def test_a_frozen_backbone_is_haras_and_its_features_are_pytorchs(self):
        torch.manual_seed(0)
        hara = public.build("resnet50-B", width=8).state_dict()
        torch.save({"state_dict": {f"module.{k}": v for k, v in hara.items()}}, "hara.pth")
        self.assertIn("ResNet-50", self.train("unfit", "--backbone", "hara.pth", status=2))
        narrow = options.replace(options.NETWORKS["small"], blocks=(3, 4, 6, 3), width=8)
        with mock.patch.dict(options.NETWORKS, small=narrow):
            said = self.train("frozen", "--backbone", "hara.pth", "--frozen", "--epochs=1")
        trained = load_file("frozen/model.safetensors")
        for name in ("conv1.weight", "layer4.2.bn3.running_var"):
            for stream in ("rgb", "flow"):
                self.assertTrue(trained[f"{stream}.backbone.{name}"].equal(hara[name]))
        # The loss on cached features is the loss of the whole model on the videos.
        loss = float(said.split("held out ")[1].split(",")[0])
        with open("frozen/test.csv") as file:
            rows = list(csv.DictReader(file))
        logits, model = [], ("-m", "frozen/model.safetensors")
        for row in rows:
            self.reach("preprocess", row["video"], *model, "-o", "inputs")
            self.reach("dump", "inputs", *model, "-o", "taps")
            logits.append(load_file("taps")["output"])
        labels = torch.tensor([int(row["label"]) for row in rows])
        self.assertAlmostEqual(
            loop.poly1_loss(torch.cat(logits), labels, 1).item(), loss, delta=1e-3
        )

    def test_every_bad_video_is_named(self):
        clean = Path("study/manifest.csv").read_text()
        for name in ("a.mp4", "b.mp4"):
            Path("study", name).write_text("not a video")
        Path("study/bad.csv").write_text(clean + "a.mp4,1,P1\nb.mp4,2,P2\n")
        said = self.train("bad", manifest="study/bad.csv", status=2)
        self.assertTrue("a.mp4: " in said and "b.mp4: " in said, said)
        Path("study/bad.csv").write_text(clean + "a.mp4,4,P1\n")
        self.assertIn("0 to 3", self.train("bad", manifest="study/bad.csv", status=2))
        with mock.patch.dict(os.environ, REACH="absent"):
            self.assertIn("set REACH", self.train("bad", status=2))

    def test_a_users_own_files_are_not_replaced(self):
        Path("own").mkdir()
        Path("own/train.csv").write_text("mine")
        self.assertIn("train.csv", self.train("own", status=2))
        self.assertEqual([path.read_text() for path in Path("own").iterdir()], ["mine"])

    def test_a_file_that_a_run_did_not_leave_is_not_replaced(self):
        self.train("again")
        self.train("again", "--epochs=3")
        for name in ("model.safetensors", "test.csv", "state.pt"):
            path = Path("again", name)
            ours = path.read_bytes()
            path.write_text("mine")
            self.assertIn(name, self.train("again", "--epochs=3", status=2))
            self.assertEqual(path.read_text(), "mine")
            path.write_bytes(ours)
        self.assertIn("would replace", self.train("again", manifest="again/train.csv", status=2))
        Path("again/model.safetensors").chmod(0o444)
        self.assertIn("read-only", self.train("again", "--epochs=3", status=2))

    def test_a_clinics_private_videos_one_of_them_still(self):
        Path("ward").mkdir()
        rows = ["video,label,patient"]
        for i in range(8):
            still = ["-vf", "loop=-1:1", "-frames:v", 20] if i % 4 == 0 else ["-c", "copy"]
            video = f"study/simulated-{i + 1:04}.mp4"
            ffmpeg("-i", video, *still, "-map_metadata", -1, f"ward/{i}.mp4")
            rows.append(f"{i}.mp4,{i % 4},P{i // 4}")
        Path("ward/all.csv").write_text("\n".join(rows))
        Path("ward/5.mp4").chmod(0o600)
        ward = {"manifest": "ward/all.csv"}
        self.assertIn("Provenance: unknown", self.train("clinic", "--trained-on=Ward 3", **ward))
        self.assertIn("Provenance: clinical", self.train("clinic", "--provenance=clinical", **ward))
        self.assertEqual(
            self.report("inspect", "clinic/model.safetensors")["provenance"], "clinical"
        )
        modes = {path.stat().st_mode & 0o777 for path in Path("clinic").glob("[!.]*")}
        self.assertEqual(modes, {0o600})

        shutil.copy("study/simulated-0002.mp4", "ward/1.mp4")
        said = self.train("mixed", "--provenance=clinical", status=2, **ward)
        self.assertIn("1 of its videos are simulated", said)

    def test_a_stem_for_levels_of_255_sees_flow_at_its_scale(self):
        torch.manual_seed(0)
        hara = public.build("resnet50-B", width=8)
        hara.bn1.running_var.fill_(1500)
        hara.bn1.running_mean.normal_(0, 20)
        early = {name: x for name, x in hara.state_dict().items() if "batches" not in name}
        torch.save(early, "2018.pth", _use_new_zipfile_serialization=False)
        network = Assessor(options.replace(options.NETWORKS["small"], blocks=(3, 4, 6, 3), width=8))
        weights.start_from_backbone(network.eval(), Path("2018.pth"), Path())
        flow = torch.rand(1, 3, 8, 32, 32) * 2 - 1
        with torch.no_grad():
            levels = flow * 255 * weights.COLOUR_STD
            torch.testing.assert_close(
                network.flow.backbone(flow), network.rgb.backbone(levels), rtol=1e-4, atol=1e-5
            )

    def test_a_mirrored_clip_has_mirrored_flow(self):
        ramp = torch.arange(8.0).expand(3, 2, 8, 8).contiguous()
        torch.manual_seed(0)
        directions = set()
        for _ in range(20):
            flow = data.augment({"flow": ramp + 1})["flow"]
            rising = bool(flow[1, 0, 0, 0] < flow[1, 0, 0, -1])
            self.assertTrue(flow[0].equal(flow[1] if rising else -flow[1]))
            directions.add(rising)
        self.assertEqual(directions, {True, False})
