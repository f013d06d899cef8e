"""Each step as a cook reads it, with its own ingredients."""

from forestep.cooking.view import DishStep, Ingredient
from forestep.document import Document
from forestep.text.card import NO_AMOUNT, has_amount
from forestep.text.measures import find_amounts
from forestep.text.uses import Use
from forestep.text.waiting import waits


def listed(line: str) -> Ingredient:
    return Ingredient(text=line, note=None if has_amount(line) else NO_AMOUNT)


def steps_of(document: Document, lines: list[str], uses: list[list[Use]]) -> list[DishStep]:
    steps = []
    for at, (step, own, needs) in enumerate(zip(document.steps, uses, waits(document), strict=True)):
        taken = [_taken(use, step.text or "", lines[use.line]) for use in own]
        steps.append(
            DishStep(
                number=at + 1,
                text=step.text or "",
                guessed=bool(step.guessed),
                start=step.start,
                end=step.end,
                ingredients=list({ingredient.text: ingredient for ingredient in taken}.values()),
                waits_for=[before + 1 for before in needs],
            )
        )
    return steps


def _taken(use: Use, text: str, line: str) -> Ingredient:
    if use.amount:
        return Ingredient(text=text[use.amount[0] : use.span[1]])
    return listed(line) if use.is_whole or not find_amounts(line) else Ingredient(text=line, note="in all")
