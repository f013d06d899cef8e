"""Plain text or Markdown, as a row of headings, list items and paragraphs."""

import re
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

from forestep.document import MAX_STEP_CHARACTERS, MAX_STEPS
from forestep.errors import InputError
from forestep.text.measures import find_quantity

_SECTIONS = {
    "ingredients": r"ingredients?(?: list)?|(?:what )?you(?:['’]ll| will)? need|materials|supplies|parts|shopping list",
    "steps": r"steps|method|directions?|instructions?|preparation|procedure|how to make(?: it)?|what to do",
    "tools": r"tools|equipment|utensils",
    "aside": r"(?:recipe |cook['’]s )?(?:notes?|tips?)|nutrition(?:al)?(?: facts| information)?|sources?|credits?"
    r"|storage|variations?|substitutions?|faqs?",
}
_NUMBER = re.compile(
    r"(?:step ?\d{1,4}\b ?[.):–—-]?|\(?\d{1,4}\)|\d{1,4}[.:](?!\d)|\d{1,4} [-–—](?= \D))\s*", re.IGNORECASE
)
_BULLET = re.compile(r"(?:[-*+–—](?:\s+|(?=[^\W\d_])(?<!\*))|[•·▪◦‣●▢☐□]\s*)(?:\[[ xX]\]\s*)?")
_RULE = re.compile(r"([-=*_])(?: ?\1){2,}")
_TABLE_RULE = re.compile(r"\|(?: ?:?-+:? ?\|)+")
_FRONT_MATTER = re.compile(r"---\n(?:\w+:.*\n|\s+\S.*\n)+---\n")
_MARKDOWN = MarkdownIt("commonmark", {"html": False})


@dataclass
class Block:
    kind: Literal["heading", "numbered", "bullet", "prose", "aside"]
    text: str
    level: int = 0  # of a heading, or of a step whose number was one
    images: list[str] = field(default_factory=list)
    number: int = 0
    after_gap: bool = False
    has_body: bool = False  # later lines have been joined to its first

    @property
    def section(self) -> str | None:
        """The part of a recipe that a heading opens."""
        return _section(self.text) if self.kind == "heading" else None


def split_blocks(text: str, where: str) -> list[Block]:
    lines = re.sub(r"<!--[^>]*-->", "", _without_front_matter(text)).split("\n")
    if len(lines) > 10 * MAX_STEPS or max(map(len, lines)) > 5 * MAX_STEP_CHARACTERS:
        raise InputError(
            f"{where}: past the limit of {10 * MAX_STEPS} lines, or {5 * MAX_STEP_CHARACTERS} characters a line"
        )
    blocks: list[Block] = []
    before = ""
    for raw in lines:
        line = " ".join(raw.replace("\u200b", "").lstrip("> ").split())
        if _RULE.fullmatch(line):
            if before and blocks and blocks[-1].kind == "prose" and not blocks[-1].text.endswith("."):
                blocks[-1].kind, blocks[-1].level = "heading", 1 if line[0] == "=" else 2
            line = ""
        elif _TABLE_RULE.fullmatch(line):
            del blocks[len(blocks) - before.startswith("|") :]  # the names of the columns
        elif line:
            new = [block for part in _list_items(_table_row(line)) for block in _classify(part)]
            new[0].after_gap = not before
            if blocks and _continues(blocks[-1], new[0], before, indented=raw[0] in " \t"):
                _extend(blocks[-1], new[0])
            else:
                blocks += new
        before = line
    return blocks


def _without_front_matter(text: str) -> str:
    """Its title stays, unless the page has its own."""
    if not (matter := _FRONT_MATTER.match(text)):
        return text
    rest, title = text[matter.end() :], re.search(r"^title:(.+)", matter[0], re.MULTILINE)
    return "# " + title[1].strip(" \"'") + "\n\n" + rest if title and not rest.lstrip().startswith("# ") else rest


def _table_row(line: str) -> str:
    """A row becomes a bullet, with its amount first."""
    if not (line.startswith("|") and line.endswith("|")):
        return line
    cells = [cell.strip() for cell in line.strip("|").split("|")]
    if cells[0].isdecimal() and cells[-1].endswith("."):
        return f"{cells[0]}. " + " ".join(cells[1:])
    return "- " + " ".join(sorted(cells, key=lambda cell: not cell[:1].isnumeric()))


def _list_items(line: str) -> list[str]:
    """A whole list may have been pasted as one line: "1. Chop it. 2. Fry it." """
    starts = [0]
    for match in re.finditer(r"(?<=[.!] )(\d{1,3})[.)] ", line) if re.match(r"1[.)] ", line) else ():
        if int(match[1]) == len(starts) + 1:
            starts.append(match.start())
    return [line[start:end].strip() for start, end in zip(starts, [*starts[1:], len(line)], strict=True)]


def _classify(line: str) -> list[Block]:
    hashes = len(line) - len(line.lstrip("#"))
    bullet = None if hashes else _BULLET.match(line)
    is_bold = bool(re.fullmatch(r"(\*\*|__)[^*_]+[^*_.!]\1:?", line))
    text, images = _plain(line[bullet.end() :] if bullet else line.strip("# ") if hashes else line)
    if number := _NUMBER.match(text):
        return [Block("numbered", text[number.end() :], hashes or is_bold, images, int(re.sub(r"\D", "", number[0])))]
    label, _, rest = text.partition(":")
    if not bullet and rest.strip() and (section := _section(label)):
        return [Block("aside", text)] if section == "aside" else [Block("heading", label), *_classify(rest.strip())]
    is_label = text.endswith(":") and len(text.split()) <= 6
    if hashes or (not bullet and (is_bold or is_label or _section(text))):
        return [Block("heading", text.rstrip(":"), hashes)]
    return [Block("bullet" if bullet else "prose", text, images=images)]


def _plain(line: str) -> tuple[str, list[str]]:
    """The words of a line of Markdown, and the local pictures that it shows."""
    tokens = _MARKDOWN.parseInline(line)[0].children or []
    sources = [str(token.attrs["src"]) for token in tokens if token.type == "image"]
    images = [unquote(source) for source in sources if source and not re.match(r"\w\w+:|//", source)]
    words = "".join(token.content for token in tokens if token.type in ("text", "text_special", "code_inline"))
    return " ".join(words.split()), [urlsplit(image).path if "?" in image else image for image in images]


def _continues(last: Block, new: Block, line_before: str, *, indented: bool) -> bool:
    """Whether a line carries on the block before it: a wrapped line, or the body under "Step 1"."""
    if last.kind == "heading" or new.kind in ("heading", "numbered", "aside"):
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


def _extend(last: Block, new: Block) -> None:
    if last.level and new.text and not last.text.endswith((".", "!", "?")) and not last.has_body:
        # "## Step 2: Rinse the rice" is a sentence of the step, but "## Step 2: The sauce" only names it.
        only_names = re.fullmatch(r"(?:the|for) .*|\S*", last.text, re.IGNORECASE)
        last.text = "" if only_names else last.text.rstrip(":") + "."
    last.text = f"{last.text} {new.text}".strip()
    last.has_body |= bool(new.text)
    last.images += new.images


def _section(heading: str) -> str | None:
    label = re.sub(r"\(.*\)|[^\w\s'’]", "", heading).strip().lower()
    return next(
        (name for name, words in _SECTIONS.items() if re.fullmatch(rf"(?:{words})(?: for [\w ]{{1,30}})?", label)), None
    )
