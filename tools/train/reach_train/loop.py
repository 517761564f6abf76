"""The training loop. It keeps its state after each epoch, and resumes from there."""

import argparse
import math
import time
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader

from .command import Refusal, write_whole
from .data import Clips

WARM_UP = 0.1  # the share of the steps


def poly1_loss(logits: Tensor, labels: Tensor, epsilon: float) -> Tensor:
    """Leng et al. (2022): the cross-entropy, plus epsilon times the probability that is missed."""
    entropy = nn.functional.cross_entropy(logits.float(), labels, reduction="none")
    return (entropy + epsilon * (1 - (-entropy).exp())).mean()


def annealed(progress: float) -> float:
    if progress < WARM_UP:
        return progress / WARM_UP
    return (1 + math.cos(math.pi * (progress - WARM_UP) / (1 - WARM_UP))) / 2


class Trainer:
    def __init__(self, network: nn.Module, options: argparse.Namespace) -> None:
        self.options = options
        self.device = torch.device(
            options.device or torch.accelerator.current_accelerator(check_available=True) or "cpu"
        )
        self.network = network.to(self.device)
        self.optimizer: torch.optim.Optimizer = (
            torch.optim.SGD(network.parameters(), options.rate, momentum=0.9)
            if options.optimizer == "sgd"
            else torch.optim.AdamW(network.parameters(), options.rate, weight_decay=0.05)
        )

    def run_epoch(self, clips: Clips, epoch: int, learns: bool) -> tuple[float, float]:
        """Returns the mean loss and the accuracy."""
        options = self.options
        loader = DataLoader(
            clips,
            options.batch,
            shuffle=learns,
            # A batch norm cannot always learn from a single clip.
            drop_last=learns and len(clips) > options.batch and len(clips) % options.batch == 1,
            num_workers=0 if self.device.type == "cpu" else min(4, torch.get_num_threads()),
        )
        self.network.train(learns)
        total_loss = right = seen = 0.0
        for step, (inputs, labels) in enumerate(loader):
            labels = labels.to(self.device)
            for name, clip in inputs.items():
                inputs[name] = clip.to(self.device, memory_format=torch.channels_last_3d)
            precision = torch.autocast(self.device.type, torch.bfloat16, options.bfloat16)
            with torch.set_grad_enabled(learns), precision:
                logits = self.network(**inputs)
            loss = poly1_loss(logits, labels, options.epsilon)
            if not loss.isfinite():
                raise Refusal(f"the loss overflowed in epoch {epoch + 1}; try a lower --rate")
            if learns:
                self.learn(loss, (epoch + (step + 0.5) / len(loader)) / options.epochs)
            total_loss += loss.item() * len(labels)
            right += (logits.argmax(1) == labels).sum().item()
            seen += len(labels)
        return total_loss / seen, right / seen

    def learn(self, loss: Tensor, progress: float) -> None:
        for group in self.optimizer.param_groups:
            group["lr"] = self.options.rate * (annealed(progress) if self.options.anneal else 1)
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()

    def resume(self, path: Path) -> int:
        """Returns how many epochs are done."""
        try:
            state = torch.load(path, "cpu", weights_only=True)
            self.network.load_state_dict(state["network"])
            self.optimizer.load_state_dict(state["optimizer"])
            done: int = state["epochs"]
        except (torch.OutOfMemoryError, MemoryError):
            raise
        except Exception as error:  # a foreign file can fail in any way
            raise Refusal(
                f"{path}: it is not the state of this run, so it is not replaced; "
                "move it, or choose another folder"
            ) from error
        if done > self.options.epochs:
            raise Refusal(f"{path}: it has had {done} epochs already, which is more than --epochs")
        return done

    def fit(self, train: Clips, test: Clips, state_path: Path) -> None:
        """The held-out patients are only watched: they choose neither the epoch nor the rate."""
        done = 0
        if state_path.exists():
            done = self.resume(state_path)
            print(f"Resuming after epoch {done}")
        for epoch in range(done, self.options.epochs):
            start_s = time.monotonic()
            # Seeded afresh, so that a resumed run throws the same dice as an unbroken one.
            torch.manual_seed((self.options.seed << 20) + epoch)
            loss, accuracy = self.run_epoch(train, epoch, learns=True)
            test_loss, test_accuracy = self.run_epoch(test, epoch, learns=False)
            state = {
                "network": self.network.state_dict(),
                "optimizer": self.optimizer.state_dict(),
                "epochs": epoch + 1,
            }
            write_whole(state_path, partial(torch.save, state))
            print(
                f"Epoch {epoch + 1} of {self.options.epochs}: "
                f"loss {loss:.3f}, {accuracy:.1%} right; "
                f"held out {test_loss:.3f}, {test_accuracy:.1%}; "
                f"{time.monotonic() - start_s:.0f} s",
                flush=True,
            )
        self.network.cpu()
