"""Writes an amount as a cook would measure it, in metric or US units."""

import math
import re
import unicodedata
from functools import cache
from typing import Any, Literal

from forestep.text.measures import Amount

System = Literal["metric", "us"]

# Each ladder runs from the largest unit down, with pint's names. Spoons belong to both systems.
_LADDERS: dict[tuple[System, str], dict[str, str]] = {
    ("metric", "weight"): {"kg": "kilogram", "g": "gram"},
    ("metric", "volume"): {"l": "liter", "ml": "milliliter"},
    ("us", "weight"): {"lb": "pound", "oz": "ounce"},
    ("us", "volume"): {"cup": "cup", "tablespoon": "tablespoon", "teaspoon": "teaspoon"},
}
_OTHER_US_VOLUMES = {"gallon": "gallon", "quart": "quart", "pint": "pint", "fl oz": "fluid_ounce"}
_NAMES = {unit: name for ladder in (*_LADDERS.values(), _OTHER_US_VOLUMES) for unit, name in ladder.items()}
_KINDS: dict[str, tuple[System, str]] = dict.fromkeys(_OTHER_US_VOLUMES, ("us", "volume"))
_KINDS |= {unit: kind for kind, ladder in _LADDERS.items() for unit in ladder}
_SHORT = {"tablespoon": "tbsp", "teaspoon": "tsp"}
_ABBREVIATION = re.compile(r"(?:c|tbsp|tbl?|tsp|[kmµμu]?[gl]|gr|gm|(?:fl\.? ?)?oz|lb)s?", re.IGNORECASE)
# Less than this of a unit is better said in the next one down.
_LEAST = {"kg": 1, "l": 1, "lb": 1, "cup": 0.24, "tablespoon": 0.99, "oz": 0.24}
_MOST = {"teaspoon": 12, "tablespoon": 16}
# The plainest come first.
_FRACTIONS = {0: "", 1: ""} | {unicodedata.numeric(sign): sign for sign in "½¼¾⅓⅔⅛⅜⅝⅞"}
_HARD_FRACTIONS = {"cup": "⅛⅜⅝⅞", "tablespoon": "⅓⅔⅛⅜⅝⅞", "lb": "⅓⅔⅛⅜⅝⅞"}
# How far an amount may be rounded. A conversion is allowed more, so that 250 ml is a cup.
_SCALED, _CONVERTED = 0.02, 0.06
_IRREGULAR = {"leaf": "leaves", "loaf": "loaves", "half": "halves", "tomato": "tomatoes", "potato": "potatoes"}
_IRREGULAR |= {"chili": "chilies", "chilli": "chillies", "cookie": "cookies", "brownie": "brownies", "pie": "pies"}
_IRREGULAR |= {name: name for name in "fish shrimp squid salmon trout dozen people".split()}


def is_measure(unit: str | None) -> bool:
    """A weight or a volume, and not a count of cloves or slices."""
    return unit in _KINDS


def kind_of(unit: str | None) -> tuple[System, str] | None:
    return _KINDS.get(unit or "")


def needs_converting(unit: str | None, system: System | None) -> bool:
    return system is not None and unit in _KINDS and unit not in _SHORT and _KINDS[unit][0] != system


def convert(value: float, unit: str, other: str) -> float:
    return value if unit == other else _registry().convert(value, _NAMES[unit], _NAMES[other])


@cache
def _registry() -> Any:
    from pint import UnitRegistry  # a third of a second, which most runs need not spend

    return UnitRegistry()


def write_amount(amount: Amount, factor: float, system: System | None) -> str:
    """It keeps its own unit and spelling, unless the system is another, or the number would be hard to measure."""
    low, high, unit = amount.low * factor, amount.high * factor, amount.unit
    if unit is None:
        return _range(low, high, _SCALED)
    chosen, slack = unit, _SCALED
    if system and needs_converting(unit, system):
        chosen, slack = _best_unit(low, unit, _LADDERS[system, _KINDS[unit][1]], _CONVERTED), _CONVERTED
        if convert(low, unit, chosen) < 0.24 and chosen == "oz":  # no kitchen scale shows so few ounces
            chosen = unit
    elif unit in _KINDS and unit != "fl oz" and factor != 1 and not _is_easy(low, unit, slack):
        chosen = _best_unit(low, unit, _LADDERS[_KINDS[unit]], slack)
    low, high = convert(low, unit, chosen), convert(high, unit, chosen)
    if _KINDS.get(chosen, ("us",))[0] == "metric":
        figures = "–".join(dict.fromkeys(_decimal(value, is_rough=slack == _CONVERTED) for value in (low, high)))
    else:
        figures = _range(low, high, slack)
    is_own = chosen == unit
    word = amount.spelling if is_own else _SHORT.get(chosen, chosen)
    if not _ABBREVIATION.fullmatch(word) and not (is_own and amount.gap == "-"):
        word = inflected(word, high > 1 + slack)
    return figures + (amount.gap if is_own or len(amount.gap) > 1 else " ") + word


def _best_unit(value: float, unit: str, ladder: dict[str, str], slack: float) -> str:
    large_enough = [own for own in ladder if convert(value, unit, own) >= _LEAST.get(own, 0) * (1 - slack)]
    easy = [own for own in large_enough if _is_easy(convert(value, unit, own), own, slack)]
    return (easy or large_enough or list(ladder)[-1:])[0]


def _is_easy(value: float, unit: str, slack: float) -> bool:
    if _KINDS[unit][0] == "metric":
        return _LEAST.get(unit, 0) <= value < 1000
    fraction = _fraction(value, slack)
    return (
        fraction is not None and fraction[-1] not in _HARD_FRACTIONS.get(unit, "") and value <= _MOST.get(unit, value)
    )


def _range(low: float, high: float, slack: float) -> str:
    return "–".join(dict.fromkeys(_fraction(value, slack) or _decimal(value, is_rough=True) for value in (low, high)))


def _fraction(value: float, slack: float) -> str | None:
    if value >= 30:
        return str(round(value))
    whole = math.floor(value)
    for allowed in (0.001, slack * min(value, 6)):
        for part, sign in _FRACTIONS.items():
            if whole + part and abs(whole + part - value) <= allowed:
                return f"{whole + (part == 1) or ''}{sign}"
    return None


def _decimal(value: float, *, is_rough: bool) -> str:
    """To two figures or a whole number, and to the nearest five where it is rough."""
    if is_rough and 50 <= value < 1000:
        return str(5 * round(value / 5))
    places = (1 if is_rough or value >= 25 else 2) - math.floor(math.log10(value)) if value else 0
    return f"{round(value, max(places, 0)):f}".rstrip("0").rstrip(".")


def inflected(noun: str, is_plural: bool) -> str:
    """The singular or the plural of a regular noun, given either."""
    word = noun.lower()
    one = next((one for one, many in _IRREGULAR.items() if word in (one, many)), None)
    if one is None:
        endings = (("ies", "y"), ("ches", "ch"), ("shes", "sh"), ("xes", "x"), ("sses", "ss"), ("oes", "o"))
        one = next((word.removesuffix(end) + own for end, own in endings if word.endswith(end)), None)
        one = one or (word if word.endswith(("ss", "us")) else word.removesuffix("s"))
    if not is_plural:
        wanted = one
    elif one.endswith("y") and one[-2:-1] not in "aeou":
        wanted = one[:-1] + "ies"
    else:
        wanted = _IRREGULAR.get(one) or one + ("es" if one.endswith(("ch", "sh", "x", "s")) else "s")
    return noun if wanted == word else noun[0] + wanted[1:]


def write_degrees(value: float, system: System) -> str:
    """`value` is in the other system. Only an oven is rounded to five: meat and sugar need every degree."""
    celsius = (value - 32) * 5 / 9 if system == "metric" else value
    wanted, step = celsius if system == "metric" else value * 9 / 5 + 32, 5 if celsius >= 160 else 1
    return f"{step * round(wanted / step)}°{'C' if system == 'metric' else 'F'}"
