"""The parser's network. It marks the verbs of a sentence, and then reads it again for each verb's entities."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from forestep.backbones.text import Adapted, TextEncoder
from forestep.config import TEXT_ENCODER
from forestep.document import Kind, Role
from forestep.layers import BiLstm

# What a word can be to a verb: nothing (index 0), or the last word of an entity with this role and kind.
LABELS: list[tuple[Role, Kind]] = [
    ("object", "material"),
    ("object", "location"),
    ("object", "other"),
    ("oblique", "material"),
    ("oblique", "location"),
    ("oblique", "other"),
]
LONGEST_ENTITY = 14
# Corpora label differently, so training tells the networks which one it is showing. Users get the first.
CONVENTIONS = ["contract", "risec", "flow-graphs", "mmar"]
_FARTHEST = 12


@dataclass(frozen=True)
class TaggerSettings:
    backbone: str = TEXT_ENCODER
    rank: int = 16
    width: int = 128
    dropout: float = 0.25


class Tagger(nn.Module):
    def __init__(self, encoder: TextEncoder, settings: TaggerSettings) -> None:
        super().__init__()
        width = settings.width
        self.backbone = Adapted(encoder, settings.rank)
        self.convention = nn.Parameter(torch.zeros(len(CONVENTIONS), encoder.width))
        self.norm = nn.LayerNorm(encoder.width)
        self.context = BiLstm(encoder.width, width)
        self.shortcut = nn.Linear(encoder.width, 2 * width)
        self.dropout = nn.Dropout(settings.dropout)
        self.verb = nn.Linear(2 * width, 1)
        self.as_first = nn.Linear(2 * width, 64)
        self.as_last = nn.Linear(2 * width, 64)
        self.length = nn.Parameter(torch.zeros(LONGEST_ENTITY, 64))
        self.first = nn.Linear(64, 1)
        self.distance = nn.Embedding(2 * _FARTHEST + 1, 16)
        self.verbs_between = nn.Embedding(7, 16)
        self.is_verb = nn.Embedding(2, 8)
        self.of_verb = nn.Linear(2 * width, 48)
        self.arguments = BiLstm(2 * width + 88, width)
        self.label = nn.Linear(2 * width, 1 + len(LABELS))
        self.implicit = nn.Sequential(nn.Linear(6 * width, width), nn.GELU(), nn.Linear(width, 2))
        self.to(encoder.device)

    def read(self, sentences: Sequence[Sequence[str]], conventions: Sequence[int]) -> tuple[Tensor, Tensor]:
        """Each word in its context, [b, words, 2 * width], and the sentences' lengths."""
        words = self.dropout(self.norm(self.backbone(sentences))) + self.convention[list(conventions)][:, None]
        lengths = torch.tensor([len(sentence) for sentence in sentences], device=words.device)
        return self.dropout(self.context(words, lengths) + self.shortcut(words)), lengths

    def verbs(self, words: Tensor) -> Tensor:
        """The logit of each word being an action's verb, [b, words]."""
        return self.verb(words)[..., 0]

    def starts(self, words: Tensor) -> Tensor:
        """Logits of an entity that ends on each word starting 0, 1, ... words earlier: [b, words, LONGEST_ENTITY]."""
        places = torch.arange(words.shape[1], device=words.device)
        first = places[:, None] - torch.arange(LONGEST_ENTITY, device=words.device)
        pairs = self.as_first(words)[:, first.clamp(min=0)] + self.as_last(words)[:, :, None] + self.length
        return self.first(nn.functional.gelu(pairs))[..., 0].masked_fill(first < 0, -1e4)

    def entities(self, words: Tensor, lengths: Tensor, verbs: Tensor) -> tuple[Tensor, Tensor]:
        """For each true place in `verbs` [b, words], in order: the logits of each word's label,
        [v, words, 1 + len(LABELS)], and those of an implicit object and an implicit oblique, [v, 2]."""
        row, at = verbs.nonzero(as_tuple=True)
        places = torch.arange(words.shape[1], device=words.device)
        passed = verbs.cumsum(1)
        marks = [
            self.distance((places - at[:, None]).clamp(-_FARTHEST, _FARTHEST) + _FARTHEST),
            self.verbs_between((passed[row] - passed[row, at][:, None]).clamp(-3, 3) + 3),
            self.is_verb(verbs[row].long()),
            self.of_verb(words[row, at])[:, None].expand(-1, len(places), -1),
        ]
        reading = self.dropout(self.arguments(torch.cat([words[row], *marks], -1), lengths[row]))
        whole = reading.masked_fill((places >= lengths[row, None])[..., None], -2).amax(1)
        summary = torch.cat([words[row, at], reading[torch.arange(len(at)), at], whole], -1)
        return self.label(reading), self.implicit(summary)
