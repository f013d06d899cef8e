"""What stands in for the text of a step that was only seen: how likely each word is to have been in it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from forestep.text.words import stem

# How often a step names a given ingredient, when nothing else is known.
ITEM_PRIOR = 0.15
# The pan or the oven in a picture is often still there in the next step. This share of a cue's evidence carries over.
LINGERING = 0.25


@dataclass(frozen=True)
class Cue:
    """A common word of the trade that a picture may give away: "oven", "whisk", "slice"."""

    word: str
    prior: float  # the share of steps that have it


@dataclass(frozen=True)
class WordEvidence:
    items: NDArray[np.float64]  # a probability for each line of the ingredient list
    cues: NDArray[np.float64]  # a probability for each of the model's cues

    def hints(self, cues: Sequence[Cue]) -> dict[str, float]:
        """How much likelier than most the picture makes each cue's stem in the next step, as a logarithm."""
        priors, seen = np.array([cue.prior for cue in cues]), self.cues.clip(1e-9, 1 - 1e-9)
        evidence = np.log(seen / (1 - seen) * (1 - priors) / priors)
        evidence -= np.average(evidence, weights=priors)
        return {stem(cue.word): LINGERING * float(value) for cue, value in zip(cues, evidence, strict=True)}


def updated(prior: float | NDArray[np.float64], evidence: NDArray[np.float64]) -> NDArray[np.float64]:
    """Bayes' rule. `evidence` is the logarithm of the likelihood ratio."""
    odds = prior / (1 - prior) * np.exp(evidence.clip(-20, 20))
    return odds / (1 + odds)
