import pytest

from forestep.text.ingredients import IngredientIndex, ingredient_name
from forestep.text.measures import find_duration, find_quantity, find_temperature


@pytest.mark.parametrize(
    ("text", "minutes"),
    [
        ("for 10 minutes", (10, 10)),
        ("for 1h30", (90, 90)),
        ("for 2 months", (86_400, 86_400)),
        ("for 10–12 min.", (10, 12)),
        ("between 5 and 7 minutes", (5, 7)),
        ("for 1 1/2 hours", (90, 90)),
        ("for 1½ to 2 hrs", (90, 120)),
        ("for 1,5 hours", (90, 90)),
        ("for 1 hour and 15 minutes", (75, 75)),
        ("for an hour and a half", (90, 90)),
        ("for half an hour", (30, 30)),
        ("for 45 minutes to an hour", (45, 60)),
        ("for twenty-five more minutes", (25, 25)),
        ("for a minute or two", (1, 2)),
        ("for 30 seconds", (0.5, 0.5)),
        ("at 350 for 20 minutes, stirring every 5 minutes", (20, 20)),
        ("4 hours or overnight", (240, 720)),
        ("in a second bowl", None),
        ("with 2 hot peppers", None),
    ],
)
def test_durations(text, minutes):
    assert find_duration(text) == (minutes and tuple(60 * value for value in minutes))


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("to 350°F (180°C)", ("350°F", 177)),
        ("at 180 C", ("180 C", 180)),
        ("at 425 degrees", ("425 degrees", 218)),
        ("at 200 degrees", ("200 degrees", None)),
        ("at -80 °C", ("-80 °C", -80)),
        ("over medium-high heat", ("medium-high heat", None)),
        ("bake at 350 for an hour", ("350", 177)),
        ("2 c flour", None),
        ("at a 45 degree angle", None),
    ],
)
def test_temperatures(text, found):
    temperature = find_temperature(text)
    assert (temperature and (temperature.text, temperature.celsius)) == found


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("2 eggs", (2, None)),
        ("½ tsp. salt", (0.5, "teaspoon")),
        ("200g flour", (200, "g")),
        ("1,000 ml water", (1000, "ml")),
        ("half a cup of milk", (0.5, "cup")),
        ("a pinch of salt", (1, "pinch")),
        ("3 to 4 cloves of garlic", (3, "clove")),
        ("the four 3 mm screws", (4, None)),
        ("a dozen eggs", (12, None)),
        ("3 mm screws", None),
        ("a 9-inch pan", None),
        ("12-cup tin", None),
        ("a lemon", None),
    ],
)
def test_quantities(text, found):
    quantity = find_quantity(text)
    assert (quantity and (quantity.amount, quantity.unit)) == found


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("2 cups flour (sifted), plus more", "flour"),
        ("1 lb boneless, skinless chicken", "skinless chicken"),
        ("salt to taste", "salt"),
        ("garlic", "garlic"),
    ],
)
def test_ingredient_names(line, name):
    assert ingredient_name(line) == name


def test_a_thing_is_not_what_is_made_from_it():
    index = IngredientIndex(["2 cups chicken stock", "1 lemon"])
    assert [index.find(phrase) for phrase in ("the chicken", "the stock", "the lemon")] == [None, 0, 1]
