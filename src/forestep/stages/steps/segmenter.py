"""Scores each run of clauses as a step that a person would mark, as a semi-Markov CRF, and chooses among them."""

from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor, nn

from forestep.backbones import hub
from forestep.backbones.text import TextEncoder
from forestep.checkpoints import Checkpoint
from forestep.layers import BiLstm
from forestep.progress import Progress
from forestep.stages.steps.clauses import TELLS, Clause, cut, features, words_of
from forestep.stages.steps.evidence import Piece
from forestep.stages.steps.matcher import Matcher
from forestep.stages.steps.spans import LONGEST_SPAN, NEVER, chances_of, over_spans, overlaps, span_times
from forestep.stages.steps.tagger import NarrationTagger, Settings

# Each step pays the cost, and earns the reward for each clause of work that it covers. Chosen on held-out videos.
_COST, _REWARD = 0.12, 0.02
_WIDTH = 64


class SpanScorer(nn.Module):
    def __init__(self, given: int) -> None:
        super().__init__()
        self.words = nn.Sequential(nn.Dropout(0.4), nn.Linear(given, _WIDTH // 2), nn.Tanh(), nn.Dropout(0.2))
        self.context = BiLstm(_WIDTH // 2 + 8, _WIDTH)
        self.parts = nn.Sequential(nn.Dropout(0.2), nn.Linear(2 * _WIDTH + 8, 3 * _WIDTH))
        self.size = nn.Linear(3, _WIDTH)
        self.score = nn.Sequential(nn.GELU(), nn.Linear(_WIDTH, _WIDTH // 2), nn.GELU(), nn.Linear(_WIDTH // 2, 1))

    def forward(self, clauses: Sequence[Clause]) -> Tensor:
        """Log odds against being no step, [clauses, lengths], from each span's two ends, its mean and its size."""
        known, (starts, ends) = features(clauses), span_times(clauses)
        rows = torch.cat([self.words(torch.stack([clause.state for clause in clauses])), known], 1)
        rows = self.context(rows[None], torch.tensor([len(rows)]))[0]
        first, last, inner = self.parts(torch.cat([rows, known], 1)).chunk(3, 1)
        counts = torch.arange(1.0, LONGEST_SPAN + 1).expand_as(ends)
        size = torch.stack([counts, ends - starts, over_spans(known[:, 0]).cumsum(1)], -1).log1p()
        mean = over_spans(inner).cumsum(1) / counts[..., None]
        return 2 * self.score(first[:, None] + over_spans(last) + mean + self.size(size))[..., 0]


class Network(nn.Module):
    def __init__(self, encoder: TextEncoder, settings: Settings) -> None:
        super().__init__()
        self.tagger = NarrationTagger(encoder, settings)
        self.spans = SpanScorer(self.tagger.label.in_features)
        self.match = Matcher(self.tagger.label.in_features)  # for the align stage


def choose(gains: Tensor) -> list[range]:
    """The spans, apart from each other, whose gains have the highest sum."""
    best, taken, rows = [0.0], [0], gains.tolist()
    for after in range(1, len(rows) + 1):
        lengths = range(1, min(after, LONGEST_SPAN) + 1)
        total, length = max([(best[-1], 0), *((best[after - k] + rows[after - k][k - 1], k) for k in lengths)])
        best.append(total)
        taken.append(length)
    spans, after = [], len(rows)
    while after:
        spans += [range(after - taken[after], after)] * bool(taken[after])
        after -= taken[after] or 1
    return spans[::-1]


def log_partition(scores: Tensor) -> Tensor:
    """Over all ways to choose spans apart from each other."""
    firsts = torch.arange(len(scores))[:, None] - torch.arange(LONGEST_SPAN)
    ending = scores[firsts.clamp(min=0), torch.arange(LONGEST_SPAN)].masked_fill(firsts < 0, NEVER)
    latest = torch.zeros(LONGEST_SPAN)  # up to each of the last few clauses
    for own in ending:
        latest = torch.cat([(latest + own).logsumexp(0, keepdim=True).logaddexp(latest[:1]), latest[:-1]])
    return latest[0]


def segments(clauses: Sequence[Clause], scores: Tensor) -> list[range]:
    """Each is worth the square of its overlap with a true step, in expectation."""
    chances, times = chances_of(log_partition, scores), span_times(clauses)
    worth = torch.zeros_like(chances)
    for first, own in enumerate(chances):
        near = slice(max(0, first - LONGEST_SPAN), first + LONGEST_SPAN)
        shared = overlaps((times[0][near], times[1][near]), times[0][first], times[1][first])
        worth[near] += torch.tensordot(own, shared**2, 1)
    work = over_spans(torch.tensor([clause.tells for clause in clauses])).cumsum(1)
    return choose(worth - _COST + _REWARD * work)


class Segmenter:
    def __init__(
        self, checkpoint: Checkpoint, encoder: TextEncoder, own: tuple[Checkpoint, TextEncoder] | None
    ) -> None:
        """`own` is a user's checkpoint of the kind "narration", which then decides what is chatter."""
        self._checkpoint, self.encoder, self._own = checkpoint, encoder, own
        self.name = hub.stamped(checkpoint.name, encoder.name) + (f"+{own[0].name}" if own else "")

    @cached_property
    def network(self) -> Network:
        network = self._checkpoint.load_into(Network(self.encoder, self._checkpoint.settings(Settings)))
        return network.eval().requires_grad_(False)

    def clauses(self, pieces: Sequence[Piece], duration: float | None, progress: Progress) -> list[Clause]:
        if not pieces:
            return []
        states, logits = self.network.tagger.read(words := words_of(pieces), progress)
        if self._own:
            checkpoint, encoder = self._own
            tagger = checkpoint.load_into(NarrationTagger(encoder, checkpoint.settings(Settings))).eval()
            logits[:, TELLS] = -tagger.read(words, progress)[1].softmax(1)[:, 0].logit(1e-4)
        return cut(pieces, states, logits, duration)
