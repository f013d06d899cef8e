"""Which run of clauses tells which written step."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from forestep.backbones.text import TextEncoder
from forestep.progress import pulse
from forestep.stages.steps.clauses import Clause
from forestep.stages.steps.evidence import marked
from forestep.stages.steps.segmenter import LONGEST_SPAN, Segmenter, is_span, over_spans, span_times
from forestep.text.words import content_stems, sentences

# A step whose best place would overlap it by less than this goes untold.
_LEAST_OVERLAP = 0.0225


def told_when(texts: Sequence[str], clauses: Sequence[Clause], segmenter: Segmenter) -> dict[int, Sequence[Clause]]:
    """A clause may tell no step, and a step may go untold."""
    network = segmenter.network
    rows = match_features(texts, clauses, network.spans(clauses), segmenter.encoder)
    # The root keeps one well-told step from crowding out its neighbours.
    gains = (network.match(row)[..., 0].sigmoid().sqrt() - _LEAST_OVERLAP**0.5 for row in rows)
    return {step: clauses[span.start : span.stop] for step, span in in_order(gains, len(clauses)).items()}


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


def match_features(
    texts: Sequence[str], clauses: Sequence[Clause], span_logits: Tensor, encoder: TextEncoder
) -> Iterator[Tensor]:
    """For each step, [clauses, lengths, features]: shared words and meaning, in the span, at its ends and beside it."""
    said = [marked(clause.pieces).lower() for clause in clauses]
    vectors, stems = encoder.phrases(said), [set(content_stems(text)) for text in said]
    counts, (starts, ends) = Counter(stem for own in stems for stem in own), span_times(clauses)
    work = torch.tensor([clause.tells for clause in clauses])
    progress = (work.cumsum(0) - work / 2) / work.sum().clamp(min=1e-3)
    lengths = torch.arange(1, LONGEST_SPAN + 1)
    for number, text in enumerate(texts):
        pulse()
        written = sorted(set(content_stems(text))) or [""]
        weights = torch.tensor([1 / math.sqrt(1 + counts[stem]) for stem in written])
        has = torch.tensor([[stem in own for stem in written] for own in stems]).float() * weights / weights.sum()
        meaning = (vectors @ encoder.phrases(sentences(text) or [text]).T).amax(1)
        covered, nearest = over_spans(has).cummax(1).values.sum(2), over_spans(meaning).cummax(1).values
        columns = [covered, covered - covered.max(), nearest, nearest - meaning.max()]
        for values in (has.sum(1), meaning):
            edged = torch.nn.functional.pad(values, (1, 1))
            columns += [values[:, None], over_spans(values), edged[:-2, None], over_spans(edged[2:])]
        place = (progress[:, None] + over_spans(progress)) / 2 - (number + 0.5) / len(texts)
        columns += [over_spans(meaning).cumsum(1) / lengths, span_logits / 2, (ends - starts).log1p() / 2]
        columns += [3 * place.abs(), over_spans(work).cumsum(1) / lengths]
        yield torch.stack(torch.broadcast_tensors(*columns), -1) * is_span(len(clauses))[..., None]
