"""What to look for: each entity of a step, as the graph describes it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from forestep.document import Document, Entity, Grounding
from forestep.text.measures import names_a_thing
from forestep.text.state import MIXTURES, Mention, Node, Result, after

GROUPS = ("named material", "unnamed material", "vessel", "tool")
_MOST_PARTS = 8
# These name a place on something else, and so look like whatever they refer to.
_VAGUE = MIXTURES | {"top", "sid", "half", "rest", "remainder", "middl", "center", "centr"}
_COMPANY = re.compile(r" (?:with|in|on|for|from|to|into) ")
_PLACE_ON = re.compile(r"^(?:the )?(?:top|bottom|middle|cent(?:er|re)|rest|remainder|half) of ")


@dataclass(frozen=True)
class Query:
    name: str | None  # None where the words say nothing of its looks: "it", "the mixture"
    subject: tuple[str, ...]  # what it mainly is
    parts: tuple[str, ...]  # all that has gone into it, latest first
    vessel: str | None  # what holds it
    is_vessel: bool
    is_material: bool
    is_thing: bool  # False for "ten minutes"
    last_seen: tuple[int, Grounding] | None  # the step and the box of its origin's last sighting

    @property
    def group(self) -> int:
        """Its place in `GROUPS`."""
        return (0 if self.name else 1) if self.is_material else (2 if self.is_vessel else 3)

    @property
    def is_fresh(self) -> bool:
        """It is a material that no earlier action has touched."""
        return self.is_material and self.name is not None and not self.parts

    @property
    def description(self) -> str:
        return self.name or " and ".join((self.subject or self.parts)[:3]) or "something"


def materials_of(document: Document) -> list[str]:
    """The names of the first materials in the document, which are enough to tell what kind of work it is."""
    mentions = (Mention.of(entity) for entity in document.entities)
    return list(islice(dict.fromkeys(m.name for m in mentions if m.is_stuff and m.head not in _VAGUE), 16))


def queries_for(document: Document, step: int) -> list[Query]:
    """One for each of the step's entities. The steps before it must be resolved and grounded."""
    return next(islice(walk(document), step, None))


def walk(document: Document) -> Iterator[list[Query]]:
    """Each step's queries in turn. A step's boxes are read only when the next is asked for, so it can be grounded."""
    results: tuple[Result, ...] = ()
    position_of: dict[int, int] = {}
    sightings: list[tuple[int, Grounding] | None] = []  # for each action, of its result
    for number, step in enumerate(document.steps):
        queries, sourced = [], []
        for action in step.actions or []:
            node, entities = Node.of(action, number), action.entities or []
            origins = [[position_of[origin] for origin in entity.origins] for entity in entities]
            position_of[action.id] = len(results)
            results = after(results, node, origins)
            inherited = [sightings[sources[0]] if sources else None for sources in origins]
            for entity, mention, sources, seen in zip(entities, node.mentions, origins, inherited, strict=True):
                queries.append(_query(entity, mention, [results[source] for source in sources], results[-1], seen))
            sightings.append(next(filter(None, inherited), None))
            sourced.append((len(sightings) - 1, entities, [sources[0] for sources in origins if sources]))
        yield queries
        for position, entities, firsts in sourced:
            own = [(number, e.grounding) for e in _by_standing(entities) if e.grounding and e.grounding.visible]
            sightings[position] = next(filter(None, [*own, *(sightings[first] for first in firsts)]), None)


def _by_standing(entities: list[Entity]) -> list[Entity]:
    """The materials, with first the one that best shows the action's result: the target, and not the salt."""
    materials = [entity for entity in entities if entity.kind in ("material", None)]
    return sorted(
        materials, key=lambda entity: (not entity.origins, entity.role != ("oblique" if entity.origins else "object"))
    )


def _query(
    entity: Entity, mention: Mention, sources: list[Result], made: Result, seen: tuple[int, Grounding] | None
) -> Query:
    # "a plate with some berries" is a plate, and "the top of the rice" is rice.
    mention = replace(mention, text=_PLACE_ON.sub("", _COMPANY.split(mention.text)[0]))
    is_vague = mention.is_pronoun or not mention.stems or (mention.head in _VAGUE and bool(sources))
    vessel = made.vessel or next((source.vessel for source in sources if source.vessel), None)
    return Query(
        name=None if is_vague else mention.name,
        subject=tuple(part.name for source in sources for part in source.subject)[:_MOST_PARTS],
        parts=tuple(part.name for source in sources for part in source.contents)[:_MOST_PARTS],
        vessel=vessel.name if vessel and not mention.is_vessel else None,
        is_vessel=mention.is_vessel,
        is_material=not mention.is_vessel and mention.kind != "other",
        is_thing=names_a_thing(entity) or not entity.text or bool(sources),
        last_seen=seen,
    )
