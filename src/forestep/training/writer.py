"""Trains the small writer's adapter. On a CPU, gradients go back through the frozen matrices in 8 bits."""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from forestep.backbones import hub
from forestep.backbones.inference.arithmetic import Linear
from forestep.backbones.inference.t5 import START, T5
from forestep.backbones.inference.weights import Weights
from forestep.checkpoints import Description, save_checkpoint
from forestep.stages.steps.beam_search import padded
from forestep.stages.steps.small_writer import (
    Settings,
    arithmetic_on,
    copying_for,
    prompt,
    uncapitalised,
)
from forestep.training.labelled_narration import Script
from forestep.training.loop import Run, Schedule, fit
from forestep.training.writer_examples import Warnings, examples

Pair = tuple[list[int], list[int]]
_BATCH = 8
_REAL_SHARE = 0.6
_BATCHES_SORTED_TOGETHER = 64


class _Frozen(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, onward: Linear, back: Linear) -> Tensor:
        context.back = back
        return onward(inputs)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return context.back(gradients[0]), None, None


class AdaptedT5(nn.Module):
    def __init__(self, settings: Settings, device: str) -> None:
        super().__init__()
        self.down, self.up = nn.ParameterDict(), nn.ParameterDict()
        self._settings, self._arithmetic = settings, arithmetic_on(device)
        self._scales: dict[str, Tensor] = {}
        self.t5 = T5(weights := Weights(settings.backbone), self._arithmetic, self._adapted)
        self.t5.adjust = self.copying = copying_for(weights, hub.load_tokenizer(settings.backbone))
        self.to(self.t5.device)

    def _adapted(self, name: str, weight: Tensor) -> Linear:
        arithmetic = self._arithmetic
        # T5's rows differ tenfold in size. So they are evened out on the way back, and corrected each to its own scale.
        sizes = weight.std(1, keepdim=True)
        back, spread = arithmetic.linear((weight / sizes).T.contiguous(), None), arithmetic.cast(sizes[:, 0])
        onward = replace(arithmetic, is_integer=False) if name == "head" else arithmetic  # see `Arithmetic.head`
        ways = onward.linear(weight, None), lambda gradient: back(gradient * spread)
        if not self._settings.adapts(name):
            return lambda inputs: _Frozen.apply(inputs, *ways)
        self.down[name] = torch.randn(self._settings.rank, weight.shape[1]) / weight.shape[1] ** 0.5
        self.up[name] = torch.zeros(len(weight), self._settings.rank)
        self._scales[name] = 10 * sizes.to(arithmetic.device)

        def linear(inputs: Tensor) -> Tensor:
            rows, up = inputs.flatten(0, -2), arithmetic.cast(self.up[name] * self._scales[name])
            made = torch.addmm(_Frozen.apply(rows, *ways), rows @ arithmetic.cast(self.down[name]).T, up.T)
            return made.unflatten(0, inputs.shape[:-1])

        return linear

    def loss(self, batch: Sequence[Pair]) -> Tensor:
        """The mean over examples of their tokens' sum, so that a batch of short answers does not count for more."""
        t5 = self.t5
        state = t5.encode(padded([source for source, _ in batch], t5.device))
        logits = t5.decode(padded([[START, *target[:-1]] for _, target in batch], t5.device), state)
        truth = padded([target for _, target in batch], t5.device).flatten()
        return functional.cross_entropy(logits.flatten(0, 1), truth, ignore_index=0, reduction="sum") / len(batch) / 30

    def adapter(self) -> dict[str, Tensor]:
        ups = {f"up.{name}": up * self._scales[name] for name, up in self.up.items()}
        others = {name: weight for name, weight in self.named_parameters() if not name.startswith("up.")}
        return {name: weight.detach().half() for name, weight in (ups | others).items()}


def train_writer(
    scripts: Sequence[Script],
    warnings: Warnings,
    settings: Settings,
    output: Path,
    run: Run,
    *,
    batches: int,
    device: str,
) -> None:
    torch.manual_seed(0)
    settings = settings.model_copy(update={"copies": True})
    model, tokenizer = AdaptedT5(settings, device), hub.load_tokenizer(settings.backbone)

    def epoch(chance: random.Random) -> list[list[Pair]]:
        """The invented scripts come oftener: they alone are like short videos."""
        found: list[list[Pair]] = []
        while len(found) < batches:
            made = examples([s for s in scripts if s.is_invented or chance.random() < _REAL_SHARE], warnings, chance)
            pairs = [
                (tokenizer.encode(prompt(passage)).ids, tokenizer.encode(str(uncapitalised(draft))).ids)
                for passage, draft in made
            ]
            found += _of_like_length(pairs, chance)
        return found[:batches]

    fit("writer", model, epoch, model.loss, Schedule(1, learning_rate=4e-4, hold=0.2), run)
    save_checkpoint(output, Description(kind="writer", settings=settings.model_dump()), model.adapter())


def _of_like_length(pairs: list[Pair], chance: random.Random) -> list[list[Pair]]:
    chance.shuffle(pairs)
    batches, size = [], _BATCH * _BATCHES_SORTED_TOGETHER
    for first in range(0, len(pairs), size):
        near = sorted(pairs[first : first + size], key=lambda pair: (len(pair[1]) // 10, len(pair[0])))
        batches += [near[at : at + _BATCH] for at in range(0, len(near), _BATCH)]
    return chance.sample(batches, len(batches))
