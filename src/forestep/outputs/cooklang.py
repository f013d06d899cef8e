"""The recipe in Cooklang, which has no list of ingredients: each is marked, with its amount, in a step."""

import json
import os
import re
from pathlib import Path

from forestep.document import Document, Step
from forestep.files import write_atomically
from forestep.text.card import NO_AMOUNT, Card, guess_mark, has_amount, whole_minutes
from forestep.text.measures import find_amounts
from forestep.text.rewriting import Edit
from forestep.text.uses import Use, find_uses

_TIME = re.compile(r"(?<![\w./–-])(?<!\d to )(?<!every )(\d+) (seconds?|minutes?|hours?)\b")


def write_cooklang(document: Document, path: str | os.PathLike[str]) -> None:
    """An ingredient that no step takes whole is named in an opening line, so that the amounts add up to the list's."""
    write_atomically(Path(path), render_cooklang(document))


def render_cooklang(document: Document) -> str:
    card = Card.to_export(document)
    uses, marked, steps = find_uses(document, card.ingredients), set[int](), []
    for number, step in card.steps:
        whole = [use for use in uses[number - 1] if _takes_all(use, step.text or "", card.ingredients[use.line])]
        steps.append(_step(step, whole, card.ingredients, marked))
    others = [_ingredient(line) for at, line in enumerate(card.ingredients) if at not in marked]
    facts = {
        "title": card.title,
        "servings": card.servings and _servings(card.servings),
        "time": card.total_time and f"{whole_minutes(card.total_time)} minutes",
    }
    front = "".join(f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in facts.items() if value)
    return "\n\n".join([f"---\n{front}---", *[f"Have ready: {', '.join(others)}."] * bool(others), *steps]) + "\n"


def _servings(text: str) -> int | str:
    """Apps scale by it only where it is a bare number."""
    plain = re.fullmatch(r"(\d{1,6}) (?:servings?|people|portions?)", text)
    return int(plain[1]) if plain else text


def _takes_all(use: Use, text: str, line: str) -> bool:
    if use.amount is None or not use.is_whole:
        return use.is_whole
    (own,), listed = find_amounts(text[slice(*use.amount)])[:1], find_amounts(line)[:1]
    is_same = [(own.low, own.high, own.unit)] == [(amount.low, amount.high, amount.unit) for amount in listed]
    return is_same and text[use.amount[1] : use.span[0]] in (" ", " of ")


def _step(step: Step, uses: list[Use], lines: list[str], marked: set[int]) -> str:
    text, pieces, at = step.text or "", [], 0
    marks = [(Edit((use.amount or use.span)[0], use.span[1], _ingredient(lines[use.line])), use.line) for use in uses]
    marks += [(Edit(*time.span(), f"~{{{time[1]}%{time[2]}}}"), -1) for time in _TIME.finditer(text)]
    for mark, line in sorted(marks):
        if mark.start >= at:
            pieces += [_plain(text[at : mark.start]), mark.text]
            marked.add(line)
            at = mark.end
    return " ".join(("".join(pieces) + _plain(text[at:]) + guess_mark(step)).split())


def _ingredient(line: str) -> str:
    """ "2 cups flour, sifted" gives "@flour{2%cups}(sifted)"."""
    amount, rest = "", line
    first = next(iter(find_amounts(line)), None)
    if first and first.start == 0 and first.gap != "-" and re.match(r"[ /]", line[first.end :]):
        figures = "-".join(dict.fromkeys(_figure(value) for value in (first.low, first.high)))
        unit = f"{first.gap} {first.spelling}".split()
        if first.unit or not re.match(r"(?i)an? (?:little|few|couple|bit)|half (?:and|&)|\w+ spice", line):
            amount, rest = figures + f"%{' '.join(unit)}" * bool(unit), line[first.end :]
    other_way = re.match(r" ?/ ?[\d¼½¾][\d¼½¾/. ]*(?:fl )?[a-z]+", rest)
    notes = [other_way[0].strip("/ ")] if other_way else []
    rest = rest[other_way.end() :] if other_way else rest
    name, _, preparation = re.sub(r"\([^()]*\)", " ", rest).partition(",")
    notes += [*re.findall(r"\(([^()]*)\)", rest), preparation.strip(), "" if has_amount(line) else NO_AMOUNT]
    name = _inside(name).removeprefix("of ") or _inside(line) or "ingredient"
    note = _inside(", ".join(filter(None, notes)))
    return f"@{name}{{{amount}}}" + f"({note})" * bool(note)


def _figure(value: float) -> str:
    thirds = round(value * 3)
    return (
        f"{thirds}/3"
        if thirds % 3 and abs(value - thirds / 3) < 0.002
        else f"{round(value, 3):f}".rstrip("0").rstrip(".")
    )


def _inside(text: str) -> str:
    """Parsers differ on escapes within an ingredient, so its markup is left out."""
    return " ".join(re.sub(r"[@#~{}()\[\]|\\]|-(?=-)", " ", text).split()).lstrip("&?+-./ ")


def _plain(text: str) -> str:
    return re.sub(r"[@#~\\]|-(?=-)|\[(?=-)|^[>=(]", r"\\\g<0>", re.sub(r"^\s*(?=[>=])", "", text))
