"""Puts a fresh parse in place of an outdated one, keeping the ids and everything that a person corrected."""

import difflib
from collections.abc import Iterator

from forestep.document import Action, Entity
from forestep.provenance import Stamped, copy_field, is_given

_ACTION_FIELDS = ("negated", "condition", "meanwhile", "duration", "temperature", "until")
_ENTITY_FIELDS = ("reference", "grounding", "quantity", "ingredient")


def revise(old: list[Action], new: list[Action], unused_ids: Iterator[int], cited: set[int]) -> list[Action]:
    """`cited` holds the ids that people's references point to.

    An old action or entity with no successor stays, without its span, if a person's work hangs on it.
    """
    revised: list[Action] = []
    matcher = difflib.SequenceMatcher(None, [a.verb for a in old], [a.verb for a in new], autojunk=False)
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        before, after = old[old_start:old_end], new[new_start:new_end]
        for position, action in enumerate(after):
            if position < len(before):
                action.id = before[position].id
                _carry(before[position], action, (*_ACTION_FIELDS, "not_entities"))
                removed = {words.lower() for words in action.not_entities or []}
                wanted = [entity for entity in action.entities or [] if entity.text.lower() not in removed]
                action.entities = revise_entities(before[position].entities or [], wanted)
            else:
                action.id = next(unused_ids)
            revised.append(action)
        for action in before[len(after) :]:
            if action.id in cited or _is_touched(action, _ACTION_FIELDS) or revise_entities(action.entities or [], []):
                action.span = None
                for entity in action.entities or []:
                    entity.span = None
                revised.append(action)
    return revised


def revise_entities(old: list[Entity], new: list[Entity]) -> list[Entity]:
    left = list(range(len(old)))
    heirs = list(new)
    for same in (lambda entity: entity.text.lower(), lambda entity: entity.text.lower().split()[-1:]):
        for entity in list(heirs):
            match = next((index for index in left if same(old[index]) == same(entity)), None)
            if match is not None:
                _carry(old[match], entity, _ENTITY_FIELDS)
                left.remove(match)
                heirs = [heir for heir in heirs if heir is not entity]
    orphans = [old[index] for index in left if _is_touched(old[index], _ENTITY_FIELDS)]
    for orphan in orphans:
        orphan.span = None
    return new + orphans


def _is_touched(record: Stamped, fields: tuple[str, ...]) -> bool:
    return bool(record.model_extra) or any(is_given(record, field) for field in fields)


def _carry(old: Stamped, new: Stamped, fields: tuple[str, ...]) -> None:
    for field in (*fields, *(old.model_extra or {})):
        copy_field(old, new, field)
