"""Model files that version 0.1.0 wrote open whole, and give the logits that it gave."""

import array
import hashlib
import json
import struct
from pathlib import Path

from harness import ROOT, CommandTest, read_tensors

SEEDED = (
    '{"frames":24,"size":64,"heads":4,'
    '"mean":[0.4345,0.40510000000000002,0.3775],'
    '"std":[0.27679999999999999,0.27129999999999999,0.2737],'
    '"flow_bound":20.0,"flow_interval_s":0.033333333333333333,"frame_runs":0,"run_rate_hz":0.0,'
    '"framing":"whole","class_names":["0","1","2","3"]}'
)
CONVERTED = (
    '{"frames":20,"size":48,"heads":2,"mean":[0.5,0.25,0.125],"std":[0.25,0.5,0.75],'
    '"flow_bound":7.5,"flow_interval_s":0.0625,"frame_runs":0,"run_rate_hz":0.0,'
    '"framing":"centre","class_names":["none","partial","slow","très bien"]}'
)
# Of each file as that version wrote it: its SHA-256, its logits, and its provenance.
RELEASED = {
    "seeded": (
        "e67e3236d29b4f7bcca55099f631ea643b2a2c42b48bf66a39ec7dd532bd4277",
        [0.67736, 0.59219, -0.28434, -0.61908],
        "untrained",
    ),
    "converted": (
        "e3d2310f9e47ea5e984e46f8a765daaceae0ced61724faddd839afb959749750",
        [0.80896, 0.63885, 0.16157, -0.31444],
        "unknown",
    ),
    "simulated": (
        "f3119ff75379a8da56b254d652acab44d3fdc2752ca792d48e3ef368a58496c5",
        [-1.46933, -0.90306, 4.68893, -2.60867],
        "simulation",
    ),
}


def split_file(path):
    data = Path(path).read_bytes()
    start = 8 + struct.unpack_from("<Q", data)[0]
    return json.loads(data[8:start]), data[start:]


def join_file(path, header, data):
    text = json.dumps(header, separators=(",", ":"), ensure_ascii=False).encode()
    text += b" " * (-(8 + len(text)) % 64)
    Path(path).write_bytes(struct.pack("<Q", len(text)) + text + data)


class ReleasedModels(CommandTest):
    @classmethod
    def setUpClass(cls):
        """The seeded weights have not changed, so the old header makes the old file."""
        super().setUpClass()
        cls.reach("seed", "--small", "-o", "weights")
        header, data = split_file("weights")
        for name, trained_on, config in (
            ("seeded", "nothing", SEEDED),
            ("converted", "Ward 3, 2026", CONVERTED),
        ):
            texts = {"reach_format": "1", "architecture": "two_stream", "trained_on": trained_on}
            join_file(name, header | {"__metadata__": texts | {"config": config}}, data)
        Path("simulated").symlink_to(ROOT / "weights/simulated.safetensors")

    def logits(self, model):
        settings = self.report("inspect", model)["settings"]
        shape = [1, 3, settings["frames"], settings["size"], settings["size"]]
        count = 3 * settings["frames"] * settings["size"] ** 2
        values = array.array("f", (i * i % 251 / 125 - 1 for i in range(2 * count)))
        header = {
            name: {"dtype": "F32", "shape": shape, "data_offsets": [at, at + 4 * count]}
            for name, at in (("input.rgb", 0), ("input.flow", 4 * count))
        }
        join_file("inputs", header, values.tobytes())
        self.reach("dump", "-m", model, "inputs", "--tap", "classifier", "-o", "taps")
        return list(read_tensors("taps")["classifier"])

    def test_each_gives_the_same_logits(self):
        for name, (digest, logits, provenance) in RELEASED.items():
            with self.subTest(name):
                self.assertEqual(hashlib.sha256(Path(name).read_bytes()).hexdigest(), digest)
                for ours, theirs in zip(self.logits(name), logits, strict=True):
                    self.assertAlmostEqual(ours, theirs, delta=1e-3)
                self.assertEqual(self.report("inspect", name)["provenance"], provenance)

    def test_marking_one_as_clinical_changes_nothing_else(self):
        found = self.report("convert", "converted", "--provenance", "clinical", "-o", "marked")
        self.assertEqual((found["provenance"], found["unused"]), ("clinical", None))
        header, data = split_file("converted")
        header["__metadata__"]["provenance"] = "clinical"
        self.assertEqual(split_file("marked"), (header, data))

    def test_a_later_format_is_not_converted_as_this_one(self):
        header, data = split_file("seeded")
        header["__metadata__"]["reach_format"] = "2"
        join_file("later", header, data)
        self.refuses(["convert", "later", "-o", "x"], "later: ", "format version is 2")
