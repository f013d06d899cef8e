"""A figure with its interval."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

# One document's part in a figure: what it adds above the line, and below it.
Tally = tuple[float, float]
_DRAWS = 2000


@dataclass(frozen=True)
class Figure:
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.1f} ({self.low:.0f}–{self.high:.0f})"

    def __format__(self, digits: str) -> str:
        if not digits:
            return str(self)
        return f"{self.value:{digits}} ({self.low:{digits}} to {self.high:{digits}})"


def percentage(tallies: Sequence[Tally]) -> Figure:
    """The pooled ratio, with a 95% bootstrap interval over whole documents: errors within one are not independent."""
    return difference([(tally, (0, 1)) for tally in tallies if tally[1]])


def difference(pairs: Sequence[tuple[Tally, Tally]]) -> Figure:
    """One method's percentage less another's, with both resampled on the same documents."""
    counted, chance = np.array(pairs, dtype=float), np.random.default_rng(0)
    # In parts, so that a large test set's draws are never in memory together.
    parts = (chance.integers(len(counted), size=(_DRAWS // 20, len(counted))) for _ in range(20))
    sums = np.concatenate([counted.sum(0)[None], *(counted[drawn].sum(1) for drawn in parts)])
    whole, *resampled = sums[:, 0, 0] / sums[:, 0, 1] - sums[:, 1, 0] / sums[:, 1, 1]
    return Figure(*(round(100 * float(share), 2) for share in (whole, *np.quantile(resampled, [0.025, 0.975]))))
