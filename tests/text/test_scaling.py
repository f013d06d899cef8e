import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import forestep
from forestep.text.measures import find_amounts
from forestep.text.units import convert

LIST = ["3 eggs", "2 cloves garlic", "200 g cream cheese", "2 cups flour", "1 banana", "100 g butter"]


def line(text, **scale):
    return forestep.scale(forestep.load({"ingredients": [text], "steps": []}), **scale).ingredients[0]


def step(text, **scale):
    return forestep.scale(forestep.load({"ingredients": LIST, "steps": [text]}), **scale).steps[0].text


@pytest.mark.parametrize(
    ("given", "factor", "wanted"),
    [
        ("1 large onion, chopped", 2, "2 large onions, chopped"),
        ("2 bay leaves", 0.5, "1 bay leaf"),
        ("a red onion", 3, "3 red onions"),
        ("1 1/2 cups milk", 2, "3 cups milk"),
        ("a cup and a half of rice", 2, "3 cups of rice"),
        ("two-thirds of a cup of sugar", 3, "2 cups of sugar"),
        ("¼ cup oil", 0.5, "2 tbsp oil"),
        ("2-3 tbsp water", 2, "4–6 tbsp water"),
        ("600g/1lb 5oz clams", 2, "1.2 kg/42 oz clams"),
        ("1,5 l stock", 2, "3 l stock"),
        ("2dl cream", 2, "4dl cream"),
        ("Juice of 1 lemon", 2, "Juice of 2 lemons"),
        ("Eggs: 2", 2, "Eggs: 4"),
        ("1 (14 ounce) can tomatoes", 2, "2 (14 ounce) cans tomatoes"),
        ("2 cans beans (400 g)", 2, "4 cans beans (400 g)"),
        ("400g tin chickpeas", 2, "2 × 400g tin chickpeas"),
        ("1 stick (4 oz) butter", 2, "2 sticks (8 oz) butter"),
        ("2 steaks, about 300g each", 2, "4 steaks, about 300g each"),
        (
            "1 lb beef, cut into 4 pieces, 2 inches thick (Note 3)",
            2,
            "2 lb beef, cut into 4 pieces, 2 inches thick (Note 3)",
        ),
        ("1 cup 2% milk, at 40C", 2, "2 cups 2% milk, at 40C"),
        *[(same, 2, same) for same in ("salt", "a little oil", "half and half", "five spice", "00 flour")],
    ],
)
def test_a_line_scales_by_its_amount_and_never_by_a_size(given, factor, wanted):
    assert line(given, factor=factor) == wanted


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        ("Crack two eggs into a cup, and add 1 garlic clove.", "Crack 4 eggs into a cup, and add 2 garlic cloves."),
        ("Beat an egg with 1 tsp each salt and sugar.", "Beat 2 eggs with 2 tsp each salt and sugar."),
        ("Bake 1 cup flour for 20 minutes at 180 C.", "Bake 2 cups flour for 20 minutes at 180 C."),
        ("Pour into a 2-quart dish or a 2 lb tin.", None),
        ("Add half the butter, 1 tablespoon at a time.", None),
        ("Fry 1 banana for 2 minutes on each side.", "Fry 2 bananas for 2 minutes on each side."),
        ("Quarter eggs, and add the third egg.", None),
        ("Top each bun with 1 tsp butter.", None),
        ("Shape into 12 balls, and divide among 4 plates.", None),
        ("In a blender combine banana and 1/2 cream cheese mixture.", None),
    ],
)
def test_a_step_scales_its_food_and_nothing_else(given, wanted):
    assert step(given, factor=2) == (wanted or given)


@pytest.mark.parametrize(
    ("given", "units", "wanted"),
    [
        ("Add 1 cup milk, 8 oz cheese and 2 tsp salt.", "metric", "Add 235 ml milk, 225 g cheese and 2 tsp salt."),
        ("Add 250 ml milk, 1 kg beef and 2 g yeast.", "us", "Add 1 cup milk, 2¼ lb beef and 2 g yeast."),
        ("Add 200g/7oz sugar and 1 cup (250 ml) milk.", "metric", "Add 200g sugar and 250 ml milk."),
        ("Bake at 350°F until it reads 165 F.", "metric", "Bake at 175°C (350°F) until it reads 74°C (165 F)."),
        ("Heat the oven to 200C/400F.", "us", None),
        ("Grease a 12-cup muffin tin.", "metric", None),
    ],
)
def test_units(given, units, wanted):
    assert step(given, units=units) == (wanted or given)


@settings(max_examples=150, deadline=None)
@given(st.integers(1, 900), st.sampled_from(["g", "ml", "cups", "oz", "lb", "tbsp", "fl oz"]), st.floats(0.05, 20))
def test_rounding_stays_within_what_the_manual_says(count, unit, factor):
    (given,) = find_amounts(text := f"{count} {unit} milk")
    for units, slack in ((None, 0.05), ("metric", 0.12), ("us", 0.12)):
        (made,) = find_amounts(line(text, factor=factor, units=units))
        assert convert(made.low, made.unit, given.unit) == pytest.approx(count * factor, rel=slack / 2 + 0.001)


def test_by_servings_the_graph_and_the_evidence_follow_and_the_original_is_untouched():
    entities = [{"text": "1 egg", "span": [5, 10], "quantity": "1"}, {"text": "a bowl", "span": [14, 20]}]
    fields = {"servings": {"text": "Serves 2-3"}, "total_time": 600, "ingredients": ["1 egg"]}
    fields["ingredient_evidence"] = {"1 egg": [{"source": "speech", "text": "one egg"}]}
    fields["steps"] = [{"text": "Beat 1 egg in a bowl.", "actions": [{"verb": "beat", "entities": entities}]}]
    scaled = forestep.scale(original := forestep.load(fields), servings=24)
    assert (scaled.servings.text, scaled.total_time, [*scaled.ingredient_evidence]) == (
        "Serves 24–36",
        600,
        ["12 eggs"],
    )
    assert [scaled.steps[0].text[slice(*entity.span)] for entity in scaled.entities] == ["12 eggs", "a bowl"]
    assert (scaled.entities[0].text, scaled.entities[0].quantity.amount) == ("12 eggs", 12)
    assert original == forestep.load(fields)


@pytest.mark.parametrize(
    ("scale", "cause"),
    [
        ({"servings": 4}, "does not say how many it serves"),
        ({"servings": 4, "factor": 2}, "not by both"),
        ({"factor": 0}, "0.01 to 100"),
        ({"factor": float("nan")}, "0.01 to 100"),
        ({"units": "imperial"}, "metric or us"),
    ],
)
def test_a_scale_that_cannot_be_had_is_explained(scale, cause):
    with pytest.raises(forestep.InputError, match=cause):
        line("2 eggs", **scale)
