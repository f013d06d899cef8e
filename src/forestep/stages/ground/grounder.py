"""The default grounder. It looks at a step where its things are named, and takes each from where it is clearest."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from forestep.backbones import hub
from forestep.document import Document, Grounding
from forestep.quality import Quality
from forestep.readers.pictures import Still
from forestep.stages.ground.cues import cues_in
from forestep.stages.ground.looks import Looks, detector_phrases, image_text_phrases, looks_of
from forestep.stages.ground.moments import Moment, moments_of, naming_times
from forestep.stages.ground.queries import Query, walk
from forestep.stages.ground.scorer import read_scorer, vocabulary_for
from forestep.vision.boxes import grounding_at
from forestep.vision.encoded import EncodedPictures, Vision
from forestep.vision.shots import shots_of
from forestep.vision.tracker import track

# These are in log odds of being visible. A thing that is this clear is looked for no further.
_SURE = 1.0
# It leaves its step's clearest picture, or the one in which it is named, only for one where it is this much clearer.
_LOYALTY, _NAMED = 0.5, 1.0
# A fresh ingredient is on the screen about when it is named. What looks like it at other times is mostly another.
_UNTIMELY = 1.5
# The models are given this many steps' words at a time.
_READ_AHEAD = 30


@dataclass(frozen=True)
class _Sighting:
    still: Still
    boxes: Tensor  # one for each query
    odds: Tensor  # the log odds that each is there
    moment: Moment | None = None


class DefaultGrounder:
    def __init__(self, vision: Vision, quality: Quality) -> None:
        name = f"grounder-4-{read_scorer(vision.scorer).name}-{quality.level}"
        self.name = hub.stamped(name, vision.detector.name, vision.image_text.name)
        self.vision, self._quality = vision, quality

    def ground(
        self, document: Document, step: int, queries: Sequence[Query], encoded: EncodedPictures
    ) -> list[Grounding]:
        own, video = document.steps[step], encoded.pictures.video
        if not encoded.image_text.knows(image_text_phrases(own.text, queries)):
            _read_ahead(document, step, encoded)
        looks = looks_of(document, own.text, queries, encoded, vocabulary_for(encoded.vision))
        sightings = [_sight(looks, encoded, Still(image=image)) for image in own.images or []]
        if video and (stretch := encoded.pictures.stretch(own)):
            start, end = stretch
            if self._quality.frames == 1 or start == end:
                third = (end - start) / 3
                sightings.append(_sight(looks, encoded, Still(time=video.quick_moment(start + third, end - third))))
            else:
                moments = moments_of(shots_of(video, start, end), naming_times(document, own, queries))
                most = min(self._quality.frames, max(1, round((end - start) / self._quality.look_gap)))
                sightings += _search(looks, encoded, moments, most)
        return _groundings(queries, sightings)


def look_for(document: Document, queries: Sequence[Query], encoded: EncodedPictures, still: Still) -> list[Grounding]:
    """Boxes for things that a step still to come will need, and so are judged by their names alone."""
    if not queries:
        return []
    looks = looks_of(document, None, queries, encoded, vocabulary_for(encoded.vision))
    return _groundings(queries, [_sight(looks, encoded, still)])


def _sight(looks: Looks, encoded: EncodedPictures, still: Still, moment: Moment | None = None) -> _Sighting:
    candidates = cues_in(still, looks, encoded, vocabulary_for(encoded.vision))
    return _Sighting(still, *read_scorer(encoded.vision.scorer).judge(looks.queries, candidates), moment)


def _search(looks: Looks, encoded: EncodedPictures, moments: Sequence[Moment], most: int) -> list[_Sighting]:
    """A moment is passed over once the things that it names are found, and the rest once all but fresh ones are."""
    sightings: list[_Sighting] = []
    wanted = {place for place, query in enumerate(looks.queries) if query.is_thing}
    timed = {place for moment in moments for place in moment.named if looks.queries[place].is_fresh}
    for moment in moments:
        if not sightings or (len(sightings) < most and (wanted & moment.named if moment.named else wanted - timed)):
            sightings.append(_sight(looks, encoded, Still(time=moment.time), moment))
            sightings[-1].odds[list(timed - moment.named)] -= _UNTIMELY
            wanted = {place for place in wanted if sightings[-1].odds[place] < _SURE}
    return sightings


def _groundings(queries: Sequence[Query], sightings: Sequence[_Sighting]) -> list[Grounding]:
    odds = torch.stack([sighting.odds for sighting in sightings], 1)
    things, merit = torch.tensor([query.is_thing for query in queries]), odds.clone()
    merit[:, odds[things].sigmoid().sum(0).argmax()] += _LOYALTY
    for column, sighting in enumerate(sightings):
        merit[list(sighting.moment.named if sighting.moment else ()), column] += _NAMED
    merit += 100 * (odds >= 0)  # no preference hides a thing that was seen
    found = []
    for row, column in enumerate(merit.argmax(1).tolist()):
        seen = sightings[column]
        grounding = grounding_at(seen.still, seen.boxes[row], float(things[row] * odds[row, column].sigmoid()))
        if grounding.visible and seen.moment:
            shot = seen.moment.shot
            grounding.track = track(shot.times, shot.frames, shot.times.index(seen.moment.time), grounding.box)
        found.append(grounding)
    return found


def _read_ahead(document: Document, step: int, encoded: EncodedPictures) -> None:
    """Both models read many texts at once far sooner than one by one."""
    coming = [k for k in range(step, len(document.steps))[:_READ_AHEAD] if encoded.pictures.of(document.steps[k])]
    asked = {k: queries for k, queries in zip(range(coming[-1] + 1), walk(document), strict=False) if k in coming}
    encoded.image_text.texts([t for k, own in asked.items() for t in image_text_phrases(document.steps[k].text, own)])
    encoded.detector.phrases(detector_phrases(document, [query for own in asked.values() for query in own]))
