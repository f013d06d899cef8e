import json
import time
from pathlib import Path

import pytest

import forestep

PASTA = {
    "title": "Pasta",
    "servings": {"text": "Serves 2", "amount": 2},
    "ingredients": ["3 tbsp oil", "1 onion", "400 g tomatoes", "2 steaks", "parsley"],
    "steps": [
        {"text": "Put the onion and 1 tbsp oil in a pan.", "after": []},
        {"text": "Add the tomatoes and simmer, stirring often, for 10-12 minutes.", "after": [0]},
        {"text": "Chop the parsley.", "after": []},
        {"text": "Fry the steaks in the remaining oil for five minutes on each side.", "after": []},
        {
            "text": "Serve the steaks with the sauce and the parsley. Do not rest them for 5 minutes.",
            "after": [1, 2, 3],
        },
    ],
}


@pytest.fixture(scope="module")
def parsed():
    return forestep.graph(PASTA)


@pytest.fixture
def dish(parsed):
    return forestep.Dish(parsed)


def place(dish):
    return dish.view().step, dish.view().done


def test_each_step_has_its_own_amounts_at_the_dishs_scale(dish):
    dish.scale(servings=4, units="us")
    view = dish.view()
    assert [[(own.text, own.note) for own in step.ingredients] for step in view.steps[:4]] == [
        [("2 onions", None), ("2 tbsp oil", None)],
        [("1¾ lb tomatoes", None)],
        [("parsley", "amount not given")],
        [("4 steaks", None), ("6 tbsp oil", "in all")],
    ]
    assert (view.servings, view.factor, dish.document.ingredients[0]) == ("4 servings", 2, "6 tbsp oil")
    dish.scale()
    assert dish.document.ingredients == PASTA["ingredients"]


def test_timers_are_named_each_side_has_its_own_and_a_warning_has_none(dish):
    assert [(timer.id, timer.name.split()[0], timer.seconds) for timer in dish.view().timers] == [
        ("2.1", "Simmer", 600),
        ("4.1", "Fry", 300),
        ("4.2", "Fry", 300),
    ]
    assert [timer.name for timer in dish.view().timers[1:]] == ["Fry steaks, first side", "Fry steaks, second side"]


def test_timers_run_together_through_a_save_and_each_rings_in_its_time(dish, tmp_path, monkeypatch):
    dish.go_to(4)
    dish.scale(factor=3)
    dish.start_timer("2.1")
    dish.start_timer("4.1")
    dish.save(tmp_path / "dish.json")
    later = time.time() + 301
    monkeypatch.setattr(time, "time", lambda: later)
    again = forestep.Dish.open(tmp_path / "dish.json")
    assert again.view() == dish.view()
    assert (again.view().step, [timer.ringing for timer in again.view().timers]) == (4, [False, True, False])
    again.stop_timer("4.1")
    assert [bool(timer.ends) for timer in again.view().timers] == [True, False, False]


def test_while_that_simmers_offers_the_free_steps_and_done_leads_back_to_it(dish):
    dish.next()
    assert dish.view().free == []
    dish.start_timer("2.1")
    assert (dish.view().meanwhile, dish.view().free) == ("While that simmers", [3, 4])
    dish.go_to(3)
    dish.done()
    assert (place(dish), dish.view().free) == ((2, [1, 3]), [4])
    dish.go_to(4)
    dish.next()
    dish.back()
    assert place(dish) == (4, [1, 3])
    dish.go_to(5)
    dish.done()
    assert dish.view().finished
    dish.back()
    assert place(dish) == (5, [1, 2, 3, 4])


def test_without_after_nothing_is_free(parsed):
    recipe = parsed.model_copy(deep=True)
    for step in recipe.steps:
        step.after = None
    dish = forestep.Dish(recipe)
    dish.go_to(2)
    dish.start_timer("2.1")
    assert dish.view().free == []


def test_a_camera_turns_the_page_but_never_against_the_cook(dish):
    dish.see(1)
    dish.see(2)
    assert place(dish) == (2, [1])
    dish.back()
    for seen in (None, 2, 1, 2, 3):
        dish.see(seen)
    assert place(dish) == (1, [])
    dish.go_to(3)
    dish.see(4)
    assert place(dish) == (4, [3])


@pytest.mark.parametrize(
    ("score", "words", "shown"),
    [(0.99, "Add milk.", [("bowl", ["eggs", "milk"])]), (0.5, "Add milk.", []), (0.99, "Add milk, salt.", [])],
)
def test_what_a_bowl_holds_is_shown_only_where_the_graph_is_sure_and_misses_nothing(score, words, shown):
    def step(text, *entities, **fields):
        return {"text": text, "actions": [{"verb": text.split()[0], "entities": list(entities)}], **fields}

    state = {"things": [{"action": 1, "name": "mixture", "made_of": ["eggs", "milk"], "vessel": "bowl"}], "unused": []}
    add = step(words, {"text": "milk", "span": [4, 8]}, {"reference": {"action": 0, "score": score}}, state_after=state)
    steps = [step("Crack eggs.", {"text": "eggs", "span": [6, 10]}), add, step("Beat.")]
    dish = forestep.Dish({"ingredients": ["2 eggs", "milk", "salt"], "steps": steps})
    dish.go_to(3)
    assert [(vessel.name, vessel.holds) for vessel in dish.view().vessels] == shown


def test_bad_input_is_explained_and_changes_nothing(dish, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(PASTA))
    for cause, attempt in {
        "no step 6": lambda: dish.go_to(6),
        "has 2.1, 4.1, 4.2": lambda: dish.start_timer("1.1"),
        "not for nan": lambda: dish.start_timer("2.1", float("nan")),
        "not by 0": lambda: dish.scale(factor=0),
        "no steps": lambda: forestep.Dish({"ingredients": ["salt"], "steps": []}),
        "at most 300": lambda: forestep.Dish(["Stir."] * 301),
        "not a saved dish": lambda: forestep.Dish.open(tmp_path / "a.json"),
    }.items():
        with pytest.raises(forestep.InputError, match=cause):
            attempt()
    assert (place(dish), dish.view().factor, [t.ends for t in dish.view().timers]) == ((1, []), 1, [None] * 3)


def test_a_dish_as_the_first_format_stored_it_opens():
    view = forestep.Dish.open(Path(__file__).parents[1] / "stored/dish-1.json").view()
    assert (view.step, view.done, view.ingredients[0].text) == (2, [1], "4 eggs")
    assert [(timer.id, timer.ringing) for timer in view.timers] == [("2.1", True)]
