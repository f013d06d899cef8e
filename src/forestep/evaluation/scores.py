"""An experiment's counts, kept by document and by seed until they are made into figures."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from forestep.evaluation.figures import Figure, Tally, difference, percentage


class Cell(NamedTuple):
    row: str
    column: str
    axis: str | None = None  # for a point on a curve
    x: float | None = None


@dataclass
class Scores:
    seed: int = 0  # of the run in hand
    notes: list[str] = field(default_factory=list)
    contrasts: list[tuple[str, str]] = field(default_factory=list)  # pairs of rows whose difference is a finding
    maps: dict[str, list[tuple[float, float, str]]] = field(default_factory=dict)  # labelled points, by panel
    _counts: dict[Cell, dict[tuple[str, int], Tally]] = field(default_factory=lambda: defaultdict(dict))

    def add(
        self, row: str, document: str, tallies: Mapping[str, Tally], axis: str | None = None, x: float | None = None
    ) -> None:
        for column, (above, below) in tallies.items():
            if below:
                counts = self._counts[Cell(row, column, axis, x)]
                before = counts.get((document, self.seed), (0, 0))
                counts[document, self.seed] = (before[0] + above, before[1] + below)

    def note(self, text: str) -> None:
        self.notes += [text] * (text not in self.notes)

    def figures(self) -> dict[Cell, Figure]:
        """Seeds are pooled within each document, so an interval is over documents."""
        return {cell: percentage(list(self._by_document(cell).values())) for cell in self._counts}

    def by_seed(self, cell: Cell) -> dict[int, float]:
        totals: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(2))
        for (_, seed), tally in self._counts[cell].items():
            totals[seed] += tally
        return {seed: round(100 * float(above / below), 2) for seed, (above, below) in totals.items()}

    def differences(self) -> dict[Cell, Figure]:
        """Each contrast, on the documents that both of its rows have."""
        found = {}
        for first, second in dict.fromkeys(self.contrasts):
            for cell in [cell for cell in self._counts if cell.row == first and cell.axis is None]:
                if cell._replace(row=second) in self._counts:
                    ours, theirs = self._by_document(cell), self._by_document(cell._replace(row=second))
                    if pairs := [(tally, theirs[name]) for name, tally in ours.items() if name in theirs]:
                        found[cell._replace(row=f"{first}, less {second}")] = difference(pairs)
        return found

    def _by_document(self, cell: Cell) -> dict[str, Tally]:
        pooled: dict[str, Tally] = {}
        for (document, _), (above, below) in self._counts[cell].items():
            before = pooled.get(document, (0, 0))
            pooled[document] = (before[0] + above, before[1] + below)
        return pooled
