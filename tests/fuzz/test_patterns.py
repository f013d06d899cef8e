"""Everything that reads a step or an ingredient line by rule, with a stand-in for the parser's network."""

import re

import pytest
from fuzzing import faults, growth_fault

import forestep
from forestep.stages.parse.details import add_details
from forestep.text import measures, words
from forestep.text.ingredients import IngredientIndex


def parsed(text):
    """Each "cook" and "stir" is a verb, and takes up to 30 characters after it."""
    text = f"Cook {text} stir"
    actions = []
    for verb in re.finditer(r"(?i)cook|stir", text):
        span = (verb.end(), min(len(text), verb.end() + 30))
        entity = {"text": text[slice(*span)], "span": span, "role": "object", "kind": "material"}
        actions.append({"verb": verb[0].lower(), "span": verb.span(), "entities": [entity]})
    return forestep.load({"steps": [{"text": text, "actions": actions}]})


def details(text):
    add_details(parsed(text))


def amounts(text):
    for find in (measures.find_duration, measures.find_temperature, measures.find_quantity, measures.without_quantity):
        find(text)


def ingredient_line(text):
    IngredientIndex([text, "salt"]).find(text)


def sentences(text):
    words.sentences(text)
    words.content_stems(text)
    list(words.passages(text))


def scaling(text):
    document = forestep.load({"ingredients": [text, "2 cups salt"], "steps": [text]})
    forestep.schedule(forestep.scale(document, factor=1.5, units="metric"))


@pytest.mark.parametrize("work", [details, amounts, ingredient_line, sentences, scaling])
def test_odd_text_neither_crashes_nor_grows_with_its_square(work):
    assert faults(work, work.__name__, short=200, long=12) == []


@pytest.mark.parametrize(
    ("work", "opening", "unit", "ending"),
    [
        (details, "until", " ", "x "),
        (details, "until ", "and ", "x "),
        (details, "", "if ", ", do not"),
        (amounts, "", "every 5 min ", ""),
        (amounts, "", "1 ", ""),
        (ingredient_line, "", "(", ""),
    ],
)
def test_what_once_grew_with_its_square(work, opening, unit, ending):
    assert growth_fault(work, opening, unit, ending) is None


def test_the_fuzzer_notices_a_crash_and_a_square():
    assert "ValueError" in growth_fault(int, "", "x", "")
    assert "times the work" in growth_fault(lambda text: re.search(r"\s+x$", text), "", " ", "y")
