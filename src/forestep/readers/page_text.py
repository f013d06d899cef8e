"""The recipe on a page that has no data about it: what stands under its headings for ingredients and for steps."""

from typing import Any, NamedTuple

from forestep.readers.headings import section_of
from forestep.readers.markup import NUMBER
from forestep.text.lines import chances

_UNSEEN = {"head", "script", "style", "noscript", "template", "svg", "nav", "footer", "button", "select", "figcaption"}
_HEADINGS = {f"h{level}" for level in range(1, 7)}
_BLOCKS = {"p", "div", "br", "li", "tr", "ul", "ol", "dl", "dt", "table", "section", "article", "header", *_HEADINGS}
_MOST_HEADINGS, _MOST_LINES = 10, 300


class _Line(NamedTuple):
    text: str
    mark: str  # as Markdown would have it
    shared: int  # the depth of the deepest element that holds the line before it too


def recipe_text(soup: Any) -> str | None:
    """As Markdown."""
    lines = _lines(soup)
    sections = ["steps" if _opens_the_steps(line) else section_of(line.text) for line in lines]
    found = []
    for wanted in ("ingredients", "steps"):
        starts = [at for at, section in enumerate(sections) if section == wanted][:_MOST_HEADINGS]
        parts = [_part_under(lines[at : at + _MOST_LINES], wanted) for at in starts]
        part = max(parts, key=lambda own: sum(2 * _fits(line, wanted) - 1 for line in own), default=[])
        if not part:
            return None
        found += [f"## {wanted}", *(line.mark + line.text for line in part)]
    title = next((line.text for line in lines if line.mark == "# "), None)
    return "\n\n".join([f"# {title}"] * bool(title) + found)


def _opens_the_steps(line: _Line) -> bool:
    number = NUMBER.match(line.text)
    return number is not None and number[1] == "1"


def _fits(line: _Line, section: str) -> bool:
    odds = chances(line.text)
    return odds.ingredient > 0.5 if section == "ingredients" else odds.step > 0.5 and line.text.count(" ") > 2


def _part_under(lines: list[_Line], section: str) -> list[_Line]:
    """From a heading to the next, or to the end of the least element that holds some of what it promises."""
    part, depth, fitting = [lines[0]] * _opens_the_steps(lines[0]), None, 0
    for line in lines[1:]:
        is_as_high = line.mark.startswith("#") and len(line.mark) <= len(lines[0].mark) and not NUMBER.match(line.text)
        is_other = section_of(line.text) not in (None, section) or (section != "steps" and _opens_the_steps(line))
        is_outside = depth is not None and line.shared < depth
        if (fitting and is_other) or (fitting > 1 and (is_outside or (is_as_high and section == "steps"))):
            break
        depth = line.shared if depth is None else min(depth, line.shared)
        fitting += _fits(line, section)
        part.append(line)
    return part if fitting else []


def _lines(soup: Any) -> list[_Line]:
    """An item of a list or a row of a table is one line, whatever it holds."""
    lines: list[_Line] = []
    words: list[str] = []
    waiting, mark, shared, lowest = [(soup, 0, "", False)], "", 0, 0
    while waiting:
        node, depth, inherited, is_end = waiting.pop()
        lowest = min(lowest, depth)
        if node.name is None:
            if type(node).__name__ == "NavigableString" and (words or node.strip()):  # and not a comment
                mark, shared = (mark, shared) if words else (inherited, lowest)
                words.append(node)
                lowest = depth if node.strip() else lowest
        elif node.name not in _UNSEEN and not node.has_attr("hidden"):
            is_inside = inherited == "- " and node.name not in ("li", "tr")
            if node.name in _BLOCKS and not is_inside and words:
                lines.append(_Line(" ".join("".join(words).split()), mark, shared))
                words.clear()
            elif words and (node.name in _BLOCKS or node.name in ("td", "span", "dd")):
                words.append(" ")
            if not is_end:
                own = "#" * int(node.name[1]) + " " if node.name in _HEADINGS and not is_inside else inherited
                own = "- " if node.name in ("li", "tr") else own
                waiting += [(node, depth, inherited, True), *((c, depth + 1, own, False) for c in node.contents[::-1])]
    return lines
