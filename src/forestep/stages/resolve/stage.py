"""Gives each entity its reference, and each step the state after it and the steps that it waits for."""

from dataclasses import dataclass
from typing import Protocol

from forestep.document import Document, Reference
from forestep.provenance import fill, fingerprint, is_given, needs_work
from forestep.stages.base import Context
from forestep.stages.resolve.inventory import add_states
from forestep.stages.resolve.order import add_order
from forestep.vision.encoded import EncodedPictures, Vision


class Resolver(Protocol):
    name: str

    @property
    def vision(self) -> Vision | None:
        """How it sees the pictures, if it does."""

    def resolve(self, document: Document, encoded: EncodedPictures | None = None) -> list[Reference]:
        """A reference for each of `document.entities`."""


@dataclass
class Resolve:
    resolver: Resolver

    def run(self, document: Document, context: Context) -> None:
        context.progress("Linking the steps", 0, 1)
        self.link(document, context)
        add_states(document)
        add_order(document)
        context.progress("Linking the steps", 1, 1)

    def link(self, document: Document, context: Context) -> None:
        entities, name = document.entities, self.resolver.name
        vision = self.resolver.vision if "ground" in context.stages else None
        # The graph is decoded as a whole, so every reference rests on all of it.
        graph = [
            [number, action.id, action.verb, action.negated, action.meanwhile, action._essence("entities")]
            for number, step in enumerate(document.steps)
            for action in step.actions or []
        ]
        given = [entity.origins if is_given(entity, "reference") else None for entity in entities]
        basis = fingerprint(graph, given, bool(vision) and [[step.start, step.end] for step in document.steps])
        stale = [needs_work(entity, "reference", name, basis) for entity in entities]
        if any(stale):
            references = self.resolver.resolve(document, context.encoded(vision) if vision else None)
            for entity, needed, reference in zip(entities, stale, references, strict=True):
                if needed:
                    fill(entity, "reference", reference, name, basis)
