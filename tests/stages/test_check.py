import json
from pathlib import Path

import pytest

import forestep
from forestep.outputs.report.page import render_report

TRAY = {
    "title": "Chicken Tray Bake",
    "ingredients": ["4 chicken thighs", "2 carrots", "olive oil", "1 cup yogurt", "1 tbsp honey", "mint, for garnish"],
    "steps": [
        "Preheat the oven to 400°F.",
        "In a small bowl, mix the yogurt and honey, and set aside.",
        "Toss the chicken and carrots with the oil on a baking sheet.",
        "Bake for 35 minutes.",
        "Spoon the yogurt mixture over the chicken.",
    ],
}


def without(field, at):
    return TRAY | {field: [own for place, own in enumerate(TRAY[field]) if place != at]}


def found(recipe):
    return [(problem.kind, problem.step, problem.ingredient) for problem in forestep.check(recipe).problems]


@pytest.mark.parametrize(
    ("recipe", "problems"),
    [
        (TRAY, []),
        (without("steps", 0), [("oven", 2, None)]),
        ({"steps": ["Bake the pie in the preheated oven."]}, [("oven", 0, None)]),
        ({"steps": ["Bake the pie in a preheated oven at 350."]}, []),
        (without("steps", 3), [("raw", 2, 0), ("oven", 0, None)]),
        (without("steps", 4), [("unjoined", 1, None)]),
        (without("ingredients", 1), [("unlisted", 2, None)]),
        (TRAY | {"ingredients": [*TRAY["ingredients"], "2 cups chicken stock"]}, [("unused", None, 6)]),
    ],
)
def test_each_gap_is_found_where_it_is(recipe, problems):
    assert found(recipe) == problems


@pytest.mark.parametrize(
    ("title", "line", "step", "is_raw"),
    [
        ("Salad", "1 chicken breast", "Slice the chicken and toss it with the onion.", True),
        ("Salad", "1 cooked chicken breast", "Slice the chicken and toss it with the onion.", False),
        ("Salad", "1 chicken breast", "Add the chicken and fry for 30 seconds.", True),
        ("Salad", "1 chicken breast", "Add the chicken and fry for 4 minutes on each side.", False),
        ("Salad", "1 salmon fillet", "Dice the salmon and toss it with the onion.", True),
        ("Salmon Tartare", "1 salmon fillet", "Dice the salmon and toss it with the onion.", False),
        ("Chicken Tartare", "1 chicken breast", "Dice the chicken and toss it with the onion.", True),
        ("Chili", "1 cup dried kidney beans", "Add the beans and simmer for 5 minutes.", True),
        ("Chili", "1 cup dried kidney beans", "Add the beans and cook until heated through.", True),
        ("Chili", "1 cup dried kidney beans", "Add the beans and simmer until tender, about 20 minutes.", True),
        ("Chili", "1 cup dried kidney beans", "Add the beans and simmer until tender.", False),
        ("Chili", "1 can kidney beans", "Add the beans and simmer for 5 minutes.", False),
    ],
)
def test_heat_counts_only_where_it_reaches_the_food_for_long_enough(title, line, step, is_raw):
    recipe = {"title": title, "ingredients": ["1 onion", line], "steps": ["Fry the onion in a pan.", step]}
    assert found(recipe) == [("raw", 1, 1)] * is_raw


def test_raw_meat_is_followed_without_a_list_and_under_another_name():
    steps = ["Mix the ground beef with salt in a bowl.", "Shape it into patties."]
    assert found([*steps, "Serve on buns."]) == [("raw", 0, None)]
    assert found([*steps, "Grill the patties for 10 minutes."]) == []


@pytest.mark.parametrize(
    ("title", "line", "step", "kinds"),
    [
        ("Vegan Oats", "1 cup almond milk", "Stir the milk into the oats.", []),
        ("Vegan Oats", "1 cup milk", "Stir the milk into the oats.", ["diet"]),
        ("Vegan Oats", "1 banana", "Stir the banana and honey into the oats.", ["diet", "unlisted"]),
        ("No-Bake Oats", "1 banana", "Mix the banana and oats, and bake at 350°F.", ["diet"]),
    ],
)
def test_the_titles_promise_is_held_to(title, line, step, kinds):
    assert [kind for kind, *_ in found({"title": title, "ingredients": ["oats", line], "steps": [step]})] == kinds


def test_a_step_may_call_an_ingredient_by_its_kind_or_another_name():
    lines = ["penne", "1 zucchini", "2 cups vegetable broth", "mayonnaise"]
    steps = ["Boil the pasta and the vegetables in the stock.", "Stir in the mayo."]
    assert found({"ingredients": lines, "steps": steps}) == []


def test_another_trade_has_only_its_list_checked():
    guide = {"ingredients": ["car jack", "lug wrench"], "steps": ["Jack up the car.", "Take off the wheel."]}
    assert found(guide) == [("unused", None, 1), ("not_cooking", None, None)]


def test_the_command_prints_a_line_for_each_and_a_mended_recipe_passes(command):
    Path("tray.json").write_text(json.dumps(without("steps", 0)))
    assert command("check", "tray.json").out == "tray.json: Step 3: No step heats the oven, or says how hot.\n"
    (stored,) = command("check", "tray.json", "--json").documents
    stored["steps"].insert(0, TRAY["steps"][0])
    Path("tray.json").write_text(json.dumps(stored))
    assert command("check", "tray.json").out == "tray.json: No problems found.\n"


def test_what_cannot_be_checked_is_not_called_sound(command):
    for fields in ({"steps": [*TRAY["steps"], {}]}, {"problems": "my own notes"}):
        Path("tray.json").write_text(json.dumps(TRAY | fields))
        assert "Not checked" in command("check", "tray.json").out
    assert command("check", "tray.json", "--json").documents[0]["problems"] == "my own notes"


def test_the_report_shows_them_as_text():
    page = render_report(forestep.check(TRAY | {"ingredients": [*TRAY["ingredients"], "<b>saffron</b>"]}))
    assert "No step uses the &lt;b&gt;saffron" in page
