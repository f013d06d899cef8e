"""Leans the writer toward the speaker's own words, and against stopping while some that matter are unwritten.

It is copying (Gu et al. 2016) and coverage (Tu et al. 2016), as a learned bias on the logits.
"""

import torch
from torch import Tensor, nn

from forestep.backbones.inference.t5 import END, Decoding

_FEATURES = 9
# The few weights here must move faster than the adapter's, at the same learning rate.
_GAIN = 10.0


class Copying(nn.Module):
    def __init__(self, width: int, opener: int, divider: int) -> None:
        """`opener` stands between the context and the passage, and `divider` after the commands."""
        super().__init__()
        self.gates, self.importance = nn.Linear(width, _FEATURES + 1), nn.Linear(width, 1)
        for weight in self.parameters():
            nn.init.zeros_(weight)
        self._opener, self._divider = opener, divider

    def forward(self, logits: Tensor, hidden: Tensor, state: Decoding) -> Tensor:
        """`logits` and `hidden` are those of the last places of `state.written`."""
        source, written, count = state.ids, state.written, logits.shape[1]
        places = torch.arange(written.shape[1], device=written.device)
        is_past = places <= places[-count:, None]
        tokens = torch.cat([source, written], 1)  # what can be copied
        is_own = torch.arange(tokens.shape[1], device=tokens.device) >= source.shape[1]
        is_passage = ((tokens == self._opener).cumsum(1) > 0) & ~is_own
        is_offered = torch.cat([is_past.new_ones(count, source.shape[1]), is_past], 1) & (tokens > END)[:, None]
        is_same = written[:, :, None] == tokens[:, None]
        is_new = (is_same.cumsum(1)[:, -count:] == 0) & is_passage[:, None] & is_offered
        follows = nn.functional.pad(is_same, (1, -1))
        follows_two = (follows & follows.roll((1, 1), (1, 2)) & (places > 0)[:, None])[:, -count:]
        follows = follows[:, -count:]
        importance = _read(self.importance, state.encoded).sigmoid().mT
        due = is_new * nn.functional.pad(importance, (0, written.shape[1]))
        kinds = [is_passage[:, None], ~is_passage[:, None] & ~is_own, is_own, is_new, due]
        kinds += [run & side for run in (follows, follows_two) for side in (is_own, ~is_own)]
        features = torch.stack(torch.broadcast_tensors(*(kind.float() for kind in kinds)), -1)

        gates = _read(self.gates, hidden.float())
        bonus = (features @ gates[..., :-1, None])[..., 0]
        # What is not on offer goes to the padding, which is never written.
        bias = torch.zeros_like(logits).scatter_reduce(
            2, tokens[:, None] * is_offered, bonus * is_offered, "amax", include_self=False
        )
        stops = torch.tensor([END, self._divider], device=logits.device)
        return (logits + bias).index_add(2, stops, (gates[..., -1:] * due.sum(2, True).log1p()).expand(-1, -1, 2))


def _read(layer: nn.Linear, states: Tensor) -> Tensor:
    return _GAIN * nn.functional.linear(nn.functional.normalize(states, dim=-1), layer.weight, layer.bias)
