"""Reads a step's `after`, and keeps it true while steps are inserted, moved and removed."""

from collections.abc import Iterator
from contextlib import contextmanager

from forestep.document import Document, Step
from forestep.errors import InputError
from forestep.provenance import clear, is_inferred


def has_usable_after(step: Step, at: int) -> bool:
    """A list that names no earlier step may be a user's own field of that name, and so is kept but not followed."""
    return step.after is not None and all(before < at for before in step.after)


def waits_of(step: Step, at: int) -> list[int]:
    """The positions that the step at `at` waits for."""
    return sorted(set(step.after or [])) if has_usable_after(step, at) else [at - 1][:at]


def waits(document: Document) -> list[list[int]]:
    return [waits_of(step, at) for at, step in enumerate(document.steps)]


@contextmanager
def rearranging(document: Document) -> Iterator[None]:
    """Change `document.steps` within this. Then each `after` that a person gave names the same steps as before.

    A wait for a removed step passes to those that it waited for. The model's own are dropped, to be worked out again.
    """
    old, needs = list(document.steps), waits(document)
    given = {at for at, step in enumerate(old) if has_usable_after(step, at) and not is_inferred(step, "after")}
    yield
    places = {id(step): at for at, step in enumerate(document.steps)}
    heirs: list[set[int]] = []  # for each old step, the new positions that stand for it
    for at, step in enumerate(old):
        after, place = set[int]().union(*(heirs[before] for before in needs[at])), places.get(id(step))
        heirs.append(after if place is None else {place})
        if is_inferred(step, "after"):
            clear(step, "after")
        elif at in given and place is not None:
            if after and max(after) > place:
                cause = f"you said that step {at + 1} waits for a step that would now come after it"
                raise InputError(f"{cause}; change that first")
            step.after = sorted(after)
