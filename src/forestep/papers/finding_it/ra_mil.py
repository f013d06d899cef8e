"""Reference-aware visual grounding and its loss: equations 1, 2 and 4 of Huang, Buch et al. 2018."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from forestep.papers.finding_it.graph import GroundedGraph
from forestep.papers.finding_it.word_embedding import WordEmbedding


class RaMil(nn.Module):
    def __init__(self, words: WordEmbedding, feature_width: int, dropout: float, *, reference_aware: bool) -> None:
        """Without `reference_aware` an entity is its words alone, which is the DVSA baseline."""
        super().__init__()
        self.words = words
        self.visual = nn.Linear(feature_width, words.width)
        self.action = nn.GRU(words.width, words.width, batch_first=True) if reference_aware else None
        self.dropout = nn.Dropout(dropout)

    def boxes(self, features: Tensor) -> Tensor:
        """psi(b) = W_V CNN(b). The detector's features have unit length, and are scaled to unit variance."""
        return self.visual(self.dropout(features.to(self.visual.weight.device) * features.shape[-1] ** 0.5))

    def entities(self, graphs: Sequence[GroundedGraph]) -> list[Tensor]:
        """Equation 2: an entity is its words plus the action that it refers to, which is an RNN over that action's
        own entities. For each graph, [entities, width]."""
        embedded = self.dropout(self.words([name for graph in graphs for name in graph.names]))
        sizes = [len(graph.origins) for graph in graphs]
        if self.action is None:
            return list(embedded.split(sizes))
        members: list[list[int]] = [[]]  # each action's entities; action 0 stands for "no reference" and stays zero
        sources: list[int] = []
        for graph in graphs:
            first = len(members)
            members += [[] for _ in graph.nodes]
            for owner, origin in zip(graph.owners, graph.origins, strict=True):
                members[first + owner].append(len(sources))
                sources.append(0 if origin is None else first + origin)
        actions = embedded.new_zeros(len(members), embedded.shape[1])
        source_of = torch.tensor(sources, dtype=torch.long, device=embedded.device)
        for level in _levels(members, sources):
            rows = pad_sequence([torch.tensor(members[action]) for action in level], True).to(embedded.device)
            states, _ = self.action(embedded[rows] + actions[source_of[rows]])
            last = states[range(len(level)), [len(members[action]) - 1 for action in level]]
            actions = actions.index_copy(0, torch.tensor(level, device=embedded.device), last)
        return list((embedded + actions[source_of]).split(sizes))

    def loss(self, graphs: Sequence[GroundedGraph], margin: float, relaxation: float) -> Tensor:
        """Equation 4, a segment on average. The other segments m are all those of the batch, in any video."""
        segments = [(index, step) for index, graph in enumerate(graphs) for step in graph.proposals]
        place = {segment: row for row, segment in enumerate(segments)}
        entities, owners = [], []
        penalties = torch.ones(len(segments), len(segments))
        for index, (graph, embedded) in enumerate(zip(graphs, self.entities(graphs), strict=True)):
            pictured = [row for row, step in enumerate(graph.steps) if step in graph.proposals]
            entities.append(embedded[pictured])
            for step, origin in zip(graph.steps, graph.origins, strict=True):
                if step in graph.proposals:
                    owners.append(place[index, step])
                    if origin is not None and graph.nodes[origin].step in graph.proposals:
                        penalties[place[index, graph.nodes[origin].step], place[index, step]] = relaxation
        features = [graphs[index].proposals[step].features for index, step in segments]
        boxes = self.boxes(torch.cat(features)).split([len(part) for part in features])
        scores = alignment(torch.cat(entities), torch.tensor(owners, device=boxes[0].device), boxes)
        return ranking_loss(scores, penalties.to(scores.device), margin) / len(segments)

    @torch.no_grad()
    def ground(self, graph: GroundedGraph) -> list[tuple[int, float] | None]:
        """For each entity, its best box among its step's proposals, and that edge's probability by equation 1."""
        if not graph.origins:
            return []
        boxes = {step: self.boxes(proposals.features) for step, proposals in graph.proposals.items()}
        edges: list[tuple[int, float] | None] = []
        for step, embedded in zip(graph.steps, self.entities([graph])[0], strict=True):
            best = (boxes[step] @ embedded).max(0) if step in boxes else None
            edges.append(None if best is None else (int(best.indices), float(best.values.sigmoid())))
        return edges


def alignment(entities: Tensor, owners: Tensor, boxes: Sequence[Tensor]) -> Tensor:
    """S[l, m]: the sum, over the entities of segment m, of each one's best match among the boxes of segment l."""
    best = torch.stack([(entities @ segment.T).amax(1) for segment in boxes])
    return best.new_zeros(len(boxes), len(boxes)).index_add(1, owners, best)


def ranking_loss(scores: Tensor, penalties: Tensor, margin: float) -> Tensor:
    """Equation 4, from S and gamma. Segment l's boxes must prefer its own words, and its words its own boxes."""
    own = scores.diagonal()
    hinges = (scores - own[:, None] + margin).relu() + (scores - own[None, :] + margin).relu()
    return (penalties * hinges * (1 - torch.eye(len(scores), device=scores.device))).sum()


def _levels(members: list[list[int]], sources: list[int]) -> list[list[int]]:
    """The actions that are referred to, in groups that depend only on earlier groups and so can run as one batch."""
    depth = [0] * len(members)
    levels: dict[int, list[int]] = {}
    for action in sorted(set(sources)):
        if members[action]:
            depth[action] = 1 + max(depth[sources[entity]] for entity in members[action])
            levels.setdefault(depth[action], []).append(action)
    return [levels[level] for level in sorted(levels)]
