"""Writes small, real files for the fuzzers to start from: seeds.py FOLDER"""

import argparse
import sys
import zipfile
from pathlib import Path

import numpy as np
import torch
from files import arm_names, c3d_bytes, trc_text, write_calibration
from safetensors.torch import save_file
from trials import make_cameras

folders = {
    name: Path(sys.argv[1], name) for name in ("pickle", "safetensors", "npz", "toml", "trc", "c3d")
}
for folder in folders.values():
    folder.mkdir(parents=True, exist_ok=True)

module = torch.nn.Sequential(torch.nn.Linear(2, 3), torch.nn.BatchNorm1d(3))
kinds = torch.float16, torch.bfloat16, torch.float32, torch.float64, torch.int64
tensors = {str(kind): torch.ones(2, 3).to(kind) for kind in kinds}
config = argparse.Namespace(frames=np.int8(8), mean=np.ones(3), encoder={"act": torch.nn.ReLU()})
objects = [
    module,
    {"run": {"network": module.state_dict(), "args": config}},
    {"model": module.state_dict(keep_vars=True), "config": config, "trained_on": "x"},
    {name: x.T[1:] for name, x in tensors.items()},
]
for index, saved in enumerate(objects):
    for protocol in (2, 4):
        path = folders["pickle"] / f"{index}-{protocol}"
        torch.save(
            saved, f"{path}.old", pickle_protocol=protocol, _use_new_zipfile_serialization=False
        )
        torch.save(saved, f"{path}.zip", pickle_protocol=protocol)
        bare = zipfile.ZipFile(f"{path}.zip").read(f"{path.name}/data.pkl")
        path.write_bytes(bare + bytes(65 - len(bare) % 2))  # an odd size marks a bare pickle
        for file in (Path(f"{path}.old"), Path(f"{path}.zip")):
            file.write_bytes(file.read_bytes() + bytes(file.stat().st_size % 2))

save_file(tensors, folders["safetensors"] / "all", {"note": "x"})
arrays = {kind: np.ones((2, 3), kind, "F") for kind in ("f2", "f4", "f8", "i8")}
np.savez(folders["npz"] / "plain", **arrays)
np.savez_compressed(folders["npz"] / "compressed", **arrays)
for kind, array in arrays.items():
    np.save(folders["npz"] / kind, array)

pose = np.array([[0, 1, 0], [0, 0.7, 0], [0.25, 0.7, 0], [0.3, 0.7, 0]])
arm = pose + np.linspace(0, 0.2, 12)[:, None, None] ** 2
(folders["trc"] / "arm").write_text(trc_text(arm_names("left"), arm, 30))
names, times = ["A:RSHO", "A:RELB", "A:RWRA", "A:RWRB"], np.arange(12) ** 1.1 / 30
(folders["trc"] / "uneven").write_text(trc_text(names, arm, 30, times=times))
for processor, step_mm in (("intel", None), ("dec", None), ("mips", 0.1)):
    more = {"LONG_FRAMES": 12.0, "LABELS2": ["C7"]}
    (folders["c3d"] / processor).write_bytes(c3d_bytes(names, arm, 30, processor, step_mm, 2, more))
write_calibration(folders["toml"] / "rig", make_cameras(np.random.default_rng(0), 2, (640, 480)))
(folders["toml"] / "forms").write_text("[[a.'b']]\nc = {d = [1_0, 2024-01-02 10:00], e = '''f'''}")
