"""From lines of text to what a video's maker wrote on it: whole labels, with no watermark and nothing of the scene."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import networkx as nx

from forestep.document import ScreenText
from forestep.stages.transcribe.lines import Line, letters, overlap

# An overlay is pinned to the frame, and drawn to be read. Print on a packet or a pan sways, blurs and is shaded.
_PINNED = 0.83
_LEGIBLE = 0.9
_STARK = 50
_WORDLIKE = re.compile(r"[^\W\d_]{2}|\d\s*(?:[gl]\b|[°℃℉])|\d{3}\s*[CF]\b|^\d+[.)]", re.IGNORECASE)
_HANDLE = re.compile(r"(?:^|\s)@ ?[^\W\d]|https?:|www\.|\w\.(?:com|net|org|tv|co)\b", re.IGNORECASE)
# A few words that stay off the centre for this share of a video, and these seconds, are its maker's or its site's mark.
_MARK_WORDS, _MARK_SHARE, _MARK_SECONDS = 4, 0.5, 8


def overlays(lines: Sequence[Line], width: int, duration: float, gap: float) -> list[ScreenText]:
    """`width` is the frame's, in the lines' own pixels, and `gap` the seconds from one look to the next."""
    drawn = _grown([line for line in lines if _is_drawn(line)], gap)
    shown = defaultdict[str, float](float)
    for line in drawn:
        shown[letters(line.best.text)] += line.end - line.start
    lasting = max(_MARK_SHARE * duration, _MARK_SECONDS)
    items: list[ScreenText] = []
    for label in _labels([line for line in drawn if not _HANDLE.search(line.best.text)], gap):
        text = _joined(label)
        middle = (min(line.box[0] for line in label) + max(line.box[2] for line in label)) / 2 / width
        stays = all(shown[letters(line.best.text)] > lasting for line in label)
        is_mark = stays and len(text.split()) <= _MARK_WORDS and abs(middle - 0.5) > 0.15
        if is_mark or not _WORDLIKE.search(text):
            continue
        start, end = min(line.start for line in label), min(max(line.end for line in label), duration)
        if same := [item for item in items if letters(item.text) == letters(text) and item.end > start - 2.5 * gap]:
            same[0].end = max(same[0].end, round(end, 2))
        else:
            items.append(ScreenText(text=text, start=round(start, 2), end=round(end, 2)))
    return items


def _is_drawn(line: Line) -> bool:
    return line.stillness > _PINNED and line.best.confidence > _LEGIBLE and line.contrast > _STARK


def _grown(lines: list[Line], gap: float) -> list[Line]:
    """A line that is typed out counts once, as it stands in the end."""
    kept: list[Line] = []
    for line in sorted(lines, key=lambda line: line.start):
        for old in kept:
            follows = old.start < line.start < old.end + gap / 2 and old.end < line.end and overlap(old.box, line.box)
            if follows and letters(line.best.text).startswith(letters(old.best.text)):
                kept.remove(old)
                line = replace(line, start=old.start)
                break
        kept.append(line)
    return kept


def _labels(lines: list[Line], gap: float) -> list[list[Line]]:
    """Lines that touch, and that go together. The earliest label comes first."""
    graph = nx.empty_graph(len(lines))
    for at, line in enumerate(lines):
        for before, other in enumerate(lines[:at]):
            late, shared = abs(line.start - other.start), min(line.end, other.end) - max(line.start, other.start)
            if abs(line.end - other.end) < 1.5 * gap and shared > max(late, gap / 2) and _touch(line, other):
                graph.add_edge(before, at)
    labels = [[lines[at] for at in sorted(group)] for group in nx.connected_components(graph)]
    return sorted(labels, key=lambda label: min((line.start, line.box[1]) for line in label))


def _touch(one: Line, other: Line) -> bool:
    across, down = (max(one.box[k], other.box[k]) - min(one.box[k + 2], other.box[k + 2]) for k in (0, 1))
    height = min(one.height, other.height)
    return down < 0.7 * height if across < 0 else across < height and down < -height / 2


def _joined(label: list[Line]) -> str:
    """A line break stays only between the entries of a list: lines that begin alike, with a number or a capital."""
    rows: list[list[Line]] = []
    for line in sorted(label, key=lambda line: line.box[1] + line.box[3]):
        if not rows or line.box[1] + line.height / 2 > rows[-1][0].box[3]:
            rows.append([])
        rows[-1].append(line)
    texts = [" ".join(line.best.text for line in sorted(row, key=lambda line: line.box)) for row in rows]
    return texts[0] + "".join(("\n" if _is_entry(*pair) else " ") + pair[1] for pair in pairwise(texts))


def _is_entry(above: str, text: str) -> bool:
    if text[0].isnumeric():
        return above[0].isnumeric() or above.endswith(":")
    return not text[0].isalnum() or (text[0].isupper() and not text.isupper() and not above[0].islower())
