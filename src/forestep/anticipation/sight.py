"""What stands in for the text of a step that was only seen: how likely each word is to have been in it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# How often a step names a given ingredient, when nothing else is known.
ITEM_PRIOR = 0.15


@dataclass(frozen=True)
class Cue:
    """A common word of the trade that a picture may give away: "oven", "whisk", "slice"."""

    word: str
    prior: float  # the share of steps that have it


@dataclass(frozen=True)
class Sight:
    items: NDArray[np.float64]  # a probability for each line of the ingredient list
    cues: NDArray[np.float64]  # a probability for each of the model's cues


def updated(prior: float | NDArray[np.float64], evidence: NDArray[np.float64]) -> NDArray[np.float64]:
    """Bayes' rule. `evidence` is the logarithm of the likelihood ratio."""
    odds = prior / (1 - prior) * np.exp(evidence.clip(-20, 20))
    return odds / (1 + odds)
