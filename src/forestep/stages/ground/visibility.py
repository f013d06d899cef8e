"""Whether to believe a box, from three cues. scripts/reproduce train_visibility makes the weights, from weak labels."""

import math
from typing import Literal, NamedTuple

Group = Literal["fresh", "made", "equipment"]


class Cues(NamedTuple):
    box: float  # the detector's logit for the entity, in its best box
    sentence: float  # SigLIP's cosine between the picture and the whole step
    name: float  # and between the picture and the entity alone


# Two logistic tests, each a weight for every cue and then a bias. The first asks whether the picture shows this step
# with this thing. The second ignores the sentence, so that a true one cannot vouch for a thing that is out of shot.
TESTS: dict[Group, list[tuple[float, float, float, float]]] = {
    "fresh": [(0.06, 48.32, 8.31, -2.45), (0.09, 0.0, 38.36, -0.42)],
    "made": [(0.02, 56.47, 12.46, -3.23)],
    "equipment": [(0.15, 48.2, 6.43, -1.84), (0.33, 0.0, 37.11, 0.22)],
}


def chance_visible(cues: Cues, group: Group) -> float:
    logit = min(bias + math.fsum(map(math.prod, zip(weights, cues, strict=True))) for *weights, bias in TESTS[group])
    return 1 / (1 + math.exp(-logit))
