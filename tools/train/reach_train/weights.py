"""Weights on their way in from a Kinetics checkpoint, and out to a model file."""

import json
import statistics
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save_file
from torch import nn

from .command import Refusal, reach, report, scratch
from .dump import write_dump
from .network import Bottleneck, Stream

TAPS = ("*.maxpool", "*.layer?", "*.project", "*.layers.?", "mixer", "cross", "classifier")
# The spread of colours from 0 to 1 in Kinetics, by which Hara's second release divides them.
COLOUR_STD = 0.2739


def streams_of(network: nn.Module) -> dict[str, Stream]:
    return {name: child for name, child in network.named_children() if isinstance(child, Stream)}


def start_from_scratch(network: nn.Module) -> None:
    """Each block starts as its shortcut alone, which trains faster (Goyal et al., 2017)."""
    for module in network.modules():
        if isinstance(module, Bottleneck):
            nn.init.zeros_(module.bn3.weight)


def scale_stem(norm: nn.BatchNorm3d, gain: float) -> None:
    """Makes a stem respond as if its input were `gain` times as large.

    Hara's first release expects levels of 0 to 255, and flow lies within 1. The gain goes into the
    norm's statistics: in the convolution, it would slow that layer's learning by its square.
    """
    assert norm.running_mean is not None and norm.running_var is not None
    if abs(gain - 1) > 1e-3:
        norm.running_mean /= gain
        norm.running_var.add_(norm.eps).div_(gain**2).sub_(norm.eps).clamp_(min=0)


def start_from_backbone(network: nn.Module, checkpoint: Path, folder: Path) -> dict[str, Any]:
    """Gives each stream the checkpoint's weights, and returns the colours that they expect."""
    with scratch(folder) as temporary:
        found = report("convert", checkpoint.absolute(), "-o", temporary / "model")
        weights = load_file(temporary / "model")
    weights = {name: value for name, value in weights.items() if not name.startswith("fc.")}
    for stream in streams_of(network).values():
        try:
            stream.backbone.load_state_dict(weights)
        except RuntimeError as error:
            raise Refusal(
                f"{checkpoint}: it holds {found['description']}, whose sizes are not this "
                "network's; the paper's needs Hara's 3D ResNet-50, shortcut B"
            ) from error
    if flow := streams_of(network).get("flow"):
        scale_stem(flow.backbone.bn1, COLOUR_STD / statistics.mean(found["settings"]["std"]))
    return {key: found["settings"][key] for key in ("mean", "std")}


@contextmanager
def without_backbones(network: nn.Module) -> Iterator[None]:
    """Inside, the network takes its backbones' outputs in place of clips."""
    backbones = {stream: stream.backbone for stream in streams_of(network).values()}
    for stream in backbones:
        stream.add_module("backbone", nn.Identity())
    yield
    for stream, backbone in backbones.items():
        stream.backbone = backbone


def convert(
    network: nn.Module, config: dict[str, Any], trained_on: str, provenance: str, model: Path
) -> Any:
    """Writes a model file, and returns what `reach convert` says of it."""
    weights = {name: value.contiguous() for name, value in network.state_dict().items()}
    with scratch(model.parent) as temporary:
        checkpoint = temporary / "checkpoint"
        save_file(weights, checkpoint, {"config": json.dumps(config)})
        origin = ("--trained-on", trained_on, "--provenance", provenance)
        return report("convert", checkpoint, *origin, "-o", model)


def verify(network: nn.Module, model: Path, video: str) -> float:
    """Has `reach verify` compare the model file with PyTorch, and returns the output's error."""
    with scratch(model.parent) as temporary:
        dump = temporary / "dump"
        reach("preprocess", video, "--whole", "--model", model, "-o", dump)
        tensors = load_file(dump)
        inputs = {name: tensors[f"input.{name}"].clone() for name in streams_of(network)}
        write_dump(network, dump, taps=TAPS, **inputs)
        found = report("verify", "--model", model, dump, accepted=(0, 1))
    if not found["passed"]:
        raise Refusal(f"the model file differs from PyTorch, first at {found['first_failure']}")
    error: float = found["taps"][-1]["error"]
    return error
