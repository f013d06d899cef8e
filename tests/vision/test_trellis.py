from itertools import pairwise, product

import numpy as np
import pytest

from forestep.vision.trellis import Costs, Trellis

COSTS = Costs()


def by_hand(scenes, evidence, pictures, steps):
    """The score of one labelled cutting, straight from the definition of the costs."""
    states = [state for _, _, state in scenes]
    total = -COSTS.skip * (steps - len({state for state in states if state % 2}))
    for (first, after, state), before in zip(scenes, [None, *states], strict=False):
        own = pictures[first:after]
        total += evidence[first:after, state].mean() * len(own) ** COSTS.growth - COSTS.scene
        total -= COSTS.scatter * np.square(own - own.mean(0)).sum()
        total -= COSTS.stay * (state % 2) if state == before else COSTS.pause * (state % 2 == 0 < state < 2 * steps)
    return total


def every_cutting(keyframes, states):
    for cuts in product([False, True], repeat=keyframes - 1):
        spans = list(pairwise([0, *(at + 1 for at, cut in enumerate(cuts) if cut), keyframes]))
        for labels in product(range(states), repeat=len(spans)):
            if list(labels) == sorted(labels):
                yield [(*span, label) for span, label in zip(spans, labels, strict=True)]


@pytest.mark.parametrize("seed", range(8))
def test_the_path_is_the_best_of_all_and_knows_what_it_passed_over(seed):
    chance = np.random.default_rng(seed)
    evidence, pictures = chance.normal(0, 3, (4, 7)), chance.normal(1, 0.7, (4, 5))
    pictures /= np.linalg.norm(pictures, axis=1, keepdims=True)
    trellis = Trellis(3, COSTS)
    for keyframe in zip(evidence, pictures, strict=True):
        trellis.add(*keyframe)
    best = max(every_cutting(4, 7), key=lambda scenes: by_hand(scenes, evidence, pictures, 3))
    assert trellis.scenes() == best
    last = best[-1][2]
    assert trellis.passed_over(last) == set(range(last // 2)) - {state // 2 for _, _, state in best if state % 2}
