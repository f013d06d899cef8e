"""Merges the foods that each passage named into one list, with their amounts and where they were given."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from forestep.document import Evidence
from forestep.stages.steps.draft import Draft
from forestep.stages.steps.evidence import as_evidence, marked
from forestep.stages.steps.source import Source, words
from forestep.stages.steps.writing import NOT_WORK, Written
from forestep.text.card import has_amount
from forestep.text.measures import find_quantity, without_quantity
from forestep.text.vocabulary import vocabulary
from forestep.text.words import PREPOSITIONS, content_stems, sentences

_PHRASE_ENDS = re.compile(rf"[,.](?!\d)|\b(?:and|or|{'|'.join(sorted(PREPOSITIONS - {'of'}))})\b(?: add| the)*")
_MADE = {"sauce", "water", "dressing", "gravy", "juice", "fat"}
# A name that ends on a part is still the thing; but some kinds are never called by their last word alone.
_PARTS = re.compile(
    r"\b(?:breast|thigh|leg|wing|drumstick|fillet|cutlet|(?:tender)?loin|shoulder|shank|butt|belly|chop|rib|steak|chuck"
    r"|clove|floret|stalk|leave|noodle)s?$"
)
_KINDS_APART = re.compile(
    r"(?:bell|red|green|yellow|sweet|hot) pepper|(?:green|spring) onion|nut (?:butter|milk)|sour cream"
)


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
            # "The browned beef" was bought as beef.
            bought = re.sub(r"^\w+ed ", "", name) if f"the {name}" in part.draft.commands else name
            same = next((known for known in found if _is_same(known.name, name) or _is_same(known.name, bought)), None)
            if same is None:
                found.append(same := _Ingredient(name))
            is_measured = has_amount(line) and all(_amount(line) != _amount(other) for other in same.lines)
            if is_measured or not same.evidence:
                same.evidence += [item for item in _where_named(name, part) if item not in same.evidence]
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
    for command in (command for command in sentences(draft.commands) if not command.startswith(NOT_WORK)):
        for phrase in _PHRASE_ENDS.split(command.partition(" ")[2]):
            foods = [word for word in words(phrase) if word in vocabulary("foods") and word not in _MADE]
            # "Soy sauce" is bought, and "the sauce" is made.
            bought = [pair for pair in pairwise(words(phrase)) if pair[1] in _MADE and not _is_no_food(pair[0])]
            if bought and not listed.has(bought[-1][0]):
                foods = [bought[-1][1]]
            elif any(map(listed.has, foods)):
                continue
            if foods:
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
    said = [set(content_stems(piece.text)) for piece in part.pieces]
    if not (places := [at for at, own in enumerate(said) if own & stems]):
        return as_evidence(part.pieces)
    first = max(places, key=lambda at: len(stems & set().union(*said[at : at + len(stems) + 1])))
    near = part.pieces[max(0, first - 5) : first + len(stems) + 1]
    return as_evidence(
        [piece for piece in near if piece.source == "speech" or Source(marked([piece])).may_mean(words(name)[-1])]
    )
