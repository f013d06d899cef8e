"""What is in each bowl and pan after a step, as far as it can be relied on."""

import re

from forestep.cooking.view import Vessel
from forestep.document import Document, Entity
from forestep.text.ingredients import ingredient_name
from forestep.text.rewriting import PACKS
from forestep.text.state import MADE_THINGS, VESSELS, Mention
from forestep.text.uses import Use
from forestep.text.words import content_stems

_SURE = 0.8
_HOLDERS = VESSELS.difference(content_stems("oven grill mixer"))
_PACK = re.compile(rf"^(?:{PACKS})(?:e?s)? (?:of )?")


def vessels_after(document: Document, at: int, lines: list[str], uses: list[list[Use]]) -> list[Vessel]:
    """The state says which results lie in which vessels. One is shown only if the graph is sure of it, and agrees with
    the list: it must hold every ingredient that the steps behind it take. It is then told in the list's own names."""
    sure: dict[int, tuple[list[int], set[int]]] = {}  # by action: the lines in its result, and those of its steps
    for step, taken in zip(document.steps[: at + 1], uses, strict=False):
        for action in step.actions or []:
            entities = action.entities or []
            origins = [origin for entity in entities for origin in entity.origins]
            if any(_is_doubtful(entity) and (entity.origins or not entity.text) for entity in entities):
                sure.clear()  # it may have taken any of them
            elif all(origin in sure for origin in origins) and not any(map(_is_unknown, entities)):
                own = [use.line for use in taken if any(_covers(entity, use) for entity in entities)]
                holds = [line for origin in origins for line in sure[origin][0]] + own
                sure[action.id] = holds, {use.line for use in taken}.union(*(sure[origin][1] for origin in origins))
    state = document.steps[at].state_after
    held = [(thing.vessel, thing.action) for thing in (state.things if state else []) if thing.vessel]
    names = [name for name, _ in held]
    return [
        Vessel(
            name=name,
            holds=list(dict.fromkeys(_PACK.sub("", ingredient_name(lines[line])) for line in sure[action][0])),
        )
        for name, action in held
        if names.count(name) == 1 and " of " not in name and _HOLDERS.intersection(content_stems(name)[-1:])
        if action in sure and set(sure[action][0]) == sure[action][1] != set()
    ]


def _covers(entity: Entity, use: Use) -> bool:
    return entity.span is not None and entity.span[0] <= use.span[0] < entity.span[1]


def _is_doubtful(entity: Entity) -> bool:
    return entity.reference is not None and entity.reference.score is not None and entity.reference.score < _SURE


def _is_unknown(entity: Entity) -> bool:
    """A mixture that no step is known to have made."""
    is_fresh_mixture = not entity.origins and entity.ingredient is None and Mention.of(entity).head in MADE_THINGS
    return is_fresh_mixture or (_is_doubtful(entity) and entity.ingredient is None)
