"""Finding written steps in speech."""

import math

import pytest
import torch

from forestep.models import Models
from forestep.progress import silent
from forestep.stages.align.by_speech import told_when
from forestep.stages.steps.evidence import Piece, marked
from forestep.stages.steps.matcher import log_partition
from forestep.stages.steps.spans import LONGEST_SPAN

TALK = (
    "Hello and welcome back to my kitchen. This soup got me through last winter. First chop the leeks finely. "
    "Now melt some butter in a big pot. My neighbour gave me this pot. Pour in the stock and let it simmer. "
    "Thanks for watching and see you next week."
)


def test_the_partition_sums_over_every_way_to_tell_the_steps_in_order():
    def total(scores, first=0):
        if not len(scores):
            return 1
        spans = [(a, k) for a in range(first, 4) for k in range(4 - a)]
        return total(scores[1:], first) + sum(
            math.exp(scores[0, a, k]) * total(scores[1:], a + k + 1) for a, k in spans
        )

    for seed in range(3):
        scores = torch.randn(3, 4, LONGEST_SPAN, generator=torch.Generator().manual_seed(seed))
        assert float(log_partition(scores)) == pytest.approx(math.log(total(scores)), abs=1e-4)


def test_each_step_gets_its_own_words_and_one_that_was_never_said_gets_none():
    segmenter = Models().segmenter
    clauses = segmenter.clauses([Piece(word, k / 2, (k + 1) / 2) for k, word in enumerate(TALK.split())], None, silent)
    steps = ["Chop the leeks.", "Melt the butter in a pot.", "Grate the chocolate over the cake.", "Add the stock."]
    told = {at: " ".join(marked(c.pieces) for c in own) for at, own in told_when(steps, clauses, segmenter).items()}
    assert sorted(told) == [0, 1, 3]
    assert ("leeks" in told[0], "butter" in told[1], "stock" in told[3]) == (True, True, True)
    assert "welcome" not in told[0]
