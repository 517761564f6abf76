"""Runs the `reach` command, which does all reading of manifests, videos and checkpoints."""

import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any


class Refusal(Exception):
    """Something that the user must put right."""


def reach(*arguments: object, accepted: tuple[int, ...] = (0,)) -> str:
    """Returns what it printed, if its exit status is among those accepted."""
    program = os.environ.get("REACH", "reach")
    try:
        done = subprocess.run(
            [program, *map(str, arguments)], capture_output=True, errors="replace", check=False
        )
    except OSError as error:
        hint = "install it, or set REACH to its path"
        raise Refusal(f"cannot run '{program}' ({error.strerror}): {hint}") from error
    if done.returncode not in accepted:
        said = done.stderr.removeprefix("reach: ") or done.stdout
        raise Refusal(said.strip() or f"'reach {arguments[0]}' died of signal {-done.returncode}")
    return done.stdout


def report(*arguments: object, accepted: tuple[int, ...] = (0,)) -> Any:
    return json.loads(reach(*arguments, "--json", accepted=accepted))


@contextmanager
def scratch(parent: Path) -> Iterator[Path]:
    """A folder for large files that are soon done with, and that /tmp may have no room for."""
    with tempfile.TemporaryDirectory(prefix=".scratch-", dir=parent.absolute()) as folder:
        yield Path(folder)


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def move_into_place(finished: Path, path: Path) -> None:
    """Its permissions follow the umask, whatever wrote it, and never widen those of an old file."""
    probe = finished.with_name(".permissions")  # threads cannot safely read the umask itself
    probe.touch()
    finished.chmod(probe.stat().st_mode & (path.stat().st_mode if path.exists() else 0o666) & 0o666)
    sync(finished)
    finished.replace(path)
    with suppress(OSError):  # not every file system can sync a folder
        sync(path.parent)


def write_whole(path: Path, write: Callable[[Path], object]) -> None:
    """An interruption leaves the file as it was."""
    with scratch(path.parent) as folder:
        write(folder / path.name)
        move_into_place(folder / path.name, path)
