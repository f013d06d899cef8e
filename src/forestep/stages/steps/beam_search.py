"""Decoding that can shun some words and seek others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from forestep.backbones.inference.t5 import END, START, T5

_MOST_TOKENS = 140
# What a wanted word adds to the log probability. A word that the model firmly leaves out stays out.
_REWARD = 4.0
# What each token adds, or else a beam would win by leaving work out. Twice this makes things up.
_FOR_LENGTH = 0.1
# A beam that is this far behind a finished one may still pass it by its length.
_HEAD_START = 0.5
# The ways of spelling some words in tokens, each with its word.
Runs = dict[tuple[int, ...], str]


@dataclass
class Request:
    source: list[int]
    banned: Runs = field(default_factory=dict)
    wanted: Runs = field(default_factory=dict)  # each word earns the reward once, before the `divider`


@dataclass
class _Beam:
    request: int
    tokens: list[int]
    score: float
    wanted: Runs


def padded(rows: Sequence[Sequence[int]], device: torch.device) -> Tensor:
    return torch.nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], True).to(device)


@torch.inference_mode()
def search(
    model: T5, requests: Sequence[Request], width: int, divider: int, tick: Callable[[], None]
) -> list[list[int]]:
    state = model.encode(padded([request.source for request in requests], model.device))
    beams = [_Beam(at, [START], 0, request.wanted) for at, request in enumerate(requests)]
    best = [_Beam(at, [], -torch.inf, {}) for at in range(len(requests))]
    while beams:
        tick()
        scores = model.decode(padded([beam.tokens[-1:] for beam in beams], model.device), state)[:, 0].log_softmax(1)
        grown: list[list[tuple[_Beam, int]]] = [[] for _ in requests]
        for row, beam in enumerate(beams):
            longer = _extended(beam, scores[row], requests[beam.request].banned, width, divider)
            grown[beam.request] += [(each, row) for each in longer]
        kept = []
        for at, own in enumerate(grown):
            for beam, row in sorted(own, key=lambda pair: -pair[0].score)[:width]:
                if beam.tokens[-1] == END or len(beam.tokens) == _MOST_TOKENS:
                    best[at] = max(best[at], beam, key=lambda each: each.score)
                elif beam.score + _REWARD * len(set(beam.wanted.values())) + _HEAD_START > best[at].score:
                    kept.append((beam, row))
        if kept and (rows := [row for _, row in kept]) != list(range(len(beams))):
            state = state.rows(torch.tensor(rows, dtype=torch.long, device=model.device))
        beams = [beam for beam, _ in kept]
    return [beam.tokens for beam in best]


def _extended(beam: _Beam, scores: Tensor, banned: Runs, width: int, divider: int) -> list[_Beam]:
    def would_complete(runs: Runs) -> dict[int, str]:
        tokens = tuple(beam.tokens)
        return {run[-1]: word for run, word in runs.items() if tokens[len(tokens) - len(run) + 1 :] == run[:-1]}

    scores[list(would_complete(banned))] = -torch.inf
    rewarded = would_complete(beam.wanted)
    scores[list(rewarded)] += _REWARD
    values, tokens = scores.topk(width)
    longer, is_command = [], divider not in beam.tokens
    for value, token in zip(values.tolist(), tokens.tolist(), strict=True):
        left = {run: word for run, word in beam.wanted.items() if token != divider and word != rewarded.get(token)}
        longer.append(_Beam(beam.request, [*beam.tokens, token], beam.score + value + _FOR_LENGTH * is_command, left))
    return longer
