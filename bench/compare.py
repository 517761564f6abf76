#!/usr/bin/env python3
"""Times reach beside its peers, checks that they give the same answers, and prints Markdown.

Contestants take turns, each in a process of its own. Run nothing else meanwhile.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from chart import chart

ROOT = Path(__file__).resolve().parents[1]
REACH, LIBRARY = ROOT / "build/tools/reach/reach", ROOT / "build/lib/libreach.so"
PYTHON = [sys.executable, "-B"]
PEER = [*PYTHON, ROOT / "bench/peer.py"]
RUNTIMES = {"OpenVINO": "openvino", "ONNX Runtime": "onnxruntime", "PyTorch": "pytorch"}
NETWORKS = {  # make_case.py's options, and the passes to time in each round
    "paper": ("", 3),
    "32x224x224": ("--set frames=32 size=224", 5),
    "16x112x112": ("--set frames=16 size=112", 21),
    "37x150x150-narrow": ("--set frames=37 size=150 width=44 dim=300 heads=5 hidden=1000", 11),
    "9x97x97-wide": ("--set frames=9 size=97 width=72 dim=210 heads=7 flow_channels=2", 21),
}
CLASSIFIERS = [
    *("r3d_18", "mc3_18", "r2plus1d_18", "resnet10-B", "resnet18-A", "resnet34-A"),
    *("resnet50-B", "resnet101-B", "resnet152-B", "resnet200-B", "resnext101-B"),
]
NETWORKS |= {name: (f"--set frames=16 size=112 --classifier {name}", 11) for name in CLASSIFIERS}
PARTS = ["networks", "threads", "flow", "assess", "operations"]
TOLERANCE, FLOW_TOLERANCE_PX = 3e-4, 0.05

Command = Sequence[object]


@dataclass
class Outcome:
    report: Any
    wall_s: float
    memory_mb: float


def run(*command: object) -> Outcome:
    start = time.perf_counter()
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    wall_s = time.perf_counter() - start
    if status:
        sys.exit(f"This failed: {' '.join(map(str, command))}")
    return Outcome(json.loads(output or "null"), wall_s, usage.ru_maxrss * 1024 / 1e6)


def require_close(what: str, found: Any, expected: Any, tolerance: float = TOLERANCE) -> None:
    error = np.linalg.norm(np.subtract(found, expected)) / np.linalg.norm(expected)
    if not error <= tolerance:
        sys.exit(f"{what} gives another answer: its error is {error:.2g}")


def row(*cells: object) -> None:
    print(
        "|",
        " | ".join(f"{c:.3g}" if isinstance(c, float) else str(c) for c in cells),
        "|",
        flush=True,
    )


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row("---", *["---:"] * (len(cells) - 1))


def network_s(outcomes: list[Outcome]) -> float:
    return statistics.median(outcome.report["network"]["median_s"] for outcome in outcomes)


class Contest:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.threads = options, options.threads
        self.work: Path = options.work / (options.video.stem if options.video else "made-up")
        self.work.mkdir(parents=True, exist_ok=True)
        self.video = options.video or self.derive(
            "video.mp4", "-f", "lavfi", "-i", "testsrc2=size=720x720:rate=30:duration=5"
        )
        self.times: dict[str, dict[str, float]] = {}

    def derive(self, name: str, *arguments: object) -> Path:
        run("ffmpeg", "-v", "error", "-y", *arguments, self.work / name)
        return self.work / name

    def case(self, name: str) -> Path:
        """Made once, and converted every time."""
        folder = self.work / name
        if not (folder / "model.xml").exists():
            run(
                "env",
                f"PYTHONPATH={ROOT / 'tools/train'}",
                *PYTHON,
                ROOT / "tools/reference/make_case.py",
                self.video,
                folder,
                *NETWORKS[name][0].split(),
            )
            run(*PEER, "export", folder)
        run(
            REACH,
            "convert",
            folder / "checkpoint.pth",
            "-o",
            folder / "model.safetensors",
            "--json",
        )
        os.sync()  # or the writing would go on while we time
        return folder

    def alternate(self, commands: dict[str, Command]) -> dict[str, list[Outcome]]:
        rounds = [
            {name: run(*command) for name, command in commands.items()}
            for _ in range(self.options.rounds)
        ]
        return {name: [outcomes[name] for outcomes in rounds] for name in commands}

    def our_network(self, case: Path, threads: int) -> Command:
        files = "--model", case / "model.safetensors", "--inputs", case / "reference.safetensors"
        return [
            REACH,
            "bench",
            *files,
            "--runs",
            NETWORKS[case.name][1],
            "--threads",
            threads,
            "--json",
        ]

    def networks(self) -> None:
        names = ["reach", *RUNTIMES]
        heading(
            "Network",
            *(f"{name}, s" for name in names),
            "Speed-up",
            "reach, MB",
            "Leanest peer, MB",
        )
        for name in self.options.networks:
            case = self.case(name)
            peers = {
                peer: [*PEER, key, case, self.threads, NETWORKS[name][1]]
                for peer, key in RUNTIMES.items()
            }
            results = self.alternate({"reach": self.our_network(case, self.threads), **peers})
            for who, outcomes in results.items():
                require_close(who, outcomes[0].report["logits"], np.load(case / "logits.npy"))
            self.times[f"Network: {name}"] = {who: network_s(each) for who, each in results.items()}
            ours, *others = self.times[f"Network: {name}"].values()
            memory = [
                round(statistics.median(o.memory_mb for o in each)) for each in results.values()
            ]
            row(name, ours, *others, min(others) / ours, memory[0], min(memory[1:]))

    def scaling(self) -> None:
        case = self.case("paper")
        results = self.alternate({str(n): self.our_network(case, n) for n in (1, self.threads)})
        heading("Threads", "Paper's network, s", "Speed-up")
        for count, outcomes in results.items():
            row(count, network_s(outcomes), network_s(results["1"]) / network_s(outcomes))

    def processes(self, job: str, peer: str, ours: Command, theirs: Command) -> list[Any]:
        results = self.alternate(
            {"reach": [*ours, "--threads", self.threads], peer: [*theirs, self.threads]}
        )
        self.times[job] = {
            who: statistics.median(o.wall_s for o in each) for who, each in results.items()
        }
        our_s, their_s = self.times[job].values()
        heading("Whole process", "reach, s", f"{peer}, s", "Speed-up")
        row(job, our_s, their_s, their_s / our_s)
        return [outcomes[0].report for outcomes in results.values()]

    def flow(self) -> None:
        frames, ours, theirs = (self.work / name for name in ("frames", "our-flow", "their-flow"))
        for folder in (frames, ours, theirs):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
        self.derive(
            "frames/%03d.png",
            "-ss",
            self.options.start,
            "-i",
            self.video,
            "-s",
            "256x256",
            "-frames:v",
            101,
        )
        job = "Flow of 100 pairs of 256x256"
        self.processes(
            job, "OpenCV", [REACH, "flow", frames, "-o", ours], [*PEER, "flow", frames, theirs]
        )
        gaps = [
            np.fromfile(path, "f4")[3:] - np.fromfile(ours / path.name, "f4")[3:]
            for path in theirs.iterdir()
        ]
        gaps_px = [np.hypot(gap[::2], gap[1::2]).mean() for gap in gaps]
        mean_px, worst_px = np.mean(gaps_px), max(gaps_px)
        print(f"\nThe flows differ by {mean_px:.3f} px; those of the worst pair by {worst_px:.3f}.")
        if not mean_px <= FLOW_TOLERANCE_PX:
            sys.exit("OpenCV gives another flow")

    def assess(self) -> None:
        case = self.case("paper")
        coding = (
            "-r",
            30,
            "-s",
            "1920x1080",
            "-c:v",
            "libx264",
            "-b:v",
            "15M",
            "-pix_fmt",
            "yuv420p",
        )
        video = self.derive(
            "1080p.mp4", "-ss", self.options.start, "-t", 5, "-i", self.video, *coding
        )
        ours = [REACH, "assess", video, "--model", case / "model.safetensors", "--json"]
        ours.append("--whole")  # as the peers take it
        job = "Five seconds of 1080p H.264 to a score"
        reports = self.processes(job, "OpenCV and OpenVINO", ours, [*PEER, "assess", case, video])
        # OpenCV's resizing filter is another, so the inputs differ a little.
        require_close("OpenCV with OpenVINO", reports[1]["logits"], reports[0]["logits"], 0.05)

    def operations(self) -> None:
        script = [*PYTHON, ROOT / "bench/operations.py"]
        libraries = {"reach": LIBRARY, "PyTorch": "pytorch", "OpenBLAS": "openblas"}
        results = self.alternate(
            {who: [*script, key, self.threads] for who, key in libraries.items()}
        )
        heading("Operation", *(f"{who}, ms" for who in libraries), "Speed-up on PyTorch")
        for name, expected in results["PyTorch"][0].report.items():
            times_ms: list[Any] = []
            for who, outcomes in results.items():
                found = [outcome.report[name] for outcome in outcomes if name in outcome.report]
                times_ms.append(
                    1e3 * statistics.median(f["median_s"] for f in found) if found else ""
                )
                for each in found:
                    require_close(f"{who}'s {name}", each["sample"], expected["sample"])
            row(name, *times_ms, times_ms[1] / times_ms[0])

    def describe_machine(self) -> str:
        model = self.work / "small.safetensors"
        run(REACH, "seed", "--small", "-o", model)
        facts = run(REACH, "bench", "--model", model, "--threads", self.threads, "--json").report
        return "{cpu}, {isa}, {threads} threads, FMA peak {peak_gflops:.0f} GFLOP/s".format(**facts)


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/bootstrap bench", description=__doc__)
    add = parser.add_argument
    add("--video", type=Path, help="five seconds or more of real video (default: a made-up one)")
    add("--start", type=float, default=0, help="where those five seconds start")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)))
    add("--rounds", type=int, default=3)
    add("--parts", nargs="+", choices=PARTS, default=PARTS)
    add("--networks", nargs="+", choices=NETWORKS, default=list(NETWORKS))
    add("--work", type=Path, default=ROOT / "build/bench", help="a folder for about 15 GB")
    add("--chart", type=Path, help="an SVG file to write")
    options = parser.parse_args()

    contest = Contest(options)
    machine = contest.describe_machine()
    packages = "openvino", "onnxruntime", "torch", "scipy-openblas32"
    opencv = run(*PYTHON, "-c", "import cv2, json; print(json.dumps(cv2.__version__))").report
    print(f"{machine}.")
    print(*(f"{name} {version(name)}," for name in packages), f"OpenCV {opencv}.")
    steps = contest.networks, contest.scaling, contest.flow, contest.assess, contest.operations
    for part, step in zip(PARTS, steps, strict=True):
        if part in options.parts:
            step()
    if options.chart:
        options.chart.write_text(chart(machine, contest.times))


if __name__ == "__main__":
    main()
