"""Steps' times, as the stages that find and place steps all see them."""

from forestep.document import Step
from forestep.provenance import is_given

Stretch = tuple[float, float]
ALIGNER = "aligner"


def is_to_be_timed(step: Step) -> bool:
    if not (step.text or "").strip() or (is_given(step, "shown") and step.shown is False):
        return False
    return all(
        not is_given(step, field) and (field not in step.inferred or step.inferred[field].by.startswith(ALIGNER))
        for field in ("start", "end")
    )
