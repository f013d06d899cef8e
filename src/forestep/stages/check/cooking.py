"""What the checks have learned from recipes: which words name foods, and what cooking reads like."""

from collections.abc import Sequence
from functools import cached_property

import torch
from pydantic import BaseModel
from torch import Tensor

from forestep.backbones import hub
from forestep.backbones.text import TextEncoder
from forestep.checkpoints import Checkpoint
from forestep.config import TEXT_ENCODER
from forestep.document import Document
from forestep.text.words import sentences

MOST_SENTENCES = 12
# To tell a cook that this is not cooking is the worse mistake.
LEAST_CHANCE = 0.2


class Settings(BaseModel):
    """The words are stems."""

    foods: frozenset[str]  # a step seldom has one unless the list of ingredients does
    plain: frozenset[str]  # common, and too vague to stand for an ingredient: "large", "baking"
    backbone: str = TEXT_ENCODER


def topic_vector(texts: Sequence[str], encoder: TextEncoder) -> Tensor:
    """Not scaled to unit length, which would make a mixed text look as sure as a plain one."""
    return encoder.phrases([text.lower().rstrip(".!") for text in texts]).mean(0)


class Cooking:
    def __init__(self, checkpoint: Checkpoint, encoder: TextEncoder) -> None:
        self._checkpoint, self._encoder = checkpoint, encoder
        self.name = hub.stamped(checkpoint.name, encoder.name)

    @cached_property
    def words(self) -> Settings:
        return self._checkpoint.settings(Settings)

    def is_another_trade(self, document: Document) -> bool:
        """Going by its title, some of its list, and its first steps."""
        steps = [text for step in document.steps[:MOST_SENTENCES] if not step.guessed for text in sentences(step.text)]
        texts = [*sentences(document.title), *(document.ingredients or [])[:4], *steps][:MOST_SENTENCES]
        return bool(texts) and self.chance(texts) < LEAST_CHANCE

    def chance(self, texts: Sequence[str]) -> float:
        weights = self._checkpoint.weights
        return float(torch.sigmoid(topic_vector(texts, self._encoder) @ weights["weight"] + weights["bias"]))
