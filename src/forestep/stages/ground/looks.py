"""What a step's things should look like to the detector and to the image-text encoder, and what else there may be."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from forestep.backbones.detector import Detector
from forestep.backbones.other_detectors import PROMPT
from forestep.document import Document
from forestep.stages.ground.queries import Query, materials_of
from forestep.vision.boxes import iou
from forestep.vision.encoded import EncodedPictures

_TRADES = ["food", "hardware", "material", "equipment"]


@dataclass(frozen=True)
class Vocabulary:
    """Common things. A box is a thing when it looks more like it than like these."""

    names: list[str]
    foods: slice
    equipment: slice
    backdrops: slice
    detector: Tensor  # a vector for each name
    image_text: Tensor


@dataclass(frozen=True)
class Looks:
    queries: Sequence[Query]
    phrases: list[str]  # all that the detector will be asked about, the most needed first
    topic: Tensor  # what this procedure's materials look like in general
    targets: Tensor  # for the detector: each thing's name, with what it is made of
    vessels: list[Tensor | None]
    memories: list[Tensor | None]  # the features of its origin, as last seen
    names: Tensor  # for the image-text encoder
    sentences: Tensor


def prompts(names: Sequence[str]) -> list[str]:
    return [PROMPT + name for name in names]


def detector_phrases(document: Document, queries: Sequence[Query]) -> list[str]:
    names = [name for q in queries for name in (q.name, q.vessel, *q.subject, *q.parts) if name]
    return prompts(list(dict.fromkeys([*names, *(materials_of(document) or ["an object"]), *_TRADES])))


def image_text_phrases(sentence: str | None, queries: Sequence[Query]) -> list[str]:
    """Each thing alone, and then for each the step's sentence."""
    names = prompts([query.description if query.is_thing else "something" for query in queries])
    return [*names, *(sentence or name for name in names)]


def looks_of(
    document: Document, sentence: str | None, queries: Sequence[Query], encoded: EncodedPictures, vocabulary: Vocabulary
) -> Looks:
    detector, phrases = encoded.detector, detector_phrases(document, queries)
    detector.phrases(phrases)  # far sooner at once than one by one
    phrases = list(dict.fromkeys(phrases + prompts(vocabulary.names[::-1])))
    topic = _topic(detector, materials_of(document))
    return Looks(
        queries,
        phrases,
        topic,
        torch.stack([_target(detector, query, topic) for query in queries]),
        [_blend(detector, [query.vessel]) if query.vessel else None for query in queries],
        [_memory(document, query, encoded, phrases) for query in queries],
        *encoded.image_text.texts(image_text_phrases(sentence, queries)).chunk(2),
    )


def _blend(detector: Detector, names: Sequence[str]) -> Tensor:
    return functional.normalize(detector.phrases(prompts(names)).sum(0), dim=0)


def _topic(detector: Detector, materials: Sequence[str]) -> Tensor:
    """For a recipe, the word "food" says it better still."""
    if not materials:
        return _blend(detector, ["an object"])
    topic = _blend(detector, materials)
    food, *others = detector.phrases(prompts(_TRADES))
    is_recipe = all(topic @ food > topic @ other for other in others)
    return functional.normalize(topic + food, dim=0) if is_recipe else topic


def _target(detector: Detector, query: Query, topic: Tensor) -> Tensor:
    shares = [(1.0, [query.name] if query.name else [])]
    if not query.is_vessel:
        shares += [(0.4, list(query.subject)), (0.4, list(query.parts))]
    blended = [share * _blend(detector, names) for share, names in shares if names]
    return functional.normalize(torch.stack(blended).sum(0), dim=0) if blended else topic


def _memory(document: Document, query: Query, encoded: EncodedPictures, phrases: list[str]) -> Tensor | None:
    """Whether a model or a person drew that box."""
    if query.last_seen is None:
        return None
    step, grounding = query.last_seen
    still = encoded.pictures.still_of(grounding, document.steps[step])
    if still is None:
        return None
    regions = encoded.regions(still, phrases)
    return regions.features[iou(torch.tensor([grounding.box]), regions.boxes)[0].argmax()]
