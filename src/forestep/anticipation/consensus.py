"""Choosing among sampled sentences by how much they agree with the rest (minimum Bayes risk)."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from forestep.language.words import content_stems

# Missing a word that the other samples have counts this many times as much as adding one that they lack.
_RECALL_WEIGHT = 2.25


def agreement(sentences: Sequence[str]) -> list[float]:
    """Each sentence's mean F-score against the others, over words and pairs of words, from 0 to 1."""
    columns: dict[tuple[object, int], int] = {}
    rows = []
    for sentence in sentences:
        words = re.findall(r"\w+", sentence.lower())
        counts: Counter[object] = Counter([*words, *pairwise(words)])
        # The k-th copy of a term has its own column, so that a product of rows counts what two sentences share.
        rows.append([columns.setdefault((term, k), len(columns)) for term, n in counts.items() for k in range(n)])
    present = np.zeros((len(rows), len(columns)))
    for index, row in enumerate(rows):
        present[index, row] = 1
    sizes = present.sum(1)
    scores = (1 + _RECALL_WEIGHT) * (present @ present.T) / np.maximum(sizes[:, None] + _RECALL_WEIGHT * sizes, 1)
    np.fill_diagonal(scores, 0)
    return list(scores.sum(1) / max(1, len(rows) - 1))


def overlap(first: str, second: str) -> float:
    """The share of the shorter sentence's content words that the other has too."""
    ours, theirs = set(content_stems(first)), set(content_stems(second))
    return len(ours & theirs) / max(1, min(len(ours), len(theirs)))


def repeats(sentence: str, done: Sequence[str]) -> bool:
    """Whether it says nothing that one finished step did not."""
    stems = set(content_stems(sentence))
    return len(stems) > 1 and any(stems <= set(content_stems(step)) for step in done)
