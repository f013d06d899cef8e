"""Top-1 grounding: the one box must overlap the true one by more than a half. References are not given."""

from collections.abc import Sequence

import torch
from torch import Tensor

from forestep.document import Document, Entity
from forestep.errors import ModelError
from forestep.evaluation.figures import Tally
from forestep.models import Models
from forestep.papers.finding_it.graph import propose
from forestep.papers.finding_it.model import Settings
from forestep.readers.pictures import Pictures
from forestep.text.state import Mention
from forestep.vision.boxes import iou
from forestep.vision.encoded import EncodedPictures

CENTRE_BOX = (0.2, 0.15, 0.8, 0.85)
BASELINES = ("centre box", "random proposal", "detector on the words alone", "proposal upper bound")


def hits(entity: Entity, boxes: Tensor) -> Tensor:
    assert entity.grounding
    return iou(torch.tensor([entity.grounding.box]), boxes)[0] > 0.5


def box_tally(name: str, gold: Document, boxes: Sequence[Sequence[float] | None]) -> Tally:
    """`boxes` are a model's answers, one for each entity."""
    pairs = [(truth, box) for truth, box in zip(gold.entities, boxes, strict=True) if truth.grounding]
    if any(box is not None and (len(box) != 4 or max(box) > 1.5) for _, box in pairs):
        raise ModelError(f"{name}: a box is x0, y0, x1, y1, as fractions of the picture and not as pixels")
    right = (box is not None and bool(hits(truth, torch.tensor([list(map(float, box))]))) for truth, box in pairs)
    return sum(right), len(pairs)


def baseline_tallies(gold: Document, models: Models) -> dict[str, Tally]:
    """The random proposal is scored by its expectation, and the upper bound by the best of the same proposals."""
    right = torch.zeros(len(BASELINES))
    with Pictures(gold) as pictures:
        encoded, coarse = (EncodedPictures(pictures, way) for way in (models.vision, models.vision_for(Settings())))
        for step in gold.steps:
            boxed = [entity for entity in step.entities if entity.grounding]
            if not boxed or not pictures.of(step):
                continue
            proposals, regions = propose(coarse, step), [encoded.regions(still) for still in pictures.of(step)]
            boxes = torch.cat([found.boxes for found in regions])
            for entity in boxed:
                words = encoded.detector.phrases([f"a photo of {Mention.of(entity).name or 'it'}"])
                best = torch.cat([found.logits(words)[0] for found in regions]).argmax()
                proposed = hits(entity, proposals.boxes).float()
                centred = hits(entity, torch.tensor([CENTRE_BOX]))[0]
                right += torch.stack([centred, proposed.mean(), hits(entity, boxes)[best], proposed.max()])
    count = sum(entity.grounding is not None for entity in gold.entities)
    return {name: (value, count) for name, value in zip(BASELINES, right.tolist(), strict=True)}
