"""A document as a recipe card: what every export and cook mode show, so that they all say the same."""

import math
import re
from dataclasses import dataclass
from typing import Self

from forestep.document import Document, Quantity, Step
from forestep.errors import InputError
from forestep.text.measures import find_amounts, names_a_thing
from forestep.text.state import MIXTURES, Mention

NO_AMOUNT = "amount not given"
_IN_WORDS = re.compile(
    r"\b(?:to taste|as (?:needed|required)|pinch|dash|splash|handful|drizzle|knob|few|several|couple|dozen)\b",
    re.IGNORECASE,
)
_NOT_AN_AMOUNT = re.compile(
    r"[-%°\"]| ?(?:cm|mm|inch|percent|spice)|(?<=half) (?:and|&)|(?<=half and half)", re.IGNORECASE
)


@dataclass(frozen=True)
class Card:
    title: str
    servings: str | None
    total_time: float | None
    ingredients: list[str]
    steps: list[tuple[int, Step]]  # those that have words, with their numbers in the document

    @classmethod
    def of(cls, document: Document) -> Self:
        return cls(
            _one_line(document.title or str(document.id or "Recipe")),
            _in_words(document.servings) if document.servings else None,
            document.total_time or None,
            [_one_line(line).removesuffix(f" ({NO_AMOUNT})") for line in ingredient_lines(document)],
            [(number, step) for number, step in enumerate(document.steps, 1) if step.text],
        )

    @classmethod
    def to_export(cls, document: Document) -> Self:
        card = cls.of(document)
        if document.shows_cooking is False:
            raise InputError("there is no recipe, because the video does not look like cooking")
        if all(step.guessed and not step.evidence for _, step in card.steps):
            cause = "its steps are only guesses" if card.steps else "it has no steps"
            raise InputError(f"there is no recipe, because {cause}")
        return card


def has_amount(line: str) -> bool:
    """Whether an ingredient's line says how much, in figures or in words."""
    amounts = [amount for amount in find_amounts(line) if not _NOT_AN_AMOUNT.match(line, amount.end)]
    has_figure = any(a.unit or a.start == 0 or line[a.start : a.end].lower() not in ("a", "an") for a in amounts)
    return has_figure or bool(_IN_WORDS.search(line))


def marked_text(step: Step) -> str:
    return _one_line(step.text or "") + guess_mark(step)


def guess_mark(step: Step) -> str:
    return (" (verb guessed)" if step.evidence else " (guessed)") * bool(step.guessed)


def whole_minutes(seconds: float) -> int:
    return math.ceil(seconds / 60)


def time_in_words(seconds: float) -> str:
    """ "1 h 15 min"."""
    hours, minutes = divmod(whole_minutes(seconds), 60)
    return " ".join(f"{count} {unit}" for count, unit in ((hours, "h"), (minutes, "min")) if count)


def ingredient_lines(document: Document) -> list[str]:
    return ingredients_of(document) if document.ingredients is None else document.ingredients


def ingredients_of(document: Document) -> list[str]:
    """The materials that no earlier action made, each once, with any amount that was said."""
    lines: list[str] = []
    named: list[frozenset[str]] = []
    for entity in (entity for action in document.actions if not action.negated for entity in action.entities or []):
        mention = Mention.of(entity)
        if not (names_a_thing(entity) and mention.is_stuff) or mention.is_pronoun or mention.head in MIXTURES:
            continue
        is_new = not any(mention.stems <= earlier for earlier in named)
        if not entity.origins and (is_new or entity.quantity):
            lines.append(entity.text if entity.quantity else mention.name)
        named.append(mention.stems)
    return lines


def _in_words(servings: Quantity) -> str:
    """ "Serves 4" gives "4 servings", and "Makes 12 muffins" gives "12 muffins"."""
    text = re.sub(r"(?i)^(?:serves|servings?|feeds|makes|yields?|for)\b:? *", "", _one_line(servings.text))
    amounts = find_amounts(text)
    if amounts and amounts[0].end == len(text) and not amounts[0].unit:
        return f"{text} {servings.unit or ('serving' if amounts[0].high == 1 else 'servings')}"
    return text


def _one_line(text: str) -> str:
    return " ".join(text.split())
