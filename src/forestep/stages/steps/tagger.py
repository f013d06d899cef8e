"""The narration filter's network. It marks each spoken word as chatter, or as part of an instruction."""

from collections.abc import Sequence

import torch
from pydantic import BaseModel
from torch import Tensor, nn

from forestep.backbones.text import Adapted, TextEncoder
from forestep.config import TEXT_ENCODER
from forestep.layers import BiLstm

DROP, OPEN, CARRY_ON = range(3)
# Words are read this many at a time, and those near a cut are judged again in the next window.
WINDOW = 48
_MARGIN = 10


class Settings(BaseModel):
    backbone: str = TEXT_ENCODER
    rank: int = 8
    width: int = 96
    verbs: list[str] = []  # plain forms, to turn "slicing" into "slice" and "stirring" into "stir"


class NarrationTagger(nn.Module):
    def __init__(self, encoder: TextEncoder, settings: Settings) -> None:
        super().__init__()
        self.backbone = Adapted(encoder, settings.rank)
        self.norm = nn.LayerNorm(encoder.width)
        self.context = BiLstm(encoder.width, settings.width)
        self.dropout = nn.Dropout(0.2)
        self.label = nn.Linear(2 * settings.width + encoder.width, 3)
        self.to(encoder.device)

    def forward(self, windows: Sequence[Sequence[str]]) -> Tensor:
        """Logits, [windows, words, 3]."""
        words = self.dropout(self.norm(self.backbone(windows)))
        lengths = torch.tensor([len(window) for window in windows], device=words.device)
        return self.label(torch.cat([self.dropout(self.context(words, lengths)), words], -1))

    @torch.no_grad()
    def chances(self, words: Sequence[str]) -> Tensor:
        """[words, 3], for a narration of any length. It needs no punctuation."""
        stride, rows = WINDOW - 2 * _MARGIN, [torch.zeros(0, 3)]
        for first in range(0, len(words), stride):
            start = max(0, first - _MARGIN)
            logits = self([words[start : first + stride + _MARGIN]])[0]
            rows.append(logits[first - start :][:stride].softmax(-1).cpu())
        return torch.cat(rows)
