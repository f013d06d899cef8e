"""A figure with its interval."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

# One document's part in a figure: what it adds above the line, and below it.
Tally = tuple[float, float]


@dataclass(frozen=True)
class Figure:
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.1f} ({self.low:.0f}–{self.high:.0f})"


def percentage(tallies: Sequence[Tally], draws: int = 2000) -> Figure:
    """The pooled ratio, with a 95% bootstrap interval over whole documents: errors within one are not independent."""
    counted = np.array([tally for tally in tallies if tally[1]], dtype=float)
    resampled = counted[np.random.default_rng(0).integers(len(counted), size=(draws, len(counted)))].sum(1)
    low, high = np.quantile(resampled[:, 0] / resampled[:, 1], [0.025, 0.975])
    return Figure(*(round(100 * float(share), 2) for share in (counted[:, 0].sum() / counted[:, 1].sum(), low, high)))
