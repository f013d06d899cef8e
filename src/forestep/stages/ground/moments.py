"""Which frames of a step are worth a look: those in which a thing is named, and then one of each other shot."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

from forestep.document import Document, Step
from forestep.stages.ground.queries import Query
from forestep.text.words import content_stems
from forestep.vision.shots import Shot

# A thing may be named this many seconds before its step begins.
_EARLY = 1.0
# A frame may move this far from the time that was wanted, to be a steadier one.
_LEEWAY = 0.3
# Two frames of a shot that are closer than this show much the same.
_APART = 1.0
# A shorter shot is a flash, or part of a transition.
_BRIEF = 0.25


@dataclass
class Moment:
    shot: Shot
    time: float
    named: set[int]  # the places of the queries that are said or written about now


def naming_times(document: Document, step: Step, queries: Sequence[Query]) -> list[list[float]]:
    """For each query, when its name is said or stands on the screen, during the step."""
    if step.start is None or step.end is None:
        return [[] for _ in queries]
    start, end = step.start - _EARLY, step.end
    words = document.narration.words if document.narration else []
    first, last = (bisect_left(words, time, key=lambda word: word.start) for time in (start, end))
    told = [(word.text, word.end) for word in words[first:last]]
    spans = [(text.text, text.start, text.end) for text in document.screen_text or []]
    for evidence in step.evidence or []:
        if evidence.start is None or evidence.end is None:
            continue
        if evidence.source == "screen":
            spans.append((evidence.text, evidence.start, evidence.end))
        elif evidence.source == "speech" and not words:  # its words are taken to be evenly spaced
            said, length = evidence.text.split(), evidence.end - evidence.start
            told += [(word, evidence.start + length * k / len(said)) for k, word in enumerate(said, 1)]
    told += [(text, (max(a, step.start) + min(b, end)) / 2) for text, a, b in spans if a < end and b > step.start]
    stems = [(set(content_stems(text)), round(time, 2)) for text, time in told]
    heads = [content_stems(query.name or "")[-1:] if query.is_thing else [] for query in queries]
    return [[time for own, time in stems if own.intersection(head)][:2] for head in heads]


def moments_of(shots: Sequence[Shot], named: Sequence[Sequence[float]]) -> list[Moment]:
    """The most promising first."""
    shots = [shot for shot in shots if _length(shot) >= _BRIEF] or list(shots)
    moments: list[Moment] = []

    def add(shot: Shot, time: float, places: set[int]) -> None:
        time = shot.steadiest(time, _LEEWAY)
        near = next((m for m in moments if m.shot is shot and abs(m.time - time) < _APART), None)
        if near:
            near.named |= places
        else:
            moments.append(Moment(shot, time, places))

    for place, times in enumerate(named):
        for time in times:
            add(min(shots, key=lambda shot: max(shot.times[0] - time, time - shot.times[-1])), time, {place})
    moments.sort(key=lambda moment: -len(moment.named))
    # Each part of a shot ranks by its length, so a long shot gets a second frame before a short one gets any.
    parts = [(shot, share, weight) for shot in shots for share, weight in ((0.5, 1), (0.8, 0.4), (0.2, 0.3))]
    for shot, share, _ in sorted(parts, key=lambda part: -_length(part[0]) * part[2]):
        add(shot, shot.times[0] + share * _length(shot), set())
    return moments


def _length(shot: Shot) -> float:
    return shot.times[-1] - shot.times[0]
