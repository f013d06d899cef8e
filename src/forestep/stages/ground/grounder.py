"""The default grounder. It asks the detector for what the graph says an entity is, and not only for its words.

No box went into it. Its few weights were chosen on weak labels and by looking; docs/measurements.md says how.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from forestep.backbones import hub
from forestep.backbones.detector import Detector, Regions
from forestep.document import Document, Grounding
from forestep.quality import Quality
from forestep.readers.pictures import Still
from forestep.stages.ground.queries import Query, materials_of, walk
from forestep.stages.ground.visibility import Cues, chance_visible
from forestep.vision.boxes import area, grounding_at, intersection, iou
from forestep.vision.encoded import EncodedPictures, Vision


@dataclass(frozen=True)
class Weights:
    """What counts beside a box's likeness to the entity, in the detector's logits."""

    topic: float  # it looks like the materials of this procedure at large
    size: float
    centre: float
    hand: float  # a hand touches it
    vessel: float  # it lies in the vessel that holds the entity
    memory: float  # it looks like the entity's origin, as last seen


# The less the words say of a thing's looks, the more its setting must.
NAMED = Weights(topic=0.35, size=0.2, centre=3, hand=0.5, vessel=0.2, memory=1)
UNNAMED = Weights(topic=0.5, size=0.4, centre=4, hand=0.2, vessel=0.3, memory=2)
EQUIPMENT = Weights(topic=0, size=0.2, centre=3, hand=0.1, vessel=0, memory=1)

_BACKDROPS = ["person", "hand", "face", "shirt", "apron", "dress", "spatula", "stove", "countertop", "table"]
_TRADES = ["food", "hardware", "material", "equipment"]
# An entity leaves its step's clearest picture only for one where it scores this much higher.
_LOYALTY = 0.8
# The models are given this many steps' words at a time.
_READ_AHEAD = 30


@dataclass(frozen=True)
class Sighting:
    still: Still
    box: Tensor
    cues: Cues


class DefaultGrounder:
    def __init__(self, vision: Vision, quality: Quality) -> None:
        name = "grounder-1" + ("" if quality.level == "best" else f"-{quality.level}")
        self.name = hub.stamped(name, vision.detector.name, vision.image_text.name)
        self.vision, self._frames = vision, quality.frames

    def ground(
        self, document: Document, step: int, queries: Sequence[Query], encoded: EncodedPictures
    ) -> list[Grounding]:
        if not encoded.image_text.knows(_words(document.steps[step].text, queries)):
            _read_ahead(document, step, encoded)
        found: list[Grounding] = []
        own = document.steps[step]
        for stills in encoded.ever_more(own, self._frames) if self._frames else [encoded.pictures.of(own)]:
            found = _groundings(queries, sight(document, own.text, queries, encoded, stills))
            if all(grounding.visible for query, grounding in zip(queries, found, strict=True) if query.is_thing):
                break
        return found


def look_for(document: Document, queries: Sequence[Query], encoded: EncodedPictures, still: Still) -> list[Grounding]:
    """Boxes for things that a step still to come will need, and so are judged by their names alone."""
    if not queries:
        return []
    _looks(encoded.detector, [*_names(queries), *materials_of(document), *_BACKDROPS, *_TRADES])
    encoded.image_text.texts([query.description for query in queries])
    return _groundings(queries, sight(document, None, queries, encoded, [still]))


def _groundings(queries: Sequence[Query], sightings: Sequence[Sighting]) -> list[Grounding]:
    return [
        grounding_at(seen.still, seen.box, chance_visible(seen.cues, query.group) if query.is_thing else 0)
        for query, seen in zip(queries, sightings, strict=True)
    ]


def sight(
    document: Document,
    sentence: str | None,
    queries: Sequence[Query],
    encoded: EncodedPictures,
    stills: Sequence[Still],
) -> list[Sighting]:
    """Each query's best box in those pictures, with the cues to whether it is really there."""
    detector = encoded.detector
    topic = _topic(detector, materials_of(document))
    targets = [_target(detector, query, topic) for query in queries]
    memories = [_memory(document, query, encoded) for query in queries]
    peaks, boxes, likeness = (torch.zeros(len(queries), len(stills), *shape) for shape in ((), (4,), ()))
    for column, regions in enumerate(encoded.all_regions(stills)):
        scene = _Scene(regions, detector, topic)
        for row, (query, target, memory) in enumerate(zip(queries, targets, memories, strict=True)):
            scores = scene.score(query, target, memory)
            best = scene.vote(scores)
            peaks[row, column], boxes[row, column] = scores.max(), scene.regions.boxes[best]
            likeness[row, column] = scene.regions.logits(target[None])[0, best]
    things = torch.tensor([query.is_thing for query in queries])
    key = int(peaks[things].sum(0).argmax())
    peaks[:, key] += _LOYALTY
    sightings = []
    for row, (query, column) in enumerate(zip(queries, peaks.argmax(1).tolist(), strict=True)):
        matches = [0.0, 0.0]
        if query.is_thing:
            matches = (encoded.image_text.texts(_words(sentence, [query])) @ encoded.embedding(stills[column])).tolist()
        sightings.append(Sighting(stills[column], boxes[row, column], Cues(float(likeness[row, column]), *matches)))
    return sightings


class _Scene:
    """One picture's boxes, with everything about them that holds for any entity."""

    def __init__(self, regions: Regions, detector: Detector, topic: Tensor) -> None:
        self.regions, self._detector = regions, detector
        boxes = regions.boxes
        overlaps, shared, sizes = iou(boxes, boxes), intersection(boxes, boxes), area(boxes)
        self._agreement = ((overlaps - 0.55) * 12).sigmoid()
        self._inside = shared > 0.85 * sizes[:, None]
        self._topic = regions.logits(topic[None])[0]
        self._size = sizes.clamp(1e-3, 0.3).log() - 5 * (sizes > 0.85)
        self._centre = -((boxes[:, :2] + boxes[:, 2:]) / 2 - 0.5).square().sum(1)
        self._backdrops = regions.logits(_looks(detector, _BACKDROPS))
        self._hand = _support((shared > 0) & (overlaps < 0.4), self._backdrops[_BACKDROPS.index("hand")])

    def score(self, query: Query, target: Tensor, memory: Tensor | None) -> Tensor:
        weights = EQUIPMENT if not query.is_material else NAMED if query.name else UNNAMED
        own = self.regions.logits(target[None])[0]
        scores = (own + weights.topic * self._topic) / (1 + weights.topic)
        if query.is_material or query.is_vessel:  # a box that is plainly the cook or the stove is not the thing
            scores = scores - 0.5 * (self._backdrops.amax(0) - own).relu()
        scores = scores + weights.size * self._size + weights.centre * self._centre + weights.hand * self._hand
        if query.vessel:
            holders = self.regions.logits(_looks(self._detector, [query.vessel]))[0]
            scores = scores + weights.vessel * _support(self._inside, holders)
        if query.is_vessel:  # of several bowls, the one with something in it
            scores = scores + 0.3 * _support(self._inside.T, self._topic)
        if memory is not None:
            scores = scores + weights.memory * self.regions.features @ memory
        return scores

    def vote(self, scores: Tensor) -> int:
        """Boxes that overlap pool their belief, so a thing that many of them find beats a lone high score."""
        belief = (2 * scores).softmax(0)
        return int((self._agreement @ belief * belief**0.15).argmax())


def _read_ahead(document: Document, step: int, encoded: EncodedPictures) -> None:
    """Both models read many texts at once far sooner than one by one."""
    coming = [k for k in range(step, len(document.steps))[:_READ_AHEAD] if encoded.pictures.of(document.steps[k])]
    asked = {k: queries for k, queries in zip(range(coming[-1] + 1), walk(document), strict=False) if k in coming}
    encoded.image_text.texts([text for k, queries in asked.items() for text in _words(document.steps[k].text, queries)])
    names = [name for queries in asked.values() for name in _names(queries)]
    _looks(encoded.detector, [*names, *materials_of(document), *_BACKDROPS, *_TRADES])


def _names(queries: Sequence[Query]) -> list[str]:
    return [name for q in queries for name in (q.name, q.vessel, *q.subject, *q.parts) if name]


def _words(sentence: str | None, queries: Sequence[Query]) -> list[str]:
    """What the image_text is asked about each thing: the step's sentence, and then the thing alone."""
    return [text for q in queries if q.is_thing for text in (sentence or q.description, q.description)]


def _support(related: Tensor, logits: Tensor) -> Tensor:
    """For each box, the log of the best belief among the boxes that it is `related` to, with a floor."""
    return ((related * logits.sigmoid()).amax(1) + 0.05).log()


def _looks(detector: Detector, names: Sequence[str]) -> Tensor:
    return detector.phrases([f"a photo of {name}" for name in names])


def _blend(detector: Detector, names: Sequence[str]) -> Tensor:
    return functional.normalize(_looks(detector, names).sum(0), dim=0)


def _topic(detector: Detector, materials: Sequence[str]) -> Tensor:
    """What this procedure's materials look like in general. For a recipe, the word "food" says it better still."""
    if not materials:
        return _blend(detector, ["an object"])
    topic = _blend(detector, materials)
    food, *others = _looks(detector, _TRADES)
    is_recipe = all(topic @ food > topic @ other for other in others)
    return functional.normalize(topic + food, dim=0) if is_recipe else topic


def _target(detector: Detector, query: Query, topic: Tensor) -> Tensor:
    """The entity's own name, with what it mainly is and what it is made of."""
    shares = [(1.0, [query.name] if query.name else [])]
    if not query.is_vessel:
        shares += [(0.4, list(query.subject)), (0.4, list(query.parts))]
    blended = [share * _blend(detector, names) for share, names in shares if names]
    return functional.normalize(torch.stack(blended).sum(0), dim=0) if blended else topic


def _memory(document: Document, query: Query, encoded: EncodedPictures) -> Tensor | None:
    """The features of the box in which the entity's origin was last seen, whether a model or a person drew it."""
    if query.last_seen is None:
        return None
    step, grounding = query.last_seen
    still = encoded.pictures.still_of(grounding, document.steps[step])
    if still is None:
        return None
    regions = encoded.regions(still)
    return regions.features[iou(torch.tensor([grounding.box]), regions.boxes)[0].argmax()]
