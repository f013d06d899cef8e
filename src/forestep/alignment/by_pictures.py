"""How well a picture fits each of some steps, and from that, where the steps are in a silent film."""

from collections.abc import Sequence

import numpy as np

from forestep.alignment.looks import Look
from forestep.alignment.trellis import Costs, Floats, Trellis
from forestep.anticipation.prompt import sentences
from forestep.vision.matcher import Matcher

Stretch = tuple[float, float]
# Brings SigLIP's cosines, which differ by hundredths, to about unit size.
_SCALE = 50
# A picture shows one sentence of a long step, so their scores are pooled by a soft maximum.
_SOFTNESS = 1.4
_MOST_SENTENCES = 16
# Below this cosine with every sentence, a picture shows none of them, however the steps compare.
_UNRELATED = 0.02
_NEVER = 20


class Fit:
    def __init__(self, texts: Sequence[str], matcher: Matcher, usual_picture: Floats) -> None:
        told = [(sentences(text) or [text])[:_MOST_SENTENCES] for text in texts]
        self._sentences = matcher.texts([sentence for step in told for sentence in step]).double().numpy()
        self._counts = np.array([len(step) for step in told])
        self._usual = usual_picture

    def evidence(self, picture: Floats, total: Floats, weight: float) -> Floats:
        """For each state of the trellis. `total` is a sum of the film's other pictures, which weigh `weight` in all.

        Taking their mean away leaves what is particular to this one, and cancels a sentence's liking for this kitchen.
        """
        centre = (total + self._usual) / (weight + 1)
        odds = np.exp(_SCALE * self._sentences @ (picture - centre) / _SOFTNESS)
        steps = _SOFTNESS * np.log(np.add.reduceat(odds, self._counts.cumsum() - self._counts) / self._counts)
        relevance = _SCALE * (self._sentences @ (picture - self._usual)).max()
        evidence = np.full(2 * len(steps) + 1, 0.2 - 0.5 * (relevance - 3))
        evidence[1::2] = steps - 0.6 * steps.mean() - _NEVER * ((self._sentences @ picture).max() < _UNRELATED)
        return evidence


def align(fit: Fit, steps: int, looks: Sequence[Look]) -> dict[int, Stretch]:
    """The stretch of each step that is shown."""
    pictures = np.array([look.picture for look in looks])
    # Each scene counts about once in the film's mean, however long it lasts.
    weights = 1 / np.exp((pictures @ pictures.T - 1) / 0.08).sum(1)
    trellis, total = Trellis(steps, Costs()), weights @ pictures
    for picture in pictures:
        trellis.add(fit.evidence(picture, total, weights.sum()), picture)
    found: dict[int, Stretch] = {}
    for first, after, state in trellis.scenes():
        if state % 2:
            found[state // 2] = (found.get(state // 2, (looks[first].start,))[0], looks[after - 1].end)
    return found
