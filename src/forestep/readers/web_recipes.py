"""Saved web pages and schema.org JSON. recipe-scrapers finds the recipe, and nothing is ever fetched."""

import html
import json
import re
from pathlib import Path
from typing import Any

from forestep.errors import InputError, one_line
from forestep.files import require_file
from forestep.readers.recipes import parse_recipe

SUFFIXES = {".html", ".htm", ".xhtml"}
MAX_PAGE_BYTES = 8 * 2**20
MAX_TAGS = 100_000
_BREAK = re.compile(r"</?(?:p|br|div|ol|ul)\b[^<>]{0,500}>|</li>", re.IGNORECASE)
_HEADING = re.compile(r"<h\d\b[^<>]{0,500}>[^<>]{0,200}</h\d>", re.IGNORECASE)
_ITEM = re.compile(r"<li\b[^<>]{0,500}>(?:\s*<p\b[^<>]{0,500}>)?", re.IGNORECASE)
# Anything else in angle brackets is somebody's text.
_FORMATTING = re.compile(r"</?(?:a|b|i|u|em|strong|span|img|su[bp]|h\d)\b[^<>]{0,2000}>", re.IGNORECASE)
_NUMBER = re.compile(r"(?:step ?\d+\b ?[.):–—-]?|\d{1,3}[.)](?!\d))\s*", re.IGNORECASE)
_ONLY_A_NAME = re.compile(r"(?:\S+ ){0,5}\S*:|for the(?: [^\s.,]+){1,4}", re.IGNORECASE)


def is_linked_data(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, dict) and "steps" not in first and not {"@context", "@type", "@graph"}.isdisjoint(first)


def from_linked_data(value: Any, path: Path) -> dict[str, Any]:
    _check_size(path)
    # People paste the recipe alone, without the line that says whose vocabulary it is in.
    items = value if isinstance(value, list) else [value]
    text = json.dumps([{"@context": "https://schema.org"} | item for item in items if isinstance(item, dict)])
    return _scrape('<script type="application/ld+json">' + text.replace("<", "\\u003c") + "</script>", path)


def read_page(path: Path) -> dict[str, Any]:
    from bs4 import UnicodeDammit

    _check_size(path)
    try:
        page = UnicodeDammit(path.read_bytes(), is_html=True).unicode_markup or ""
    except OSError as error:
        raise InputError(f"{path}: {one_line(error)}") from error
    if page.count("<") > 2 * MAX_TAGS:
        raise InputError(f"{path}: past the limit of {MAX_TAGS:,} elements for a page")
    return _scrape(page, path)


def _check_size(path: Path) -> None:
    if require_file(path) > MAX_PAGE_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_PAGE_BYTES // 2**20} MiB for a web recipe")


def _scrape(page: str, path: Path) -> dict[str, Any]:
    from recipe_scrapers import scrape_html

    # The address only picks the library's rules for a site, where a page has no schema.org data.
    link = re.search(r"<link\b[^<>]{0,500}\bcanonical\b[^<>]{0,500}>", page)
    address = re.search(r"https?://[^\s\"'<>]+", link[0]) if link else None
    try:
        scraper: Any = scrape_html(page, address[0] if address else "https://recipe.invalid", supported_only=False)
        data = scraper.schema.data
        if data.get("recipeInstructions"):
            title, listed = data.get("name"), data.get("recipeIngredient") or data.get("ingredients")
        else:
            title, listed, data = (
                scraper.title(),
                scraper.ingredients(),
                {"recipeInstructions": scraper.instructions_list()},
            )
    except Exception as error:  # each site's rules fail in their own way
        raise InputError(f"{path}: no recipe was found in it; copy the recipe's text into a .txt file") from error
    instructions = data["recipeInstructions"]
    steps = _steps(instructions[0] if isinstance(instructions, list) and len(instructions) == 1 else instructions, path)
    ingredients = [line for line in _lines(listed) if not line.endswith(":")]
    if not steps and not ingredients:
        raise InputError(f"{path}: its recipe has no steps or ingredients")
    named = {"title": next(iter(_lines(title)), None), "ingredients": ingredients}
    return {key: value for key, value in named.items() if value} | {"steps": steps}


def _plain(text: str) -> str:
    return html.unescape(_FORMATTING.sub("", _BREAK.sub("\n", _ITEM.sub("\n", text))))


def _lines(value: Any) -> list[str]:
    if isinstance(value, dict):  # an amount, its unit and the thing
        value = " ".join(str(value[key]) for key in ("value", "unitText", "name") if value.get(key))
    if isinstance(value, list):
        return [line for item in value for line in _lines(item)]
    lines = _plain(value).split("\n") if isinstance(value, str) else []
    return [" ".join(line.split()) for line in lines if line.strip()]


def _steps(value: Any, path: Path, *, is_listed: bool = False) -> list[str]:
    """An item of a list is one step. A string that stands alone is the whole method, and is read as text is."""
    if isinstance(value, list):
        return [step for item in value for step in _steps(item, path, is_listed=True)]
    if isinstance(value, dict):
        kind = str(value.get("@type"))
        if "HowToTip" in kind:
            return []
        if "Section" in kind or "ItemList" in kind:
            return _steps(value.get("itemListElement") or value.get("text"), path)
        parts = _steps(value.get("itemListElement") or value.get("item"), path, is_listed=True)
        if parts and "HowToStep" in kind:
            parts = [" ".join(parts)]
        own = _steps(value.get("text") or value.get("description"), path, is_listed=True)
        return own or parts or _steps(value.get("name"), path, is_listed=True)
    if not isinstance(value, str):
        return []
    if not is_listed:
        method = _plain(_ITEM.sub("\n- ", _HEADING.sub("\n", value)))
        return [step["text"] for step in parse_recipe(f"Steps\n{method}", str(path))["steps"] if "text" in step]
    text = " ".join(_plain(value).split())
    text = text[number.end() :] if (number := _NUMBER.match(text)) else text
    return [text] if text and not _ONLY_A_NAME.fullmatch(text) else []
