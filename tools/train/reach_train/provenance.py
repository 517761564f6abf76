"""What a model file says of the videos that it learned from."""

import argparse
import os
from pathlib import Path
from typing import Any

from .command import Refusal

COMMENT = b"reach-simulated"  # ends each video of `reach simulate`


def is_simulated(video: Path) -> bool:
    """By its name or, if it has been renamed, by its comment."""
    if video.name.startswith("simulated-") or not video.is_file():
        return video.name.startswith("simulated-")
    with video.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - len(COMMENT), 0))
        return file.read() == COMMENT


def describe(options: argparse.Namespace, study: Any) -> tuple[str, str]:
    """`trained_on` and `provenance`. A model that has seen simulation always says so."""
    trained, held_out = (
        [is_simulated(Path(row["video"])) for row in study[side]["videos"]]
        for side in ("train", "test")
    )
    if options.provenance == "clinical" and (count := sum(trained + held_out)):
        raise Refusal(
            f"{options.manifest}: {count} of its videos are simulated, "
            "so the provenance cannot be clinical"
        )
    simulated = sum(trained)
    if all(trained):
        text = options.trained_on or f"{simulated} simulated reaches"
        return f"simulation only: {text}", "simulation"
    text = options.trained_on or f"{len(trained)} videos of {study['train']['patients']} patients"
    if simulated:
        return f"{text} ({simulated} of the videos are simulated)", "simulation"
    return text, options.provenance
