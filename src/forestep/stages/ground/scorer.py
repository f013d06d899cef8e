"""The fitted head that chooses a step's boxes together, and says of each thing whether it is there."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import cast
from weakref import WeakKeyDictionary

import torch
from pydantic import BaseModel
from torch import Tensor, nn

from forestep.backbones import hub
from forestep.checkpoints import read_checkpoint
from forestep.errors import ModelError, warn
from forestep.stages.ground.cues import Candidates, agreement
from forestep.stages.ground.looks import Vocabulary, prompts
from forestep.stages.ground.network import Inputs, Network
from forestep.stages.ground.queries import Query
from forestep.vision.boxes import iou
from forestep.vision.encoded import Vision

# These are not fitted. Hardly any labelled frame shows a thing that an earlier one showed too, or has a caption that
# names a thing, which both backbones would take for the thing itself.
_MEMORY, _WRITING = 3.0, 4.0
# Nor are these. Our labels box a food wherever it lies, and tightly. People box the one that is being worked on, which
# a wide picture has near its middle and many proposals agree on, and they leave a margin round it.
_TO_THE_SIDE, _VOTES, _MARGIN = 10.0, 0.7, 0.05
# How much of a box's merit is the belief in all the boxes like it, rather than in itself.
_POOLED = 0.4
# In log odds, for a box that a clearer thing has taken: in choosing it, and then in believing it.
_TAKEN, _DOUBTED = 0.5, 3.0
_SAME_BOX = 0.6
# A wrong box misleads more than a hidden one.
_CAUTION = 0.3


class Settings(BaseModel):
    detector: str
    image_text: str
    foods: list[str]
    equipment: list[str]
    backdrops: list[str]

    @property
    def names(self) -> list[str]:
        return self.foods + self.equipment + self.backdrops

    def vocabulary(self, detector: Tensor, image_text: Tensor) -> Vocabulary:
        first, second = len(self.foods), len(self.foods) + len(self.equipment)
        return Vocabulary(self.names, slice(first), slice(first, second), slice(second, None), detector, image_text)


@dataclass(frozen=True)
class Scorer:
    name: str
    settings: Settings
    networks: Sequence[Network]
    vectors: dict[str, Tensor]  # of the common things, by the backbone's setting

    @torch.no_grad()
    def judge(self, queries: Sequence[Query], candidates: Candidates) -> tuple[Tensor, Tensor]:
        """A box for each query, and the log odds that the thing is there. The clearest things choose first."""
        boxes, inputs = candidates.boxes, Inputs.of(queries, candidates)
        scores, odds = torch.stack([torch.stack(network(inputs)) for network in self.networks]).mean(0)
        writing = _WRITING * candidates.cues["is writing"]
        scores = scores + _VOTES * candidates.cues["votes"] - _TO_THE_SIDE * candidates.cues["to the side"]
        belief = (scores + _MEMORY * candidates.cues["memory"] - writing).log_softmax(1)
        odds = odds - writing - _CAUTION
        merit = _POOLED * (belief.exp() @ agreement(boxes, boxes)).log() + (1 - _POOLED) * belief
        is_same, chosen, rows = iou(boxes, boxes) > _SAME_BOX, merit.argmax(1), torch.arange(len(queries))
        shown: list[int] = []
        for row in odds[rows, chosen].argsort(descending=True, stable=True).tolist():
            taken = is_same[chosen[[other for other in shown if _lie_apart(queries[row], queries[other])]]].any(0)
            chosen[row] = (merit[row] - _TAKEN * taken).argmax()
            odds[row] -= _DOUBTED * taken
            if queries[row].is_thing and odds[row, chosen[row]] >= 0:
                shown.append(row)
        votes = belief.exp() * agreement(boxes[chosen], boxes) + 1e-20  # a mean of like boxes is nearer than any one
        low, high = (votes @ boxes / votes.sum(1, keepdim=True)).chunk(2, 1)
        margin = _MARGIN * (high - low)
        return torch.cat([low - margin, high + margin], 1).clamp(0, 1), odds[rows, chosen]


def _lie_apart(first: Query, second: Query) -> bool:
    """Things that were both made earlier may have been mixed, and a full vessel has much the box of what it holds."""
    if first.is_vessel and second.is_vessel:
        return bool(first.name and second.name) and first.name != second.name
    if first.is_vessel or second.is_vessel or first.name == second.name or (first.parts and second.parts):
        return False
    pairs = ((first, second), (second, first))
    return all(one.name or (one.parts and other.name not in one.parts) for one, other in pairs)


@lru_cache(4)
def read_scorer(folder: Path) -> Scorer:
    checkpoint = read_checkpoint(folder)
    settings, weights = checkpoint.settings(Settings), dict(checkpoint.weights)
    if not {"detector", "image_text", "0.mean"} <= set(weights):
        raise ModelError(f"{folder}: the weights are not those of a whole scorer model")
    vectors = {setting: weights.pop(setting) for setting in ("detector", "image_text")}
    sizes = len(weights["0.mean"]), 2 * len(settings.names)
    networks = nn.ModuleList(Network(*sizes) for name in weights if name.endswith(".mean"))
    replace(checkpoint, weights=weights).load_into(networks).eval()
    return Scorer(checkpoint.name, settings, cast(list[Network], list(networks)), vectors)


_vocabularies: WeakKeyDictionary[Vision, Vocabulary] = WeakKeyDictionary()


def vocabulary_for(vision: Vision) -> Vocabulary:
    """The scorer holds the common things as its own backbones read them. Others must read them anew."""
    if vision not in _vocabularies:
        scorer, vectors = read_scorer(vision.scorer), {}
        for setting, read in (("detector", vision.detector.phrases), ("image_text", vision.image_text.texts)):
            used, own = getattr(vision, setting).name, getattr(scorer.settings, setting)
            if hub.have_same_weights(used, own):
                vectors[setting] = scorer.vectors[setting]
                continue
            warn(
                f"the choice of boxes and `visible` were fitted over {own}, and may be far off over {used}; "
                'to fit them again, see "Change a backbone" in docs/models.md'
            )
            vectors[setting] = read(prompts(scorer.settings.names))
        _vocabularies[vision] = scorer.settings.vocabulary(**vectors)
    return _vocabularies[vision]
