"""Which run of clauses tells which written step."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from forestep.progress import pulse
from forestep.stages.steps.clauses import Clause
from forestep.stages.steps.matcher import Likeness, log_partition
from forestep.stages.steps.segmenter import Segmenter
from forestep.stages.steps.spans import LONGEST_SPAN, chances_of, overlaps, span_times

# A step whose best place is expected to overlap it by less than this goes untold.
_LEAST_OVERLAP = 0.1
# Words that mean less than this of a step do not tell it, though they lie where it should.
_UNRELATED = 0.3
_LIKELIEST = 100


def told_when(texts: Sequence[str], clauses: Sequence[Clause], segmenter: Segmenter) -> dict[int, Sequence[Clause]]:
    """A clause may tell no step, and a step may go untold."""
    scores = segmenter.network.match(likeness := Likeness.of(texts, clauses, segmenter.encoder))
    gains = (overlap - _LEAST_OVERLAP for overlap in _expected_overlaps(scores, clauses))
    spans = {step: slice(span.start, span.stop) for step, span in in_order(gains, len(clauses)).items()}
    return {
        step: clauses[span]
        for step, span in spans.items()
        if likeness.words[step][span].any() or likeness.meaning[step, span].max() > _UNRELATED
    }


def _expected_overlaps(scores: Tensor, clauses: Sequence[Clause]) -> Iterator[Tensor]:
    """Choosing by these, and not the likeliest spans, hedges between edges that are in doubt."""
    starts, ends = times = span_times(clauses)
    for own in chances_of(log_partition, scores).flatten(1):
        pulse()
        likely, places = own.topk(min(_LIKELIEST, len(own)))
        yield torch.tensordot(likely, overlaps(times, starts.flatten()[places], ends.flatten()[places]), 1)


def in_order(gains: Iterator[Tensor], count: int) -> dict[int, range]:
    """The best span for each step, [clauses, lengths] of gains, such that each follows the one before."""
    firsts = torch.arange(count + 1)[:, None] - 1 - torch.arange(LONGEST_SPAN)
    best, choices = torch.zeros(count + 1), []
    for gain in gains:
        ending = (best[:-1, None] + gain)[firsts.clamp(min=0), torch.arange(LONGEST_SPAN)].masked_fill(firsts < 0, -1e9)
        totals, lengths = torch.cat([best[:, None], ending], 1).max(1)
        best, ends = totals.cummax(0)
        choices.append((ends.int(), lengths.byte()))
    spans, after = {}, count
    for step, (ends, lengths) in reversed(list(enumerate(choices))):
        after = int(ends[after])
        if length := int(lengths[after]):
            spans[step], after = range(after - length, after), after - length
    return dict(sorted(spans.items()))
