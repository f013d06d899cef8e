"""Recipes and guides in plain text or Markdown."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

from forestep.document import MAX_STEP_CHARACTERS, MAX_STEPS
from forestep.errors import InputError
from forestep.files import read_text
from forestep.language.measures import find_quantity
from forestep.language.words import split_sentences

SUFFIXES = {".md", ".markdown", ".txt", ".text", ""}
MAX_RECIPE_BYTES = 2**20

_SECTIONS = {
    "ingredients": r"ingredients?(?: list)?|(?:what )?you(?:['’]ll| will)? need|materials|supplies|parts|shopping list",
    "steps": r"steps|method|directions?|instructions?|preparation|procedure|how to make(?: it)?|what to do",
    "tools": r"tools|equipment|utensils",
    "aside": r"(?:recipe |cook['’]s )?(?:notes?|tips?)|nutrition(?:al)?(?: facts| information)?|sources?|credits?",
}
_NUMBER = re.compile(
    r"(?:step ?\d{1,4}\b ?[.):–—-]?|\(?\d{1,4}\)|\d{1,4}[.:](?!\d)|\d{1,4} [-–—](?= \D))\s*", re.IGNORECASE
)
_BULLET = re.compile(r"(?:[-*+–—](?:\s+|(?=[^\W\d_])(?<!\*))|[•·▪◦‣●▢☐□]\s*)(?:\[[ xX]\]\s*)?")
_FACT = re.compile(
    r"(?:serves|servings?|yields?|makes|(?:prep|cook|total)(?:ing|aration)? time)\b(?::.{0,40}| (?:about )?\d.{0,20})",
    re.IGNORECASE,
)
_RULE = re.compile(r"([-=*_])(?: ?\1){2,}")
_MARKDOWN = MarkdownIt("commonmark", {"html": False})


@dataclass
class _Block:
    kind: str  # heading, numbered, bullet or prose
    text: str
    level: int = 0
    images: list[str] = field(default_factory=list)


def read_recipe(path: Path) -> dict[str, Any]:
    """The fields of a document. A numbered or bulleted step stays whole; prose is split into sentences."""
    blocks = _blocks(read_text(path, MAX_RECIPE_BYTES), str(path))
    fields: dict[str, Any] = {}
    if _is_title(blocks):
        fields["title"] = re.sub(r"^(?:title|recipe): ", "", blocks.pop(0).text, flags=re.IGNORECASE)
    named = {_section(block) for block in blocks}
    is_numbered = any(block.kind == "numbered" for block in blocks)
    section = "aside" if "steps" in named else "opening"
    ingredients: list[str] = []
    steps: list[dict[str, Any]] = []
    for block in blocks:
        if block.kind == "heading":
            # An unknown heading, such as "For the sauce", carries its section on.
            section = _section(block) or ("steps" if section == "aside" and steps and block.level else section)
        elif _FACT.fullmatch(block.text):
            continue
        elif section in ("opening", "ingredients", "tools") and _is_item(block, section, named, is_numbered):
            ingredients += _items(block) if section != "tools" else []
        elif section != "aside" and (section == "steps" or block.kind != "prose" or not is_numbered):
            section = "steps" if block.text else section
            _add_steps(steps, block)
    if not steps and not ingredients and not fields:
        raise InputError(f"{path}: no steps or ingredients were found in it")
    return fields | ({"ingredients": ingredients} if ingredients else {}) | {"steps": steps}


def _blocks(text: str, where: str) -> list[_Block]:
    lines = re.sub(r"\A---\n(?:\w+:.*\n|\s+\S.*\n)+---\n|<!--[^>]*-->", "", text).split("\n")
    if len(lines) > 10 * MAX_STEPS or max(map(len, lines)) > 5 * MAX_STEP_CHARACTERS:
        raise InputError(
            f"{where}: past the limit of {10 * MAX_STEPS} lines, or {5 * MAX_STEP_CHARACTERS} characters a line"
        )
    blocks: list[_Block] = []
    before = ""
    for raw in lines:
        line = " ".join(raw.replace("\u200b", "").lstrip("> ").split())
        if _RULE.fullmatch(line):
            if before and blocks and blocks[-1].kind == "prose" and not blocks[-1].text.endswith("."):
                blocks[-1].kind, blocks[-1].level = "heading", 1 if line[0] == "=" else 2
            line = ""
        elif line:
            new = _classify(line)
            last = blocks[-1] if blocks else None
            if last and _continues(last, new[0], before, indented=raw[0] in " \t"):
                last.text = f"{last.text} {new[0].text}".strip()
                last.images += new[0].images
            else:
                blocks += new
        before = line
    return blocks


def _classify(line: str) -> list[_Block]:
    hashes = len(line) - len(line.lstrip("#"))
    bullet = None if hashes else _BULLET.match(line)
    is_bold = bool(re.fullmatch(r"(\*\*|__)[^*_]+[^*_.!]\1:?", line))
    text, images = _plain(line[bullet.end() :] if bullet else line.strip("# ") if hashes else line)
    if number := _NUMBER.match(text):
        # "## Step 2: The sauce" names a step, and the step itself follows.
        return [_Block("numbered", "" if hashes or is_bold else text[number.end() :], hashes or is_bold, images)]
    label, colon, rest = text.partition(":")
    if (
        not bullet
        and colon
        and rest.strip()
        and _section(_Block("heading", label)) in ("ingredients", "steps", "tools")
    ):
        return [_Block("heading", label), *_classify(rest.strip())]
    is_label = text.endswith(":") and len(text.split()) <= 6
    if hashes or (not bullet and (is_bold or is_label or _section(_Block("heading", text)))):
        return [_Block("heading", text.rstrip(":"), hashes)]
    return [_Block("bullet" if bullet else "prose", text, images=images)]


def _plain(line: str) -> tuple[str, list[str]]:
    """The words of a line of Markdown, and the local pictures that it shows."""
    tokens = _MARKDOWN.parseInline(line)[0].children or []
    sources = [str(token.attrs["src"]) for token in tokens if token.type == "image"]
    images = [unquote(source) for source in sources if source and not re.match(r"\w\w+:|//", source)]
    words = "".join(token.content for token in tokens if token.type in ("text", "text_special", "code_inline"))
    return " ".join(words.split()), [urlsplit(image).path if "?" in image else image for image in images]


def _continues(last: _Block, new: _Block, line_before: str, *, indented: bool) -> bool:
    """Whether a line carries on the block before it: a wrapped line, or the body under "Step 1"."""
    if last.kind == "heading" or new.kind in ("heading", "numbered"):
        return False
    if last.kind == "numbered" and (not last.text or last.level or indented):
        return True
    if new.kind == "bullet" or not line_before:
        return False
    if last.kind == "numbered" or (indented and last.kind == "bullet"):
        return True
    if not new.text or line_before.endswith((".", "!", "?")):
        return False
    # Short lines are a list, whatever their case. A long one that stops in mid-sentence was wrapped.
    opens_small = not new.text[0].isupper() and last.text[:1].isupper() and not find_quantity(last.text)
    dangles = bool(re.search(r"(?:,|\b(?:the|an?|and|or|with|to|into|of|for|until))$", line_before))
    return dangles or (opens_small and len(line_before) > 30)


def _section(block: _Block) -> str | None:
    if block.kind != "heading":
        return None
    label = re.sub(r"\(.*\)|[^\w\s'’]", "", block.text).strip().lower()
    return next(
        (name for name, words in _SECTIONS.items() if re.fullmatch(rf"(?:{words})(?: for [\w ]{{1,30}})?", label)), None
    )


def _is_title(blocks: list[_Block]) -> bool:
    if not blocks or _section(blocks[0]) or not blocks[0].text:
        return False
    first, rest = blocks[0], blocks[1:]
    if first.kind != "prose":
        return first.kind == "heading"
    is_short = len(first.text.split()) <= 12 and not first.text.endswith(".") and not first.text[0].isdigit()
    # Among unpunctuated lines, the first is as much a step as the others.
    return is_short and any(block.kind != "prose" or block.text.endswith(".") for block in rest)


def _is_item(block: _Block, section: str, named: set[str | None], is_numbered: bool) -> bool:
    """Whether a block that comes before any step is an ingredient or a tool."""
    if not block.text:
        return False
    if section != "opening" and "steps" in named:
        return True
    if block.kind == "numbered":
        return False
    if block.kind == "bullet" and is_numbered:
        return True
    is_sentence = block.text.endswith((".", "!")) and len(block.text.split()) > 1
    if section == "opening":
        return not is_sentence and (block.text[0].isnumeric() or (is_numbered and len(block.text.split()) <= 3))
    return not is_sentence or block.kind == "bullet" or block.text[0].isnumeric() or block.text[0].islower()


def _items(block: _Block) -> list[str]:
    """A line is one ingredient, unless it is a run such as "eggs, butter, salt"."""
    parts = [part.strip(" .") for part in re.split(r"[,;] (?:and )?", block.text)]
    describes = any(re.match(r"\w+(?:ed|ly)\b$|\w+ly |(?:to|for|plus|cut|at|or) ", part) for part in parts[1:])
    return parts if block.kind == "prose" and len(parts) > 1 and not describes else [block.text]


def _add_steps(steps: list[dict[str, Any]], block: _Block) -> None:
    if block.kind == "prose":
        steps += [{"text": block.text[words[0].start : words[-1].end]} for words in split_sentences(block.text)]
    elif block.text or block.images:
        steps.append({"text": block.text} if block.text else {})
    if block.images and steps:
        steps[-1]["images"] = steps[-1].get("images", []) + block.images
