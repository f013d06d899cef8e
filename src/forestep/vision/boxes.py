"""Geometry of boxes given as rows of x0, y0, x1, y1."""

import torch
from torch import Tensor

from forestep.document import Grounding
from forestep.readers.pictures import Still


def area(boxes: Tensor) -> Tensor:
    return (boxes[..., 2:] - boxes[..., :2]).clamp(min=0).prod(-1)


def intersection(first: Tensor, second: Tensor) -> Tensor:
    """[n, 4] and [m, 4] give the shared area of each pair, [n, m]."""
    low = torch.maximum(first[:, None, :2], second[None, :, :2])
    high = torch.minimum(first[:, None, 2:], second[None, :, 2:])
    return (high - low).clamp(min=0).prod(-1)


def iou(first: Tensor, second: Tensor) -> Tensor:
    shared = intersection(first, second)
    return shared / (area(first)[:, None] + area(second)[None] - shared).clamp(min=1e-9)


def distinct(boxes: Tensor, scores: Tensor, count: int, overlap: float = 0.6) -> Tensor:
    """Indices of up to `count` of the best boxes, none overlapping a better one by more than `overlap`."""
    clash = (iou(boxes, boxes) > overlap).tolist()
    kept: list[int] = []
    for index in scores.argsort(descending=True, stable=True).tolist():
        if len(kept) == count:
            break
        if not any(clash[index][other] for other in kept):
            kept.append(index)
    return torch.tensor(kept)


def grounding_at(still: Still, box: Tensor, score: float) -> Grounding:
    """A grounding edge as a document holds it. It is visible when it is likelier than not."""
    place = {"image": still.image} if still.image else {"time": still.time}
    corners = [round(value, 4) for value in box.tolist()]
    return Grounding.model_validate({"box": corners, **place, "score": round(score, 3), "visible": score >= 0.5})
