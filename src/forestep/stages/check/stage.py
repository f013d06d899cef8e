"""Gives a document the problems that the checks find in it."""

from dataclasses import dataclass

from forestep.document import Document, Problem
from forestep.provenance import clear, fill, fingerprint, is_given, needs_work
from forestep.stages.base import Context
from forestep.stages.check.cooking import Cooking
from forestep.stages.check.rules import Recipe, unused

VERSION = 2
# The work grows with the product of the two, and no recipe is this long.
MOST_STEPS, MOST_INGREDIENTS = 300, 150


def is_checkable(document: Document) -> bool:
    """Guesses from the pictures, and steps without words, would each look like a step that is missing."""
    is_short = len(document.steps) <= MOST_STEPS and len(document.ingredients or []) <= MOST_INGREDIENTS
    return is_short and all(step.actions is not None and not step.guessed for step in document.steps)


@dataclass
class Check:
    cooking: Cooking

    def run(self, document: Document, context: Context) -> None:
        if is_given(document, "problems"):
            return
        if not (document.steps and is_checkable(document) and "resolve" in context.stages):
            clear(document, "problems")
            return
        graph = [[step.text, [entity.origins for entity in step.entities]] for step in document.steps]
        name, basis = f"{self.cooking.name}.{VERSION}", fingerprint(document.title, document.ingredients, graph)
        if needs_work(document, "problems", name, basis):
            fill(document, "problems", self._problems(document), name, basis)

    def _problems(self, document: Document) -> list[Problem]:
        recipe = Recipe(document, self.cooking.words)
        if not self.cooking.is_another_trade(document):
            return recipe.problems()
        message = "This does not read as cooking, so only its list was checked."
        return [*unused(recipe), Problem(kind="not_cooking", message=message)]
