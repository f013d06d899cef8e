"""How well a picture fits each of some steps, and from that, where the steps are in a silent video."""

from collections.abc import Sequence

import numpy as np

from forestep.backbones.image_text import ImageTextEncoder
from forestep.stages.timing import Stretch
from forestep.text.words import sentences
from forestep.vision.keyframes import Keyframe
from forestep.vision.trellis import Costs, Floats, Trellis

# Brings SigLIP's cosines, which differ by hundredths, to about unit size.
_SCALE = 50
# A picture shows one sentence of a long step, so their scores are pooled by a soft maximum.
_SOFTNESS = 1.4
_MOST_SENTENCES = 16
# Below this cosine with every sentence, a picture shows none of them, however the steps compare.
_UNRELATED = 0.02
_NEVER = 20


class Fit:
    def __init__(self, texts: Sequence[str], image_text: ImageTextEncoder, usual_picture: Floats | None) -> None:
        told = [(sentences(text) or [text])[:_MOST_SENTENCES] for text in texts]
        self._sentences = image_text.texts([sentence for step in told for sentence in step]).double().numpy()
        self._counts = np.array([len(step) for step in told])
        self.usual = np.zeros(self._sentences.shape[1]) if usual_picture is None else usual_picture

    def evidence(self, picture: Floats, total: Floats, weight: float) -> Floats:
        """For each state of the trellis. `total` is a sum of the video's other pictures, which weigh `weight` in all.

        Taking their mean away leaves what is particular to this one, and cancels a sentence's liking for this kitchen.
        """
        centre = (total + self.usual) / (weight + 1)
        odds = np.exp(_SCALE * self._sentences @ (picture - centre) / _SOFTNESS)
        steps = _SOFTNESS * np.log(np.add.reduceat(odds, self._counts.cumsum() - self._counts) / self._counts)
        relevance = _SCALE * (self._sentences @ (picture - self.usual)).max()
        evidence = np.full(2 * len(steps) + 1, 0.2 - 0.5 * (relevance - 3))
        evidence[1::2] = steps - 0.6 * steps.mean() - _NEVER * ((self._sentences @ picture).max() < _UNRELATED)
        return evidence


def align(fit: Fit, steps: int, keyframes: Sequence[Keyframe]) -> dict[int, Stretch]:
    """The stretch of each step that is shown."""
    pictures = np.array([keyframe.picture for keyframe in keyframes])
    # Each scene counts about once in the video's mean, however long it lasts.
    weights = 1 / np.exp((pictures @ pictures.T - 1) / 0.08).sum(1)
    trellis, total = Trellis(steps, Costs()), weights @ pictures
    for picture in pictures:
        trellis.add(fit.evidence(picture, total, weights.sum()), picture)
    found: dict[int, Stretch] = {}
    for first, after, state in trellis.scenes():
        if state % 2:
            found[state // 2] = (found.get(state // 2, (keyframes[first].start,))[0], keyframes[after - 1].end)
    return found
