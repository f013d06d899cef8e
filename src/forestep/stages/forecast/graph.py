"""Joins the two papers: the forecast is parsed, resolved and grounded like any other step."""

from collections.abc import Sequence
from itertools import count, islice

from forestep.document import Document, Entity, Forecast, Grounding, Step
from forestep.provenance import clear, fill, fingerprint, is_given, needs_work, refill
from forestep.readers.pictures import Still
from forestep.stages.ground.grounder import look_for
from forestep.stages.ground.queries import Query, walk
from forestep.stages.parse.details import add_details
from forestep.stages.parse.parser import Parser
from forestep.stages.parse.stage import parse_document
from forestep.stages.resolve.stage import Resolver
from forestep.text.state import Mention
from forestep.vision.encoded import EncodedPictures

NAME = "last-seen-1"


def parse_forecast(document: Document, forecast: Forecast, parser: Parser) -> None:
    """Its actions' ids follow on from the document's."""
    coming = [*forecast.steps, *forecast.alternatives]
    _make_room(coming, {action.id for action in document.actions})
    whole = continued(document, coming)
    parse_document(whole, parser)
    add_details(whole.model_copy(update={"steps": coming}))


def _make_room(coming: Sequence[Step], taken: set[int]) -> None:
    """Steps that were added to the document since have taken the forecast's ids, so it moves to new ones."""
    actions = [action for step in coming for action in step.actions or []]
    if taken.isdisjoint(action.id for action in actions):
        return
    moved = dict(zip((action.id for action in actions), count(max(taken) + 1)))
    for action in actions:
        action.id = moved[action.id]
        for entity in action.entities or []:
            if not is_given(entity, "reference"):
                clear(entity, "reference")
            elif (reference := entity.reference) and reference.action is not None:
                reference.action = moved.get(reference.action, reference.action)
                if reference.all:
                    reference.all = [moved.get(origin, origin) for origin in reference.all]


def resolve_forecast(document: Document, forecast: Forecast, resolver: Resolver) -> None:
    """Each alternative is resolved as if it alone came next. What is foreseen never changes what has been."""
    name = resolver.name
    for branch in _branches(forecast):
        whole, own = continued(document, branch), [entity for step in branch for entity in step.entities]
        past = [[action.id, action.verb, action._essence("entities")] for action in whole.actions]
        basis = fingerprint(past, [e.origins for e in whole.entities if is_given(e, "reference")])
        if any(needs_work(entity, "reference", name, basis) for entity in own):
            for entity, reference in zip(own, resolver.resolve(whole)[-len(own) :], strict=True):
                refill(entity, "reference", reference, name, basis)


def ground_forecast(document: Document, forecast: Forecast, encoded: EncodedPictures | None) -> None:
    """Each thing gets the box in which it was last seen. One that never was is looked for in the latest picture."""
    seen = [(entity, entity.grounding) for entity in document.entities if entity.grounding]
    sightings = {Mention.of(entity).name: box for entity, box in seen if box.visible and entity.text}
    latest = max((box for _, box in seen[::-1]), key=lambda box: box.time or 0, default=None)
    for branch in _branches(forecast) if latest else []:
        whole = continued(document, branch)
        for step, queries in zip(branch, islice(walk(whole), len(document.steps), None), strict=True):
            unseen: list[tuple[Entity, Query]] = []
            for entity, query in zip(step.entities, queries, strict=True):
                known = query.last_seen[1] if query.last_seen else sightings.get(Mention.of(entity).name)
                if known:
                    refill(entity, "grounding", known.model_copy(), NAME, fingerprint(known.box))
                elif query.is_thing and not is_given(entity, "grounding"):
                    unseen.append((entity, query))
            if encoded and latest:
                _look_in(latest, unseen, whole, encoded)


def _look_in(
    latest: Grounding, unseen: Sequence[tuple[Entity, Query]], whole: Document, encoded: EncodedPictures
) -> None:
    if latest.image is None and (latest.time is None or encoded.pictures.video is None):
        return
    still = Still(image=latest.image) if latest.image else Still(time=latest.time)
    basis = fingerprint(encoded.pictures.signature(still), [query.description for _, query in unseen])
    if any(needs_work(entity, "grounding", NAME, basis) for entity, _ in unseen):
        for (entity, _), found in zip(unseen, look_for(whole, [q for _, q in unseen], encoded, still), strict=True):
            fill(entity, "grounding", found, NAME, basis)


def _branches(forecast: Forecast) -> list[list[Step]]:
    return [forecast.steps, *([step] for step in forecast.alternatives)]


def continued(document: Document, coming: Sequence[Step]) -> Document:
    """A copy of the past that has no stamps, and so counts as given, followed by those very steps."""
    past = []
    for step in document.steps:
        actions = [
            action.model_copy(update={"inferred": {}, "entities": [_given(e) for e in action.entities or []]})
            for action in step.actions or []
        ]
        past.append(step.model_copy(update={"inferred": {}, "actions": actions}))
    return Document.model_construct(
        title=document.title, ingredients=document.ingredients, video=document.video, steps=[*past, *coming]
    )


def _given(entity: Entity) -> Entity:
    return entity.model_copy(update={"inferred": {}})
