"""Writes what a PyTorch network and each of its modules put out, for `reach verify`.

    from reach_train.dump import write_dump
    write_dump(network, "dump.safetensors", rgb, flow)

This file stands alone, so a copy beside your own code does too.
"""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

INPUT_NAMES = ("rgb", "flow")
OUTPUT_NAME = "output"


def write_dump(
    network: nn.Module,
    path: str | os.PathLike[str],
    *inputs: Tensor,
    taps: tuple[str, ...] = ("*",),
    **named: Tensor,
) -> list[str]:
    """Runs `network(*inputs, **named)` in evaluation mode, and returns the names that it wrote.

    The network's result is always written, as `output`. `taps` are shell patterns of module paths.
    A module that runs several times keeps its last output, and one that returns several tensors
    keeps its `logits`, or else the first. The network is left as it was.

    The file holds the frames of a video, so only its owner can read it. It appears whole or not at
    all, and replaces nothing but an earlier dump.
    """
    target = Path(path).resolve()
    check_replaceable(target)
    found: dict[str, Tensor] = {}

    def keep(name: str, _module: object, _inputs: object, output: object) -> None:
        if (first := first_tensor(output)) is not None:
            # A copy, since a later in-place ReLU or addition would change it.
            found[name] = first.detach().to("cpu", torch.float32, copy=True).contiguous()

    for index, tensor in enumerate(inputs):
        keep(
            f"input.{INPUT_NAMES[index] if index < len(INPUT_NAMES) else index}", None, None, tensor
        )
    for name, tensor in named.items():
        keep(f"input.{name}", None, None, tensor)
    modes = {module: module.training for module in network.modules()}
    hooks = [
        module.register_forward_hook(partial(keep, name))
        for name, module in network.named_modules()
        if name and any(fnmatchcase(name, pattern) for pattern in taps)
    ]
    try:
        with torch.no_grad(), without_tf32():
            result = network.eval()(*inputs, **named)
    finally:
        for hook in hooks:
            hook.remove()
        for module, training in modes.items():
            module.training = training
    if first_tensor(result) is None:
        raise TypeError(f"the network returned {type(result).__name__}, with no logits to compare")
    keep(OUTPUT_NAME, None, None, result)
    save_whole(found, target)
    return list(found)


def first_tensor(output: object) -> Tensor | None:
    if isinstance(output, Mapping):
        output = output.get("logits", list(output.values()))
    if isinstance(output, tuple | list):
        output = next((item for item in output if isinstance(item, Tensor)), None)
    return output if isinstance(output, Tensor) and output.is_floating_point() else None


@contextmanager
def without_tf32() -> Iterator[None]:
    """By default, a GPU rounds a float32 convolution's operands to 10 bits."""
    if not torch.backends.cudnn.is_available():
        yield
        return
    with torch.backends.cudnn.flags(enabled=torch.backends.cudnn.enabled, allow_tf32=False):
        yield


def check_replaceable(path: Path) -> None:
    if not path.exists():
        return
    if not path.stat().st_mode & 0o222 or not os.access(path, os.W_OK):
        raise PermissionError(f"{path}: it is read-only, so it is not replaced")
    if not path.is_file() or (path.stat().st_size and not is_dump(path)):
        raise FileExistsError(f"{path}: it exists, and is not a dump, so it is not replaced")


def is_dump(path: Path) -> bool:
    try:
        with safe_open(path, "pt") as file:
            names = set(file.keys())
    except SafetensorError:
        return False
    # A network's first module may be called `input` too.
    return "input.weight" not in names and any(name.startswith("input.") for name in names)


def save_whole(tensors: dict[str, Tensor], path: Path) -> None:
    with tempfile.TemporaryDirectory(prefix=".dump-", dir=path.parent) as folder:
        written = Path(folder, path.name)
        save_file(tensors, written)
        written.chmod(0o600)
        with written.open("rb") as file:
            os.fsync(file.fileno())
        written.replace(path)
