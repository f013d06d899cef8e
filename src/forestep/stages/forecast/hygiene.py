"""Cooking meat does not make safe the bun that it lay on while it was raw."""

import re

from forestep.stages.check.foods import Food, raw_kind
from forestep.stages.check.rules import Recipe

_EATEN_AS_IT_IS = Food(
    "bun roll bread toast pita tortilla shell lettuce salad greens platter serving_(?:plate|dish|bowl)", "crumb pasta"
)
_PLACE = re.compile(r"\b(?:on|onto|over|in|into|inside|among|between) ((?:(?!and\b)[\w-]+ ?){1,5})", re.IGNORECASE)


def contaminates(recipe: Recipe) -> bool:
    """Whether the last step lays raw meat or fish on something that is served without being cooked."""
    lines, title = recipe.everything.lines, recipe.document.title or ""
    raw = {at for at, line in enumerate(lines) if (kind := raw_kind(line, title)) and kind.is_flesh}
    for move in recipe.moves:
        if move.heats:
            raw -= move.holds
        is_last = move.step == len(recipe.texts) - 1
        if is_last and raw & move.holds and any(map(_EATEN_AS_IT_IS.is_in, _PLACE.findall(move.text))):
            return True
    return False
