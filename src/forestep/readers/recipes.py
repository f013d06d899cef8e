"""Recipes and guides in plain text or Markdown."""

import re
from pathlib import Path
from typing import Any

from forestep.errors import InputError, warn
from forestep.readers.blocks import split_blocks
from forestep.readers.facts import fact_fields
from forestep.readers.headings import ADDRESS, names_a_group
from forestep.readers.markup import Block
from forestep.readers.roles import Reading, read_roles
from forestep.text.lines import chances
from forestep.text.measures import find_quantity
from forestep.text.words import split_sentences

SUFFIXES = {".md", ".markdown", ".txt", ".text", ""}
MAX_RECIPE_BYTES = 2**20

_DESCRIBES = re.compile(
    r"\w+(?:ed|ly)(?:$| (?:and|or|in|into|for|to|with)\b)|\w+ly \w+(?: and \w+)?$|(?:to|for|plus|cut|at|or|about|such"
    r"|if|preferably|optional|room|beaten|torn|ground$|frozen$|skin|stems?|\w+ \w+ed$)\b"
)
_COLOURS = re.compile(r"\x1b\[[\d;]{0,20}m")  # in text that was copied from a terminal
_READ_AS = {"ingredient": "read as an ingredient", "step": "read as a step", "aside": "left out of the steps"}
_MOST_DOUBTS = 3


def read_recipe(text: str, path: Path) -> dict[str, Any]:
    fields = parse_recipe(text, str(path))
    if not (fields["steps"] or fields.get("ingredients") or fields.get("title")):
        raise InputError(f"{path}: no steps or ingredients were found in it")
    if not fields["steps"]:
        warn(f"{path}: no steps were found in it; if it has some, put a line that says Steps above them")
    return fields


def parse_recipe(text: str, where: str, *, is_description: bool = False, warns: bool = True) -> dict[str, Any]:
    """The fields of a document. A numbered or bulleted step stays whole; prose is split into sentences."""
    blocks, facts = split_blocks(_COLOURS.sub("", text), where)
    title = None if is_description else _take_title(blocks)
    readings = read_roles(blocks, is_description=is_description)
    is_bare = not is_description and not any(block.section or find_quantity(block.text[:100]) for block in blocks)
    if is_bare and all(reading.role != "step" for reading in readings):
        readings = [Reading(r.block, "aside" if r.block.kind == "note" else "step", False) for r in readings]
    if warns and (doubts := [reading for reading in readings if reading.is_doubtful]):
        _name_doubts(doubts, where)
    ingredients, steps = _collect(readings, has_list=any(block.section == "ingredients" for block in blocks))
    asides = "\n".join(reading.block.text for reading in readings if reading.role == "aside" and reading.block.text)
    named = {"title": title, "ingredients": ingredients, "description": asides} | fact_fields(facts)
    return {name: value for name, value in named.items() if value} | {"steps": steps}


def _take_title(blocks: list[Block]) -> str | None:
    """A page that was copied may have its menu above its title, and a note its photo."""
    texts = [at for at, block in enumerate(blocks[:10]) if block.text]
    at = next((at for at in texts if blocks[at].level == 1 and blocks[at].kind == "heading"), texts[0] if texts else -1)
    if at < 0 or any(block.section or block.number for block in blocks[:at]):
        at = texts[0] if texts else -1
    if at < 0 or not _is_title(blocks[at], blocks[at + 1 :]):
        return None
    return re.sub(r"^(?:title|recipe|name): ", "", blocks.pop(at).text, flags=re.IGNORECASE)


def _is_title(first: Block, rest: list[Block]) -> bool:
    if first.kind == "heading":
        is_how_to = first.text.lower().startswith("how to") and len(first.text.split()) > 3
        return is_how_to or not (first.section or (names_a_group(first.text) and not first.level))
    is_decorated = first.kind == "bullet" and not first.source[0].isascii() and first.source[0] not in "•·▢☐"
    if not (first.kind == "prose" or is_decorated) or len(first.text.split()) > 12 or first.text.endswith((".", ":")):
        return False
    odds, following = chances(first.text), rest[0] if rest else None
    if following is None:
        return False
    if first.text[0].isnumeric() and odds.name < 0.3:  # "10 Pound Cheesecake", but not "2 eggs"
        capitals = [len(re.findall(r"\b[A-Z][a-z]", block.text)) for block in (first, following)]
        return bool(following.section) or capitals[0] > 1 >= capitals[1]
    if following.section or re.match(r"(?i)(?:title|recipe|name): ", first.text):
        return True
    is_set_off = following.kind != "prose" or (following.after_gap and not all(block.after_gap for block in rest[:4]))
    is_order = odds.step > (0.99 if is_set_off or first.text.istitle() else 0.7) and " " in first.text
    if is_order or (odds.step > 0.95 and not is_set_off):
        return False
    # Among lines that are all alike, the first is as much an ingredient as the others.
    is_like_the_next = chances(following.text).ingredient > 0.5 and not following.text[:1].isnumeric()
    return is_set_off or odds.name > 0.3 or not (odds.ingredient > 0.5 and is_like_the_next)


def _name_doubts(doubts: list[Reading], where: str) -> None:
    named = [f"line {r.block.line}, {r.block.text[:60]!r}, is {_READ_AS[r.role]}" for r in doubts[:_MOST_DOUBTS]]
    others = [str(reading.block.line) for reading in doubts[_MOST_DOUBTS : 10 * _MOST_DOUBTS]]
    named += [f"check line{'s' * (len(others) > 1)} {', '.join(others)} too"] * bool(others)
    warn(f"{where}: {'; '.join(named)}; if that is wrong, put it under a line that says Ingredients or Steps")


def _collect(readings: list[Reading], *, has_list: bool) -> tuple[list[str], list[dict[str, Any]]]:
    ingredients: list[str] = []
    steps: list[dict[str, Any]] = []
    lead_in = None  # a step such as "In a bowl, mix:", which the list under it completes
    for at, (block, role, _) in enumerate(readings):
        if role == "step":
            _add_steps(steps, block)
            lead_in = block if block.text.endswith(":") else None
        elif role == "ingredient":
            if lead_in and block.line <= lead_in.line + 2 and len(steps[-1]["text"]) < 2_000:
                steps[-1]["text"] += (" " if steps[-1]["text"].endswith(":") else ", ") + block.text
                lead_in = block
                if has_list and ingredients:
                    continue
            neighbours = [r.role for r in readings[max(0, at - 1) : at + 2] if abs(r.block.line - block.line) < 3]
            ingredients += _items(block, is_alone=neighbours.count("ingredient") == 1)
    return ingredients, steps


def _items(block: Block, *, is_alone: bool) -> list[str]:
    """A line is one ingredient, unless it is a run such as "eggs, butter, salt"."""
    text = ADDRESS.sub("", block.text).strip(" -–:,") or block.text
    if block.kind != "prose":
        return [text]
    label, _, rest = text.partition(": ")
    text = rest if rest and names_a_group(label) and label.lower() != "optional" else text
    is_labelled = ":" in block.source.partition(",")[0] and ":" not in text
    items: list[str] = []
    for part in re.split(r"[,;] (?![^()]{0,100}\))(?:and )?|(?<=[a-z]),(?=\w)", text):
        if items and (_DESCRIBES.match(part) or items[-1].endswith("less")):
            items[-1] += f", {part}"
        else:
            items.append(part)
    is_run = is_labelled or is_alone or all(map(find_quantity, items)) or not any(map(find_quantity, items))
    return [item.strip(" .") for item in items if item.strip(" .")] if len(items) > 1 and is_run else [text]


def _add_steps(steps: list[dict[str, Any]], block: Block) -> None:
    if block.kind == "prose":
        steps += [{"text": block.text[words[0].start : words[-1].end]} for words in split_sentences(block.text)]
    elif block.text or block.images:
        steps.append({"text": block.text} if block.text else {})
    if block.images and steps:
        steps[-1].setdefault("images", []).extend(block.images)
