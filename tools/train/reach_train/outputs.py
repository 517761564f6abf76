"""What a run may replace in its folder, and who may read what it writes."""

import fcntl
import hashlib
import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .command import Refusal, move_into_place

MARK = ".reach-train"
# The state is too large to hash after each epoch. It is recognised when a run resumes from it.
STATE = "state.pt"
RESULTS = ("train.csv", "test.csv", "scores.csv", "settings.json", "model.safetensors")


def file_digest(path: Path) -> str:
    found = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            found.update(block)
    return found.hexdigest()


class RunFolder:
    """Its mark lists a digest of each file that a run has put there. No other file is replaced."""

    def __init__(self, path: Path) -> None:
        self.path, self.mark = path, path / MARK

    def check(self, name: str) -> None:
        path = self.path / name
        if not os.path.lexists(path):
            return
        ours = self.mark.exists() and path.is_file() and not path.is_symlink()
        if not ours or (name != STATE and file_digest(path) not in self.mark.read_text().split()):
            raise Refusal(
                f"{path}: it is not as a run left it, so it is not replaced; "
                "move it, or choose another folder"
            )
        if not path.stat().st_mode & 0o222 or not os.access(path, os.W_OK):
            raise Refusal(f"{path}: it is read-only, so it is not replaced")

    def record(self, *files: Path) -> None:
        with self.mark.open("a") as mark:
            print("sha256", *map(file_digest, files), file=mark, flush=True)
            os.fsync(mark.fileno())

    def publish(self, finished: Path) -> Path:
        """Moves a file from a scratch folder into this one."""
        self.check(finished.name)
        self.record(finished)
        move_into_place(finished, self.path / finished.name)
        return self.path / finished.name


@contextmanager
def claim(path: Path, manifest: Path) -> Iterator[RunFolder]:
    """Keeps other runs out, and clears what a killed one left."""
    folder = RunFolder(path)
    if folder.mark.exists() and not folder.mark.stat().st_size:  # version 0.1 kept no digests
        folder.record(*(path / name for name in RESULTS if (path / name).is_file()))
    for name in (*RESULTS, STATE):
        folder.check(name)
        if (path / name).resolve() == manifest.resolve():
            raise Refusal(f"{manifest}: a run would replace it; choose another folder")
    path.mkdir(parents=True, exist_ok=True)
    folder.record()
    with folder.mark.open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Refusal(f"{path}: another run is training there") from None
        for left in path.glob(".scratch-*"):
            shutil.rmtree(left)
        yield folder


def shut_out(source: os.stat_result) -> int:
    """The classes of users that cannot read an input. Its group may not be that of a new file."""
    mode = source.st_mode
    others = bool(mode & stat.S_IROTH)
    group = mode & stat.S_IRGRP and (others or source.st_gid == os.getegid())
    return (0 if group else stat.S_IRWXG) | (0 if others else stat.S_IRWXO)


@contextmanager
def as_private_as(inputs: Iterable[Path]) -> Iterator[None]:
    """Inside, new files are no more readable than any of these files, or folders of files."""
    mask = before = os.umask(0o077)
    try:
        for path in inputs:
            for source in (path, *(path.iterdir() if path.is_dir() else ())):
                mask |= shut_out(source.stat())
        os.umask(mask)
        yield
    finally:
        os.umask(before)
