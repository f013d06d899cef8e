"""Scores each run of clauses as the telling of each written step, as a semi-Markov CRF (Sarawagi & Cohen 2004)."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from forestep.backbones.text import TextEncoder
from forestep.layers import BiLstm
from forestep.progress import pulse
from forestep.stages.steps.clauses import Clause, features
from forestep.stages.steps.evidence import marked
from forestep.stages.steps.spans import LONGEST_SPAN, NEVER, is_span, over_spans, span_times
from forestep.text.words import content_stems, sentences

_WIDTH, _STATE = 32, 8


@dataclass(frozen=True)
class Likeness:
    """Of each written step to each clause."""

    clauses: Sequence[Clause]
    words: list[Tensor]  # for each step, [clauses, its words]: the weight of those that the clause has
    meaning: Tensor  # [steps, clauses]

    @classmethod
    def of(cls, texts: Sequence[str], clauses: Sequence[Clause], encoder: TextEncoder) -> "Likeness":
        said = [marked(clause.pieces).lower() for clause in clauses]
        vectors, stems = encoder.phrases(said), [set(content_stems(text)) for text in said]
        counts, words, meaning = Counter(stem for own in stems for stem in own), [], []
        for text in texts:
            pulse()
            written = sorted(set(content_stems(text))) or [""]
            weights = torch.tensor([1 / math.sqrt(1 + counts[stem]) for stem in written])
            words.append(torch.tensor([[stem in own for stem in written] for own in stems]) * weights / weights.sum())
            meaning.append((vectors @ encoder.phrases(sentences(text) or [text]).T).amax(1))
        return cls(clauses, words, torch.stack(meaning))

    def rows(self) -> Iterator[Tensor]:
        """For each step, [clauses, features]: its own likeness, and that of its neighbours and its rivals."""
        both = torch.stack([torch.stack([own.sum(1) for own in self.words]), self.meaning], -1)
        edged = functional.pad(both, (0, 0, 0, 0, 1, 1))
        best, second = edged.topk(2, 0).values
        work = torch.tensor([clause.tells for clause in self.clauses])
        progress = (work.cumsum(0) - work / 2) / work.sum().clamp(min=1e-3)
        for number, own in enumerate(both):
            rival, offset = torch.where(own == best, second, best), progress[:, None] - (number + 0.5) / len(both)
            columns = [own, own - own.amax(0), own - rival, edged[number], edged[number + 2], offset, offset.abs()]
            size = own.new_tensor([math.log(len(both)), math.log(self.words[number].shape[1])]) / 6
            yield 3 * torch.cat([*columns, size.expand_as(own)], 1)


class Matcher(nn.Module):
    def __init__(self, given: int) -> None:
        super().__init__()
        self.state = nn.Sequential(nn.Dropout(0.4), nn.Linear(given, _STATE), nn.Tanh())
        self.context = BiLstm(inputs := 14 + 8 + _STATE, _WIDTH // 2)
        self.parts = nn.Sequential(nn.Dropout(0.1), nn.Linear(_WIDTH + inputs, 3 * _WIDTH))
        self.whole = nn.Linear(6, _WIDTH)
        self.score = nn.Sequential(nn.GELU(), nn.Linear(_WIDTH, 1))

    def forward(self, likeness: Likeness) -> Tensor:
        """[steps, clauses, lengths]: the log of how much likelier each telling is than none."""
        clauses, scores = likeness.clauses, []
        known = torch.cat([features(clauses), self.state(torch.stack([clause.state for clause in clauses]))], 1)
        starts, ends = span_times(clauses)
        counts = torch.arange(1.0, LONGEST_SPAN + 1).expand_as(ends)
        size = torch.stack([counts, ends - starts, over_spans(known[:, 0]).cumsum(1)], -1).log1p() / 2
        rows = torch.stack([torch.cat([own, known], 1) for own in likeness.rows()])
        rows = torch.cat([self.context(rows, torch.full((len(rows),), len(clauses))), rows], -1)
        for own, words, meaning in zip(rows, likeness.words, likeness.meaning, strict=True):
            pulse()
            first, last, inner = self.parts(own).chunk(3, 1)
            covered = over_spans(words).cummax(1).values.sum(2)
            shared = torch.stack([covered, covered - covered.max(), over_spans(meaning).cummax(1).values], -1)
            mean = over_spans(inner).cumsum(1) / counts[..., None]
            scores.append(
                self.score(first[:, None] + over_spans(last) + mean + self.whole(torch.cat([size, 3 * shared], -1)))
            )
        return (3 * torch.stack(scores)[..., 0]).masked_fill(~is_span(len(clauses)), NEVER)


def log_partition(scores: Tensor) -> Tensor:
    """Over all ways to tell the steps in order, each once or not at all."""
    firsts = torch.arange(scores.shape[1] + 1)[:, None] - 1 - torch.arange(LONGEST_SPAN)
    ended = torch.full((len(firsts),), NEVER).index_fill(0, torch.tensor(0), 0)  # by where the last telling ends
    for own in scores:
        ending = (ended.logcumsumexp(0)[:-1, None] + own)[firsts.clamp(min=0), torch.arange(LONGEST_SPAN)]
        ended = torch.cat([ended[:, None], ending.masked_fill(firsts < 0, NEVER)], 1).logsumexp(1)
    return ended.logsumexp(0)
