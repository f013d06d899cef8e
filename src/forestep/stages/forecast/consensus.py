"""Choosing among sampled sentences by how much they agree with the rest (minimum Bayes risk)."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from forestep.text.words import content_stems

# Missing a term that another sample has counts this many times as much as adding one that it lacks.
RECALL_WEIGHT = 4.0
# For ingredients it is the other way round: a cook is misled more by a wrong one than by a missing one.
INGREDIENT_RECALL_WEIGHT = 0.3
INGREDIENT_SHARE = 0.15
# Two sentences say the same where their content words reach this F-score.
SAME = 0.5


def f_scores(terms: Sequence[Iterable[Hashable]], recall_weight: float = 1) -> NDArray[np.float32]:
    """Each sentence's F-score (a row) against each other as the truth (a column)."""
    columns: dict[tuple[Hashable, int], int] = {}
    # The k-th copy of a term has its own column, so that a product of rows counts what two sentences share.
    rows = [
        [columns.setdefault((term, k), len(columns)) for term, copies in Counter(own).items() for k in range(copies)]
        for own in terms
    ]
    present = np.zeros((len(rows), len(columns)), np.float32)
    for index, row in enumerate(rows):
        present[index, row] = 1
    sizes = present.sum(1)
    return (1 + recall_weight) * (present @ present.T) / np.maximum(sizes[:, None] + recall_weight * sizes, 1)


def agreement(
    sentences: Sequence[str],
    ingredients: Sequence[str] = (),
    hints: Mapping[str, float] | None = None,
    recall_weight: float = RECALL_WEIGHT,
) -> list[float]:
    """Each sentence's mean F-score against the others, over words, pairs of words and, a little, ingredients.

    `hints` give some stems a log-weight: it counts for more to agree with a sentence that has them.
    """
    words = [re.findall(r"\w+", sentence.lower()) for sentence in sentences]
    heads = {head for name in ingredients for head in content_stems(name)[-1:]}
    wording = f_scores([[*own, *pairwise(own)] for own in words], recall_weight)
    stems = [set(content_stems(sentence)) for sentence in sentences]
    named = f_scores([own & heads for own in stems], INGREDIENT_RECALL_WEIGHT)
    weights = np.exp([sum((hints or {}).get(root, 0) for root in sorted(own - heads)) for own in stems])
    return _mean_over_others(wording + np.float32(INGREDIENT_SHARE) * named, weights)


def support(sentences: Sequence[str]) -> list[float]:
    """For each sentence, the share of the others that say the same."""
    same = f_scores([set(content_stems(sentence)) for sentence in sentences]) >= SAME
    return _mean_over_others(same, np.ones(len(sentences)))


def _mean_over_others(scores: NDArray[np.float32] | NDArray[np.bool_], weights: NDArray[np.float64]) -> list[float]:
    others = weights * (1 - np.eye(len(weights)))
    return ((scores * others).sum(1) / others.sum(1).clip(min=1e-9)).tolist()


def likeness(first: str, second: str) -> float:
    """The F-score of their content words."""
    ours, theirs = set(content_stems(first)), set(content_stems(second))
    return 2 * len(ours & theirs) / max(1, len(ours) + len(theirs))


def overlap(first: str, second: str) -> float:
    """The share of the shorter sentence's content words that the other has too."""
    ours, theirs = set(content_stems(first)), set(content_stems(second))
    return len(ours & theirs) / max(1, min(len(ours), len(theirs)))


def repeats(sentence: str, done: Sequence[str]) -> bool:
    """Whether it says next to nothing that one finished step did not."""
    stems = set(content_stems(sentence))
    return len(stems) > 1 and any(len(stems.intersection(content_stems(step))) >= 0.8 * len(stems) for step in done)
