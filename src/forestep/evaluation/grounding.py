"""Top-1 grounding: the one box must overlap the true one by more than a half. References are not given."""

import torch
from torch import Tensor

from forestep import pipeline
from forestep.document import Document, Entity
from forestep.evaluation.figures import Tally
from forestep.evaluation.references import unanswered
from forestep.grounding.clip import propose
from forestep.grounding.finding_it import Settings
from forestep.language.state import Mention
from forestep.models import Models
from forestep.readers.pictures import Pictures
from forestep.vision.boxes import iou

CENTRE_BOX = (0.2, 0.15, 0.8, 0.85)
BASELINES = ("centre box", "random proposal", "detector on the words alone", "proposal upper bound")


def hits(entity: Entity, boxes: Tensor) -> Tensor:
    assert entity.grounding
    return iou(torch.tensor([entity.grounding.box]), boxes)[0] > 0.5


def model_tally(gold: Document, models: Models) -> Tally:
    answer = unanswered(gold)
    pipeline.run(answer, models, {"resolve", "ground"})
    pairs = [
        (truth, found.grounding) for truth, found in zip(gold.entities, answer.entities, strict=True) if truth.grounding
    ]
    return sum(bool(found and hits(truth, torch.tensor([found.box]))) for truth, found in pairs), len(pairs)


def baseline_tallies(gold: Document, models: Models) -> dict[str, Tally]:
    """The random proposal is scored by its expectation, and the upper bound by the best of the same proposals."""
    right = torch.zeros(len(BASELINES))
    with Pictures(gold) as pictures:
        views, coarse = models.views(pictures), models.views(pictures, Settings())
        for step in gold.steps:
            boxed = [entity for entity in step.entities if entity.grounding]
            if not boxed or not pictures.of(step):
                continue
            proposals, regions = propose(coarse, step), [views.regions(shot) for shot in pictures.of(step)]
            boxes = torch.cat([found.boxes for found in regions])
            for entity in boxed:
                words = views.detector.phrases([f"a photo of {Mention.of(entity).name or 'it'}"])
                best = torch.cat([found.logits(words)[0] for found in regions]).argmax()
                proposed = hits(entity, proposals.boxes).float()
                centred = hits(entity, torch.tensor([CENTRE_BOX]))[0]
                right += torch.stack([centred, proposed.mean(), hits(entity, boxes)[best], proposed.max()])
    count = sum(entity.grounding is not None for entity in gold.entities)
    return {name: (value, count) for name, value in zip(BASELINES, right.tolist(), strict=True)}
