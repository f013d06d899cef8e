"""A recipe's lines, joined into headings, list items and paragraphs."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from forestep.document import MAX_STEP_CHARACTERS
from forestep.errors import InputError
from forestep.readers.facts import Facts, facts_in, servings_in
from forestep.readers.headings import CLUTTER, PROMOTION, names_a_group
from forestep.readers.markup import Block, marked_lines
from forestep.text.lines import chances, ends_in_the_air, opens_a_sentence
from forestep.text.measures import find_quantity

_ENDS = (".", "!", "?")
_ONLY_NAMES = re.compile(r"(?:make|prepare|prep|assemble|finish|the|for|to)\b|\S*$|\w+ing\b", re.IGNORECASE)


def split_blocks(text: str, where: str) -> tuple[list[Block], Facts]:
    lines, facts = _take_facts([line for line in marked_lines(text, where) if not _is_clutter(line)])
    blocks: list[Block] = []
    for new in _with_headings(list(_with_numbers(lines))):
        if blocks and _continues(blocks[-1], new):
            _extend(blocks[-1], new)
            if len(blocks[-1].text) > MAX_STEP_CHARACTERS:
                raise InputError(f"{where}: past the limit of {MAX_STEP_CHARACTERS} characters, near line {new.line}")
        else:
            blocks.append(new)
    return blocks, facts


def _is_clutter(line: Block) -> bool:
    return line.kind != "numbered" and len(line.text) < 100 and bool(CLUTTER.fullmatch(line.text))


def _take_facts(lines: list[Block]) -> tuple[list[Block], Facts]:
    kept: list[Block] = []
    facts: Facts = {}
    found: Facts = {}
    is_taken = False
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        if is_taken:
            is_taken = False
            continue
        among = bool(found) and (":" in line.text or set(found) != {"servings"})
        found = {} if line.kind == "numbered" else facts_in(line.text, follows_fact=among)
        if not found and following and following.kind == "prose" and 0 < len(line.text) < 20:
            # A page that is copied has the value under its label.
            found = facts_in(f"{line.text.rstrip(':')}: {following.text}", follows_fact=among)
            is_taken = bool(found := found if line.kind != "numbered" and not re.search(r"\d", line.text) else {})
        if line.section == "ingredients" or not kept:
            facts = servings_in(line.text) | facts
        facts = found | facts
        kept += [] if found else [line]
    return kept, facts


def _with_numbers(lines: list[Block]) -> Iterator[Block]:
    """Finds the steps whose numbers have no mark, and the numbers that only look like a step's."""
    last, amount, before = 0, None, None
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        bare = re.fullmatch(r"(\d{1,3})(?: ([A-Z].*))?", line.text) if line.kind == "prose" else None
        words = bare and (bare[2] or (following and following.text))
        if amount and line.kind in ("prose", "bullet"):
            line, amount = replace(amount, text=f"{amount.text} {line.text}", source=line.source), None
        elif bare and words and int(bare[1]) in (1, last + 1) and _is_a_step(words, line, before):
            line = replace(line, kind="numbered", text=bare[2] or "", number=int(bare[1]))
        elif line.kind == "numbered" and line.number not in (0, 1, last, last + 1) and _is_cut(before, line):
            line = replace(line, kind="prose", text=line.source, number=0)
        elif line.kind == "heading" and line.text[:1].islower() and not line.level and _is_cut(before, line):
            line = replace(line, kind="prose")
        if following and following.kind == "prose" and _is_only_an_amount(line) and not _is_cut(before, line):
            amount = line
        else:
            last, before = line.number or last, line
            yield line


def _is_a_step(words: str, line: Block, before: Block | None) -> bool:
    """Whether the words after a bare number are a step, and not an ingredient or the rest of a sentence."""
    is_expected = words.endswith(_ENDS) or (before is not None and before.section == "steps")
    share = chances(words).step + chances(words).remark
    is_wrapped = _is_cut(before, line) and not (line.text.isdecimal() and words[0].isupper())
    return share > (0.1 if is_expected else 0.7) and not is_wrapped


def _is_only_an_amount(line: Block) -> bool:
    quantity = find_quantity(line.text) if line.kind in ("prose", "bullet") and len(line.text) < 20 else None
    return quantity is not None and quantity.text == line.text and quantity.unit not in ("clove", "sheet")


def _is_cut(before: Block | None, line: Block) -> bool:
    """Whether the line before stops in the middle of a sentence."""
    if before is None or before.kind == "heading" or line.after_gap or before.source.endswith((*_ENDS, ":")):
        return False
    return ends_in_the_air(before.source) or (len(before.source) > 30 and chances(before.text).ingredient < 0.5)


def _with_headings(lines: list[Block]) -> Iterator[Block]:
    """Finds the headings that have no mark, and the steps that are written as headings."""
    for at, (line, following) in enumerate(pairwise([*lines, None])):
        assert line
        may_head = line.kind == "prose" or (line.kind == "bullet" and line.text.startswith("For the "))
        if may_head and following and _heads(line, following):
            line.kind = "heading"
        elif line.kind == "heading" and not line.section and (at or not line.level) and _is_an_order(line.text):
            if following and following.kind != "heading" and chances(following.text).ingredient > 0.5:
                line.kind = "prose"
            elif following is None or following.kind in ("heading", "prose"):  # over a list, it only names the list
                line.kind = "numbered"
        if line.kind == "heading":
            line.text = line.text.rstrip(":")
        yield line


def _heads(line: Block, following: Block) -> bool:
    if line.text.endswith(_ENDS) or line.images or not 0 < len(line.text.split()) <= 5 or find_quantity(line.text):
        return False
    if not line.text[0].isupper():
        return False
    is_shouted = line.text.isupper() and following.text[:1].isalnum() and not following.text.isupper()
    opens_a_list = following.kind == "bullet" or (following.number == 1 and chances(line.text).ingredient < 0.5)
    is_set_off = (is_shouted or opens_a_list) and line.after_gap and not _is_an_order(line.text)
    return names_a_group(line.text) or is_set_off


def _is_an_order(text: str) -> bool:
    return not _ONLY_NAMES.match(text) and chances(text).step > 0.9


def _continues(last: Block, new: Block) -> bool:
    """Whether a line carries on the block before it: a wrapped line, or the body under "Step 1"."""
    if last.kind == "heading" or new.kind in ("heading", "note") or new.line == last.line:
        return False
    is_indented = new.indent > last.indent
    if new.kind == "numbered":
        return False
    if last.kind == "numbered" and (not last.text or last.level or is_indented):
        return True
    if new.kind == "bullet" or new.after_gap or (last.source.endswith(_ENDS) and PROMOTION.search(new.text)):
        return False
    if not new.text:
        return last.kind != "prose"
    if last.kind == "numbered":
        return not (new.text[0].isupper() and chances(last.text).ingredient > 0.9)
    if is_indented and last.kind == "bullet":
        return True
    if last.source.endswith((*_ENDS, ":")):
        return False
    if ends_in_the_air(last.source):
        return True
    # Short lines are a list, whatever their case. A long one that stops in mid-sentence was wrapped.
    if len(last.text) <= 30 or last.text.istitle() or chances(last.text).step + chances(last.text).remark < 0.5:
        return new.text.startswith("(")
    if find_quantity(new.text) and last.line == 1 and chances(new.text).ingredient > 0.95:  # under a long title
        return False
    is_small = not new.text[0].isupper() and last.text[:1].isupper()
    return is_small or (len(last.source) > 50 and not opens_a_sentence(new.text))


def _is_a_name_for(opening: str, body: str) -> bool:
    is_brief = 0 < len(opening.split()) <= 4 and opening[-1].isalpha() and not ends_in_the_air(opening)
    return is_brief and body[:1].isupper() and opens_a_sentence(body)


def _extend(last: Block, new: Block) -> None:
    if last.level and new.text and not last.text.endswith(_ENDS) and not last.has_body:
        # "## Step 2: Rinse the rice" is a sentence of the step, but "## Step 2: The sauce" only names it.
        only_names = re.fullmatch(r"(?:the|for) .*|\S*", last.text, re.IGNORECASE)
        last.text = "" if only_names else last.text.rstrip(":") + "."
    elif last.kind == "numbered" and _is_a_name_for(last.text, new.text):
        last.text += "."
    joint = ", " if new.kind == "bullet" and last.has_body and last.text[-1:].isalnum() else " "
    last.text = f"{last.text}{joint}{new.text}".strip()
    last.has_body |= bool(new.text)
    last.images += new.images
    last.source = new.source
