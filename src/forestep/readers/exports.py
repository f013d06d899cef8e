"""Recipes in the JSON of other programs, such as Tandoor, Mealie, Paprika, Mela and recipe-scrapers."""

import re
from typing import Any

from forestep.document import Step
from forestep.readers.linked_data import Node

# In lower case and without underscores, since programs differ in little else.
_METHOD = ("recipeinstructions", "instructionslist", "instructions", "directions", "method", "steps", "preparation")
_INGREDIENTS = ("recipeingredient", "extendedingredients", "ingredientlines", "ingredients")
_WORDS = ("instruction", "step", "direction", "description", "content", "body", "text")
_AS_TYPED = ("display", "originaltext", "original", "rawtext", "raw")


def as_recipe(value: Any) -> Node | None:
    """In schema.org's terms. None for a document of our own, and for anything that is no recipe."""
    if not isinstance(value, dict) or _is_ours(value):
        return None
    method = _get(value, *_METHOD)
    if not (method or _get(value, *_INGREDIENTS)):
        return None
    rows = [row for row in method if isinstance(row, dict)] if isinstance(method, list) else []
    listed = _get(value, *_INGREDIENTS) or [item for row in rows for item in _as_list(row.get("ingredients"))]
    servings = _get(value, "recipeservings", "servings", "serves", "recipeyield", "yields", "yield")
    return {
        "name": _get(value, "name", "title"),
        "recipeIngredient": [_ingredient(item) for item in _as_list(listed)],
        "recipeInstructions": [_step(row) for row in method] if isinstance(method, list) else _step(method),
        "recipeYield": f"{servings} {_get(value, 'servingstext') or ''}" if _is_number(servings) else servings,
        "totalTime": _get(value, "totaltime", "readyinminutes"),
        "prepTime": _get(value, "preptime", "workingtime"),
        "cookTime": _get(value, "cooktime", "performtime", "waitingtime"),
    }


def _is_ours(value: Node) -> bool:
    """Ours has `steps`, and may hold unknown fields. Theirs has steps whose words are all under other names."""
    steps = value.get("steps")
    if not isinstance(steps, list) or "video" in value or "inferred" in value or value.get("version") == 1:
        return "steps" in value and not isinstance(steps, str)
    rows = [row for row in steps if isinstance(row, dict)]
    has_our_fields = len(rows) < len(steps) or any(not Step.model_fields.keys().isdisjoint(row) for row in rows)
    has_their_words = any(isinstance(_get(row, *_WORDS), str) for row in rows)
    has_their_list = any(isinstance(item, dict) for item in _as_list(value.get("ingredients")))
    return not has_their_list and (has_our_fields or not has_their_words)


def _get(row: Node, *keys: str) -> Any:
    plain = {key.lower().replace("_", ""): value for key, value in row.items()}
    return next((plain[key] for key in keys if plain.get(key)), None)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float)


def _step(row: Any) -> Any:
    if not isinstance(row, dict):
        return row
    if group := _get(row, *_METHOD):
        return {"@type": "HowToSection", "itemListElement": [_step(item) for item in _as_list(group)]}
    text = next((own for key in _WORDS if isinstance(own := _get(row, key), str)), "")
    text = re.sub(r"\*\*|\{\{[^{}]{0,100}\}\}", "", text)  # Markdown's bold, and Tandoor's templates
    return {"@type": "HowToStep", "text": text, "name": _get(row, "name", "title")}


def _ingredient(row: Any) -> Any:
    if not isinstance(row, dict):
        return row
    if group := _get(row, "ingredients", "items"):
        return [_ingredient(item) for item in _as_list(group)]
    if _get(row, "isheader", "issection"):
        return None
    amount = None if _get(row, "noamount", "disableamount") else _get(row, "amount", "quantity", "qty")
    name, note = _name(_get(row, "food", "ingredient", "name", "item", "text")), _name(_get(row, "note", "notes"))
    unit = _name(_get(row, "unit", "measure"))
    return _get(row, *_AS_TYPED) or {"amount": amount, "unit": unit, "name": ", ".join(filter(None, (name, note)))}


def _name(value: Any) -> str:
    name = value.get("name") if isinstance(value, dict) else value
    return name if isinstance(name, str) else ""
