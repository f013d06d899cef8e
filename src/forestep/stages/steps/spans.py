"""Runs of neighbouring clauses, laid out as [first clause, length - 1]."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from forestep.stages.steps.clauses import Clause

LONGEST_SPAN = 16
# The score of a span that cannot be. An infinite one would spoil the gradients.
NEVER = -1e4


def over_spans(values: Tensor) -> Tensor:
    """From [clauses, ...] to [clauses, lengths, ...]: row a, column k holds the value of clause a + k, or the last."""
    return values[(torch.arange(len(values))[:, None] + torch.arange(LONGEST_SPAN)).clamp(max=len(values) - 1)]


def is_span(count: int) -> Tensor:
    return torch.arange(count)[:, None] + torch.arange(LONGEST_SPAN) < count


def span_times(clauses: Sequence[Clause]) -> tuple[Tensor, Tensor]:
    starts, ends = torch.tensor([[clause.start, clause.end] for clause in clauses]).T
    return starts[:, None].expand(-1, LONGEST_SPAN), over_spans(ends)


def overlaps(spans: tuple[Tensor, Tensor], first: Tensor, last: Tensor) -> Tensor:
    """Intersection over union in time, of each stretch from `first` to `last` with each span."""
    (starts, ends), first, last = spans, first[:, None, None], last[:, None, None]
    shared = (torch.minimum(ends, last) - torch.maximum(starts, first)).clamp(min=0)
    return shared / (torch.maximum(ends, last) - torch.minimum(starts, first)).clamp(min=1e-3)


def chances_of(log_partition: Callable[[Tensor], Tensor], scores: Tensor) -> Tensor:
    """Each span's probability, which is the gradient of the log partition."""
    with torch.inference_mode(False), torch.enable_grad():
        scores = scores.detach().clone().requires_grad_()
        return torch.autograd.grad(log_partition(scores), scores)[0]
