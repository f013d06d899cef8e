"""The fitted head that chooses a step's boxes together, and says of each thing whether it is there."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from weakref import WeakKeyDictionary

import torch
from pydantic import BaseModel
from torch import Tensor

from forestep.backbones import hub
from forestep.checkpoints import read_checkpoint
from forestep.errors import ModelError, warn
from forestep.stages.ground.cues import Candidates, agreement
from forestep.stages.ground.looks import Vocabulary, prompts
from forestep.stages.ground.queries import GROUPS, Query
from forestep.vision.boxes import iou
from forestep.vision.encoded import Vision

BOX_CUES = (
    *("topic", "backdrop", "equipment", "rival", "votes", "covers its likes", "holds its like", "holds material"),
    *("in its vessel", "box's odds", "box's rival", "box's equipment", "size", "odd size", "centre"),
    "size in a close-up",
)
VISIBILITY_CUES = (
    *("logit", "topic", "backdrop", "rival", "centre", "box's odds", "box's rival"),
    *("picture's odds", "picture's standing", "picture's backdrop", "sentence"),
)
# These are not fitted. Hardly any labelled frame shows a thing that an earlier one showed too, or has a caption that
# names a thing, which both backbones would take for the thing itself.
_MEMORY, _WRITING = 3.0, 4.0
# How much of a box's merit is the belief in all the boxes like it, rather than in itself.
_POOLED = 0.4
# In log odds, for a box that a clearer thing has taken: in choosing it, and then in believing it.
_TAKEN, _DOUBTED = 0.5, 2.0
_SAME_BOX = 0.7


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
    # "box" and "visibility" have a row for each of `GROUPS`: a weight for each cue, and then a bias.
    weights: dict[str, Tensor]

    def judge(self, queries: Sequence[Query], candidates: Candidates) -> tuple[Tensor, Tensor]:
        """A box for each query, and the log odds that the thing is there. The clearest things choose first."""
        boxes, groups = candidates.boxes, [query.group for query in queries]
        scores, odds = (
            torch.einsum("qnc,qc->qn", stacked(candidates, names), self.weights[job][groups])
            for job, names in (("box", BOX_CUES), ("visibility", VISIBILITY_CUES))
        )
        writing = _WRITING * candidates.cues["is writing"]
        belief, odds = (scores + _MEMORY * candidates.cues["memory"] - writing).log_softmax(1), odds - writing
        merit = _POOLED * (belief.exp() @ agreement(boxes, boxes)).log() + (1 - _POOLED) * belief
        is_same, chosen, rows = iou(boxes, boxes) > _SAME_BOX, merit.argmax(1), torch.arange(len(queries))
        shown: list[int] = []
        for row in odds[rows, chosen].argsort(descending=True, stable=True).tolist():
            taken = is_same[chosen[[other for other in shown if _lie_apart(queries[row], queries[other])]]].any(0)
            chosen[row] = (merit[row] - _TAKEN * taken).argmax()
            odds[row] -= _DOUBTED * taken
            if queries[row].is_thing and odds[row, chosen[row]] >= 0:
                shown.append(row)
        return boxes[chosen], odds[rows, chosen]


def stacked(candidates: Candidates, names: Sequence[str]) -> Tensor:
    """[queries, boxes, cues], with a last cue that is always 1."""
    cues = [candidates.cues[name] for name in names]
    return torch.stack([*cues, torch.ones_like(cues[0])], -1)


def _lie_apart(first: Query, second: Query) -> bool:
    """Things that were both made earlier may have been mixed, and a full vessel has much the box of what it holds."""
    if first.is_vessel or second.is_vessel or first.name == second.name or (first.parts and second.parts):
        return False
    pairs = ((first, second), (second, first))
    return all(one.name or (one.parts and other.name not in one.parts) for one, other in pairs)


@lru_cache(4)
def read_scorer(folder: Path) -> Scorer:
    checkpoint = read_checkpoint(folder)
    settings, weights = checkpoint.settings(Settings), checkpoint.weights
    shapes = {"box": (len(GROUPS), len(BOX_CUES) + 1), "visibility": (len(GROUPS), len(VISIBILITY_CUES) + 1)}
    if set(weights) != {*shapes, "detector", "image_text"} or any(weights[job].shape != shapes[job] for job in shapes):
        raise ModelError(f"{folder}: the weights are not those of a whole scorer model")
    return Scorer(checkpoint.name, settings, weights)


_vocabularies: WeakKeyDictionary[Vision, Vocabulary] = WeakKeyDictionary()


def vocabulary_for(vision: Vision) -> Vocabulary:
    """The scorer holds the common things as its own backbones read them. Others must read them anew."""
    if vision not in _vocabularies:
        scorer, vectors = read_scorer(vision.scorer), {}
        for setting, read in (("detector", vision.detector.phrases), ("image_text", vision.image_text.texts)):
            used, own = getattr(vision, setting).name, getattr(scorer.settings, setting)
            if hub.have_same_weights(used, own):
                vectors[setting] = scorer.weights[setting]
                continue
            warn(
                f"the choice of boxes and `visible` were fitted over {own}, and may be far off over {used}; "
                'to fit them again, see "Change a backbone" in docs/models.md'
            )
            vectors[setting] = read(prompts(scorer.settings.names))
        _vocabularies[vision] = scorer.settings.vocabulary(**vectors)
    return _vocabularies[vision]
