"""The ground stage: gives a box to each entity whose step has pictures, where it is missing or stale."""

from collections.abc import Sequence
from typing import Protocol

from forestep.document import Document, Grounding
from forestep.grounding.queries import Query, walk
from forestep.progress import Progress
from forestep.provenance import clear, fill, fingerprint, is_inferred, needs_work
from forestep.vision.views import Views


class Grounder(Protocol):
    name: str

    def ground(self, document: Document, step: int, queries: Sequence[Query], views: Views) -> list[Grounding]:
        """A box for each entity of a step that has pictures. Earlier steps are already grounded."""
        ...


def ground_document(document: Document, grounder: Grounder, views: Views, progress: Progress) -> None:
    history: dict[int, str] = {}  # for each action, a fingerprint of all that led to it
    for index, (step, queries) in enumerate(zip(document.steps, walk(document), strict=True)):
        shots = views.pictures.of(step) if step.entities else []
        links = [[e.text, e.role, e.kind, [history.get(origin) for origin in e.origins]] for e in step.entities]
        inner = [[action.verb, [entity.origins for entity in action.entities or []]] for action in step.actions or []]
        basis = fingerprint(step.text, links, inner, [views.pictures.signature(shot) for shot in shots])
        stale = [needs_work(entity, "grounding", grounder.name, basis) for entity in step.entities]
        if shots and any(stale):
            progress("Finding things in the pictures", index, len(document.steps))
            for entity, needed, found in zip(
                step.entities, stale, grounder.ground(document, index, queries, views), strict=True
            ):
                if needed:
                    fill(entity, "grounding", found, grounder.name, basis)
            progress("Finding things in the pictures", index + 1, len(document.steps))
        elif not shots:
            for entity in step.entities:
                if is_inferred(entity, "grounding"):
                    clear(entity, "grounding")
        for action in step.actions or []:
            history[action.id] = fingerprint(basis, [entity._essence("grounding") for entity in action.entities or []])
