"""Reads narration word by word."""

from collections.abc import Sequence

import torch
from pydantic import BaseModel
from torch import Tensor, nn

from forestep.backbones.text import Adapted, TextEncoder
from forestep.config import TEXT_ENCODER
from forestep.layers import BiLstm
from forestep.progress import Progress, silent

# Words are read this many at a time, and those near a cut are judged again in the next window.
WINDOW = 64
_MARGIN = 8


class Settings(BaseModel):
    backbone: str = TEXT_ENCODER
    rank: int = 8
    width: int = 96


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
        """[windows, words, width], from which `label` gives three logits."""
        words = self.dropout(self.norm(self.backbone(windows)))
        lengths = torch.tensor([len(window) for window in windows], device=words.device)
        return torch.cat([self.dropout(self.context(words, lengths)), words], -1)

    @torch.no_grad()
    def read(self, words: Sequence[str], progress: Progress = silent) -> tuple[Tensor, Tensor]:
        """The states and the logits of a narration of any length, a row for each word."""
        stride, rows = WINDOW - 2 * _MARGIN, []
        for first in range(0, len(words), stride):
            progress("Finding the steps", first, len(words))
            start = max(0, first - _MARGIN)
            rows.append(self([words[start : first + stride + _MARGIN]])[0, first - start :][:stride])
        states = torch.cat(rows)
        return states.cpu(), self.label(states).cpu()
