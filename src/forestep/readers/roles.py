"""Which blocks of a recipe are ingredients, which are steps, and which are neither.

A block's words, its form and the heading over it each give a log-chance to every role. The reading with the best total
wins, where a change of role costs less at a heading or a gap than in the middle of a list.
"""

import math
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from forestep.readers.headings import ADDRESS, PROMOTION, names_a_group
from forestep.readers.markup import Block
from forestep.text.lines import chances
from forestep.text.measures import find_quantity

Role = Literal["ingredient", "step", "aside"]
_ROLES: tuple[Role, ...] = ("ingredient", "step", "aside")
_NEVER = -1000.0
# For an ingredient, a step and an aside.
_PRIORS = {
    "preface": (-7, -9, 0),  # above a heading for the ingredients
    "opening": (1, -3, 0),  # above ingredients that have none
    "unmarked": (-1, 0, -1),
    "ingredients": (0.5, 0, -1),  # steps may follow, with no heading of their own
    "only ingredients": (5, 0, 0),
    "tools": (_NEVER, 0, 1),
    "steps": (-3, 0, _NEVER),
    "notes": (_NEVER, _NEVER, 0),
}


class Reading(NamedTuple):
    block: Block
    role: Role
    is_doubtful: bool


class _Placed(NamedTuple):
    block: Block
    zone: str
    heading: Block | None  # the one just above it


def read_roles(blocks: list[Block], *, is_description: bool) -> list[Reading]:
    """Headings have none. A video's description is mostly other things, so more of it is taken for asides."""
    placed = list(_zones(blocks, is_description))
    # Talk is left out only where there is a list to prefer it to: "I crack the eggs" may be all the steps there are.
    last_listed = max((block.line for block in blocks if block.section or _is_listed(block)), default=0)
    last_numbered = max((block.line for block in blocks if block.number), default=math.inf)
    totals, paths = [0.0, 0.0, 0.0], []
    for before, here in zip([None, *placed], placed, strict=False):
        scores = _scores(here, is_description)
        if is_description:
            scores[2] += 6 * (here.block.line > last_numbered and here.zone == "steps")
        elif here.block.line >= last_listed and here.zone in ("unmarked", "ingredients") and scores[1] > _NEVER:
            scores[2] = _NEVER
        cost = _cost_of_change(before.block, here.block) if before and not here.heading else 0
        # Ingredients seldom follow steps: the way back costs four times as much.
        offers = [
            max((totals[old] - cost * (4 if (old, new) == (1, 0) else old != new), old) for old in range(3))
            for new in range(3)
        ]
        totals = [total + score for (total, _), score in zip(offers, scores, strict=True)]
        paths.append([old for _, old in offers])
    readings, role = [], totals.index(max(totals))
    for here, path in zip(placed[::-1], paths[::-1], strict=True):
        readings.append(Reading(here.block, _ROLES[role], _is_doubtful(here, _ROLES[role])))
        role = path[role]
    return readings[::-1]


def _is_listed(block: Block) -> bool:
    return block.kind in ("numbered", "bullet") or _is_measured(block)


def _is_measured(block: Block) -> bool:
    if block.kind == "heading" or re.match(r"\d{1,2}:\d\d\b", block.text):  # a chapter's time is no amount
        return False
    return bool(find_quantity(block.text[:100])) and chances(block.text).ingredient > 0.5


def _zones(blocks: list[Block], is_description: bool) -> Iterator[_Placed]:
    sections = {block.section for block in blocks}
    has_method, is_numbered = "steps" in sections, any(block.number for block in blocks)
    zone, level, heading, number = _first_zone(blocks, is_description), 0, None, 0
    resumed, is_brief, has_steps, previous = zone, False, has_method, None
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if block.kind == "heading":
            is_group = names_a_group(block.text) or not block.text or (following and _is_measured(following))
            if section := block.section:
                resumed = zone if zone != "notes" else resumed
                zone, level = "only ingredients" if section == "ingredients" and has_method else section, block.level
                # "Tip:" speaks of one paragraph. So does "Notes:", where the steps must be still to come.
                is_single = re.search(r"\b(?:note|tip|hint)$", block.text, re.IGNORECASE)
                is_brief = not block.level and bool(is_single or not (has_steps or is_description))
            elif is_description and not is_group and zone != "preface" and not (following and following.number):
                zone, is_brief = "notes", False
            elif zone in ("steps", "notes") and (0 < block.level <= level or (zone == "notes" and is_group)):
                zone = "steps" if zone == "steps" and is_group else "unmarked"
            heading = block
            continue
        if zone == "notes" and previous:
            is_over = is_brief and not heading and (block.after_gap or block.kind != previous.kind)
            if (number and block.number == number + 1) or is_over:
                zone = resumed
        if zone == "opening" and (_is_listed(block) or chances(block.text).ingredient > 0.9):
            zone = "unmarked"
        is_sure = zone == "ingredients" and ((heading and heading.section) or (block.kind == "bullet" and is_numbered))
        yield _Placed(block, "notes" if block.kind == "note" else "only ingredients" if is_sure else zone, heading)
        number = block.number if block.number and zone != "notes" else number
        has_steps = has_steps or (zone != "notes" and chances(block.text).step > 0.9)
        heading, previous = None, block


def _first_zone(blocks: list[Block], is_description: bool) -> str:
    first = next((at for at, block in enumerate(blocks) if block.section == "ingredients" or _is_measured(block)), None)
    has_steps = first is not None and any(
        block.section == "steps" or (block.kind != "heading" and chances(block.text).step > 0.9)
        for block in blocks[first:]
    )
    if is_description or (first is not None and has_steps and any(b.section == "ingredients" for b in blocks)):
        return "preface"
    return "opening" if has_steps or any(block.section == "steps" for block in blocks) else "unmarked"


def _scores(placed: _Placed, is_description: bool) -> list[float]:
    block, zone = placed.block, placed.zone
    text = ADDRESS.sub("", block.text).strip()
    if not block.text:
        return [_NEVER, 0, 0 if zone in ("preface", "opening", "notes") else -9]  # a photo
    odds, is_measured = chances(text), _is_measured(block)
    is_advert = not text or PROMOTION.search(text) or (text != block.text and is_description)
    may_be_one = not block.number if is_description else block.kind == "prose" and (odds.step < 0.9 or not text)
    if is_advert and may_be_one and not is_measured:
        return [_NEVER, _NEVER, 0]
    thing, aside = odds.ingredient + odds.name / 2, odds.remark + odds.name / 2 + 0.02
    jotted = 0 if is_measured else odds.ingredient / 50  # "eggs in" is a step, among steps
    shares = (thing, odds.step + jotted + (odds.remark + odds.name) / 10, aside + thing * (zone == "tools"))
    is_sentence = text.endswith((".", "!", "?")) and len(text.split()) > 1
    is_numbered = block.kind == "numbered"
    form = (is_measured - 2 * is_sentence - 4 * bool(block.images), 2 * is_numbered, -2 * is_numbered)
    is_listed = is_numbered or (is_measured and (is_description or block.kind == "bullet"))
    priors = list(_PRIORS["unmarked" if zone == "preface" and is_listed else zone])
    if is_description:
        priors = [min(priors[0], 1.5), priors[1] - 2 * (zone != "steps"), max(priors[2], -1)]
    elif zone == "steps" and is_numbered:
        priors[0] = _NEVER
    return [math.log(max(share, 0.002)) + sum(rest) for share, *rest in zip(shares, form, priors, strict=True)]


def _cost_of_change(before: Block, block: Block) -> float:
    if before.number and block.number == before.number + 1:
        return 8
    if block.kind != before.kind or block.number == 1:
        return 0.5
    return 1.5 if block.after_gap or before.text.count(",") > 1 else 3.5


def _is_doubtful(placed: _Placed, role: Role) -> bool:
    """Whether its words say otherwise, and no heading settles it."""
    block, odds = placed.block, chances(placed.block.text)
    if not block.text or block.kind == "note" or PROMOTION.search(block.text) or ADDRESS.search(block.text):
        return False
    if role == "ingredient":
        return odds.step + odds.remark > 0.95
    if role == "step":
        return _is_measured(block) and block.kind != "numbered" and not block.text.endswith(".")
    if placed.zone in ("notes", "tools"):
        return block.kind == "prose" and odds.step > 0.9
    return placed.zone not in ("preface", "opening") or odds.step > 0.5 or odds.ingredient > 0.9
