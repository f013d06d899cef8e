"""Follows lines of text through a video, and reads each only while it is new."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from forestep.backbones.screen_text import Reading, Region, TextReader
from forestep.progress import Progress
from forestep.readers.video import VideoReader

Box = tuple[int, int, int, int]
Detail = NDArray[np.float32]

# A short video flashes a label for half a second; a long one takes its time. Looks a second, and the most in all.
_QUICK_RATE, _QUICK_SECONDS, _SLOW_RATE, _MOST_LOOKS = 3, 75, 0.4, 900
_MOST_READINGS = 2_000
_MOST_LINES = 24
# After so many seconds with no text, a quick video is looked at half as often, until there is some again.
_NO_TEXT = 4
_SIDE, _READING_SIDE = 640, 1280
# Text is compared with itself this many seconds before and after. What a hand holds has moved by then.
_MOMENT = 0.125
_STILL = 0.5
_UNCHANGED = 0.6
_STEEPEST = 0.5
_LEGIBLE, _SURE, _ENOUGH_READINGS = 0.7, 0.98, 3
# A sharp edge, in levels out of 255, and how many pixels of such edges make a short word.
_EDGE, _WORD = 28, 24


@dataclass(eq=False)
class Line:
    """One line of text in one place."""

    box: Box
    start: float
    end: float
    readings: list[Reading] = field(default_factory=list)
    stillness: float = 0.0  # its correlation with itself a moment apart, at best
    contrast: float = 0.0  # how far its strokes stand out, in levels out of 255
    detail: Detail | None = None  # how it looked when it was last read

    @property
    def height(self) -> int:
        return self.box[3] - self.box[1]

    @property
    def best(self) -> Reading:
        """The reading that the others agree with most. Of equals, the one that has kept its spaces."""

        def support(own: Reading) -> tuple[float, int]:
            votes = sum(other.confidence**8 for other in self.readings if letters(other.text) == letters(own.text))
            return votes, own.text.count(" ")

        return max(self.readings, key=support)

    @property
    def is_settled(self) -> bool:
        return self.best.confidence > _SURE or len(self.readings) >= _ENOUGH_READINGS

    def is_in_doubt(self, is_unchanged: bool) -> bool:
        return self.best.confidence > _LEGIBLE and not (is_unchanged and self.is_settled)


@dataclass(frozen=True)
class _Look:
    time: float
    frame: Image.Image
    small: Image.Image
    detail: Detail
    neighbours: tuple[Detail, Detail]

    def stillness(self, box: Box) -> float:
        """Text may just have come, or be about to go, so one neighbour is enough."""
        return max(_correlation(_cut(self.detail, box), _cut(other, box)) for other in self.neighbours)

    def still_edges(self) -> NDArray[np.bool_]:
        return (np.maximum(*(self.detail * other for other in self.neighbours)) > _EDGE**2) & (abs(self.detail) > _EDGE)

    def picture_of(self, box: Box) -> Image.Image:
        x0, y0, x1, y1 = (round(side * self.frame.width / self.small.width) for side in box)
        return self.frame.crop((x0, y0, x1, y1))


def searched_width(video: VideoReader) -> int:
    """Of the frames in which lines have their boxes."""
    return round(video.width * min(1, _SIDE / max(video.width, video.height)))


def look_gap(duration: float) -> float:
    looks = _QUICK_RATE * min(duration, _QUICK_SECONDS) + _SLOW_RATE * max(duration - _QUICK_SECONDS, 0)
    return max(duration / min(max(looks, 1), _MOST_LOOKS), 1 / _QUICK_RATE)


def lines_of(video: VideoReader, reader: TextReader, gap: float, progress: Progress) -> list[Line]:
    lines: list[Line] = []
    searched: Detail | None = None  # the last frame in which text was looked for
    readings = 0
    for number, time in enumerate(np.arange(min(gap, video.duration) / 2, video.duration, gap).tolist()):
        progress("Reading the screen", int(time), int(video.duration))
        legible = (line.end for line in lines if line.end > time - _NO_TEXT and line.best.confidence > _LEGIBLE)
        if number % 2 and gap < 0.4 and time > _NO_TEXT and not any(legible):
            continue
        look = _look_at(video, time)
        recent = [line for line in lines if line.end > look.time - 2 * gap]
        standing = [line for line in recent if _is_unchanged(line, look)]
        for line in standing:
            line.end = look.time + gap / 2
        # A line that has lost a word, or was read badly, brings no new edges.
        doubted = [line.box for line in recent if line.end > look.time - gap and line.is_in_doubt(line in standing)]
        if not (bands := _bands(look, searched, doubted)):
            continue
        searched = look.detail
        found = [region for top, bottom in bands for region in _regions_between(reader, look.small, top, bottom)]
        regions = [r for r in found if r.slope < _STEEPEST and look.stillness(r.box) > _STILL]
        for region in sorted(regions, key=lambda region: region.box[0] - region.box[2])[:_MOST_LINES]:
            box = region.box
            known = next((line for line in standing if overlap(line.box, box) > 0.6), None)
            is_spent = readings > _MOST_READINGS * (0.25 + 0.75 * look.time / video.duration)
            if (known and known.is_settled and _has_same_ends(known.box, box)) or is_spent:
                continue
            reading, readings = reader.read(look.picture_of(box)), readings + 1
            if not letters(reading.text):
                continue
            same = (line for line in recent if overlap(line.box, box) > 0.4 and says_the_same(line.best, reading))
            line = next(same, Line(box, max(look.time - gap / 2, 0), 0))
            if not line.readings:
                lines.append(line)
            if not line.readings or reading.confidence > line.best.confidence - 0.05:
                line.box, line.detail = box, _cut(look.detail, box).copy()
            line.readings.append(reading)
            line.stillness = max(line.stillness, look.stillness(box))
            line.contrast = max(line.contrast, float(np.percentile(abs(_cut(look.detail, box)), 95)))
            line.end = look.time + gap / 2
    return lines


def letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()


def says_the_same(one: Reading, other: Reading) -> bool:
    """But for a slip. Two sure readings that differ in a number do not."""
    numbers = [re.findall(r"\d+", reading.text) for reading in (one, other)]
    if numbers[0] != numbers[1] and min(one.confidence, other.confidence) > 0.95:
        return False
    return SequenceMatcher(None, letters(one.text), letters(other.text)).ratio() > 0.8


def overlap(one: Box, other: Box) -> float:
    """Intersection over union."""
    width, height = (max(min(one[k + 2], other[k + 2]) - max(one[k], other[k]), 0) for k in (0, 1))
    areas = sum((box[2] - box[0]) * (box[3] - box[1]) for box in (one, other))
    return width * height / max(areas - width * height, 1)


def _has_same_ends(one: Box, other: Box) -> bool:
    """A line that is typed out, or gains a word, has not."""
    return max(abs(one[0] - other[0]), abs(one[2] - other[2])) < (one[3] - one[1]) / 2


def _look_at(video: VideoReader, time: float) -> _Look:
    moment = max(_MOMENT, 1 / video.rate)  # against itself, any frame stands still
    earlier, later = time - moment, time + moment
    before = video.frame_at(earlier if earlier >= 0 else later, _SIDE)
    small, frame = video.frame_at(time, _SIDE), video.frame_at(time, _READING_SIDE)
    after = video.frame_at(later, _SIDE) if later < video.duration else before
    return _Look(time, frame, small, _detail(small), (_detail(before), _detail(after)))


def _detail(image: Image.Image) -> Detail:
    """The picture less its blur: the strokes of text stay, and most of what is behind them goes."""
    grey = image.convert("L")
    return np.asarray(grey, np.float32) - np.asarray(grey.filter(ImageFilter.BoxBlur(2)), np.float32)


def _cut(detail: Detail, box: Box) -> Detail:
    return detail[box[1] : box[3], box[0] : box[2]]


def _correlation(one: Detail, other: Detail) -> float:
    return float((one * other).sum() / max(np.sqrt(np.square(one).sum() * np.square(other).sum()), 1e-6))


def _is_unchanged(line: Line, look: _Look) -> bool:
    """Each stretch of a character or two is compared on its own, since one new digit changes an amount."""
    assert line.detail is not None
    now = _cut(look.detail, line.box)
    count = max(2 * now.shape[1] // now.shape[0], 1)
    parts = list(zip(np.array_split(line.detail, count, 1), np.array_split(now, count, 1), strict=True))
    inked = np.square(line.detail).mean() / 3
    return all(_correlation(old, new) > _UNCHANGED for old, new in parts if old.size and np.square(old).mean() >= inked)


def _bands(look: _Look, searched: Detail | None, doubted: list[Box]) -> list[tuple[int, int]]:
    """The tops and bottoms of the strips that are worth searching: those with sharp, still edges that are new."""
    new = look.still_edges()
    if searched is not None:
        new &= searched * np.sign(look.detail) < _EDGE / 4
    rows, columns = (side // 16 for side in new.shape)
    cells = new[: 16 * rows, : 16 * columns].reshape(rows, 16, columns, 16).sum((1, 3))
    busy = (cells[:-1, :-1] + cells[:-1, 1:] + cells[1:, :-1] + cells[1:, 1:] >= _WORD).any(1) if rows else []
    wanted = np.zeros(len(new) + 2, bool)
    for top, bottom in [(16 * row, 16 * row + 32) for row in np.flatnonzero(busy)] + [box[1::2] for box in doubted]:
        wanted[1:-1][max(top - 16, 0) : bottom + 16] = True
    return [(top, bottom) for top, bottom in np.flatnonzero(np.diff(wanted)).reshape(-1, 2).tolist()]


def _regions_between(reader: TextReader, frame: Image.Image, top: int, bottom: int) -> Iterator[Region]:
    """A line that the strip cuts through is left out."""
    for region in reader.regions(frame.crop((0, top, frame.width, bottom))):
        x0, y0, x1, y1 = region.box
        if (y0 > 0 or top == 0) and (top + y1 < bottom or bottom == frame.height):
            yield Region((x0, top + y0, x1, top + y1), region.slope)
