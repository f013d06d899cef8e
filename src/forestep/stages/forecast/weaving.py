"""Puts a forgotten ingredient into a planned step that brings in others: "Whisk the flour, *salt* and sugar"."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from forestep.stages.check.rules import Recipe

_COMBINING = frozenset("add combine mix whisk stir blend toss season top sprinkle garnish beat sift".split())


class Place(NamedTuple):
    """Where a planned step names a fresh ingredient."""

    step: int
    start: int
    end: int


def places(recipe: Recipe, planned: int) -> list[Place]:
    """In the recipe's last `planned` steps."""
    return [
        Place(number, entity.span[0] + 4 * entity.text.startswith("the "), entity.span[1])
        for number, step in enumerate(recipe.document.steps[len(recipe.texts) - planned :])
        for action in step.actions or []
        for entity in action.entities or []
        if action.verb in _COMBINING and entity.span and not entity.origins and recipe.pantry.named(entity.text)
    ]


def weave(planned: Sequence[str], homes: Mapping[str, Place]) -> list[str]:
    woven = list(planned)
    for place in sorted(set(homes.values()), reverse=True):
        names = ", ".join(name for name, home in homes.items() if home == place)
        before, rest = woven[place.step][: place.start], woven[place.step][place.start :]
        if last := re.search(r",? and (?:the )?$", before):
            before = f"{before[: last.start()]}, {names},{last[0].removeprefix(',')}"
        else:
            is_in_a_list = re.match(r",| and (?!\w+ (?:until|for|to|well)\b)", rest[place.end - place.start :])
            before += f"{names}, " if is_in_a_list else f"{names} and "
        woven[place.step] = before + rest
    return woven
