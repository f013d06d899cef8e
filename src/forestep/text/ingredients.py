"""Matches what a step calls something to its line in the list of ingredients."""

import re
from collections.abc import Sequence

from forestep.text.measures import without_quantity
from forestep.text.words import content_stems

# Phrases that end on these name something made from the ingredient, or part of a dish, and not the ingredient.
_MADE = {"mixtur", "mix", "side"}
# Names that end on these are not the thing that they are made from: "the chicken" is not the chicken stock.
DERIVED = set(content_stems("stock broth oil juice powder sauce vinegar paste flour milk butter syrup"))


def ingredient_name(line: str) -> str:
    """ "2 cups flour (sifted), plus more" gives "flour"."""
    name = re.sub(r"\([^()]*\)", " ", without_quantity(line))
    parts = [part.strip() for part in re.split(r",|;| - | for | plus | to taste", name) if part.strip()]
    # "boneless, skinless chicken" has not reached its noun at the first comma.
    named = next((part for part in parts if not re.fullmatch(r"\w+less|bone-in|skin-on", part)), line)
    return " ".join(named.split())


class IngredientIndex:
    def __init__(self, lines: Sequence[str]) -> None:
        self._names = [content_stems(ingredient_name(line)) for line in lines]
        self._amounts = [line.removesuffix(without_quantity(line)).strip().lower() for line in lines]
        self._lines_with: dict[str, list[int]] = {}
        for index, name in enumerate(self._names):
            for root in set(name):
                self._lines_with.setdefault(root, []).append(index)

    def find(self, phrase: str) -> int | None:
        """The line that shares the most words with the phrase, provided that it has the phrase's last."""
        stems = content_stems(without_quantity(phrase))
        if not stems:
            return None
        wanted, best, best_fit = set(stems), None, (0.0, False)
        for index in sorted({index for root in wanted for index in self._lines_with.get(root, [])}):
            name = self._names[index]
            # "garlic cloves" is garlic, but "garlic powder" only if the list has nothing nearer.
            part_of = bool(name) and wanted.issuperset(name) and stems[-1] not in _MADE
            if (stems[-1] not in name and not part_of) or (name[-1] in DERIVED and name[-1] not in wanted):
                continue
            shared = len(wanted & set(name))
            fit = shared + 0.5 * (name[-1] == stems[-1]) + shared / len(name) / 4
            same_amount = bool(self._amounts[index]) and self._amounts[index] in phrase.lower()
            if (fit, same_amount) > best_fit:
                best, best_fit = index, (fit, same_amount)
        return best
