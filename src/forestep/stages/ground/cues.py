"""The boxes of one picture that may be a step's things, and the cues by which the scorer judges each pair."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from forestep.backbones.detector import Regions
from forestep.readers.pictures import Still
from forestep.stages.ground.looks import Looks, Vocabulary
from forestep.vision.boxes import area, distinct, intersection, iou
from forestep.vision.encoded import EncodedPictures

# For each of `GROUPS`: the less the words say of a thing's looks, the more it is sought among materials at large.
_TOPIC_SHARES = (0.35, 0.5, 0.0, 0.0)
# SigLIP's own temperature, near enough.
_SHARPNESS = 100
# The detector boxes a heap piece by piece. Those within each of these margins of the best piece's logit are joined.
_HEAP_MARGINS = (0.4, 0.9, 1.5)


@dataclass(frozen=True)
class Candidates:
    boxes: Tensor  # [n, 4]
    cues: dict[str, Tensor]  # each [queries, n]
    features: Tensor  # [n, 2 * names]: how like each common thing it is, to each backbone


def cues_in(still: Still, looks: Looks, encoded: EncodedPictures, vocabulary: Vocabulary) -> Candidates:
    regions = encoded.regions(still, looks.phrases)
    detected, regions = len(regions.boxes), _with_heaps(regions, looks.targets)
    own, topic = regions.logits(looks.targets), regions.logits(looks.topic[None])[0]
    share = torch.tensor([_TOPIC_SHARES[query.group] for query in looks.queries])[:, None]
    rough = (own + share * topic) / (1 + share) + 0.3 * area(regions.boxes).clamp(1e-3, 0.3).log()
    rough += 3 * _centrality(regions.boxes)
    best = {*_best(regions.boxes, rough[:, :detected], 10), *_best(regions.boxes, own[:, :detected], 4)}
    kept = torch.tensor(sorted(best) + list(range(detected, len(regions.boxes))))
    boxes, parts = regions.boxes[kept], encoded.parts(still, regions.boxes[kept])
    cues = _detector_cues(looks, regions, kept, own, rough, vocabulary) | _image_text_cues(looks, parts, vocabulary)
    cues |= {"is a heap": (kept >= detected).float(), "edges": ((boxes - 0.5).abs() > 0.485).float().sum(1)}
    size = area(boxes).clamp(min=1e-3).log()
    cues |= {"size": size, "odd size": (size + 2) ** 2, "centre": _centrality(boxes)}
    cues["to the side"] = (((boxes[:, 0] + boxes[:, 2]) / 2 - 0.5) * encoded.aspect(still)).square()
    # A thing that the whole picture is about is likely to fill it.
    cues["size in a close-up"] = size * (cues["picture's odds"] / 2 + 1).tanh()
    likenesses = regions.take(kept).logits(vocabulary.detector).T, parts[1:] @ vocabulary.image_text.T
    features = torch.cat([functional.layer_norm(own, own.shape[1:], eps=1e-9) for own in likenesses], 1)
    return Candidates(boxes, {name: cue.expand(len(own), len(boxes)) for name, cue in cues.items()}, features)


def _with_heaps(regions: Regions, targets: Tensor) -> Regions:
    """More regions: each is the hull of a thing's likeliest pieces, and looks like their mean."""
    logits, boxes = regions.logits(targets), regions.boxes
    members = torch.cat([logits >= logits.amax(1, keepdim=True) - margin for margin in _HEAP_MARGINS])
    low, high = (boxes.where(members[..., None], bound) for bound in (1.0, 0.0))
    hulls = torch.cat([low[..., :2].amin(1), high[..., 2:].amax(1)], 1)
    is_new = (iou(hulls, boxes) * members).amax(1) < 0.75
    if not is_new.any():
        return regions
    hulls, members = hulls[is_new], members[is_new].float()
    kept = distinct(hulls, -members.sum(1), len(hulls), 0.8)
    means = members[kept] / members[kept].sum(1, keepdim=True)
    looks = (torch.cat([own, means @ own]) for own in (regions.features, regions.shift, regions.scale))
    return Regions(torch.cat([boxes, hulls[kept]]), *looks)


def agreement(first: Tensor, second: Tensor) -> Tensor:
    """Whether each pair of boxes would count as the same answer, from 0 to 1."""
    return ((iou(first, second) - 0.55) * 12).sigmoid()


def _centrality(boxes: Tensor) -> Tensor:
    return -((boxes[:, :2] + boxes[:, 2:]) / 2 - 0.5).square().sum(1)


def _best(boxes: Tensor, scores: Tensor, count: int) -> list[int]:
    """For each row of scores, that many boxes which differ from each other."""
    tops = zip(*scores.topk(min(50, scores.shape[1])), strict=True)
    return [at for values, places in tops for at in places[distinct(boxes[places], values, count, 0.75)].tolist()]


def _detector_cues(
    looks: Looks, regions: Regions, kept: Tensor, own: Tensor, rough: Tensor, vocabulary: Vocabulary
) -> dict[str, Tensor]:
    boxes, sizes, chosen = regions.boxes, area(regions.boxes), regions.take(kept)
    overlaps, shared = iou(chosen.boxes, boxes), intersection(chosen.boxes, boxes)
    lies_in, holds = shared > 0.85 * sizes[kept, None], shared > 0.85 * sizes
    topic, common, nothing = (
        regions.logits(looks.topic[None]),
        chosen.logits(vocabulary.detector),
        torch.zeros(len(kept)),
    )
    vessels = [nothing if v is None else _support(lies_in, regions.logits(v[None]))[0] + 3 for v in looks.vessels]
    return {
        "logit": own[:, kept],
        "topic": topic[:, kept],
        "backdrop": (common[vocabulary.backdrops].amax(0) - own[:, kept]).relu(),
        "equipment": common[vocabulary.equipment].amax(0) - common[vocabulary.foods].amax(0),
        "food": common[vocabulary.foods].amax(0),
        "detector's odds": own[:, kept] - common.logsumexp(0),
        "is writing": (common.argmax(0) == vocabulary.names.index("text")).float(),
        "rival": _rivalry(looks, own[:, kept]),
        # Boxes that overlap pool their belief, so a thing that many of them find beats a lone high score.
        "votes": ((2 * rough).softmax(1) @ agreement(boxes, chosen.boxes) + 1e-3).log(),
        "covers its likes": (2 * own).softmax(1) @ (shared / sizes.clamp(min=1e-6)).T,
        "holds its like": _support(holds & (overlaps < 0.5), own),
        "holds material": _support(holds & (overlaps < 0.8), topic),
        "in its vessel": torch.stack(vessels),
        "memory": torch.stack([nothing if memory is None else chosen.features @ memory for memory in looks.memories]),
    }


def _image_text_cues(looks: Looks, parts: Tensor, vocabulary: Vocabulary) -> dict[str, Tensor]:
    """The first of `parts` is the whole picture. A standing is a cosine, in deviations from the common foods' mean."""
    own, common = looks.names @ parts.T, vocabulary.image_text @ parts.T
    deviation, mean = torch.std_mean(common[vocabulary.foods], 0)
    standing, usual = (own - mean) / deviation, (common - mean) / deviation
    odds = _SHARPNESS * own - (_SHARPNESS * common).logsumexp(0)
    foods, equipment, backdrops = (
        usual[part].amax(0) for part in (vocabulary.foods, vocabulary.equipment, vocabulary.backdrops)
    )
    return {
        "box's odds": odds[:, 1:],
        "box's standing": standing[:, 1:],
        "box's backdrop": (backdrops - torch.maximum(foods, equipment))[1:],
        "box's likeness to the picture": parts[1:] @ parts[0],
        "box's sentence": looks.sentences @ (parts[1:] - parts[0]).T,
        "box's rival": _rivalry(looks, standing)[:, 1:],
        "box's equipment": (equipment - foods)[1:],
        "picture's odds": odds[:, :1],
        "picture's standing": standing[:, :1],
        "picture's backdrop": (backdrops - torch.maximum(foods, equipment))[:1],
        "sentence": looks.sentences @ parts[:1].T,
    }


def _rivalry(looks: Looks, scores: Tensor) -> Tensor:
    """By how much another of the step's named things fits each box better."""
    named = [query.name if query.is_thing else None for query in looks.queries]
    materials, lead = torch.tensor([query.is_material for query in looks.queries]), torch.zeros_like(scores)
    for row, name in enumerate(named):
        others = torch.tensor([other not in (None, name) for other in named]) & (materials == materials[row])
        if name and others.any():
            lead[row] = (scores[others].amax(0) - scores[row]).relu()
    return lead


def _support(related: Tensor, logits: Tensor) -> Tensor:
    """For each row of logits and each box, the log of the best belief among the boxes that it is `related` to."""
    return torch.stack([((related * row.sigmoid()).amax(1) + 0.02).log() for row in logits])
