"""The hierarchical entity-action pointer network: equation 5 of Huang, Buch et al. 2018."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from forestep.papers.finding_it.graph import GroundedGraph
from forestep.papers.finding_it.word_embedding import WordEmbedding

# For each entity of a graph, the index of its box among its step's proposals, with that edge's probability.
Edges = Sequence[tuple[int, float] | None]


class PointerNetwork(nn.Module):
    def __init__(self, words: WordEmbedding, feature_width: int, width: int, dropout: float) -> None:
        """With a `feature_width` of 0 it is blind to grounding, which is the paper's ablation."""
        super().__init__()
        self.words, self.feature_width = words, feature_width
        self.within_action = nn.GRU(words.width, width, batch_first=True)
        self.across_actions = nn.GRU(width, width, batch_first=True)
        self.entity = nn.Linear(words.width + feature_width, width)
        self.decoder = nn.GRU(width, width, batch_first=True)
        self.attention = nn.Linear(width, width, bias=False)
        self.background = nn.Parameter(torch.zeros(width))
        self.dropout = nn.Dropout(dropout)

    def forward(self, graphs: Sequence[GroundedGraph], edges: Sequence[Edges]) -> list[Tensor]:
        """For each graph, log P(r = o), [entities, 1 + actions]. Column 0 is the background action: no reference."""
        nodes = [node for graph in graphs for node in graph.nodes]
        phrases = [[node.verb, *(mention.name for mention in node.mentions)] for node in nodes]
        words = self.dropout(self.words([text for row in phrases for text in row])).split([len(row) for row in phrases])
        states, _ = self.within_action(pad_sequence(list(words), True))
        summaries = states[range(len(nodes)), [len(row) - 1 for row in phrases]]
        actions, _ = self.across_actions(pad_sequence(list(summaries.split([len(c.nodes) for c in graphs])), True))

        entities = torch.cat([row[1:] for row in words])
        if self.feature_width:
            seen = torch.cat([self._box_features(graph, found) for graph, found in zip(graphs, edges, strict=True)])
            entities = torch.cat([entities, self.dropout(seen.to(entities.device))], 1)
        decoded, _ = self.decoder(
            pad_sequence(list(self.entity(entities).split([len(c.origins) for c in graphs])), True)
        )
        return [
            point(
                torch.cat([self.background[None], self.dropout(actions[row, : len(graph.nodes)])]),
                self.attention(decoded[row, : len(graph.origins)]),
                torch.tensor(graph.owners, dtype=torch.long, device=actions.device),
            )
            for row, graph in enumerate(graphs)
        ]

    def _box_features(self, graph: GroundedGraph, edges: Edges) -> Tensor:
        features = torch.zeros(len(graph.origins), self.feature_width)
        for row, (step, edge) in enumerate(zip(graph.steps, edges, strict=True)):
            if edge is not None:
                features[row] = graph.proposals[step].features[edge[0]] * 6  # as long as a word's vector
        return features

    def loss(self, graphs: Sequence[GroundedGraph], edges: Sequence[Edges]) -> Tensor:
        """Cross-entropy against the graphs' references, which are labels or the current best estimate."""
        total = self.background.new_zeros(())
        for graph, scores in zip(graphs, self(graphs, edges), strict=True):
            targets = [0 if origin is None else 1 + origin for origin in graph.origins]
            total = total + functional.nll_loss(scores, torch.tensor(targets, device=total.device), reduction="sum")
        return total / sum(len(graph.origins) for graph in graphs)

    @torch.no_grad()
    def resolve(self, graph: GroundedGraph, edges: Edges) -> list[tuple[int | None, float]]:
        """Each entity's origin, as a position, with its probability."""
        best = self([graph], [edges])[0].max(1)
        pairs = zip(best.indices.tolist(), best.values.exp().tolist(), strict=True)
        return [(column - 1 if column else None, chance) for column, chance in pairs]


def point(actions: Tensor, queries: Tensor, owners: Tensor) -> Tensor:
    """Equation 5, given W_att h for each entity. Row 0 of `actions` is the background; only earlier actions compete."""
    later = torch.arange(len(actions), device=actions.device) > owners[:, None]
    return (queries @ actions.T).masked_fill(later, -torch.inf).log_softmax(1)
