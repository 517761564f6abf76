"""What the network trains on: files that `reach` computes once, and that a cache keeps."""

import hashlib
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.utils.data import Dataset

from .command import Refusal, reach, scratch, write_whole

Inputs = dict[str, Tensor]  # by stream
MOST_JOBS = 8  # each may hold a model of the paper's size


def digest(*facts: object) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:32]


def stamp(video: str) -> str:
    """Changes when the file does, or a file in the folder."""
    path = Path(video)
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    return digest([(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files])


@dataclass(frozen=True)
class Cache:
    """Holds each video's inputs for `model` or, if `frozen`, what its backbones make of them."""

    folder: Path
    model: Path
    frozen: bool
    cutting: list[str]  # options of `reach preprocess`
    recipe: str  # a digest of all that the files depend on, but the video

    def path(self, video: str) -> Path:
        return self.folder / f"{digest(self.recipe, stamp(video))}.safetensors"

    def compute(self, video: str, threads: int) -> None:
        options = ("--model", self.model, "--threads", threads)
        if not self.frozen:
            reach("preprocess", video, *options, *self.cutting, "-o", self.path(video))
            return
        with scratch(self.folder) as temporary:
            inputs, dump = temporary / "inputs", temporary / "dump"
            reach("preprocess", video, *options, *self.cutting, "-o", inputs)
            reach("dump", inputs, *options, "--tap", "*.backbone", "-o", dump)
            features = {
                f"input.{name.removesuffix('.backbone')}": value.mean((3, 4), keepdim=True)
                for name, value in load_file(dump).items()
                if name.endswith(".backbone")
            }
        write_whole(self.path(video), lambda path: save_file(features, path))

    def fill(self, videos: list[str]) -> None:
        """Tries every video, so that one run names all that are bad."""
        self.folder.mkdir(parents=True, exist_ok=True)
        missing = [video for video in videos if not self.path(video).exists()]
        cores = torch.get_num_threads()
        jobs = min(cores, MOST_JOBS)
        problems = []
        pool = ThreadPoolExecutor(jobs)
        try:
            tasks = [pool.submit(self.compute, video, cores // jobs) for video in missing]
            for done, task in enumerate(tasks, 1):
                try:
                    task.result()
                except Refusal as problem:
                    problems.append(str(problem))
                if sys.stderr.isatty():
                    end = os.linesep if done == len(tasks) else ""
                    print(f"\rPreparing videos: {done} of {len(tasks)}", end=end, file=sys.stderr)
        finally:
            pool.shutdown(cancel_futures=True)
        if problems:
            heading = f"{len(problems)} of the videos cannot be used; mend or remove their rows:"
            raise Refusal("\n  ".join([heading, *problems]))


def augment(inputs: Inputs) -> Inputs:
    """Changes nothing that bears on the score. Clips are [channels, frames, size, size]."""
    size = next(iter(inputs.values())).shape[-1]
    shifts = torch.randint(-(size // 16), size // 16 + 1, (2, 1))
    rows, columns = (torch.arange(size) + shifts).clamp(0, size - 1)
    mirrored = bool(torch.rand(()) < 0.5)
    pixels = (rows[:, None] * size + (columns.flip(0) if mirrored else columns)).flatten()
    changed = {name: clip.flatten(2)[..., pixels].view_as(clip) for name, clip in inputs.items()}
    if "flow" in changed and mirrored:
        changed["flow"][0].neg_()
    if "rgb" in changed:
        gain, offset = 1 + 0.15 * torch.randn(3, 1, 1, 1), 0.2 * torch.randn(3, 1, 1, 1)
        changed["rgb"] = torch.addcmul(offset, changed["rgb"][torch.randperm(3)], gain)
    return changed


def count_samples(path: Path, stream: str) -> int:
    with safe_open(path, "pt") as file:
        count: int = file.get_slice(f"input.{stream}").get_shape()[0]
    return count


class Clips(Dataset[tuple[Inputs, int]]):
    """Each repetition in a video is a sample, with the video's label."""

    def __init__(
        self, rows: list[dict[str, Any]], cache: Cache, streams: list[str], augments: bool = False
    ) -> None:
        files = [(cache.path(row["video"]), row["label"]) for row in rows]
        self.items = [
            (path, sample, label)
            for path, label in files
            for sample in range(count_samples(path, streams[0]))
        ]
        self.streams = streams
        self.augments = augments

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: int) -> tuple[Inputs, int]:
        path, sample, label = self.items[index]
        with safe_open(path, "pt") as file:
            inputs = {name: file.get_slice(f"input.{name}")[sample] for name in self.streams}
        return augment(inputs) if self.augments else inputs, label
