"""Gathers what was written, passage by passage, into steps, a list of ingredients, a title and servings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from forestep.document import MAX_STEP_CHARACTERS, Evidence, Quantity
from forestep.stages.steps.clauses import Clause
from forestep.stages.steps.draft import Draft
from forestep.stages.steps.evidence import as_evidence, marked
from forestep.stages.steps.source import Source, words
from forestep.stages.steps.writing import Written
from forestep.text.card import has_amount
from forestep.text.measures import find_duration, find_quantity, without_quantity
from forestep.text.numbers import in_digits
from forestep.text.vocabulary import vocabulary
from forestep.text.words import PREPOSITIONS, content_stems, sentences

# Work outside the segmenter's spans joins a step that is this near, in seconds, and is otherwise a step of its own.
_NEAR = 25.0
# The step's times stretch to take it in only by so much: the segmenter judged the rest to be talk.
_STRETCH = 6.0
_NOT_WORK = ("Do not", "Or ", "“")
_PHRASE_ENDS = re.compile(rf"[,.](?!\d)|\b(?:and|or|{'|'.join(sorted(PREPOSITIONS - {'of'}))})\b(?: add| the)*")
_PROMISE = re.compile(
    r"(?:ready|done|made|dinner) in [^.,]{3,30}|\d{1,3}[ -]minute (?:meal|dinner|recipe)", re.IGNORECASE
)
_MADE = {"sauce", "water", "dressing", "gravy", "juice", "fat"}
# A name that ends on a part is still the thing; but some kinds are never called by their last word alone.
_PARTS = re.compile(
    r"\b(?:breast|thigh|leg|wing|fillet|loin|shoulder|butt|belly|chop|rib|steak|chuck|clove|leave|noodle)s?$"
)
_KINDS_APART = re.compile(
    r"(?:bell|red|green|yellow|sweet|hot) pepper|(?:green|spring) onion|nut (?:butter|milk)|sour cream"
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
        return all(command.startswith(_NOT_WORK) for command in self.commands)

    @property
    def commands(self) -> list[str]:
        return list(dict.fromkeys(command for part in self.parts for command in sentences(part.draft.commands)))


def steps_of(
    written: Sequence[Written], clauses: Sequence[Clause], segments: Sequence[range]
) -> list[dict[str, object]]:
    """Nothing that was written is left out."""
    owner = {at: segment for segment in segments for at in segment}
    groups: dict[range, _Group] = {}
    for part in (part for part in written if part.draft.commands):
        span = owner.get(part.places.start, part.places)
        group = _Group(clauses[span[0]].start, clauses[span[-1]].end, span[0] in owner, [])
        groups.setdefault(span, group).parts.append(part)
    found = list(groups.values())
    for group in [group for group in found if not group.is_segment or group.only_warns]:
        at = next(at for at, other in enumerate(found) if other is group)
        sides = [(group.start - other.end, other) for other in found[max(0, at - 1) : at]]
        sides += [(other.start - group.end, other) for other in found[at + 1 : at + 2] if not (group.only_warns and at)]
        if sides and (nearest := min(sides, key=lambda side: side[0]))[0] < _NEAR:
            nearest[1].take(found.pop(at))
    return [_fields(group) for group in found]


def _fields(group: _Group) -> dict[str, object]:
    evidence = [item for part in group.parts for item in _evidence(part)]
    said = " ".join(item.text for item in evidence if item.source == "speech")
    shown = Source(" ".join(item.text for item in evidence))
    is_guess = not said and not all(shown.has(words(command)[0]) for command in group.commands if words(command))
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


@dataclass
class _Ingredient:
    name: str
    lines: list[str] = field(default_factory=list)  # those with an amount
    evidence: list[Evidence] = field(default_factory=list)

    def __str__(self) -> str:
        amounts = [line.removesuffix(without_quantity(line)).strip().removesuffix(" of") for line in self.lines[1:]]
        return ", plus ".join([self.lines[0], *filter(None, amounts)]) if self.lines else self.name


def ingredients_of(written: Sequence[Written]) -> dict[str, list[Evidence]]:
    """In order of first mention, each once. Another trade's materials are not ingredients."""
    found: list[_Ingredient] = []
    listed = Source(" ".join(line for part in written for line in part.draft.ingredients))
    for part in written:
        for line in part.draft.ingredients + _unlisted(part.draft, listed):
            name = without_quantity(line)
            if not has_amount(line) and all(map(_is_no_food, words(name))):
                continue
            same = next((known for known in found if _is_same(known.name, name)), None)
            if same is None:
                found.append(same := _Ingredient(name))
            is_measured = has_amount(line) and all(_amount(line) != _amount(other) for other in same.lines)
            if is_measured or not same.evidence:
                same.evidence += _where_named(name, part)
            if is_measured:
                is_vaguer = len(content_stems(name)) < len(content_stems(same.name))
                same.lines.append(line.removesuffix(name) + same.name if is_vaguer else line)
    foods = sum(not vocabulary("foods").isdisjoint(words(item.name)) for item in found)
    return {str(item): item.evidence for item in found} if 2 * foods > len(found) else {}


def _is_no_food(word: str) -> bool:
    return word in vocabulary("other_words") and word not in ("herbs", "spices", "dough", "rub")


def _unlisted(draft: Draft, listed: Source) -> list[str]:
    """Phrases of the commands that name a food which no list has."""
    found = []
    for command in (command for command in sentences(draft.commands) if not command.startswith(_NOT_WORK)):
        for phrase in _PHRASE_ENDS.split(command.partition(" ")[2]):
            foods = [word for word in words(phrase) if word in vocabulary("foods") and word not in _MADE]
            if foods and not any(map(listed.has, foods)):
                found.append(re.sub(rf"(?i)(?<=\b{foods[-1]})\b(?! leaves).*|^the ", "", phrase.strip()))
    return found


def _amount(line: str) -> object:
    quantity = find_quantity(line)
    return (quantity.amount, quantity.unit) if quantity else None


def _is_same(known: str, name: str) -> bool:
    """ "The chicken" is the chicken thighs, and "the oil" the olive oil; but garlic is not garlic powder."""
    first, later = content_stems(known), content_stems(name)
    if not later or not set(later) <= set(first):
        return first == later[-len(first) :] and set(words(name)[: -len(first)]) <= vocabulary("other_words")
    return first == later or (first[-1] == later[-1] and not _KINDS_APART.search(known)) or bool(_PARTS.search(known))


def _where_named(name: str, part: Written) -> list[Evidence]:
    """The few words round it, so that a click lands on the amount."""
    stems = set(content_stems(name))
    places = [at for at, piece in enumerate(part.pieces) if stems.intersection(content_stems(piece.text))]
    if not places:
        return as_evidence(part.pieces)
    near = part.pieces[max(0, places[0] - 5) : places[0] + len(stems) + 1]
    return as_evidence(
        [piece for piece in near if piece.source == "speech" or Source(marked([piece])).may_mean(words(name)[-1])]
    )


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
