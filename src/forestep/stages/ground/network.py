"""The scorer's network. Each box hears from those that it overlaps, holds or lies in, before it is judged."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from forestep.stages.ground.cues import Candidates, agreement
from forestep.stages.ground.queries import GROUPS, Query
from forestep.vision.boxes import area, intersection

# The scorer weighs these by hand.
_UNFITTED = ("memory", "is writing", "to the side")
_WIDTH, _FEATURES = 48, 8


class Inputs(NamedTuple):
    """A batch has one more dimension in front, and is padded."""

    cues: Tensor  # [queries, boxes, cues]
    kinds: Tensor  # [queries, kinds]
    features: Tensor  # [boxes, width]
    relations: Tensor  # [boxes, boxes, 3]
    is_real: Tensor  # [boxes]

    @classmethod
    def of(cls, queries: Sequence[Query], candidates: Candidates) -> "Inputs":
        boxes = candidates.boxes
        cues = torch.stack([cue for name, cue in sorted(candidates.cues.items()) if name not in _UNFITTED], -1)
        kinds = [
            [*(q.group == group for group in range(len(GROUPS))), q.is_fresh, len(q.parts) > 2, bool(q.vessel)]
            for q in queries
        ]
        same = agreement(boxes, boxes)
        inside = (intersection(boxes, boxes) > 0.8 * area(boxes)) * (1 - same)
        relations = torch.stack([same, inside, inside.T], -1)
        return cls(cues, torch.tensor(kinds).float(), candidates.features, relations, torch.ones(len(boxes)).bool())


class Network(nn.Module):
    def __init__(self, cues: int, features: int) -> None:
        super().__init__()
        self.mean = nn.Parameter(torch.zeros(cues), requires_grad=False)
        self.deviation = nn.Parameter(torch.ones(cues), requires_grad=False)
        self.cues, self.kinds = nn.Linear(2 * cues, _WIDTH), nn.Linear(len(GROUPS) + 3, _WIDTH)
        self.features = nn.Sequential(
            nn.Dropout(0.3), nn.Linear(features, _FEATURES), nn.Dropout(0.2), nn.Linear(_FEATURES, _WIDTH)
        )
        self.first = nn.Linear(_WIDTH, 1)
        self.heard = nn.Linear(4 * _WIDTH, _WIDTH)
        self.score = nn.Sequential(nn.GELU(), nn.Dropout(0.1), nn.Linear(_WIDTH, 2))
        self.plain = nn.Linear(cues, 2)

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """[queries, boxes] each: the log of the belief in each box, and the log odds that the thing is there."""
        cues, padding = (inputs.cues - self.mean) / self.deviation, -1e4 * ~inputs.is_real[..., None, :, None]
        own = self.cues(torch.cat([cues, cues - (cues + padding).amax(-2, keepdim=True)], -1))
        own = own + self.kinds(inputs.kinds)[..., None, :] + self.features(inputs.features)[..., None, :, :]
        states, plain = functional.gelu(own), self.plain(cues)
        told = (self.first(states) + plain[..., :1] + padding).softmax(-2) * states
        near = torch.einsum("...abr,...qbw->...qarw", inputs.relations, told).flatten(-2)
        heard = self.heard(torch.cat([near, told.sum(-2, keepdim=True).expand_as(told)], -1))
        scores = self.score(own + heard) + plain
        return (scores + padding)[..., 0].log_softmax(-1), scores[..., 1]
