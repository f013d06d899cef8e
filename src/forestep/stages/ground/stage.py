"""Gives a box to each entity whose step has pictures, where it is missing or stale."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from forestep.document import Document, Grounding
from forestep.errors import warn
from forestep.progress import Progress
from forestep.provenance import clear, fill, fingerprint, is_inferred, needs_work
from forestep.stages.base import Context
from forestep.stages.ground.moments import naming_times
from forestep.stages.ground.queries import Query, walk
from forestep.vision.encoded import EncodedPictures, Vision


class Grounder(Protocol):
    name: str

    @property
    def vision(self) -> Vision: ...

    def ground(
        self, document: Document, step: int, queries: Sequence[Query], encoded: EncodedPictures
    ) -> Sequence[Grounding | None]:
        """A box for each entity of a step that has pictures. Earlier steps are already grounded."""
        ...


@dataclass
class Ground:
    grounder: Grounder

    def run(self, document: Document, context: Context) -> None:
        untimed = sum(s.start is None and s.end is None and not s.images and s.shown is None for s in document.steps)
        if document.video and untimed:
            warn(f"{document.video.path}: {untimed} of {len(document.steps)} steps have no times, and so get no boxes")
        _ground(document, self.grounder, context.encoded(self.grounder.vision), context.progress)


def _ground(document: Document, grounder: Grounder, encoded: EncodedPictures, progress: Progress) -> None:
    history: dict[int, str] = {}  # for each action, a fingerprint of all that led to it
    for index, (step, queries) in enumerate(zip(document.steps, walk(document), strict=True)):
        stills = encoded.pictures.of(step) if step.entities else []
        links = [[e.text, e.role, e.kind, [history.get(origin) for origin in e.origins]] for e in step.entities]
        inner = [[action.verb, [entity.origins for entity in action.entities or []]] for action in step.actions or []]
        basis = fingerprint(step.text, links, inner, [encoded.pictures.signature(still) for still in stills])
        if stills and document.video and any(named := naming_times(document, step, queries)):
            basis = fingerprint(basis, named)
        stale = [needs_work(entity, "grounding", grounder.name, basis) for entity in step.entities]
        if stills and any(stale):
            progress("Finding things in the pictures", index, len(document.steps))
            for entity, needed, found in zip(
                step.entities, stale, grounder.ground(document, index, queries, encoded), strict=True
            ):
                if needed:
                    fill(entity, "grounding", found, grounder.name, basis)
            progress("Finding things in the pictures", index + 1, len(document.steps))
        elif not stills:
            for entity in step.entities:
                if is_inferred(entity, "grounding"):
                    clear(entity, "grounding")
        for action in step.actions or []:
            history[action.id] = fingerprint(basis, [entity._essence("grounding") for entity in action.entities or []])
