"""What each step waits for, by the shipped parser and resolver."""

import json

import pytest

import forestep
from forestep.server.editing.arrangement import remove_step

SUPPER = [
    "Boil the spaghetti.",
    "Chop the onion.",
    "Grate the cheese.",
    "Toss the spaghetti with the onion and cheese.",
]


def after(source):
    return [step.after for step in forestep.graph(source).steps]


def stored(source):
    return json.loads(forestep.graph(source).to_json())


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (SUPPER, [[], [], [], [0, 1, 2]]),
        (["Preheat the oven.", "Mix the oats and honey in a bowl.", "Bake for 20 minutes."], [[], [], [0, 1]]),
        (["Dice the leek.", "Heat the lard in a pan.", "Add the leek to the pan."], [[], [0], [1]]),
        (["Heat the lard in a wok.", "Add the cumin to the wok.", "Add the stock to the wok."], [[], [0], [1]]),
        (["Add the oats to a bowl.", "Add the milk to the bowl.", "Stir the bowl."], [[], [], [0, 1]]),
        (["Whisk the eggs in a bowl.", "Chill for 2 hours.", "Preheat the oven.", "Bake it."], [[], [0], [1], [2]]),
        (
            ["Turn off the power.", "Cut the wire.", "Take a plug.", "Push the wire into the plug."],
            [[], [0], [0], [1, 2]],
        ),
        (["Slice the pears.", {"start": 3, "end": 9}, "Grate the cheese."], [[], [0], [1]]),
    ],
    ids=["things", "oven", "ready-before-heat", "hot-pan", "cold-bowl", "rest", "unknown-use", "wordless"],
)
def test_what_waits_for_what(steps, expected):
    assert after(steps) == expected


def test_nothing_is_free_in_what_is_not_cooking():
    assert after({"steps": SUPPER, "shows_cooking": False}) == [[], [0], [1], [2]]


def test_a_correction_is_kept_and_decides_what_is_ready():
    document = stored(SUPPER)
    document["steps"][2]["after"] = [1]
    assert after(document) == [[], [], [1], [0, 2]]
    assert [step.from_recipe for step in forestep.next(document, done=[]).forecast.alternatives] == [2]


def test_the_models_values_do_not_outlive_an_edit_of_the_file():
    document = stored(SUPPER)
    document["steps"].insert(1, "Slice the bread.")
    assert [step.after for step in forestep.load(document).steps] == [[], None, None, None, None]
    assert after(document)[-1] == [0, 2, 3]


@pytest.mark.filterwarnings("ignore::forestep.ForestepWarning")
@pytest.mark.parametrize("own", ["photo.jpg", 30, ["0"], [0.0], [True], [-1], [15, 20], {"wash": "up"}])
def test_a_field_of_the_users_own_by_that_name_is_kept_and_not_followed(own):
    document = forestep.next({"steps": [*SUPPER[:2], {"text": SUPPER[2], "after": own}, SUPPER[3]]}, done=[])
    assert json.dumps(json.loads(document.to_json())["steps"][2]["after"]) == json.dumps(own)
    assert [step.from_recipe for step in document.forecast.alternatives] == [2]


def test_a_wait_for_a_later_step_is_warned_of():
    with pytest.warns(forestep.ForestepWarning, match='step 1: "after" must list earlier steps'):
        forestep.graph([{"text": SUPPER[0], "after": [1]}, SUPPER[1]])


def test_an_edit_renumbers_a_persons_waits_but_not_a_list_that_means_something_else():
    document = forestep.load(["a", "b", {"text": "c", "after": [15, 20]}, {"text": "d", "after": [1]}])
    remove_step(document, 1)
    assert [step.after for step in document.steps] == [None, [15, 20], [0]]
