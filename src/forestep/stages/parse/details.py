"""What an assistant needs beside the graph: negation, conditions, timers, heat, amounts and ingredient lines."""

import re
from bisect import bisect_right
from collections import defaultdict
from typing import Any

from forestep.document import Action, Document, Entity, Span, Step
from forestep.progress import pulse
from forestep.provenance import Stamped, fingerprint, refill
from forestep.text.ingredients import IngredientIndex
from forestep.text.measures import find_duration, find_quantity, find_temperature, names_a_thing
from forestep.text.spans import verb_spans
from forestep.text.words import split_sentences

NAME = "details"

_NEGATION = re.compile(
    r"(?:\b(?:not|never|avoid|without|no need to)|n['’]t|\bdont)"
    r"(?: (?:to|\w+ly|ever|over|try|attempt|want|need|have|let|allow)\b(?: (?:the )?\w+(?: \w+)?)??)*[ -]$",
    re.IGNORECASE,
)
_FALSE_NEGATION = re.compile(r"\b(?:forget|hesitate|afraid|if|when|until|unless|why|still)\b", re.IGNORECASE)
_CLAUSE = r"(?:[^,;.!?()]|\.(?=\d))*"
_CONDITION = re.compile(rf"\b(?:if|unless|when|as soon as|once(?! (?:more|again|or twice)\b)) {_CLAUSE}", re.IGNORECASE)
_UNTIL = re.compile(rf"\b(?:until|till|til) {_CLAUSE}", re.IGNORECASE)
_MEANWHILE = re.compile(r"\b(?:meanwhile|in the mean ?time|at the same time)\b|^while\b", re.IGNORECASE)
_LEAD_OUT = frozenset("and then or but just now do not don't don’t".split())
_TURNING = {"rotate", "tilt", "bend", "angle", "twist", "pivot", "swing"}


def add_details(document: Document) -> None:
    """These are cheap, so every one that a person did not give is worked out again."""
    index = IngredientIndex(document.ingredients or [])
    for step in document.steps:
        pulse()
        for action, values in zip(step.actions or [], _describe_actions(step), strict=True):
            for field in ("negated", "condition", "meanwhile", "duration", "temperature", "until"):
                _note(action, field, values.get(field), step.text)
        for entity in step.entities:
            is_thing = names_a_thing(entity)
            _note(
                entity, "quantity", find_quantity(_with_whole_number(entity, step)) if is_thing else None, entity.text
            )
            _note(entity, "ingredient", index.find(entity.text) if is_thing else None, entity.text)


def _with_whole_number(entity: Entity, step: Step) -> str:
    """The parser may begin an entity inside its number: ".[5 cup]", "one and [a half cups]"."""
    before = (step.text or "")[max(0, entity.span[0] - 20) : entity.span[0]] if entity.span else ""
    lost = re.search(r"(?<![\w.])\.$|\b\w+ and (?:a )?$|\b\d+ $", before)
    whole = lost and find_quantity(lost[0] + entity.text)
    return lost[0] + entity.text if lost and whole and len(whole.text) > len(lost[0]) else entity.text


def _note(record: Stamped, field: str, value: Any, text: str | None) -> None:
    refill(record, field, value, NAME, fingerprint(text))


def _describe_actions(step: Step) -> list[dict[str, Any]]:
    text, spans = step.text or "", verb_spans(step)
    described: list[dict[str, Any]] = [{} for _ in spans]
    sentences, verbs = split_sentences(text), defaultdict[int, list[tuple[int, Span]]](list)
    for index, span in enumerate(spans):
        if span:
            verbs[bisect_right(sentences, span[0], key=lambda words: words[-1].end)].append((index, span))
    for number, words in enumerate(sentences):
        start, end, inside = words[0].start, words[-1].end, verbs[number]
        opening = text[start : inside[0][1][0]] if inside else ""
        shared_condition = _clause(_CONDITION, opening)
        previous: dict[str, Any] = {}
        for position, (index, span) in enumerate(inside):
            lead = text[inside[position - 1][1][1] if position else start : span[0]]
            tail = text[span[1] : inside[position + 1][1][0] if position + 1 < len(inside) else end]
            values = _describe((step.actions or [])[index], lead, tail, is_first=position == 0)
            if position + 1 < len(inside) and _introduces_next(tail):
                values["condition"] = _clause(_CONDITION, lead) if position and _introduces_next(lead) else None
            elif position and _introduces_next(lead):
                values["condition"] = values["condition"] or _clause(_CONDITION, lead)
            values["condition"] = values["condition"] or shared_condition
            if previous.get("negated") and re.search(r"\bn?or $", lead):  # "do not stir or shake"
                values["negated"] = True
            described[index] = previous = values
    return described


def _describe(action: Action, lead: str, tail: str, *, is_first: bool) -> dict[str, Any]:
    """`lead` is the text between the verb before and this one, and `tail` that between this one and the next."""
    opening = lead if is_first else ""
    outside_clauses = _CONDITION.sub("", tail)
    until = _clause(_UNTIL, tail)
    return {
        "negated": _is_negated(lead) or None,
        "condition": _clause(_CONDITION, tail),
        "meanwhile": bool(_MEANWHILE.search(opening)) or None,
        "duration": find_duration(outside_clauses) or find_duration(_CONDITION.sub("", opening)),
        "temperature": None
        if action.verb in _TURNING
        else find_temperature(_UNTIL.sub("", outside_clauses) + " ; " + _CONDITION.sub("", opening))
        or (find_temperature(f"heat{tail}") if action.verb == "heat" and not until else None),
        "until": until and re.sub(r" (?:for|about) (?:about )?\d.*", "", until),
    }


def _is_negated(lead: str) -> bool:
    return bool(_NEGATION.search(lead[-60:])) and not _FALSE_NEGATION.search(re.split("[,;]", lead)[-1])


def _introduces_next(between: str) -> bool:
    """Whether a condition between two verbs belongs to the second: "stir, and if it sticks, add water"."""
    return bool(re.search(r"(?:;|\b(?:and|but|then),?) (?:if|unless|when|once|as soon as)\b", between, re.IGNORECASE))


def _clause(pattern: re.Pattern[str], text: str) -> str | None:
    match = pattern.search(text)
    clause = match[0] if match else ""
    if match and match.end() == len(text) and text.endswith(" "):  # it ran on to the next verb: "... and gently "
        words = list(re.finditer(r"\S+", clause))
        if len(words) > 1 and re.fullmatch(r"\w+ly", words[-1][0], re.IGNORECASE):
            words.pop()
        while len(words) > 1 and words[-1][0].lower() in _LEAD_OUT:
            words.pop()
        clause = clause[: words[-1].end()]
    clause = clause.strip()
    return clause[0].lower() + clause[1:] if " " in clause else None
