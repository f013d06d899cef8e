"""An experiment's figures as JSON, as a Markdown table and as a plot."""

import io
import json
import warnings
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from forestep.errors import ForestepWarning
from forestep.evaluation.figures import Figure
from forestep.evaluation.scores import Cell, Scores
from forestep.files import write_atomically


class Result:
    def __init__(self, name: str, title: str, settings: Mapping[str, Any], scores: Scores) -> None:
        self.name, self.title, self._settings, self._scores = name, title, settings, scores
        figures = scores.figures()
        self.table = {cell: figure for cell, figure in figures.items() if cell.axis is None}
        self._curves = {cell: figure for cell, figure in figures.items() if cell.axis is not None}
        self._differences = scores.differences()

    def to_json(self) -> str:
        def listed(figures: Mapping[Cell, Figure], *, seeds: bool = True) -> list[dict[str, Any]]:
            return [
                {key: value for key, value in cell._asdict().items() if value is not None}
                | asdict(figure)
                | ({"by_seed": self._scores.by_seed(cell)} if seeds else {})
                for cell, figure in figures.items()
            ]

        parts = {"table": listed(self.table), "differences": listed(self._differences, seeds=False)}
        rest = {"curves": listed(self._curves), "maps": self._scores.maps, "notes": self._scores.notes}
        return json.dumps({"experiment": self.name, "title": self.title, "settings": self._settings} | parts | rest)

    def to_markdown(self) -> str:
        parts = [f"# {self.title}", "Percentages, with 95% bootstrap intervals over documents."]
        for corner, figures in (("method", self.table), ("paired difference", self._differences)):
            if figures:
                parts.append(_table(corner, {(cell.row, cell.column): figure for cell, figure in figures.items()}))
        for axis, column in dict.fromkeys((cell.axis, cell.column) for cell in self._curves):
            points = sorted((c for c in self._curves if (c.axis, c.column) == (axis, column)), key=lambda c: c.x or 0)
            parts.append(_table(f"{column}, by {axis}", {(f"{c.x:g}", c.row): self._curves[c] for c in points}))
        return "\n\n".join([*parts, *self._scores.notes]) + "\n"

    def write(self, folder: Path) -> list[Path]:
        files: dict[str, str | bytes] = {
            ".json": self.to_json() + "\n",
            ".md": self.to_markdown(),
            ".png": self._plot(),
        }
        for suffix, content in files.items():
            if content:
                write_atomically(folder / f"{self.name}{suffix}", content)
        return [folder / f"{self.name}{suffix}" for suffix, content in files.items() if content]

    def _plot(self) -> bytes:
        try:
            from matplotlib.figure import Figure as Canvas
        except ImportError:
            warnings.warn("there is no plot: it needs pip install 'forestep[eval]'", ForestepWarning, stacklevel=2)
            return b""
        bars = list(dict.fromkeys(cell.column for cell in self.table))
        axes = list(dict.fromkeys(cell.axis for cell in self._curves))
        lines = [list(dict.fromkeys(cell.column for cell in self._curves if cell.axis == axis)) for axis in axes]
        strips = [strip for strip in (bars, *lines, list(self._scores.maps)) if strip]
        if not strips:
            return b""
        canvas = Canvas((3.5 + 2.7 * max(map(len, strips)), 0.4 + 3.4 * len(strips)), layout="constrained")
        canvas.suptitle(self.title)
        rows = iter(canvas.subfigures(len(strips), 1, squeeze=False)[:, 0])
        if bars:
            self._draw_bars(next(rows), bars)
        for axis, columns in zip(axes, lines, strict=True):
            self._draw_curves(next(rows), axis, columns)
        if self._scores.maps:
            self._draw_maps(next(rows))
        canvas.savefig(encoded := io.BytesIO(), format="png", dpi=100)
        return encoded.getvalue()

    def _draw_bars(self, strip: Any, columns: list[str]) -> None:
        names = list(dict.fromkeys(cell.row for cell in self.table))
        panels = strip.subplots(1, len(columns), sharey=True, squeeze=False)[0]
        for panel, column in zip(panels, columns, strict=True):
            for cell, figure in self.table.items():
                if cell.column == column:
                    reach = [[max(0, figure.value - figure.low)], [max(0, figure.high - figure.value)]]
                    panel.barh(names.index(cell.row), figure.value, xerr=reach, color="#0b8f7c")
            panel.set(title=column, xlabel="%")
        panels[0].set_yticks(range(len(names)), names, parse_math=False)
        panels[0].invert_yaxis()

    def _draw_curves(self, strip: Any, axis: str | None, columns: list[str]) -> None:
        names, lines = list(dict.fromkeys(cell.row for cell in self._curves if cell.axis == axis)), {}
        for panel, column in zip(strip.subplots(1, len(columns), squeeze=False)[0], columns, strict=True):
            for number, name in enumerate(names):
                points = sorted(
                    (c.x, *asdict(f).values()) for c, f in self._curves.items() if c[:3] == (name, column, axis)
                )
                if points:
                    x, value, low, high = zip(*points, strict=True)
                    (lines[name],) = panel.plot(x, value, "o-", markersize=3, color=f"C{number}")
                    panel.fill_between(x, low, high, color=f"C{number}", alpha=0.12, linewidth=0)
            panel.set(title=column, xlabel=axis)
            panel.locator_params(axis="x", integer=True, min_n_ticks=3)  # whole numbers, where there are three
        strip.legend(lines.values(), [name.replace("$", r"\$") for name in lines], loc="outside right center")

    def _draw_maps(self, strip: Any) -> None:
        panels = strip.subplots(1, len(self._scores.maps), squeeze=False)[0]
        for panel, (name, points) in zip(panels, self._scores.maps.items(), strict=True):
            for label in sorted({label for _, _, label in points}):
                x, y = zip(*(point[:2] for point in points if point[2] == label), strict=True)
                panel.scatter(x, y, 9, label=label.replace("$", r"\$"))
            panel.set(title=name, xticks=[], yticks=[])
        strip.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")


def _table(corner: str, cells: Mapping[tuple[str, str], Figure]) -> str:
    rows, columns = (list(dict.fromkeys(side)) for side in zip(*cells, strict=True))
    lines = [[corner, *columns], ["---"] * (1 + len(columns))]
    lines += [[row, *(f"{cells[row, c]:.1f}" if (row, c) in cells else "" for c in columns)] for row in rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)
