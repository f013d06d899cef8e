import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import forestep

A, B = "Crack the eggs & add 1 tsp. salt.", "Beat them with ½ cup milk."
RECIPE = {"@type": "Recipe", "name": "Crème omelette", "recipeIngredient": ["2 eggs", "½ cup&nbsp;milk"]}
CONTEXT = {"@context": "https://schema.org"}


def step(text, **more):
    return {"@type": "HowToStep", "text": text, **more}


def section(name, items):
    return {"@type": "HowToSection", "name": name, "itemListElement": items}


def page(data):
    script = json.dumps(data).replace("<", "\\u003c")
    return (
        f'<html><head><script type="application/ld+json">{script}</script></head><body><p>My story.</p></body></html>'
    )


def read(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    document = forestep.load(path)
    return document.title, document.ingredients, [step.text for step in document.steps]


EXPECTED = ("Crème omelette", ["2 eggs", "½ cup milk"], [A, B])


@pytest.mark.parametrize(
    "instructions",
    [
        [A, B],
        [step(A, name="Step 1"), step(B, name="Beat")],
        [step(f"1. {A}"), "For the filling:", step(""), {"@type": "HowToStep", "name": B}],
        [
            section("Base", [step(A)]),
            section("Empty", []),
            {"@type": "HowToSection", "name": "Bare"},
            section("Top", step(B)),
        ],
        section("Only", [step(f"<p>{A.replace('&', '&amp;')}</p>"), step(B)]),
        {"@type": "ItemList", "itemListElement": [{"@type": "ListItem", "item": step(A)}, step(B)]},
        f"{A} {B}",
        [f"{A} {B}"],
        f"1. {A} 2. {B}",
        f"Step 1\n{A}\nStep 2\n{B}",
        f"<h3>Base</h3><ol><li><p>{A}</p></li><li>{B}</li></ol>",
    ],
)
def test_instructions_read_the_same_however_they_are_marked_up(tmp_path, instructions):
    recipe = CONTEXT | RECIPE | {"recipeInstructions": instructions}
    assert read(tmp_path / "a.json", json.dumps(recipe)) == read(tmp_path / "a.html", page(recipe)) == EXPECTED


@pytest.mark.parametrize(
    "wrap",
    [
        lambda recipe: recipe,
        lambda recipe: [CONTEXT | {"@type": "WebSite", "name": "Blog"}, CONTEXT | recipe],
        lambda recipe: (
            CONTEXT | {"@graph": [{"@type": "Person", "name": "Al"}, recipe | {"@type": ["Recipe", "Article"]}]}
        ),
        lambda recipe: CONTEXT | {"@type": "WebPage", "mainEntity": recipe},
    ],
)
def test_the_recipe_is_found_among_other_things(tmp_path, wrap):
    assert read(tmp_path / "a.json", json.dumps(wrap(RECIPE | {"recipeInstructions": [A, B]}))) == EXPECTED


def test_an_old_page_in_its_own_encoding_with_microdata(tmp_path):
    text = f"""<html><head><meta charset="windows-1252"></head><div itemscope itemtype="http://schema.org/Recipe">
    <h1 itemprop="name">Crème omelette</h1><p itemprop="recipeIngredient">2 eggs</p>
    <p itemprop="recipeIngredient">½ cup milk</p><div itemprop="recipeInstructions"><p>{A}</p><p>{B}</p></div></div>"""
    assert read(tmp_path / "a.htm", text, "cp1252") == EXPECTED


@pytest.mark.parametrize(("name", "text"), [("a.html", "<p>Hello</p>"), ("a.json", '{"@type": "Person"}')])
def test_a_page_without_a_recipe_says_so(tmp_path, name, text):
    with pytest.raises(forestep.InputError, match="no recipe was found"):
        read(tmp_path / name, text)


words = st.lists(st.sampled_from(["stir.", "Then", "½", "crème", "🥚", "<script>", "</script>", '"', "\\"]), max_size=8)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(words.map(lambda own: " ".join(["Add", *own])), min_size=1, max_size=6))
def test_an_exported_recipe_reads_back_as_it_was_even_from_inside_a_page(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "exported.json"
    forestep.write_recipe(forestep.load({"title": "Soup", "ingredients": ["1 leek"], "steps": texts}), path)
    embedded = f'<script type="application/ld+json">{path.read_text()}</script>'
    assert read(path.with_suffix(".html"), embedded) == ("Soup", ["1 leek"], texts)
