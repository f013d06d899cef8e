"""Gathers what was written, passage by passage, into steps, a title and servings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from forestep.document import MAX_STEP_CHARACTERS, Evidence, Quantity
from forestep.stages.steps.clauses import Clause
from forestep.stages.steps.evidence import as_evidence, marked
from forestep.stages.steps.guesser import Scene
from forestep.stages.steps.source import Source, words
from forestep.stages.steps.writing import NOT_WORK, Written
from forestep.text.measures import find_duration, find_quantity
from forestep.text.numbers import in_digits
from forestep.text.words import sentences

# Work outside the segmenter's spans joins a step that is this near, in seconds, and is otherwise a step of its own.
_NEAR = 25.0
# The step's times stretch to take it in only by so much: the segmenter judged the rest to be talk.
_STRETCH = 6.0
_PROMISE = re.compile(
    r"(?:ready|done|made|dinner) in [^.,]{3,30}|\d{1,3}[ -]minute (?:meal|dinner|recipe)", re.IGNORECASE
)


@dataclass
class _Group:
    start: float
    end: float
    is_segment: bool
    parts: list[Written]

    def take(self, other: "_Group") -> None:
        self.parts = sorted(self.parts + other.parts, key=lambda part: part.places.start)
        start, end = min(self.start, other.start), max(self.end, other.end)
        if not self.is_segment or (end - start) - (self.end - self.start) <= _STRETCH:
            self.start, self.end = start, end

    @property
    def only_warns(self) -> bool:
        return all(command.startswith(NOT_WORK) for command in self.commands)

    @property
    def commands(self) -> list[str]:
        """Each once, and in its fullest form: a cook says "cut the onions", and then how."""
        told = list(dict.fromkeys(command for part in self.parts for command in sentences(part.draft.commands)))
        return [own for own, after in pairwise([*told, ""]) if not after.startswith(own.removesuffix(".") + " ")]


def steps_of(
    written: Sequence[Written], clauses: Sequence[Clause], segments: Sequence[range], scenes: Sequence[Scene] = ()
) -> list[dict[str, object]]:
    """Nothing that was written is left out. Guessed `scenes` stand apart, between the steps."""
    if scenes:
        return _round_scenes(written, clauses, scenes)
    owner = {at: segment for segment in segments for at in segment}
    groups: dict[range, _Group] = {}
    for part in (part for part in written if part.draft.commands):
        span = next((owner[at] for at in part.places if at in owner), part.places)
        group = _Group(clauses[min(span[0], part.places[0])].start, clauses[span[-1]].end, span[0] in owner, [])
        groups.setdefault(span, group).parts.append(part)
    found = list(groups.values())
    for group in [group for group in found if not group.is_segment or group.only_warns]:
        at = next(at for at, other in enumerate(found) if other is group)
        sides = [(group.start - other.end, other) for other in found[max(0, at - 1) : at]]
        sides += [(other.start - group.end, other) for other in found[at + 1 : at + 2] if not (group.only_warns and at)]
        if sides and (nearest := min(sides, key=lambda side: side[0]))[0] < _NEAR:
            nearest[1].take(found.pop(at))
    return [_fields(group) for group in found]


def _round_scenes(
    written: Sequence[Written], clauses: Sequence[Clause], scenes: Sequence[Scene]
) -> list[dict[str, object]]:
    rows = [(scene.start, {**vars(scene), "guessed": True}) for scene in scenes]
    for part in (part for part in written if part.draft.commands):
        start, end = clauses[part.places[0]].start, clauses[part.places[-1]].end
        end = min([end, *(scene.start for scene in scenes if scene.start > start)])
        rows.append((start, _fields(_Group(start, end, True, [part]))))
    return [row for _, row in sorted(rows, key=lambda pair: pair[0])]


def _fields(group: _Group) -> dict[str, object]:
    evidence = [item for part in group.parts for item in _evidence(part)]
    said = " ".join(item.text for item in evidence if item.source == "speech")
    shown = Source(" ".join(item.text for item in evidence))
    is_told = any(piece.source == "speech" for part in group.parts for piece in part.pieces)
    is_guess = not is_told and not all(shown.has(words(command)[0]) for command in group.commands if words(command))
    return {
        "text": " ".join(group.commands)[:MAX_STEP_CHARACTERS],
        "start": round(group.start, 2),
        "end": round(group.end, 2),
        "said": said or None,
        "evidence": evidence,
        "guessed": is_guess or None,
    }


def _evidence(part: Written) -> list[Evidence]:
    found, last = as_evidence(part.pieces), part.pieces[-1]
    is_used = part.picture and part.picture in part.draft.commands
    return found + [Evidence(source="picture", text=part.picture or "", start=last.start, end=last.end)] * bool(is_used)


def title_of(written: Sequence[Written]) -> str | None:
    return next((dish[0].upper() + dish[1:] for part in written if (dish := part.draft.dish)), None)


def total_time_of(written: Sequence[Written]) -> float | None:
    """As it is announced before any work: "a 20 minute meal", "ready in half an hour"."""
    opening = " ".join(marked(part.pieces) for part in takewhile(lambda part: not part.draft.commands, written))
    promise = _PROMISE.search(in_digits(opening))
    return duration[1] if promise and (duration := find_duration(promise[0])) else None


def servings_of(written: Sequence[Written]) -> Quantity | None:
    for part in written:
        if quantity := find_quantity(part.draft.serves):
            return Quantity(text=part.draft.serves, amount=quantity.amount)
    return None
