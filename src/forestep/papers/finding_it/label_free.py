"""A resolver that needs no labels: word overlap, recency and frame similarity, weighed by hard EM.

It is a stand-in for VLRR (Huang et al. 2017), from which the paper starts, and not an implementation of it.
"""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from forestep.papers.finding_it.graph import GroundedGraph
from forestep.text.state import Mention, Result, after

_FORMS = 3  # how the entity is worded: a pronoun or nothing, "the ...", or anything else
_CUES, _LEVELS = 4, 4
_WINDOW = 24
_OVERLAP, _RECENCY, _USED, _LIKENESS = range(_CUES)


class LabelFree(nn.Module):
    """Naive Bayes. For each form of entity, a level of a cue adds the log of how much likelier it is between an entity
    and its origin than between the entity and any other action."""

    def __init__(self) -> None:
        super().__init__()
        # The first guess: a pronoun is the latest result, and a name is the latest thing of that name.
        weights = torch.zeros(_FORMS, _CUES, _LEVELS)
        weights[:, _RECENCY] = torch.tensor([0, -0.5, -0.8, -1])
        weights[:, _USED, 1] = -1
        weights[1:, _OVERLAP] = torch.tensor([0, 2, 3.5, 4])
        self.weights = nn.Parameter(weights)
        self.fresh = nn.Parameter(torch.tensor([-9.0, 1, 3.2]))
        self.likeness_bounds = nn.Parameter(torch.tensor([0.8, 0.9]))

    @torch.no_grad()
    def learn(self, graphs: Sequence[GroundedGraph], rounds: int = 4) -> None:
        """Hard EM: resolve everything with the present weights, then count."""
        likenesses = torch.tensor([value for graph in graphs for value in _likeness(graph).values()])
        if len(likenesses) > 2:
            self.likeness_bounds.copy_(likenesses.quantile(torch.tensor([1 / 3, 2 / 3])))
        for _ in range(rounds):
            counts = torch.ones(2, _FORMS, _CUES, _LEVELS)  # between unlinked pairs, and between linked ones
            fresh = torch.ones(2, _FORMS)
            for graph in graphs:
                for form, cues, choice, _chance, _origin in self._decode(graph):
                    seen = functional.one_hot(cues, _LEVELS).float()
                    linked = seen[choice] if choice is not None else 0
                    counts[0, form] += seen.sum(0) - linked
                    counts[1, form] += linked
                    fresh[int(choice is None), form] += len(cues) > 0
            shares = counts / counts.sum(-1, keepdim=True)
            self.weights.copy_((shares[1] / shares[0]).log())
            # A link's prior is shared among the candidates.
            candidates = counts.sum((0, 3))[:, 0] / fresh.sum(0)
            self.fresh.copy_((fresh[1] / fresh[0] * candidates).log())

    @torch.no_grad()
    def resolve(self, graph: GroundedGraph) -> list[tuple[int | None, float]]:
        return [(origin, chance) for *_, chance, origin in self._decode(graph)]

    def _decode(self, graph: GroundedGraph) -> Iterator[tuple[int, Tensor, int | None, float, int | None]]:
        """For each entity in turn: its form, its candidates' cues, the one chosen, its probability and its position."""
        bounds = self.likeness_bounds.tolist()
        likeness = {pair: 1 + sum(value > bound for bound in bounds) for pair, value in _likeness(graph).items()}
        results: tuple[Result, ...] = ()
        for position, node in enumerate(graph.nodes):
            candidates = range(position - 1, max(-1, position - 1 - _WINDOW), -1)
            origins: list[list[int]] = []
            for mention in node.mentions:
                form = 0 if mention.is_pronoun else 1 if mention.text.startswith("the ") else 2
                rows = [
                    (
                        _overlap(mention, graph.nodes[earlier].mentions, results[earlier]),
                        min(position - earlier - 1, _LEVELS - 1),
                        int(bool(results[earlier].used_by) or [earlier] in origins),
                        likeness.get((graph.nodes[earlier].step, node.step), 0),
                    )
                    for earlier in candidates
                ]
                cues = torch.tensor(rows, dtype=torch.long).reshape(-1, _CUES)
                scores = torch.cat([self.fresh[form, None], self.weights[form, range(_CUES), cues].sum(1)])
                best = int(scores.argmax())
                origins.append([candidates[best - 1]] if best else [])
                yield form, cues, best - 1 if best else None, float(scores.softmax(0)[best]), (*origins[-1], None)[0]
            results = after(results, node, origins)


def _overlap(mention: Mention, named: Sequence[Mention], result: Result) -> int:
    if mention.head and any(other.head == mention.head for other in named):
        return 3
    if mention.head in result.heads or (result.vessel is not None and result.vessel.head == mention.head):
        return 2
    return int(bool(mention.stems & (result.stems | result.verbs)))


def _likeness(graph: GroundedGraph) -> dict[tuple[int, int], float]:
    """The cosine between the mean region features of two steps, the earlier first."""
    looks = {step: functional.normalize(found.features.mean(0), dim=0) for step, found in graph.proposals.items()}
    return {(a, b): float(looks[a] @ looks[b]) for a in looks for b in looks if 0 < b - a <= _WINDOW}
