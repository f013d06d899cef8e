"""What is drawn over a frame: boxes, the step's sentence, what its things refer to, and the forecast."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from PIL import Image, ImageDraw, ImageFont

from forestep.document import Box, Forecast
from forestep.outputs.report.steps import StepView, Thing
from forestep.text.card import guess_mark

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont
# The report's colours, in its order.
_TINTS = ["#19d3ae", "#ff9d42", "#62b0ff", "#ff7eb6", "#c5dc3c", "#bd9bff"]
_INK = "#101214"


def overlay(
    size: tuple[int, int], view: StepView | None, things: Sequence[tuple[Thing, Box]], forecast: Forecast | None
) -> Image.Image:
    layer = Image.new("RGBA", size)
    draw, unit = ImageDraw.Draw(layer), max(10, min(size) // 28)
    rows: list[tuple[str, str, int]] = []
    if view:
        sentence = f"{view.number}. {view.step.text or ''}" + guess_mark(view.step)
        links = [f"{thing.name}: from {thing.origins}" for thing in view.things if thing.origins]
        rows += [(sentence, "white", unit * 6 // 5), ("   |   ".join(links), "#c9d1d9", unit * 4 // 5)]
    if forecast and forecast.steps:
        rows.append((f"Forecast: {forecast.steps[0].text or ''}", "#5fd3bf", unit))
    lines = [(line, ink, height) for text, ink, height in rows for line in _wrapped(text, height, size[0] - 2 * unit)]
    top = size[1] - (unit + sum(height * 13 // 10 for _, _, height in lines) if lines else 0)
    _draw_boxes(draw, size, things, unit, top)
    draw.rectangle((0, top, *size), fill=(0, 0, 0, 190))
    for line, ink, height in lines:
        draw.text((unit, top + unit // 2), line, ink, _font(height))
        top += height * 13 // 10
    return layer


def _draw_boxes(
    draw: ImageDraw.ImageDraw, size: tuple[int, int], things: Sequence[tuple[Thing, Box]], unit: int, floor: int
) -> None:
    labels, tall = [], unit * 13 // 10
    for thing, box in things:
        assert thing.colour is not None
        x0, y0, x1, y1 = (share * side for share, side in zip(box, size * 2, strict=True))
        draw.rectangle((x0, y0, x1, y1), outline=_TINTS[thing.colour], width=max(2, unit // 7))
        labels.append((x0, y0, " ".join(thing.name.split())[:40], _TINTS[thing.colour]))
    taken: list[tuple[float, float, float]] = []
    for x, y, name, tint in labels:
        wide = _font(unit).getlength(name) + unit / 2
        x, y = max(0, min(x, size[0] - wide)), max(0, min(y, floor) - tall)
        while any(abs(y - top) < tall and x < right and left < x + wide for left, right, top in taken):
            y += tall
        taken.append((x, x + wide, y))
        draw.rectangle((x, y, x + wide, y + tall), fill=tint)
        draw.text((x + unit / 4, y + unit / 12), name, _INK, _font(unit))


def _wrapped(text: str, height: int, width: int) -> list[str]:
    """Two lines at most."""
    lines: list[str] = []
    for word in text.split():
        if lines and _font(height).getlength(f"{lines[-1]} {word}...") <= width:
            lines[-1] += f" {word}"
        elif len(lines) == 2:
            return [lines[0], lines[1] + "..."]
        else:
            lines.append(word[:100])
    return lines


@cache
def _font(height: int) -> Font:
    """Pillow's own font has no accents, so one of the system's comes first."""
    for name in ("DejaVuSans.ttf", "Arial.ttf", "arial.ttf"):
        with suppress(OSError):
            return ImageFont.truetype(name, height)
    return ImageFont.load_default(height)
