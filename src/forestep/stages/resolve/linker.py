"""The resolver's network: a committee of small scorers, each of which weighs the evidence for every origin."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from forestep.config import TEXT_ENCODER
from forestep.stages.parse.tagger import CONVENTIONS
from forestep.stages.resolve.evidence import MENTION_FEATURES, PAIR_FEATURES, Evidence
from forestep.stages.resolve.lexicon import Lexicon


@dataclass(frozen=True)
class LinkerSettings:
    backbone: str = TEXT_ENCODER
    members: int = 4
    width: int = 64
    meaning: int = 16
    dropout: float = 0.15
    lexicon: list[str] = field(default_factory=list)


class Committee(nn.Module):
    """One linear layer for each member: [members, n, given] to [members, n, made]."""

    def __init__(self, members: int, given: int, made: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(members, given, made) / given**0.5)
        self.bias = nn.Parameter(torch.zeros(members, 1, made))

    def forward(self, rows: Tensor) -> Tensor:
        return rows @ self.weight + self.bias


class Linker(nn.Module):
    def __init__(self, text_width: int, settings: LinkerSettings) -> None:
        super().__init__()
        members, width, meaning = settings.members, settings.width, settings.meaning
        self.lexicon = Lexicon(settings.lexicon)
        self.dropout = nn.Dropout(settings.dropout)
        self.verb = Committee(members, text_width, meaning)
        self.name = Committee(members, text_width, meaning)
        self.wording = Committee(members, MENTION_FEATURES, meaning)
        self.contents = Committee(members, text_width, meaning)
        self.mention = Committee(members, MENTION_FEATURES + len(CONVENTIONS) + 2 * meaning, width)
        self.pair = Committee(members, PAIR_FEATURES + 4 * meaning, width)
        self.deeper = Committee(members, width, width)
        self.link = Committee(members, width, 1)
        self.fresh_hidden = Committee(members, width, width)
        self.fresh = Committee(members, width, 1)

    def forward(self, batch: Sequence[Evidence], conventions: Sequence[int]) -> Tensor:
        """Log-probabilities, [members, len(batch), 1 + most candidates]. The first is that of being fresh."""
        device = self.link.weight.device
        counts = torch.tensor([len(evidence.candidates) for evidence in batch], device=device)
        owner = torch.repeat_interleave(counts)

        def gathered(arrays: list[np.ndarray], join: bool) -> Tensor:
            return torch.from_numpy(np.concatenate(arrays) if join else np.stack(arrays)).float().to(device)

        own = gathered([evidence.mention_meaning for evidence in batch], join=False)
        theirs = gathered([evidence.pair_meanings for evidence in batch], join=True)
        wording = gathered([evidence.mention for evidence in batch], join=False)
        name = self.dropout(self.name(own[:, 0]) * 3 + self.wording(wording))
        verb = self.dropout(self.verb(own[:, 1]) * 3)
        their_verb = self.verb(theirs[:, 0]) * 3
        named, contents = self.contents(theirs[:, 1]) * 3, self.contents(theirs[:, 2]) * 3

        def with_plain(plain: Tensor, *learned: Tensor) -> Tensor:
            return torch.cat([plain.expand(len(name), -1, -1), *learned], -1)

        convention = functional.one_hot(torch.tensor(list(conventions), device=device), len(CONVENTIONS))
        mention = self.mention(with_plain(torch.cat([wording, convention], -1), name, verb))
        meanings = (their_verb, name[:, owner] * contents, name[:, owner] * named, (name + verb)[:, owner] * their_verb)
        pairs = self.pair(with_plain(gathered([evidence.pairs for evidence in batch], join=True), *meanings))
        hidden = self.dropout(functional.relu(pairs + mention[:, owner]))
        links = self.link(hidden + functional.relu(self.deeper(hidden)))[..., 0]
        fresh = self.fresh(functional.relu(self.fresh_hidden(self.dropout(functional.relu(mention)))))
        scores = links.new_full((len(name), len(batch), int(counts.max())), -1e4)
        scores[:, torch.arange(scores.shape[2], device=device) < counts[:, None]] = links
        return torch.cat([fresh, scores], -1).log_softmax(-1)
