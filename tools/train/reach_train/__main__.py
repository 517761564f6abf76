"""From a manifest to a model file that has been verified and scored."""

import argparse
import json
import sys
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch import nn

from . import weights
from .command import Refusal, reach, report, scratch
from .data import Cache, Clips, digest, stamp
from .loop import Trainer
from .network import Assessor, OneStream
from .options import cutting, network_config, parse
from .outputs import STATE, RunFolder, as_private_as, claim, file_digest
from .provenance import describe

FREE_TO_CHANGE = {"manifest", "output", "cache", "device", "epochs", "trained_on", "provenance"}
MODEL = "model.safetensors"


def build(options: argparse.Namespace) -> tuple[nn.Module, dict[str, Any]]:
    """The network as it starts, and the config of its model file."""
    config = network_config(options)
    torch.manual_seed(options.seed)
    network = Assessor(config) if options.streams == "both" else OneStream(config, options.streams)
    settings = {"flow_bound": options.flow_bound, "flow_interval_s": options.flow_interval}
    if options.backbone:
        settings |= weights.start_from_backbone(network, options.backbone, options.output)
    else:
        weights.start_from_scratch(network)
    return network, asdict(config) | settings


def start_run(options: argparse.Namespace, study: Any, split: Path, run: RunFolder) -> Any:
    """Returns the settings, unless the folder holds a run that this one would not continue."""
    settings = {key: value for key, value in vars(options).items() if key not in FREE_TO_CHANGE}
    if options.backbone:
        settings["backbone"] = file_digest(options.backbone)
    rows = [study[side]["videos"] for side in ("train", "test")]
    settings["videos or labels"] = digest(
        [[(stamp(row["video"]), row["label"]) for row in side] for side in rows]
    )
    if (run.path / STATE).exists() or (run.path / MODEL).exists():
        path = run.path / "settings.json"
        before = json.loads(path.read_text()) if path.exists() else {}
        if changed := [key for key in settings if settings[key] != before.get(key)]:
            raise Refusal(
                f"{run.path}: it holds a run with other {', '.join(changed)}; "
                "choose another folder, with this one's --cache"
            )
    (split / "settings.json").write_text(json.dumps(settings, indent=2))
    for name in ("train.csv", "test.csv", "settings.json"):
        run.publish(split / name)
    return settings


def fit(options: argparse.Namespace, study: Any, backbone: str | None) -> tuple[nn.Module, Any]:
    """Returns the trained network, and the config of its model file."""
    output = options.output
    train_rows, test_rows = study["train"]["videos"], study["test"]["videos"]
    network, config = build(options)
    for row in train_rows + test_rows:
        if row["label"] >= config["classes"]:
            raise Refusal(f"{row['video']}: its label is {row['label']}, and the scale is 0 to 3")
    print(
        f"Training on {len(train_rows)} videos of {study['train']['patients']} patients, "
        f"and holding out {len(test_rows)} of {study['test']['patients']}; "
        f"{study['unlabelled']} have no label",
        flush=True,
    )

    with scratch(output) as folder:
        # The trained model gets the same settings, so it will see the same inputs.
        start = weights.convert(network, config, "nothing", "untrained", folder / MODEL)
        features = (backbone, options.streams) if options.frozen else None
        recipe = digest(reach("--version"), start["settings"], features, cutting(options))
        home = options.cache or output / "cache"
        cache = Cache(home, folder / MODEL, options.frozen, cutting(options), recipe)
        cache.fill([row["video"] for row in train_rows + test_rows])

    streams = list(weights.streams_of(network))
    with weights.without_backbones(network) if options.frozen else nullcontext():
        Trainer(network, options).fit(
            Clips(train_rows, cache, streams, options.augment),
            Clips(test_rows, cache, streams),
            output / STATE,
        )
    return network, config


def evaluate(model: Path, run: RunFolder, cut: list[str]) -> None:
    """A video in which nothing moves gets no score, which is no reason to stop."""
    with scratch(run.path) as folder:
        scoring = ("batch", run.path / "test.csv", "--model", model, "-o", folder / "scores.csv")
        found = report(*scoring, *cut, accepted=(0, 1))
        scores = run.publish(folder / "scores.csv")
    print(f"Scored {found['scored']} of the {found['rows']} held-out videos in {scores}")
    if found["failed"]:
        print(f"Its column 'error' says why the others have no score: {found['first_error']}")
    if found["scored"]:
        print(f"\n{reach('eval', scores)}", end="")


def train(options: argparse.Namespace, run: RunFolder) -> None:
    with scratch(run.path) as folder:
        study = report(
            "split", options.manifest, "-o", folder, "--test", options.test, "--seed", options.seed
        )
        trained_on, provenance = describe(options, study)
        if cutting(options):  # it is shown with every score, to whoever may have left it out
            trained_on += f"; assess with {' '.join(cutting(options))}"
        videos = [Path(row["video"]) for side in ("train", "test") for row in study[side]["videos"]]
        with as_private_as([options.manifest, *videos, *filter(None, [options.backbone])]):
            settings = start_run(options, study, folder, run)
            network, config = fit(options, study, settings["backbone"])
            weights.convert(network, config, trained_on, provenance, folder / MODEL)
            error = weights.verify(network, folder / MODEL, study["test"]["videos"][0]["video"])
            model = run.publish(folder / MODEL)
            print(f"\nWrote {model}, whose output agrees with PyTorch within {error:.1e}")
            print(f"Provenance: {provenance}", flush=True)
            evaluate(model, run, cutting(options))


def main() -> int:
    options = parse()
    # No path may pass for an option of `reach`.
    options.manifest, options.output = options.manifest.absolute(), options.output.absolute()
    try:
        with claim(options.output, options.manifest) as run:
            train(options, run)
    except torch.OutOfMemoryError:
        print("reach-train: out of memory; try --bfloat16, or --frozen", file=sys.stderr)
        return 2
    except (Refusal, OSError) as error:
        print(f"reach-train: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nreach-train: stopped; the same command resumes", file=sys.stderr)
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
