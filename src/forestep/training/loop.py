"""The training loop that every model shares. It resumes after an interruption, to the same weights."""

import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from forestep.checkpoints import trained_weights
from forestep.errors import InputError, ModelError
from forestep.files import write_atomically
from forestep.progress import Progress, silent
from forestep.provenance import fingerprint
from forestep.training.muon import Muon

Batch = TypeVar("Batch")
SECONDS_BETWEEN_SAVES = 20.0
STATE = "state"


@dataclass(frozen=True)
class Schedule:
    epochs: int
    learning_rate: float = 1e-3
    weight_decay: float = 0.0
    anneal: bool = True  # warm up, then fall to zero; otherwise a constant rate
    hold: float = 0.0  # the share of the run before the rate begins to fall
    muon: str | None = None  # the matrices whose names begin so are trained by Muon, and not by AdamW
    clip_norm: float | None = 1.0
    clip_value: float | None = None
    seed: int = 0


@dataclass(frozen=True)
class Run:
    """Where a training run keeps its state, and who watches it."""

    folder: Path | None = None
    identity: str = ""  # a fingerprint of the data and settings: state from any other run is not resumed
    progress: Progress = silent


def fit(
    name: str,
    model: nn.Module,
    batches: Callable[[random.Random], Sequence[Batch]],
    loss: Callable[[Batch], Tensor],
    schedule: Schedule,
    run: Run,
) -> None:
    """Train `model` in place. `batches` gives one epoch, using no chance but the generator that it is handed.

    A run may have several phases, each a call with its own `name`. A finished phase only loads its weights.
    """
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimizers = _optimizers(model, schedule)
    state = _State(run, f"{run.identity}-{fingerprint(name, schedule)}", model, optimizers)
    first_epoch, first_batch = state.restore()
    model.train()
    for epoch in range(first_epoch, schedule.epochs):
        epoch_batches = batches(random.Random(f"{schedule.seed} {name} {epoch}"))
        if not epoch_batches:
            raise InputError(f"the data has nothing to train the {name} on")
        total = schedule.epochs * len(epoch_batches)
        for index in range(first_batch if epoch == first_epoch else 0, len(epoch_batches)):
            step = epoch * len(epoch_batches) + index
            torch.manual_seed(hash((schedule.seed, epoch, index)))  # dropout then needs no saved state
            share = min((step + 1) / (0.05 * total), (1 - step / total) / (1 - schedule.hold), 1)
            value = loss(epoch_batches[index])
            if not value.isfinite():
                raise ModelError(f"training the {name} diverged at step {step}; lower the learning rate")
            value.backward()
            if schedule.clip_norm:
                nn.utils.clip_grad_norm_(weights, schedule.clip_norm)
            if schedule.clip_value:
                nn.utils.clip_grad_value_(weights, schedule.clip_value)
            for optimizer in optimizers:
                optimizer.param_groups[0]["lr"] = schedule.learning_rate * (share if schedule.anneal else 1)
                optimizer.step()
                optimizer.zero_grad()
            if time.monotonic() - state.saved_at > SECONDS_BETWEEN_SAVES:
                state.save(epoch, index + 1)
            run.progress(f"Training {name}", step + 1, total)
    state.save(schedule.epochs, 0)
    model.eval()


def _optimizers(model: nn.Module, schedule: Schedule) -> list[torch.optim.Optimizer]:
    matrices: list[Tensor] = []
    others: list[Tensor] = []
    for name, weight in model.named_parameters():
        if weight.requires_grad:
            (matrices if schedule.muon and name.startswith(schedule.muon) and weight.ndim == 2 else others).append(
                weight
            )
    rate, decay = schedule.learning_rate, schedule.weight_decay
    if not matrices:
        return [torch.optim.AdamW(others, rate, weight_decay=decay)]
    muon = Muon(matrices, rate, decay)
    return [torch.optim.AdamW(others, rate, betas=(0.9, 0.98), weight_decay=decay / 5, fused=True), muon]


def in_batches(examples: Sequence[Batch], size: int, chance: random.Random) -> list[list[Batch]]:
    shuffled = chance.sample(examples, len(examples))
    return [shuffled[start : start + size] for start in range(0, len(shuffled), size)]


class _State:
    """The weights, the optimizers' moments and the place reached, in one file."""

    def __init__(self, run: Run, name: str, model: nn.Module, optimizers: Sequence[torch.optim.Optimizer]) -> None:
        self.path = run.folder and run.folder / STATE / f"{name}.safetensors"
        self.model, self.optimizers = model, optimizers
        self.saved_at = time.monotonic()

    def save(self, epoch: int, batch: int) -> None:
        self.saved_at = time.monotonic()
        if self.path is None:
            return
        tensors = {f"weight/{name}": weight for name, weight in trained_weights(self.model).items()}
        for number, optimizer in enumerate(self.optimizers):
            for index, moments in optimizer.state_dict()["state"].items():
                tensors |= {f"{number}/{index}/{name}": value for name, value in moments.items()}
        stored = {name: value.cpu().contiguous() for name, value in tensors.items()}
        write_atomically(self.path, save(stored, {"epoch": str(epoch), "batch": str(batch)}))

    def restore(self) -> tuple[int, int]:
        if self.path is None or not self.path.exists():
            return 0, 0
        weights: dict[str, Tensor] = {}
        moments: list[dict[int, dict[str, Tensor]]] = [{} for _ in self.optimizers]
        try:
            with safe_open(self.path, "pt") as file:
                place = file.metadata()
                for key in file.keys():  # noqa: SIM118
                    kind, *rest = key.split("/")
                    if kind == "weight":
                        weights[rest[0]] = file.get_tensor(key)
                    else:
                        moments[int(kind)].setdefault(int(rest[0]), {})[rest[1]] = file.get_tensor(key).clone()
        except SafetensorError as error:
            raise ModelError(f"{self.path}: the saved state is damaged; delete it to start this phase again") from error
        self.model.load_state_dict(weights, strict=False)
        for optimizer, state in zip(self.optimizers, moments, strict=True):
            optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
        return int(place["epoch"]), int(place["batch"])
