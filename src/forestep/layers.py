"""Layers that several of our networks share."""

import torch
from torch import Tensor, nn


class BiLstm(nn.Module):
    """A bidirectional LSTM over padded rows. Unpacked, it runs several times faster on a CPU."""

    def __init__(self, given: int, width: int) -> None:
        super().__init__()
        self.onward = nn.LSTM(given, width, batch_first=True)
        self.back = nn.LSTM(given, width, batch_first=True)

    def forward(self, rows: Tensor, lengths: Tensor) -> Tensor:
        mirror = ((lengths[:, None] - 1 - torch.arange(rows.shape[1], device=rows.device)) % rows.shape[1])[..., None]
        back = self.back(rows.take_along_dim(mirror, 1))[0].take_along_dim(mirror, 1)
        return torch.cat([self.onward(rows)[0], back], -1)
