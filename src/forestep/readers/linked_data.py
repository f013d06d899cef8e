"""A schema.org Recipe or HowTo, in any of the shapes that JSON-LD and microdata allow."""

import html
import re
from collections.abc import Iterator
from itertools import count
from typing import Any
from unicodedata import normalize

from forestep.errors import InputError
from forestep.readers.facts import fact_fields, servings_of
from forestep.readers.headings import names_a_group, section_of
from forestep.readers.markup import NUMBER, split_numbered
from forestep.readers.recipes import parse_recipe

# The later names are those of older vocabularies, and of HowTo.
INGREDIENTS = ("recipeIngredient", "recipeIngredients", "ingredients", "ingredient", "supply")
INSTRUCTIONS = ("recipeInstructions", "RecipeInstructions", "instructions", "step", "steps")
_MEMBERS = ("itemListElement", "item", *INSTRUCTIONS, *INGREDIENTS)
_TIMES = {"total": "totalTime", "prep": "prepTime", "cook": "cookTime", "perform": "performTime"}
_AMOUNTS = ("value", "requiredQuantity", "amount", "quantity", "amountOfThisGood")
_NAMES = ("name", "text", "typeOfGood", "description")
# Other keys are not followed: they lead to the author, the site and back again.
_READ = {*_MEMBERS, *_TIMES.values(), *_AMOUNTS, *_NAMES, "@type", "headline", "position", "recipeYield", "yield"}
_READ |= {"minValue", "maxValue", "unit", "unitText", "unitCode"}
# UN/CEFACT's codes.
_UNITS = {
    "G21": "cup", "G24": "tbsp", "G25": "tsp", "GRM": "g", "KGM": "kg", "MGM": "mg", "MLT": "ml", "CLT": "cl",
    "DLT": "dl", "LTR": "l", "ONZ": "oz", "LBR": "lb", "OZA": "fl oz", "OZI": "fl oz", "PT": "pint", "PTI": "pint",
    "PTL": "pint", "QT": "quart", "QTI": "quart", "QTL": "quart", "GLL": "gallon", "GLI": "gallon", "CMT": "cm",
    "INH": "inch", "DZN": "dozen", "MIN": "min", "HUR": "hours", "H87": "", "C62": "", "EA": "", "NAR": "",
}  # fmt: skip
_MOST_NODES, _DEEPEST = 200_000, 40
_ATTRIBUTES = r"(?:\s[^<>=]{0,100}=[^<>]{0,2000}|\s?/?)>"
_BREAK = re.compile(rf"</?(?:p|br|div|ol|ul|li|tr|h\d){_ATTRIBUTES}", re.IGNORECASE)
_HEADING = re.compile(r"<h\d\b[^<>]{0,500}>[^<>]{0,200}</h\d>", re.IGNORECASE)
_ITEM = re.compile(r"<li\b[^<>]{0,500}>(?:\s{0,50}<p\b[^<>]{0,500}>)?", re.IGNORECASE)
# Anything else in angle brackets is somebody's text.
_FORMATTING = re.compile(
    rf"</?(?:[abiu]|em|strong|span|img|su[bp]|font|small|mark|fig\w+|t(?:able|body|d|h)|o:p|hr|nobr){_ATTRIBUTES}",
    re.IGNORECASE,
)
_ONLY_A_NAME = re.compile(r"(?:\S+ ){0,5}\S*:|for the(?: [^\s.,]+){1,4}", re.IGNORECASE)

Node = dict[str, Any]


def is_linked_data(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else value
    if not isinstance(first, dict):
        return False
    return not {"@context", "@type", "@graph"}.isdisjoint(first) and "steps" not in first


def find_recipes(value: Any, where: str) -> list[Node]:
    """Wherever they lie, with each `@id` replaced by the node that it names. Those with a method come first."""
    nodes = list(_nodes(value))
    named = {node["@id"]: node for node in sorted(nodes, key=len) if isinstance(node.get("@id"), str)}
    visits = count()

    def expanded(part: Any, above: tuple[str, ...]) -> Any:
        if next(visits) > _MOST_NODES or len(above) > _DEEPEST:
            raise InputError(f"{where}: its recipe is past the limit of {_MOST_NODES:,} parts, nested {_DEEPEST} deep")
        if isinstance(part, list):
            return [expanded(item, (*above, "")) for item in part]
        if not isinstance(part, dict):
            return part
        name = part["@id"] if isinstance(part.get("@id"), str) else ""
        if name and name not in above and part.keys() <= {"@id", "@type", "position"}:
            part = named[name] | part
        if key := next((key for key in ("@value", "@list", "@set") if key in part), None):
            return expanded(part[key], (*above, name))
        own = {_term(key): item for key, item in part.items()}
        return {key: expanded(item, (*above, name)) for key, item in own.items() if key in _READ}

    recipes = [expanded(node, ()) for node in nodes if _is_recipe(node)]
    return sorted(recipes, key=lambda node: (not _first(node, INSTRUCTIONS), "Recipe" not in str(node.get("@type"))))


def _nodes(value: Any) -> Iterator[Node]:
    waiting = [value]
    while waiting:
        part = waiting.pop()
        if isinstance(part, dict):
            yield part
        waiting += reversed(part.values() if isinstance(part, dict) else part if isinstance(part, list) else ())


def _term(name: str) -> str:
    """ "schema:name" and "https://schema.org/name" are "name"."""
    return re.split("[/:#]", name)[-1]


def _is_recipe(node: Node) -> bool:
    kinds = node.get("@type", node.get("type"))
    return any(_term(str(kind)).lower() in ("recipe", "howto") for kind in _listed(kinds))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _first(node: Node, keys: tuple[str, ...]) -> Any:
    return next((node[key] for key in keys if node.get(key)), None)


def recipe_fields(recipe: Node, where: str) -> dict[str, Any]:
    """The fields of a document."""
    method = _first(recipe, INSTRUCTIONS)
    steps = method_steps(method[0] if isinstance(method, list) and len(method) == 1 else method, where)
    times = {kind: "".join(lines_of(recipe.get(key))[:1]) for kind, key in _TIMES.items()}
    yields = filter(None, map(servings_of, lines_of(_first(recipe, ("recipeYield", "yield")))))
    named = {
        "title": next(iter(lines_of(_first(recipe, ("name", "headline")))), None),
        "ingredients": ingredient_lines(_first(recipe, INGREDIENTS)),
        # Many sites give a bare number, and then the same in words.
        "servings": max(yields, key=lambda servings: len(servings["text"]), default=None),
    }
    return {key: value for key, value in named.items() if value} | fact_fields(times) | {"steps": steps}


def ingredient_lines(value: Any) -> list[str]:
    lines = (line.lstrip("•▢·* ").removeprefix("- ") for line in lines_of(value))
    lines = (re.sub(r"\(\(([^()]*)\)\)", r"(\1)", line) for line in lines)  # a plugin adds brackets of its own
    return [
        line
        for line in lines
        if re.search(r"\w", line) and not (line.startswith("#") or section_of(line) == "ingredients")
        if not (line.endswith(":") and not line[0].isnumeric()) and not (" " in line and names_a_group(line))
    ]


def _unescaped(text: str) -> str:
    """Sites escape their markup, and some do so twice."""
    return normalize("NFC", html.unescape(html.unescape(html.unescape(text))))


def _plain(text: str) -> str:
    return _FORMATTING.sub("", _BREAK.sub("\n", _unescaped(text)))


def _in_order(items: list[Any]) -> list[Any]:
    positions = [str(item.get("position")) if isinstance(item, dict) else "" for item in items]
    is_placed = all(re.fullmatch(r"\d{1,6}", place) for place in positions) and len(set(positions)) == len(items)
    return sorted(items, key=lambda item: int(item["position"])) if is_placed else items


def lines_of(value: Any) -> list[str]:
    if isinstance(value, list):
        return [line for item in _in_order(value) for line in lines_of(item)]
    if isinstance(value, dict):
        return lines_of(_first(value, _MEMBERS) or _amount_and_name(value))
    if isinstance(value, int | float) and not isinstance(value, bool):
        return [f"{value:g}" if isinstance(value, float) else str(value)]
    lines = _plain(value).splitlines() if isinstance(value, str) else []
    return [" ".join(line.split()) for line in lines if line.strip()]


def _amount_and_name(node: Node) -> str:
    def words(*keys: str) -> str:
        return " ".join(lines_of(_first(node, keys)))

    amount = words(*_AMOUNTS)
    amount = amount or "-".join(filter(None, (words("minValue"), words("maxValue"))))
    unit = words("unitText", "unit") or _UNITS.get(_term(code := words("unitCode")).upper(), code)
    name = words(*_NAMES)
    return name if name.startswith(f"{amount} ") else f"{amount} {unit} {name}"


def method_steps(value: Any, where: str, *, is_listed: bool = False) -> list[str]:
    """An item of a list is one step. A string that stands alone is the whole method, and is read as text is."""
    if isinstance(value, list):
        return [step for item in _in_order(value) for step in method_steps(item, where, is_listed=True)]
    if isinstance(value, dict):
        return _steps_of_node(value, where, is_listed)
    if not isinstance(value, str) or not re.search(r"\w", value):
        return []
    if not is_listed:
        method = _plain(_ITEM.sub("\n- ", _HEADING.sub("\n", _unescaped(value))))
        method = re.sub(r"(?m)^(?:Note|Tip): .*", r"\n1. \g<0>\n", method)  # it stays, as it does in a list
        found = parse_recipe(f"Steps\n{method}", f"{where}: in its method")
        return [step["text"] for step in found["steps"] if "text" in step]
    parts = split_numbered(" ".join(_plain(value).split()))
    texts = (part[number.end() :] if (number := NUMBER.match(part)) else part for part in parts)
    return [text for text in texts if text and not _ONLY_A_NAME.fullmatch(text)]


def _steps_of_node(node: Node, where: str, is_listed: bool) -> list[str]:
    kind, members, text = str(node.get("@type")), _first(node, _MEMBERS), _first(node, ("text", "description"))
    if "HowToTip" in kind:
        return []
    if "Section" in kind or "ItemList" in kind:
        return method_steps(members or node.get("text"), where)
    if not is_listed and isinstance(text, str) and len(lines := lines_of(text)) > 1:
        return method_steps(text if NUMBER.match(lines[0]) else lines, where)  # the only step is the whole method
    parts = method_steps(members, where, is_listed=True)
    if parts and "HowToStep" in kind and "HowToStep" not in str(members):
        parts = [" ".join(parts)]
    return method_steps(text, where, is_listed=True) or parts or method_steps(node.get("name"), where, is_listed=True)
