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


@pytest.mark.parametrize(
    "instructions",
    [
        [step(f"1. {A}2. {B}")],
        [step(f"<p>{A}</p><p>{B}</p>")],
        [section("Base", [section("Inner", [step(A)])]), {"@type": "HowToSection", "item": [step(B)]}],
        [step(B, position="2"), step(A, position=1)],
        [[step(A.replace("&", "&amp;amp;"))], [step(f"&lt;p class='a'&gt;{B}&lt;/p&gt;")]],
        {"@list": [step({"@value": A, "@language": "en"}), {"@type": "schema:HowToStep", "schema:text": B}]},
        [{"@id": "#a"}, {"@id": "#b"}, {"@id": "#loop"}],
    ],
)
def test_steps_in_any_legal_shape(tmp_path, instructions):
    named = [step(A) | {"@id": "#a"}, step(B) | {"@id": "#b"}, section("Loop", [{"@id": "#loop"}]) | {"@id": "#loop"}]
    graph = {"@context": ["https://schema.org"], "@graph": [RECIPE | {"recipeInstructions": instructions}, *named]}
    assert read(tmp_path / "a.json", json.dumps(graph)) == read(tmp_path / "a.html", page(graph)) == EXPECTED


CUP = {"@type": "PropertyValue", "value": "½", "name": "milk", "unitCode": "G21"}
EGGS = {"amount": 2.0, "unit": None, "food": {"name": "eggs"}}
MILK = {"quantity": "½", "unit": {"name": "cup"}, "food": {"name": "milk"}}
NAME = {"name": "Crème omelette"}


@pytest.mark.parametrize(
    "value",
    [
        RECIPE
        | {
            "recipeIngredient": {"@type": "ItemList", "itemListElement": [{"name": "2 eggs"}, {"item": CUP}]},
            "recipeInstructions": [A, B],
            "recipeYield": ["4", "4 servings"],
            "totalTime": "P0DT0H30M",
        },
        NAME
        | {
            "@type": "HowTo",
            "supply": [{"name": "eggs", "requiredQuantity": 2}, CUP],
            "step": [step(A), step(B)],
            "yield": 4,
            "prepTime": "PT10M",
            "performTime": "PT20M",
        },
        NAME
        | {
            "steps": [{"instruction": A, "ingredients": [EGGS]}, {"instruction": B, "ingredients": [MILK]}],
            "servings": 4,
            "working_time": 10,
            "waiting_time": 20,
        },
        NAME
        | {
            "recipe_ingredient": [{"display": "2 eggs"}, MILK],
            "recipe_instructions": [{"text": A}, {"text": B}],
            "recipe_servings": 4,
            "total_time": "30 minutes",
        },
        [
            NAME
            | {
                "ingredients": "2 eggs\n½ cup milk",
                "directions": f"{A}\n\n{B}",
                "servings": "Serves 4",
                "total_time": "30 min",
            }
        ],
        {
            "title": NAME["name"],
            "ingredients": ["2 eggs", "½ cup milk"],
            "instructions_list": [A, B],
            "yields": "4 servings",
            "total_time": 30,
        },
    ],
    ids=["schema.org", "HowTo", "Tandoor", "Mealie", "Paprika", "recipe-scrapers"],
)
def test_other_programs_exports_are_read_with_their_servings_and_time(tmp_path, value):
    assert read(tmp_path / "a.json", json.dumps(value)) == EXPECTED
    document = forestep.load(tmp_path / "a.json")
    assert (document.servings.amount, document.total_time) == (4, 1800)


def test_a_document_with_fields_of_its_own_is_not_taken_for_an_export(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps({"steps": [{"start": 1, "instruction": A}]}))
    (kept,) = forestep.load(tmp_path / "a.json").steps
    assert (kept.text, kept.start, kept.instruction) == (None, 1, A)


def test_a_note_in_a_method_that_is_one_string_is_not_lost(tmp_path):
    recipe = RECIPE | {"recipeInstructions": f"Note: use a big bowl.\n\n{B}"}
    assert read(tmp_path / "a.json", json.dumps(recipe))[2] == ["Note: use a big bowl.", B]


def test_recipes_after_the_first_are_not_lost_in_silence(tmp_path):
    both = [RECIPE | {"recipeInstructions": [A, B]}, RECIPE | {"name": "Other"}]
    with pytest.warns(forestep.ForestepWarning, match="holds 2 recipes"):
        assert read(tmp_path / "a.json", json.dumps(both)) == EXPECTED


@pytest.mark.parametrize("tag", ['<link rel="canonical" href="{}">', '<meta content="{}" property="og:url">'])
def test_the_rules_for_a_site_win_over_its_partial_data(tmp_path, tag):
    partial = page(CONTEXT | RECIPE | {"recipeIngredient": ["2 eggs"], "recipeInstructions": [A, B]})
    head = tag.format("https://www.waitrose.com/ecom/recipe/omelette")
    body = "<ul data-testid='ingredients'><li>2 eggs</li><li>½ cup milk</li></ul>"
    assert read(tmp_path / "a.html", partial.replace("</head><body>", f"{head}</head><body>{body}")) == EXPECTED


def test_a_page_without_data_is_read_by_its_headings(tmp_path):
    text = f"""<nav><a>Ingredients</a></nav><h1>Crème omelette</h1><p>My story.</p><div><h2>Ingredients</h2>
    <ul><li><b>2</b> eggs</li><li><span>½ cup</span><span>milk</span></li></ul><h2>Method</h2>
    <ol><li><p>{A}</p></li><li>{B}</li></ol></div><div><p>Leave a reply below the line.</p></div>"""
    with pytest.warns(forestep.ForestepWarning, match="taken from the page's text"):
        assert read(tmp_path / "a.html", text) == EXPECTED
