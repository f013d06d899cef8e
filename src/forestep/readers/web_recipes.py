"""Saved web pages, schema.org JSON and other programs' exports. Nothing is ever fetched."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from forestep.errors import InputError, one_line, warn
from forestep.files import require_file
from forestep.readers.exports import as_recipe
from forestep.readers.facts import fact_fields
from forestep.readers.linked_data import (
    find_recipes,
    ingredient_lines,
    is_linked_data,
    lines_of,
    method_steps,
    recipe_fields,
)
from forestep.readers.page_text import recipe_text
from forestep.readers.recipes import parse_recipe

SUFFIXES = {".html", ".htm", ".xhtml"}
MAX_PAGE_BYTES = 8 * 2**20
MAX_TAGS = 100_000
# Where a page says what its address was: in its own tags, or in the comment that a browser leaves.
_ADDRESS_HOLDER = re.compile(
    r"<(?:link|meta)\b(?=[^<>]{0,500}\b(?:canonical|og:url)\b)[^<>]{0,1000}>|saved from url=.{0,300}|\n url: .{0,300}"
)

Fields = dict[str, Any]


def from_json(value: Any, path: Path) -> Fields | None:
    """None where it is meant as a document of our own."""
    if is_linked_data(value):
        _check_size(path)
        if not (recipes := find_recipes(value, str(path))):
            raise _no_recipe(path)
    else:
        listed = value.get("recipes", value.get("recipe", value)) if isinstance(value, dict) else value
        items = [value] if isinstance(value, dict) and "steps" in value else listed
        recipes = list(filter(None, map(as_recipe, items if isinstance(items, list) else [items])))
    if not recipes:
        return None
    fields = _whole(recipe_fields(recipes[0], str(path)), path)
    if len({str(recipe.get("name")) for recipe in recipes}) > 1:
        warn(f"{path}: it holds {len(recipes)} recipes, and only {fields.get('title', 'the first')!r} is read")
    return fields


def read_page(path: Path) -> Fields:
    """From the best that it has: recipe-scrapers' rules for its site, its schema.org data, or its headings."""
    from bs4 import BeautifulSoup, UnicodeDammit

    _check_size(path)
    try:
        page = UnicodeDammit(path.read_bytes(), is_html=True).unicode_markup or ""
    except OSError as error:
        raise InputError(f"{path}: {one_line(error)}") from error
    if page.count("<") > 2 * MAX_TAGS:
        raise InputError(f"{path}: past the limit of {MAX_TAGS:,} elements for a page")
    scraper = _scraper(page)
    soup = scraper.soup if scraper else BeautifulSoup(page, "html.parser")
    fields: Fields = {}
    for data in (scraper and scraper.schema.data, _scripts(soup)):  # the library reads microdata, and mends bad JSON
        for recipe in find_recipes(data, str(path))[:1]:
            fields |= {name: value for name, value in recipe_fields(recipe, str(path)).items() if value}
    if scraper:
        fields |= _by_site_rules(scraper, fields, str(path))
    if not (fields.get("steps") and fields.get("ingredients")) and (text := recipe_text(soup)):
        warn(f"{path}: its recipe is taken from the page's text, for lack of data about it, so check it")
        fields = parse_recipe(text, str(path), warns=False) | fields
    if not fields:
        raise _no_recipe(path)
    return _whole({"steps": []} | fields, path)


def _check_size(path: Path) -> None:
    if require_file(path) > MAX_PAGE_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_PAGE_BYTES // 2**20} MiB for a web recipe")


def _no_recipe(path: Path) -> InputError:
    return InputError(f"{path}: no recipe was found in it; copy the recipe's text into a .txt file")


def _whole(fields: Fields, path: Path) -> Fields:
    if not (fields["steps"] or fields.get("ingredients")):
        raise InputError(f"{path}: its recipe has no steps or ingredients")
    if not fields["steps"]:
        warn(f"{path}: its recipe has no steps")
    return fields


def _scraper(page: str) -> Any:
    """The address only picks the library's rules for a site."""
    from recipe_scrapers import scrape_html, scraper_exists_for

    with suppress(Exception):  # each site's rules fail in their own way
        found = (re.search(r"(?:https?:)?//[^\s\"'<>]+", holder) for holder in _ADDRESS_HOLDER.findall(page))
        addresses = (address[0] for address in found if address and scraper_exists_for(address[0]))
        return scrape_html(page, next(addresses, "https://recipe.invalid"), supported_only=False)


def _scripts(soup: Any) -> list[Any]:
    """All of them together, since one may name what another describes."""
    found = []
    for script in soup.find_all("script", type=re.compile(r"ld\+json", re.IGNORECASE)):
        with suppress(ValueError, RecursionError):
            found.append(json.loads(script.string or "", strict=False))
    return found


def _by_site_rules(scraper: Any, known: Fields, where: str) -> Fields:
    """Where the rules say more than the library's plain reading of the data. They may be out of date, though."""

    def answer(source: Any, question: str) -> Any:
        with suppress(Exception):
            return getattr(source, question)()

    def is_its_own(question: str) -> bool:
        answers = (answer(source, question) for source in (scraper, scraper.schema))
        own, plain = (re.sub(r"\W", "", " ".join(lines_of(given))) for given in answers)
        return own != plain

    found: Fields = {}
    if is_its_own("ingredients"):
        found["ingredients"] = ingredient_lines(answer(scraper, "ingredients"))
    if is_its_own("instructions"):
        found["steps"] = method_steps(answer(scraper, "instructions_list"), where)
    for name, own in list(found.items()):
        length, before = (len("".join(lines)) for lines in (own, known.get(name, [])))
        is_in_pieces = length < 4 * len(own)
        if not own or is_in_pieces or length < 0.4 * before:
            del found[name]
    facts = {"servings": str(answer(scraper, "yields") or ""), "total": str(answer(scraper, "total_time") or "")}
    extras = fact_fields(facts) | {"title": answer(scraper, "title")}
    return found | {name: value for name, value in extras.items() if value and name not in known and (found or known)}
