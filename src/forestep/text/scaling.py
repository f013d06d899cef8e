"""A whole recipe for more or fewer people, or in other units."""

from dataclasses import dataclass
from typing import get_args

from forestep.document import Document, Quantity, Span, Step
from forestep.errors import InputError
from forestep.provenance import clear, is_inferred
from forestep.text.card import ingredient_lines
from forestep.text.ingredients import ingredient_name
from forestep.text.measures import find_amounts, find_quantity
from forestep.text.rewriting import Edit, Rewriter, edited
from forestep.text.units import System, write_amount
from forestep.text.words import content_stems

SMALLEST_FACTOR, LARGEST_FACTOR = 0.01, 100


@dataclass(frozen=True)
class Scale:
    """What a cook asks for, before any recipe is known."""

    factor: float | None = None
    servings: float | None = None
    units: System | None = None

    def __post_init__(self) -> None:
        if self.factor is not None and self.servings is not None:
            raise InputError("scale by servings or by a factor, and not by both")
        if self.units not in (None, *get_args(System)):
            raise InputError(f"the units are metric or us, and not {self.units!r}")
        if self.factor is not None and not SMALLEST_FACTOR <= self.factor <= LARGEST_FACTOR:
            raise InputError(f"a recipe scales by {SMALLEST_FACTOR} to {LARGEST_FACTOR}, and not by {self.factor:g}")
        if self.servings is not None and not self.servings > 0:
            raise InputError(f"a recipe cannot be scaled to {self.servings:g} servings")

    def factor_for(self, document: Document) -> float:
        if self.servings is None:
            return self.factor or 1
        if not (own := serving_count(document)):
            raise InputError("the recipe does not say how many it serves; scale it by a factor")
        return Scale(self.servings / own).factor_for(document)

    def of(self, document: Document) -> Document:
        return scale(document, factor=self.factor, servings=self.servings, units=self.units)


def serving_count(document: Document) -> float | None:
    """The lower end, where there is a range."""
    if document.servings is None:
        return None
    return document.servings.amount or next((amount.low for amount in find_amounts(document.servings.text)), None)


def scale(
    document: Document, *, factor: float | None = None, servings: float | None = None, units: System | None = None
) -> Document:
    """A copy whose ingredients, steps and servings are multiplied by `factor`, or to make `servings`, and are in
    "metric" or "us" `units`. Times and temperatures never scale, and nor does the size of a pan or a can."""
    factor, copy = Scale(factor, servings, units).factor_for(document), document.model_copy(deep=True)
    if factor == 1 and units is None:
        return copy
    lines = ingredient_lines(document)
    heads = {line: stems[-1] for line in lines if (stems := content_stems(ingredient_name(line)))}
    counted = [head for line, head in heads.items() if (own := find_quantity(line)) and not own.unit]
    rewriter = Rewriter(
        factor, units, frozenset(content_stems(" ".join(lines))), frozenset(heads.values()), frozenset(counted)
    )
    if copy.ingredients:
        renamed = {line: edited(line, rewriter.line(line)) for line in copy.ingredients}
        copy.ingredients = [renamed[line] for line in copy.ingredients]
        if copy.ingredient_evidence:
            copy.ingredient_evidence = {renamed.get(line, line): own for line, own in copy.ingredient_evidence.items()}
    for step in copy.steps:
        if step.text and (edits := rewriter.step(step.text)):
            _rewrite(step, edits)
    if copy.servings and factor != 1:
        copy.servings = _servings(copy.servings, factor)
    if is_inferred(copy, "forecast"):  # it speaks of the old amounts
        clear(copy, "forecast")
    return copy


def _servings(servings: Quantity, factor: float) -> Quantity:
    edits = [Edit(a.start, a.end, write_amount(a, factor, None)) for a in find_amounts(servings.text)[:1]]
    amount = {"amount": round(servings.amount * factor, 3)} if servings.amount else {}
    return servings.model_copy(update={"text": edited(servings.text, edits), **amount})


def _rewrite(step: Step, edits: list[Edit]) -> None:
    """The graph stays, and its spans move with the words."""
    before, step.text = step.text or "", edited(step.text or "", edits)

    def moved(span: Span) -> Span:
        start = min([span[0], *(edit.start for edit in edits if edit.start < span[0] < edit.end)])
        end = max([span[1], *(edit.end for edit in edits if edit.start < span[1] < edit.end)])
        growth = [(edit.end, len(edit.text) - (edit.end - edit.start)) for edit in edits]
        return start + sum(by for at, by in growth if at <= start), end + sum(by for at, by in growth if at <= end)

    for action in step.actions or []:
        if action.span:
            action.span = moved(action.span)
    for entity in step.entities:
        if entity.span and before[slice(*entity.span)] == entity.text:
            entity.span = moved(entity.span)
            if entity.text != (text := step.text[slice(*entity.span)]):
                entity.text = text
                if entity.quantity:
                    entity.quantity = find_quantity(text)
