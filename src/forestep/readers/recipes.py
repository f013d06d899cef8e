"""Recipes and guides in plain text or Markdown."""

import re
import warnings
from pathlib import Path
from typing import Any

from forestep.errors import ForestepWarning, InputError
from forestep.files import read_text
from forestep.readers.blocks import Block, split_blocks
from forestep.text.measures import find_duration, find_quantity
from forestep.text.words import split_sentences

SUFFIXES = {".md", ".markdown", ".txt", ".text", ""}
MAX_RECIPE_BYTES = 2**20

_FACT = re.compile(
    r"(?:serves|servings?|yields?|makes|(?:prep|cook|total)(?:ing|aration)? time)\b(?::.{0,40}| (?:about )?\d.{0,20})",
    re.IGNORECASE,
)
# A first word with an object after it: "Crack the eggs", "Stir in the milk", but not "Butter for the pan".
_COMMAND = re.compile(r"[^\W\d]+(?: (?!of |for |from )\w+){0,2} (?:the|them|it|everything|until|into)\b", re.IGNORECASE)


def read_recipe(path: Path) -> dict[str, Any]:
    fields = parse_recipe(read_text(path, MAX_RECIPE_BYTES), str(path))
    if not any(fields.values()):
        raise InputError(f"{path}: no steps or ingredients were found in it")
    if not fields["steps"]:
        message = f"{path}: no steps were found in it; if it has some, put a line that says Steps above them"
        warnings.warn(message, ForestepWarning, stacklevel=2)
    return fields


def parse_recipe(text: str, where: str) -> dict[str, Any]:
    """The fields of a document. A numbered or bulleted step stays whole; prose is split into sentences."""
    blocks = [block for block in split_blocks(text, where) if block.kind != "aside"]
    fields: dict[str, Any] = {}
    if _is_title(blocks):
        fields["title"] = re.sub(r"^(?:title|recipe): ", "", blocks.pop(0).text, flags=re.IGNORECASE)
    ingredients, steps = _sort_blocks([block for block in blocks if not _FACT.fullmatch(block.text)])
    return fields | ({"ingredients": ingredients} if ingredients else {}) | {"steps": steps}


def _sort_blocks(blocks: list[Block]) -> tuple[list[str], list[dict[str, Any]]]:
    """The ingredients and the steps."""
    has_method = any(block.section == "steps" for block in blocks)
    is_numbered = any(block.kind == "numbered" for block in blocks)
    section, last_number = "aside" if has_method else "opening", 0
    ingredients: list[str] = []
    steps: list[dict[str, Any]] = []
    for block, is_measured in zip(blocks, _in_measured_list(blocks), strict=True):
        if section == "aside" and last_number and block.number == last_number + 1:
            section = "steps"  # a tip came in the middle of the list
        if block.kind == "heading":
            # An unknown heading, such as "For the sauce", carries its section on.
            section = block.section or ("steps" if section == "aside" and steps and block.level else section)
        elif is_measured and section != "tools" and (section != "aside" or not steps):
            ingredients += _items(block)
        elif section in ("opening", "ingredients", "tools") and _is_item(block, section, has_method, is_numbered):
            ingredients += _items(block) if section != "tools" else []
        elif section != "aside" and (section == "steps" or block.kind != "prose" or not is_numbered):
            section, last_number = "steps" if block.text else section, block.number or last_number
            _add_steps(steps, block)
    return ingredients, steps


def _in_measured_list(blocks: list[Block]) -> list[bool]:
    """Whether each block is in a list that is mostly amounts and has no command: ingredients, wherever it stands."""
    runs: list[list[Block]] = []
    for block in blocks:
        starts_anew = block.number == 1 or (block.kind == "prose" and block.after_gap)
        if not runs or block.kind != runs[-1][-1].kind or starts_anew:
            runs.append([])
        runs[-1].append(block)
    found = []
    for run in runs:
        is_measured = 2 * sum(bool(find_quantity(block.text)) for block in run) >= max(2, len(run))
        is_list = all(block.text and not block.images and not _is_command(block.text) for block in run)
        found += [is_measured and is_list and not any(block.text.endswith(".") for block in run)] * len(run)
    return found


def _is_command(text: str) -> bool:
    return not find_quantity(text) and bool(_COMMAND.match(text) or find_duration(re.split("[,(]", text)[0]))


def _is_title(blocks: list[Block]) -> bool:
    if not blocks or blocks[0].section or not blocks[0].text:
        return False
    first, rest = blocks[0], blocks[1:]
    if first.kind != "prose":
        return first.kind == "heading"
    is_short = len(first.text.split()) <= 12 and not first.text.endswith(".") and not first.text[0].isdigit()
    # Among unpunctuated lines, the first is as much a step as the others.
    return is_short and any(block.kind != "prose" or block.text.endswith(".") for block in rest)


def _is_item(block: Block, section: str, has_method: bool, is_numbered: bool) -> bool:
    """Whether a block that comes before any step is an ingredient or a tool."""
    if not block.text:
        return False
    if section != "opening" and has_method:
        return True
    if block.kind == "numbered":
        return False
    if block.kind == "bullet" and is_numbered:
        return True
    if _is_command(block.text):
        return False
    is_sentence = block.text.endswith((".", "!")) and len(block.text.split()) > 1
    if section == "opening":
        return not is_sentence and (block.text[0].isnumeric() or (is_numbered and len(block.text.split()) <= 3))
    return not is_sentence or block.kind == "bullet" or block.text[0].isnumeric() or block.text[0].islower()


def _items(block: Block) -> list[str]:
    """A line is one ingredient, unless it is a run such as "eggs, butter, salt"."""
    parts = [part.strip(" .") for part in re.split(r"[,;] (?:and )?", block.text)]
    describes = any(re.match(r"\w+(?:ed|ly)\b$|\w+ly |(?:to|for|plus|cut|at|or) ", part) for part in parts[1:])
    return parts if block.kind == "prose" and len(parts) > 1 and not describes else [block.text]


def _add_steps(steps: list[dict[str, Any]], block: Block) -> None:
    if block.kind == "prose":
        steps += [{"text": block.text[words[0].start : words[-1].end]} for words in split_sentences(block.text)]
    elif block.text or block.images:
        steps.append({"text": block.text} if block.text else {})
    if block.images and steps:
        steps[-1]["images"] = steps[-1].get("images", []) + block.images
