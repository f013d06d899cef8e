"""Reads a step's `after`."""

from forestep.document import Document, Step


def has_usable_after(step: Step, at: int) -> bool:
    """A list that names no earlier step may be a user's own field of that name, and so is kept but not followed."""
    return step.after is not None and all(before < at for before in step.after)


def waits_of(step: Step, at: int) -> list[int]:
    """The positions that the step at `at` waits for."""
    return sorted(set(step.after or [])) if has_usable_after(step, at) else [at - 1][:at]


def waits(document: Document) -> list[list[int]]:
    return [waits_of(step, at) for at, step in enumerate(document.steps)]
