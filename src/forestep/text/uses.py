"""Where each step takes an ingredient from the list, and how much of it."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from forestep.document import Document, Span, Step
from forestep.text.ingredients import IngredientIndex, ingredient_name
from forestep.text.measures import find_amounts, names_a_thing
from forestep.text.words import content_stems, split_words, stem

_A_SHARE = re.compile(r"\b(?:half|third|quarter|some|rest|remaining|remainder|more|little)(?: of)?(?: the)? $", re.I)
_TO_THE_NAME = re.compile(r"(?: ?\([^)]*\))?(?: of)?(?: the)?(?: (?!and |or |in |to |with )[^\W\d_]+){0,2} ")


@dataclass(frozen=True)
class Use:
    line: int  # an index into the list
    span: Span  # of the ingredient's name in the step
    amount: Span | None  # of the step's own amount
    is_whole: bool  # no other step takes any, and this one takes no mere share


def find_uses(document: Document, lines: list[str]) -> list[list[Use]]:
    """For each step. One that is named again is taken again only with an amount, or as "the rest" or "more"."""
    names, index = [content_stems(ingredient_name(line)) for line in lines], IngredientIndex(lines)
    found: list[list[tuple[int, Span]]] = [[] for _ in document.steps]
    taken: set[int] = set()
    for step, own in zip(document.steps, found, strict=True):
        entities = [e for action in step.actions or [] if not action.negated for e in action.entities or []]
        for entity in (entity for entity in entities if entity.span and names_a_thing(entity)):
            line = index.find(entity.text) if entity.ingredient is None else entity.ingredient
            if line is None or line >= len(lines) or not (span := _name_in(step, names[line], entity.span)):
                continue
            use = _use(step.text or "", line, span)
            if line not in taken or use.amount or not use.is_whole:
                own.append((line, span))
                taken.add(line)
    # The parser misses a few, and a document may not be parsed at all.
    for line in sorted(set(range(len(lines))) - taken, key=lambda line: -len(names[line])):
        for step, own in zip(document.steps, found, strict=True):
            span = _name_in(step, names[line], None, [other for _, other in own]) if names[line] else None
            words = (step.text or "")[slice(*span)] if span else ""
            if span and (" " in words or stem(words) == names[line][-1]) and index.find(words) == line:
                own.append((line, span))
                break
    uses = [
        [_use(step.text or "", line, span) for line, span in sorted(own, key=lambda use: use[1])]
        for step, own in zip(document.steps, found, strict=True)
    ]
    counts = Counter(use.line for own in uses for use in own)
    return [[replace(use, is_whole=use.is_whole and counts[use.line] == 1) for use in own] for own in uses]


def _name_in(step: Step, name: list[str], within: Span | None, others: list[Span] | None = None) -> Span | None:
    """The longest run of the name's words."""
    verbs = [action.span for action in step.actions or [] if action.span]
    runs: list[list[Span]] = [[]]
    for word in split_words(step.text or ""):
        is_inside = within is None or within[0] <= word.start < within[1]
        is_free = not any(start <= word.start < end for start, end in [*verbs, *(others or [])])
        if is_inside and is_free and all(stem(part) in name for part in word.text.split("-")):
            runs[-1].append((word.start, word.end))
        elif runs[-1]:
            runs.append([])
    longest = max(runs, key=len)
    return (longest[0][0], longest[-1][1]) if longest else None


def _use(text: str, line: int, span: Span) -> Use:
    start = max(0, span[0] - 60)
    before = text[start : span[0]]
    amounts = [a for a in find_amounts(before) if _TO_THE_NAME.fullmatch(before, a.end) and a.gap != "-"]
    amounts = [
        a
        for a in amounts
        if a.unit or not re.match(r"(?i)(?:an?|third|quarter) |.* (?:minutes?|of|the) ", before[a.start :])
    ]
    amount = (start + amounts[0].start, start + amounts[0].end) if amounts else None
    return Use(line, span, amount, is_whole=not _A_SHARE.search(before))
