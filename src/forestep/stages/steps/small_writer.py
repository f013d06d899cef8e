"""The default writer: flan-t5 with a low-rank adapter (LoRA, Hu et al. 2021)."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from pydantic import BaseModel
from torch import Tensor

from forestep.backbones import hub
from forestep.backbones.inference.arithmetic import Arithmetic, Linear
from forestep.backbones.inference.t5 import T5
from forestep.backbones.inference.weights import Weights
from forestep.checkpoints import Checkpoint
from forestep.config import WRITER_BACKBONE
from forestep.errors import ModelError
from forestep.progress import Progress
from forestep.stages.steps.beam_search import Request, search
from forestep.stages.steps.copying import Copying
from forestep.stages.steps.draft import Draft, Passage
from forestep.text.numbers import in_digits

_BATCH = 32
_MOST_SOURCE_TOKENS = 256
_BEAMS = 3
_OPENER = "<extra_id_0>"
_OPENING = re.compile(r"(?:^|(?<=[.!?] ))\w")


class Settings(BaseModel):
    backbone: str = WRITER_BACKBONE
    rank: int = 8
    frozen_layers: int = 6  # of the encoder, which training then need not go back through
    copies: bool = False  # it has `Copying`, and opens its sentences in lower case

    def adapts(self, name: str) -> bool:
        return name != "head" and not (name.startswith("encoder") and int(name.split("_")[1]) < self.frozen_layers)


def prompt(passage: Passage) -> str:
    """In plain lower case, and spaced after brackets: the vocabulary would otherwise spell words out."""
    parts = (in_digits(part).lower().replace("’", "'").replace("[", "[ ") for part in (passage.before, passage.text))
    return f"{_OPENER} ".join(re.sub(r"[\u0300-\u036f|<>]", "", unicodedata.normalize("NFD", p)) for p in parts)


def arithmetic_on(device: str) -> Arithmetic:
    """T5 overflows in the 16 bits that a GPU would be given."""
    chosen = hub.choose_device(device)
    return Arithmetic.choose(chosen, "integer" if chosen.type == "cpu" else "full")


def uncapitalised(draft: Draft) -> Draft:
    """A capital splits a verb into other tokens than the speaker's, which cannot then be copied."""
    commands = _OPENING.sub(lambda letter: letter[0].lower(), draft.commands)
    return replace(draft, commands=commands, dish=draft.dish[:1].lower() + draft.dish[1:])


def copying_for(weights: Weights, tokenizer: Any) -> Copying:
    return Copying(weights.settings["d_model"], tokenizer.token_to_id(_OPENER), _divider(tokenizer))


def _divider(tokenizer: Any) -> int:
    return int(tokenizer.encode("|").ids[-2])


class SmallWriter:
    def __init__(self, checkpoint: Checkpoint, device: str) -> None:
        self._checkpoint, self._settings, self._device = checkpoint, checkpoint.settings(Settings), device
        self._backbone = self._settings.backbone
        self.name = hub.stamped(checkpoint.name, self._backbone)

    @cached_property
    def _model(self) -> T5:
        arithmetic, adapter = arithmetic_on(self._device), self._checkpoint.weights

        def merged(name: str, weight: Tensor) -> Linear:
            try:
                if self._settings.adapts(name):
                    weight.addmm_(adapter[f"up.{name}"], adapter[f"down.{name}"])
            except (KeyError, RuntimeError) as error:
                raise ModelError(f"{self._checkpoint.folder}: not an adapter for {self._backbone}") from error
            return arithmetic.head(weight) if name == "head" else arithmetic.linear(weight, None)

        model = T5(weights := Weights(self._backbone), arithmetic, merged)
        if self._settings.copies:
            own = replace(
                self._checkpoint,
                weights={k.removeprefix("copying."): w for k, w in adapter.items() if k.startswith("copying.")},
            )
            model.adjust = own.load_into(copying_for(weights, self._tokenizer)).to(model.device)
        return model

    @cached_property
    def _tokenizer(self) -> Any:
        tokenizer = hub.load_tokenizer(self._backbone)
        tokenizer.enable_truncation(_MOST_SOURCE_TOKENS, direction="left")
        return tokenizer

    def load(self) -> None:
        _ = self._model, self._tokenizer

    def write(self, passages: Sequence[Passage], progress: Progress) -> list[Draft]:
        requests = [
            Request(self._tokenizer.encode(prompt(p)).ids, self._runs(p.banned), self._runs(p.wanted)) for p in passages
        ]
        width = _BEAMS if any(p.is_said_once or p.banned or p.wanted for p in passages) else 1
        order, drafts = sorted(range(len(requests)), key=lambda at: len(requests[at].source)), dict[int, Draft]()
        for first in range(0, len(order), _BATCH // width):
            batch, tick = (
                order[first : first + _BATCH // width],
                partial(progress, "Writing the steps", first, len(order)),
            )
            rows = search(self._model, [requests[at] for at in batch], width, _divider(self._tokenizer), tick)
            drafts |= {at: self._draft(row) for at, row in zip(batch, rows, strict=True)}
        return [drafts[at] for at in range(len(passages))]

    def _draft(self, tokens: list[int]) -> Draft:
        draft = Draft.parse(self._tokenizer.decode(tokens))
        return replace(draft, commands=_OPENING.sub(lambda letter: letter[0].upper(), draft.commands))

    def _runs(self, words: Sequence[str]) -> dict[tuple[int, ...], str]:
        """The tokens of each, with a capital and without."""
        forms = {form: word for word in words for form in (word, word.capitalize())}
        return {tuple(ids): word for form, word in forms.items() if (ids := self._tokenizer.encode(form).ids[:-1])}
