"""Which numbers in an ingredient's line or a step say how much food, and the edits that scale and convert them.

A time, a temperature, a pan's size, a can's size and an amount "for each" all stay as they are.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from forestep.text.measures import Amount, find_amounts, find_degrees
from forestep.text.state import MIXTURES
from forestep.text.units import (
    System,
    convert,
    inflected,
    is_measure,
    kind_of,
    needs_converting,
    write_amount,
    write_degrees,
)
from forestep.text.words import DETERMINERS, PREPOSITIONS, stem

PACKS = "can|tin|jar|packet|package|pkg|pack|bag|box|bottle|carton|container|tub|envelope|block"
_PACK = re.compile(rf"\)?(?: \w+)? (?:{PACKS})(?:e?s)?\b", re.IGNORECASE)
_COUNTERS = frozenset(
    map(stem, f"{PACKS}|head|stalk|rib|ear|loaf|strip|rasher|bulb|clove|slice|stick|sprig|dozen".split("|"))
)
_NOT_FOOD = re.compile(
    r"""[-%°º˚"”'x×]|\.\d| ?(?:(?:more|additional|further) )?(?:mm|cm|inch(?:es)?|in|by|x|percent|degrees?|[fc]|spice"""
    r"""|sec(?:ond)?s?|min(?:ute)?s?|h(?:ou)?rs?|h|days?|weeks?|months?|years?|times|ways|batches"""
    r"""|little|few|couple|bit|lot)\b|(?<=half) (?:and|&)|(?<=half and half)""",
    re.IGNORECASE,
)
_BEFORE_A_SIZE = re.compile(
    rf"(?:[\d½¼¾]|\b(?:an?|one|two|three|four|(?:{PACKS})(?:e?s)?))(?: ?[x×] ?| \(| )$|\b(?:per|every|each) $",
    re.IGNORECASE,
)
_BEFORE_A_COUNT = re.compile(r"(?:^\W*|[(:,+–-] ?|\b(?:of|or|plus|from|about|and|around|approx\.?) |\bx ?)$", re.I)
_EACH_AFTER = re.compile(
    r"\)? (?:each|apiece)(?! \w)|(?:(?!\b(?:min(?:ute)?|sec(?:ond)?|hour)s?\b)[^.;,])*?"  # not "2 minutes on each side"
    r"\b(?:at a time|per|(?:into|onto|on|in|to|over|of|for) each)\b",
    re.IGNORECASE,
)
_EACH_BEFORE = re.compile(r"\beach\b[^.;,]*\bwith (?:about )?$", re.IGNORECASE)
_PHRASE = re.compile(r"(?: ?\([^)]*\)|(?: ?x)? [\d½¼¾][^ ]*)?(?: of(?: the)?)?((?: [^\W\d_][\w'’-]*){1,6})")
_DESCRIBES = re.compile(rf"\w+(?:ed|ly)|beaten|large|medium|small|big|whole|fresh|ripe|more|(?:{PACKS}|clove)s?")
_PHRASE_ENDS = PREPOSITIONS | DETERMINERS | {"and", "or", "plus", "then"}


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class _Group(NamedTuple):
    """One amount, in each of the ways that it is given: "200g/7oz" or "1 cup (240 ml)"."""

    ways: list[Amount]
    end: int


def edited(text: str, edits: list[Edit]) -> str:
    pieces, at = [], 0
    for edit in edits:
        pieces += [text[at : edit.start], edit.text]
        at = edit.end
    return "".join(pieces) + text[at:]


@dataclass(frozen=True)
class Rewriter:
    factor: float
    system: System | None
    words: frozenset[str]  # the stems in the list of ingredients
    foods: frozenset[str]  # those that a name ends on
    counted: frozenset[str]  # those of them that the list counts, as it does eggs

    def line(self, text: str) -> list[Edit]:
        edits: list[Edit] = []
        is_packed = False  # after "2 cans", every weight is one can's
        for at, group in enumerate(_groups(text)):
            first, before = group.ways[0], _before(text, group)
            if is_measure(first.unit):
                is_size = is_packed or _is_size(text, group)
                if is_size and first.start == 0 and self.factor != 1:  # "400g tin of tomatoes"
                    edits.append(Edit(0, 0, f"{write_amount(Amount(0, 0, 1, 1, None, '', ''), self.factor, None)} × "))
                edits += self._measure(text, group, scales=not is_size)
            elif _BEFORE_A_COUNT.search(before) and (at == 0 or not _is_article(text, first) or first.unit):
                is_leading = not before and re.match(r" ?[x×] ?\d|[a-z]{2}\b(?<!cm|mm|in)", text[first.end :])
                is_aside = _is_article(text, first) and before and not before.endswith("of ") and not first.unit
                if first.low and not is_aside and (is_leading or not _NOT_FOOD.match(text, first.end)):
                    edits += self._count(text, first, _phrase(text, first))
                    is_packed = any(_PACK.match(" " + word[0]) for word in _phrase(text, first)[:2])
                    is_packed |= bool(_PACK.match(" " + first.spelling))
        return _in_order(edits)

    def step(self, text: str) -> list[Edit]:
        edits = list(self._temperatures(text))
        for group in _groups(text):
            first, before = group.ways[0], _before(text, group)
            is_each = bool(_EACH_AFTER.match(text[group.end : group.end + 120]) or _EACH_BEFORE.search(before))
            if is_measure(first.unit):
                if not _is_article(text, first) or text.startswith(" of ", first.end):  # not "in a cup"
                    edits += self._measure(text, group, scales=not (is_each or _is_size(text, group)))
            elif not is_each and not before.endswith("into ") and (words := self._food_after(text, first)):
                edits += self._count(text, first, words)
        return _in_order(edits)

    def _food_after(self, text: str, amount: Amount) -> list[re.Match[str]]:
        """The words that a count in a step counts, if they name an ingredient."""
        is_share = amount.high < 1 and re.match(r" (?:of|the)\b", text[amount.end : amount.end + 5])
        is_no_number = text[amount.start : amount.end].lower() in ("third", "quarter")  # "quarter onions"
        if is_share or is_no_number or _NOT_FOOD.match(text, amount.end):
            return []
        words = _phrase(text, amount)
        is_article = _is_article(text, amount) and amount.unit in (None, "piece", "slice", "sheet")
        fitting = takewhile(lambda word: stem(word[0]) in self.words or _DESCRIBES.fullmatch(word[0]), words)
        named = [at for at, word in enumerate(fitting) if stem(word[0]) in (self.counted if is_article else self.foods)]
        following = words[named[-1] + 1 : named[-1] + 2] if named else []
        if not named or any(stem(word[0]) in MIXTURES for word in following):
            return []
        return words[: named[-1] + 1] + [word for word in following if stem(word[0]) in _COUNTERS]

    def _measure(self, text: str, group: _Group, *, scales: bool) -> list[Edit]:
        factor, first = self.factor if scales else 1, group.ways[0]
        is_tin = first.unit == "cup" and _is_size(text, group)  # "a 12-cup muffin tin"
        if not is_tin and any(needs_converting(way.unit, self.system) for way in group.ways):
            own = next((way for way in group.ways if not needs_converting(way.unit, self.system)), first)
            return [Edit(first.start, group.end, write_amount(own, factor, self.system))]
        return [Edit(way.start, way.end, write_amount(way, factor, None)) for way in group.ways if factor != 1]

    def _count(self, text: str, amount: Amount, words: list[re.Match[str]]) -> list[Edit]:
        if self.factor == 1:
            return []
        edits = [Edit(amount.start, amount.end, write_amount(amount, self.factor, None))]
        is_plural = amount.high * self.factor > 1
        if words and not amount.unit and is_plural != (amount.high > 1) and not text.startswith(" of ", amount.end):
            noun = next((word for word in words[:3] if stem(word[0]) in _COUNTERS), None)
            noun = noun or next((word for word in words[::-1] if not re.search(r"(?:[^e]ed|ly)$", word[0])), None)
            edits += [Edit(*noun.span(), inflected(noun[0], is_plural))] if noun else []
        return edits

    def _temperatures(self, text: str) -> Iterator[Edit]:
        """The recipe's own figure stays beside the converted one. A step that gives both is left alone."""
        found = find_degrees(text)
        if self.system and {scale for *_, scale in found} == {"F" if self.system == "metric" else "C"}:
            for start, end, value, _ in found:
                values = [value, *map(float, re.findall(r"(?<=\d)(?: ?[-–] ?| to )(\d+)", text[start:end]))]
                converted = "–".join(write_degrees(own, self.system) for own in values)
                yield Edit(start, end, f"{converted} ({text[start:end]})")


def _groups(text: str) -> list[_Group]:
    groups: list[_Group] = []
    for amount in find_amounts(text):
        if groups and (kind := kind_of(amount.unit)) and (last := groups[-1].ways[-1]).unit and is_measure(last.unit):
            gap, ways = text[last.end : amount.start], groups[-1].ways
            if not gap.strip() and kind == kind_of(last.unit) and amount.unit:  # "1 lb 2 oz"
                more = convert(amount.low, amount.unit, last.unit)
                whole = last._replace(end=amount.end, low=last.low + more, high=last.high + more)
                groups[-1] = _Group([*ways[:-1], whole], amount.end)
                continue
            is_bracketed = gap.strip() == "(" and text.startswith(")", amount.end)
            if is_bracketed or gap.strip(" .") == "/":
                groups[-1] = _Group([*ways, amount], amount.end + is_bracketed)
                continue
        groups.append(_Group([amount], amount.end))
    return groups


def _before(text: str, group: _Group) -> str:
    return text[max(0, group.ways[0].start - 80) : group.ways[0].start]


def _is_article(text: str, amount: Amount) -> bool:
    return bool(re.match(r"an?\b(?! half| quarter| third)", text[amount.start : amount.end], re.IGNORECASE))


def _is_size(text: str, group: _Group) -> bool:
    """Of a can, a steak or a pan, as in "2 (8 ounce) steaks" and "a 2-quart dish"."""
    first, before, after = group.ways[0], _before(text, group), text[group.end : group.end + 40]
    if first.gap == "-" or re.match(r"\)? (?:each|apiece)(?! \w)", after):
        return True
    if after.startswith(" of ") or (first.high < 1 and before.lower().endswith("a ")):  # "a 1/2 cup sugar"
        return False
    is_spoon = first.unit in ("cup", "tablespoon", "teaspoon")
    return bool(_BEFORE_A_SIZE.search(before) or (_PACK.match(after) and not is_spoon))


def _phrase(text: str, amount: Amount) -> list[re.Match[str]]:
    """The words that name what is counted, past any size."""
    phrase = _PHRASE.match(text, amount.end)
    words = list(re.compile(r"\S+").finditer(text, *phrase.span(1))) if phrase else []
    return words[: next((at for at, word in enumerate(words) if word[0].lower() in _PHRASE_ENDS), None)]


def _in_order(edits: list[Edit]) -> list[Edit]:
    kept: list[Edit] = []
    for edit in sorted(edits):
        if not kept or edit.start >= kept[-1].end:
            kept.append(edit)
    return kept
