"""The command line. Its defaults are the paper's."""

import argparse
from dataclasses import replace
from pathlib import Path

import torch

from .network import Config

NETWORKS = {
    "paper": Config(),
    "small": Config(
        frames=24,
        size=64,
        blocks=(1, 1, 1, 1),
        width=16,
        dim=64,
        heads=4,
        layers=1,
        hidden=128,
        mixer_hidden=16,
        adapter=16,
    ),
}


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def amount(text: str) -> float:
    if not 0 <= float(text) < float("inf"):
        raise argparse.ArgumentTypeError("must be 0 or more")
    return float(text)


def share(text: str) -> float:
    if not 0 <= float(text) < 1:
        raise argparse.ArgumentTypeError("must be from 0 to below 1")
    return float(text)


def device(text: str) -> str:
    try:
        torch.empty(0, device=text)
    except (AssertionError, RuntimeError) as error:
        raise argparse.ArgumentTypeError(f"PyTorch cannot use '{text}' here") from error
    return text


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="reach-train",
        description="Trains a model for 'reach assess'. After an interruption, run it again.",
        epilog="Example: reach-train study/manifest.csv -o run --backbone r3d50_K_200ep.pth",
    )
    add = parser.add_argument
    add("manifest", type=Path, help="a CSV file with the columns video, label and patient")
    add("-o", "--output", type=Path, required=True, metavar="FOLDER", help="for all that it makes")
    add("--trained-on", metavar="TEXT", help="shown with every score (default: the videos' count)")
    add(
        "--provenance",
        choices=("clinical", "simulation", "unknown"),
        default="unknown",
        help="say clinical if all videos are of patients, with clinicians' labels (%(default)s)",
    )
    add("--test", type=share, default=0.15, help="the share of patients to hold out (%(default)s)")
    add("--seed", type=int, default=0)
    add("--cache", type=Path, metavar="FOLDER", help="for the inputs (default: in the output)")

    add = parser.add_mutually_exclusive_group().add_argument
    add("--task", choices=("reach", "drink"), help="as for 'reach assess' (default: reach)")
    add("--whole", action="store_true", help="train on whole videos, not on each reach in them")

    network = parser.add_argument_group("the network")
    add = network.add_mutually_exclusive_group(required=True).add_argument
    add("--backbone", type=Path, metavar="FILE", help="Hara's ResNet-50, as r3d50_K_200ep.pth")
    add("--from-scratch", action="store_true", help="start the backbones at random")
    add = network.add_argument
    add("--frozen", action="store_true", help="train only what follows the backbones; for a CPU")
    add("--network", choices=NETWORKS, default="paper")
    add("--streams", choices=("both", "rgb", "flow"), default="both")
    add("--frames", type=count, help="in a clip (default: the network's)")
    add("--size", type=count, help="of a frame, in pixels (default: the network's)")
    add("--flow-bound", type=amount, default=20.0, metavar="PIXELS", help="(%(default)s)")
    add("--flow-interval", type=amount, default=1 / 30, metavar="SECONDS", help="(1/30)")

    add = parser.add_argument_group("training").add_argument
    add("--epochs", type=count, default=200, help="(%(default)s)")
    add("--batch", type=count, default=2, help="(%(default)s)")
    add("--optimizer", choices=("sgd", "adamw"), default="sgd")
    add("--rate", type=amount, default=0.001, help="of learning (%(default)s)")
    add("--anneal", action="store_true", help="warm the rate up, then let it fall to zero")
    add("--dropout", type=share, default=0.2, help="(%(default)s)")
    add("--epsilon", type=amount, default=1.0, help="of the Poly-1 loss (%(default)s)")
    add("--augment", action="store_true", help="mirror, shift and recolour the clips")
    add("--bfloat16", action="store_true", help="mixed precision, in half the memory")
    add("--device", type=device, help="such as cpu or cuda:1 (default: a GPU, if there is one)")

    options = parser.parse_args()
    if options.frozen and (options.from_scratch or options.augment):
        parser.error("--frozen needs --backbone, and cannot augment features")
    return options


def cutting(options: argparse.Namespace) -> list[str]:
    """The options that make `reach` cut a video as this run does."""
    return ["--whole"] if options.whole else ["--task", options.task] if options.task else []


def network_config(options: argparse.Namespace) -> Config:
    config = NETWORKS[options.network]
    return replace(
        config,
        frames=options.frames or config.frames,
        size=options.size or config.size,
        dropout=options.dropout,
    )
