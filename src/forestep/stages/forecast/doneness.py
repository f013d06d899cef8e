"""Poultry and minced meat are not left to the model's guess at a time, or to their colour."""

import re

from forestep.document import Step
from forestep.stages.check.foods import MUST_COOK_THROUGH
from forestep.stages.forecast.judge import Judge

_SIGN = re.compile(r"cook\w* through|fully cooked|\bpink\b|run\w* clear|thermometer|internal|\b16[05]\b", re.IGNORECASE)
# Anything but a whole bird is done after so long.
_LONG_ENOUGH = 20 * 60


def add_reminders(plan: list[Step], judge: Judge) -> None:
    """Each goes after the last step that heats its meat."""
    recipe, first_planned = judge.recipe([step.text or "" for step in plan]), len(judge.given.texts)
    found = []
    for line, name in enumerate(recipe.pantry.names):
        heated = [move for move in recipe.moves if move.heats and line in move.holds]
        if not (MUST_COOK_THROUGH.is_in(recipe.pantry.lines[line]) and heated and heated[-1].step >= first_planned):
            continue
        seconds = sum(move.stated_seconds or 0 for move in heated)
        if seconds < _LONG_ENOUGH and not any(_SIGN.search(recipe.texts[move.step]) for move in heated):
            text = f"Cook the {name.lower()} longer if it has not reached 165°F (74°C) inside."
            found.append((heated[-1].step - first_planned + 1, text))
    for at, text in sorted(found, reverse=True):
        plan.insert(at, Step(text=text))
