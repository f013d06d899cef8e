"""Dried beans, pasta and grains need water first. The model forgets that, so these steps are not left to it."""

import re
from collections.abc import Collection

from forestep.stages.check.foods import DRIED_BEANS, DRY_GRAIN, DRY_PASTA
from forestep.stages.check.rules import Recipe

# Against their lectin, the FDA advises at least five hours' soaking, and 30 minutes' boiling in fresh water.
_SOAK = "Soak the {} in plenty of water overnight, and drain."
_BOIL = "Boil the {} in fresh water for 30 minutes, simmer until tender, and drain."
_PASTA = "Cook the {} in a large pot of boiling salted water until al dente, and drain."
_GRAIN = "Cook the {} in water according to the package instructions, and set aside."
_WETTED = re.compile(r"\b(?:boil(?:ing)?|water|broth|stock|package|packet|rinse)\b", re.IGNORECASE)
_LIQUID = re.compile(r"\b(?:water|broth|stock|milk)\b", re.IGNORECASE)
_DRY = re.compile(r"\b(?:dried|dry|raw|uncooked|soaked) ")


def preparation(recipe: Recipe, lines: Collection[int], text: str) -> list[str]:
    """What is still to be done before `text`, which is the first to use these lines of the list."""
    pantry, steps = recipe.pantry, []
    for at in sorted(lines):
        line, name = pantry.lines[at], _DRY.sub("", pantry.names[at].lower())
        if DRIED_BEANS.is_in(line) and "falafel" not in (recipe.document.title or "").lower():
            steps += [_SOAK.format(name)] * ("soak" not in line)
            steps += [_BOIL.format(name)]
        elif _WETTED.search(text) or not pantry.needs_a_step(at):
            continue
        elif DRY_PASTA.is_in(line) and not any(map(_WETTED.search, recipe.texts[-2:])):
            steps += [_PASTA.format(name)]
        elif DRY_GRAIN.is_in(line) and not any(map(_LIQUID.search, [*pantry.lines, *recipe.texts[-2:]])):
            steps += [_GRAIN.format(name)]
    return [step for step in steps if step not in recipe.texts]


def is_preparation(text: str) -> bool:
    """What it gets ready has still to go into the dish."""
    return text.endswith(tuple(form.partition("{}")[2] for form in (_SOAK, _BOIL, _PASTA, _GRAIN)))


def takes_hours(steps: Collection[str]) -> bool:
    return any(step.startswith(("Soak", "Boil")) for step in steps)
