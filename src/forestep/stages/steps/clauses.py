"""Cuts the stream of evidence into clauses, with or without punctuation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import torch
from torch import Tensor

from forestep.stages.steps.evidence import Piece

# The tagger's three logits for a word: it opens a clause; its clause tells work; its clause lists or names something.
OPENS, TELLS, LISTS = range(3)
_LONGEST = 28
_PAUSE = 1.5
# Work goes on after it is announced: until the next words, or for this many seconds.
_LINGER = 20.0


@dataclass(frozen=True)
class Clause:
    pieces: list[Piece]
    start: float
    end: float  # with the silence after it
    tells: float
    lists: float
    state: Tensor

    @property
    def is_spoken(self) -> bool:
        return any(piece.source == "speech" for piece in self.pieces)

    @property
    def said_until(self) -> float:
        return min(self.end, max(piece.end for piece in self.pieces))

    @property
    def words(self) -> int:
        return sum(len(piece.marked.split()) for piece in self.pieces)


def plain(word: str) -> str:
    """The tagger never sees punctuation, so automatic captions read the same as any."""
    return re.sub(r"^[^\w[]+|[^\w\]]+$", "", word[:40].lower()) or "-"


def words_of(pieces: Sequence[Piece]) -> list[str]:
    return [plain(word) for piece in pieces for word in piece.marked.split()]


def cut(pieces: Sequence[Piece], states: Tensor, logits: Tensor, duration: float | None = None) -> list[Clause]:
    """`states` and `logits` are the tagger's, for `words_of(pieces)`."""
    places = [0, *accumulate(len(piece.marked.split()) for piece in pieces)]
    odds = logits[places[:-1], OPENS].tolist()
    edges = _edges([0.0] + [own + _hint(*pair) for own, pair in zip(odds[1:], pairwise(pieces), strict=True)], places)
    groups = [list(pieces[first:after]) for first, after in pairwise(edges)]
    timed = [[piece for piece in group if piece.source == "speech"] or group for group in groups]
    starts = list(accumulate((group[0].start for group in timed), max))
    ends = [max(piece.end for piece in group) for group in timed]
    clauses = []
    for at, limit in enumerate([*starts[1:], duration or ends[-1]]):
        rows = slice(places[edges[at]], places[edges[at + 1]])
        chances, end = logits[rows].sigmoid(), max(starts[at], min(limit, ends[at] + _LINGER))
        # A few words of work in a long aside still count.
        tells, lists = chances[:, [TELLS, LISTS]].topk(min(5, len(chances)), 0).values.mean(0).tolist()
        clauses.append(Clause(groups[at], starts[at], end, tells, lists, states[rows].mean(0)))
    return clauses


def _hint(before: Piece, piece: Piece) -> float:
    """What punctuation and pauses add to the odds of a cut."""
    if piece.source != "speech" and before.source == "speech":
        return 6 if piece.start >= before.end and before.text.endswith((".", "!", "?")) else -4
    if piece.source != "speech":  # a label that comes after the last has gone
        return 2.0 * (piece.start > before.end + 0.1) + 4.0 * (piece.start > before.end + _PAUSE)
    if before.source == "speech" and re.search(r"[.!?]\W*$", before.text):
        return 6
    return 1.0 * before.text.endswith(",") + 1.5 * (piece.start - before.end > _PAUSE)


def _edges(odds: Sequence[float], places: Sequence[int]) -> list[int]:
    """Every likely cut, and then the best in each clause that is still too long."""
    edges = [0]
    for at in range(1, len(odds) + 1):
        while places[at] - places[edges[-1]] > _LONGEST and at - edges[-1] > 1:
            inner = range(edges[-1] + 1, at)
            edges.append(max(inner, key=lambda k: odds[k] - 3 * (places[k] - places[edges[-1]] < 5)))
        if at == len(odds) or odds[at] > 0:
            edges.append(at)
    return edges


def features(clauses: Sequence[Clause]) -> Tensor:
    """What the segmenter knows of each clause beside its words."""
    length = max(clauses[-1].end, 1.0)
    rows = [
        [c.tells, c.lists, c.start / length, sum(p.source != "speech" for p in c.pieces) / len(c.pieces)]
        for c in clauses
    ]
    sizes = [[c.words, c.end - c.start, max(0, c.end - c.pieces[-1].end), min(length, 900)] for c in clauses]
    return torch.cat([torch.tensor(rows), torch.tensor(sizes).log1p() / 2], 1)
