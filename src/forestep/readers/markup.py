"""Each line of plain text or Markdown, with its marks taken off."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import quote, unquote, urlsplit

from markdown_it import MarkdownIt

from forestep.document import MAX_STEP_CHARACTERS, MAX_STEPS
from forestep.errors import InputError
from forestep.readers import images
from forestep.readers.facts import facts_in
from forestep.readers.headings import Section, section_of

_SPELLED = "one two three four five six seven eight nine ten eleven twelve".split()
NUMBER = re.compile(
    rf"(?:step ?#?(\d{{1,4}}|{'|'.join(_SPELLED)})\b(?: ?(?:of|/) ?\d+)? ?[.):–—-]?|[(\[]?(\d{{1,4}})(?:\.?\)|\])"
    r"|#(\d{1,2})[.:) ]|(\d{1,4})(?:[.:](?!\d)-?|/ | ?[-–—](?= \D)|\ufe0f?\u20e3)|([①-⑳❶-➓]))\s*",
    re.IGNORECASE,
)
_INLINE_NUMBER = re.compile(r"(?<![\d(])(?:(?i:step) ?(\d{1,3})\b|(\d{1,3})(?:[.)](?= ?[^\W\d])|\ufe0f?\u20e3))")
_BULLET = re.compile(
    r"(?:(?:[-*+–—>~]\s+|[-–—](?=[^\W_])|\*(?=[^*]+$)|[o§]\s+(?=[A-Z\d])|[a-h]\)\s+|\[[ xX]?\]\s+"
    r"|[IVX]{1,4}[.)]\s+"
    r"|[•·‣⁃∙\u2190-\u21ff\u2300-\u23ff\u25a0-\u2775\u2794-\u2bff\ue000-\uf8ff\U0001f000-\U0001faff][\ufe0f\u200d]*\s*))+"
)
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\u2800\ufeff\u00ad\x00-\x08\x0e-\x1b\x7f]")
_RULE = re.compile(r"([-=*_~—.•])(?: ?\1){2,}+|[-.•]|```\w*")
_TABLE_RULE = re.compile(r"\|?(?: ?:?-++:? ?\|)++(?: ?:?-++:?)?")
_FRONT_MATTER = re.compile(r"\s*+---\n(?=[\w ]+:)(?:[\w -]+:.*\n|[ \t-].*\n|\n)*?---(?:\n|$)")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)|%%.*?(?:%%|\Z)", re.DOTALL)
_INLINE_SECTION = re.compile(r"(?<=[^\w\s*#_] )(?=(?:ingredients|method|instructions|directions|steps) ?:)", re.I)
_PHOTO = re.compile(r"""<img\b[^<>]{0,500}?\bsrc=["']([^"'<>]+)["'][^<>]{0,500}>|!\[\[([^][|]+)[^][]{0,50}\]\]""", re.I)
# Anything else in angle brackets is somebody's text.
_TAG = re.compile(
    r"(?<!\\)</?(?:[abipu]|br|em|strong|span|div|center|su[bp]|small|mark|img|fig\w+|details|summary)"
    r"(?: [^<>]{0,500})?/?>|\[\^\w{1,20}\]",
    re.IGNORECASE,
)
_HASHTAGS = re.compile(r"(?<=[^\w\s])(?: #[^\W\d]\w*)+$")
_WIKI_LINK = re.compile(r"\[\[(?:[^][|]{1,200}\|)?([^][|]{1,200})\]\]")
_MARKS = re.compile(r"[][*_`\\<&~]")
# The library's time grows faster than a line's marks do, and no real line has this many.
_MOST_MARKS = 200
# It is slowest at a bracket that opens no link.
_LONE_BRACKET = re.compile(r"(?<!\\)\[(?!(?:!\[)?[^][]*\]\([^][]*\))")
_MARKDOWN = MarkdownIt("commonmark", {"html": False})


@dataclass
class Block:
    kind: Literal["heading", "numbered", "bullet", "prose", "note"]
    text: str
    level: int = 0  # of a heading, or of a step whose number was one
    images: list[str] = field(default_factory=list)
    number: int = 0
    line: int = 0
    source: str = ""  # its last line, as typed
    indent: int = 0
    after_gap: bool = False
    has_body: bool = False  # later lines have been joined to its first

    @property
    def section(self) -> Section | None:
        """The part of a recipe that a heading opens."""
        return section_of(self.text) if self.kind == "heading" else None


def marked_lines(text: str, where: str) -> list[Block]:
    lines = _COMMENT.sub(_blanked, _without_front_matter(_INVISIBLE.sub("", text))).splitlines()
    if len(lines) > 10 * MAX_STEPS or max(map(len, lines), default=0) > 5 * MAX_STEP_CHARACTERS:
        raise InputError(
            f"{where}: past the limit of {10 * MAX_STEPS} lines, or {5 * MAX_STEP_CHARACTERS} characters a line"
        )
    blocks: list[Block] = []
    before = ""
    for number, raw in enumerate(lines, 1):
        line = " ".join(raw.lstrip("> ").split()).removesuffix("\\")
        if _RULE.fullmatch(line):
            is_underline = before and line[0] in "=-" and len(line) > 1 and not before.endswith(".")
            if is_underline and blocks and blocks[-1].kind in ("prose", "heading") and blocks[-1].after_gap:
                blocks[-1].kind, blocks[-1].level = "heading", 1 if line[0] == "=" else 2
            line = ""
        elif _TABLE_RULE.fullmatch(line):
            if blocks and "|" in before:  # the names of the columns
                blocks[-1].kind, blocks[-1].text = "heading", ""
        elif line:
            indent = len(raw[: len(raw) - len(raw.lstrip())].expandtabs(4))
            for at, block in enumerate(block for part in _parts(_table_row(line)) for block in _classify(part)):
                block.line, block.source, block.after_gap = number, line, not (before or at)
                block.indent = indent
                blocks.append(block)
            if len(blocks) > 10 * MAX_STEPS:
                raise InputError(f"{where}: past the limit of {10 * MAX_STEPS} lines")
        before = line
    return blocks


def _blanked(comment: re.Match[str]) -> str:
    """The lines keep their numbers. One that is never closed is no comment."""
    return "\n" * comment[0].count("\n") if comment[0][2:].endswith(("-->", "%%")) else comment[0]


def _without_front_matter(text: str) -> str:
    """Its facts and lists stay, and so does its title, unless the page has its own."""
    if not (matter := _FRONT_MATTER.match(text[:20_000])):
        return text
    rest, kept, is_listing = text[matter.end() :], [], False
    for line in matter[0].split("\n"):
        key, _, value = (part.strip(" \"'[]") for part in line.partition(":"))
        is_listing = is_listing if line[:1] in " \t-" else section_of(key) in ("ingredients", "steps")
        if key.lower() == "title" and not rest.lstrip().startswith("# "):
            kept.append(f"# {value}")
        else:
            kept.append(line if is_listing else f"{key}: {value}" if facts_in(f"{key}: {value}") else "")
    return "\n".join(kept) + rest


def _table_row(line: str) -> str:
    """A row becomes a bullet, with its amount first."""
    if not (line.startswith("|") and line.endswith("|")):
        return line
    cells = [cell.strip() for cell in line.strip("|").split("|")]
    if cells[0].isdecimal() and cells[-1].endswith("."):
        return f"{cells[0]}. " + " ".join(cells[1:])
    if facts_in(": ".join(cells)):
        return ": ".join(cells)
    first = next((at for at, cell in enumerate(cells) if cell[:1].isnumeric()), 0)
    has_unit = first > 0 and cells[first].isnumeric() and 0 < len("".join(cells[first + 1 : first + 2])) <= 5
    amount = cells[first : first + 1 + has_unit]
    return "- " + " ".join([*amount, *cells[:first], *cells[first + len(amount) :]])


def _parts(line: str) -> Iterator[str]:
    """A caption that was copied from a phone may have lost its line breaks."""
    for part in [line] if NUMBER.match(line) else _INLINE_SECTION.split(line):
        label, colon, rest = part.partition(":")
        if colon and re.search(r"\w", rest) and section_of(label) in ("ingredients", "steps", "tools"):
            yield label.strip("*_") + ":"
            part = re.sub(r"^[*_]{2,}(?= )", "", rest).strip()
        is_list = part.count("•") > 1 and not facts_in(part)
        for item in re.split(r"(?=•)", part) if is_list else split_numbered(part):
            yield item.strip()


def split_numbered(line: str) -> list[str]:
    """A whole list may stand on one line: "1. Chop it. 2. Fry it." But "1. Turn it to 2. Wait." is one step."""
    if not (first := NUMBER.match(line)):
        return [line]
    starts, is_sure = [0], True
    for match in _INLINE_NUMBER.finditer(line, first.end()):
        before = line[max(0, match.start() - 12) : match.start()]
        is_referred_to = re.search(
            r"\b(?:to|at|in|from|of|see|mark|repeat|step|and|for|into|[\d.]*\d\.)$", before.rstrip()
        )
        if int(match[1] or match[2]) == _value(first) + len(starts) and not is_referred_to:
            starts.append(match.start())
            is_sure &= before.rstrip().endswith((".", "!", "?")) or not match[0].endswith(".")
    starts = starts if is_sure or len(starts) > 2 else [0]
    return [line[start:end].strip() for start, end in zip(starts, [*starts[1:], len(line)], strict=True)]


def _value(number: re.Match[str]) -> int:
    text = number[number.lastindex or 0].lower()
    if text.isalpha():
        return _SPELLED.index(text) + 1 if text in _SPELLED else 0
    return int(text) if text.isdecimal() else int(unicodedata.numeric(text))


def _classify(line: str) -> list[Block]:
    hashes = len(line) - len(line.lstrip("#")) if re.match(r"#+ |##|#[A-Z][^#]*$", line) else 0
    line = line.strip("# ") if hashes else line
    bullet = None if NUMBER.match(line) else _BULLET.match(line)
    body = line[bullet.end() :] if bullet else line
    is_bold = bool(re.fullmatch(r"(\*\*|__)[^*_]+[^*_.!]\1:?", body))
    text, photos = _plain(body[:-300] + _HASHTAGS.sub("", body[-300:]))
    text = unicodedata.normalize("NFC", text)  # and not the photos' names, which must match their files
    if not (text or photos):
        return []
    is_listed = bullet is not None and not hashes
    if (number := NUMBER.match(text)) and not re.match(r"\d+\\", body):
        rest = text[number.end() :]
        if not (section_of(rest) and (hashes or is_bold or rest.endswith(":"))):
            return [Block("numbered", rest, hashes or is_bold, photos, _value(number))]
        text = rest
    label, _, rest = text.partition(":")
    if rest.strip() and section_of(label) == "notes" and not hashes:
        return [Block("note", text)]
    is_label = text.endswith(":") and len(text.split()) <= 6 and not text[0].isnumeric()
    is_section = section_of(text) and not text.endswith(".") and not (is_listed and line[0] in "-*•" and not is_label)
    if hashes or is_section or (not (is_listed and line[0] in "-*+•") and (is_bold or is_label)):
        return [Block("heading", text, hashes, photos)]
    return [Block("bullet" if is_listed else "prose", text, images=photos)]


def _plain(line: str) -> tuple[str, list[str]]:
    """The words of a line of Markdown, and the local pictures that it shows."""
    if not 0 < len(_MARKS.findall(line)) <= _MOST_MARKS:
        return line, []
    line = _PHOTO.sub(lambda photo: f"![]({quote(unquote(photo[1] or photo[2]), ':/?')})", line)
    line = _WIKI_LINK.sub(r"\1", _TAG.sub(lambda tag: " " * tag[0].lower().startswith("<br"), line))
    line = _LONE_BRACKET.sub(r"\\[", line) if line.count("[") > 2 else line
    tokens = _MARKDOWN.parseInline(line)[0].children or []
    sources = [str(token.attrs["src"]) for token in tokens if token.type == "image"]
    local = [unquote(urlsplit(source).path) for source in sources if source and not re.match(r"\w\w+:|//", source)]
    words = "".join(token.content for token in tokens if token.type in ("text", "text_special", "code_inline"))
    return " ".join(words.split()), [name for name in local if name.lower().endswith(tuple(images.SUFFIXES))]
