"""Steps' times, as the stages that find and place steps all see them."""

from collections.abc import Sequence

from forestep.document import Step
from forestep.provenance import is_given

Stretch = tuple[float, float]
ALIGNER = "aligner"
# Work goes on after it is announced: until the next step, or for this many seconds.
_LINGER = 30.0


def is_to_be_timed(step: Step) -> bool:
    if not (step.text or "").strip() or (is_given(step, "shown") and step.shown is False):
        return False
    return all(
        not is_given(step, field) and (field not in step.inferred or step.inferred[field].by.startswith(ALIGNER))
        for field in ("start", "end")
    )


def until_the_next(spoken: Sequence[Stretch], duration: float | None) -> list[Stretch]:
    ends = [start for start, _ in spoken[1:]] + [duration or end for _, end in spoken[-1:]]
    return [(a, round(max(a, min(limit, b + _LINGER)), 2)) for (a, b), limit in zip(spoken, ends, strict=True)]
