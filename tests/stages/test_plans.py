"""The search and the judge, mostly with a writer that is scripted to make each mistake."""

import pytest

import forestep
from forestep.outputs.report.page import render_report
from forestep.request import Request
from forestep.stages.forecast.judge import Judge
from forestep.stages.forecast.search import Candidate, Drawn, search
from forestep.stages.forecast.weaving import Place, weave

SUPPER = {
    "title": "Dairy-Free Chicken",
    "ingredients": ["2 chicken breasts", "1 onion", "paprika", "oil"],
    "steps": ["Heat the oil in a pan.", "Add the onion to the pan."],
}
ADD, COOK = "Add the chicken and paprika.", "Cook the chicken breasts until no longer pink."


@pytest.fixture(scope="module")
def judge():
    return judge_of(SUPPER)


class Scripted:
    """Offers each list in turn, the first of it the most agreed on, and then wants to end."""

    def __init__(self, *offers, can_cook=True):
        self.offers, self.can_cook = offers, can_cook

    def draw(self, planned, opening, urges, seed):
        if opening:
            return Drawn([Candidate(COOK, 1, 0.5)] * (self.can_cook and COOK.startswith(opening)), 0)
        texts = self.offers[len(planned)] if len(planned) < len(self.offers) else ["Enjoy!"]
        return Drawn([Candidate(text, 1 - at, 0.5) for at, text in enumerate(texts)], float(texts == ["Enjoy!"]))

    def chances(self, planned, places):
        return [{2: 0.5} for _ in places]

    def fluency(self, planned):
        return -len(" ".join(planned))


def judge_of(fields):
    models = Request().loaded_models()
    return Judge(forestep.graph(fields), models.cooking.words, models.parser, models.resolver)


def planned(writer, judge):
    return [step.text for step in search(writer, judge, None)[0]]


@pytest.mark.parametrize("mistake", ["Add the butter.", "Add the onion and stir well.", "Pour in the glaze."])
def test_a_step_that_breaks_the_diet_or_the_graph_loses_however_popular(judge, mistake):
    assert planned(Scripted([mistake, ADD], [COOK]), judge) == [ADD, COOK, "Enjoy!"]


def test_what_is_forgotten_is_woven_in_and_what_is_raw_is_cooked_before_serving(judge):
    steps = planned(Scripted(["Add the chicken."], ["Serve at once."]), judge)
    assert steps == ["Add the paprika and chicken.", COOK, "Enjoy!"]
    assert judge.problems(steps) == []


def test_a_forgotten_ingredient_goes_back_to_where_a_sentence_offered_it(judge):
    writer = Scripted(["Add the chicken.", "Dust with the paprika."], [COOK])
    writer.chances = lambda planned, places: [{} for _ in places]
    assert planned(writer, judge) == ["Dust with the paprika.", "Add the chicken.", COOK, "Enjoy!"]


@pytest.mark.parametrize(("step", "left"), [("Mix the ingredients for the rub.", {0}), ("Mix all ingredients.", set())])
def test_only_all_of_the_ingredients_uses_them_all(step, left):
    assert judge_of({"ingredients": ["parsley"], "steps": [step]}).unnamed([]) == left


@pytest.mark.parametrize(
    ("line", "openings"),
    [
        ("1 cup dried kidney beans", ["Soak", "Boil", "Fry", "Add"]),
        ("1 can kidney beans", ["Fry", "Add"]),
        ("200 g penne", ["Fry", "Cook", "Add"]),
        ("2 cups cooked rice", ["Fry", "Add"]),
    ],
)
def test_dry_goods_get_their_water_before_they_go_in(line, openings):
    writer = Scripted(["Fry the onion until soft."], [f"Add the {line.split()[-1]} and heat through."])
    steps = search(writer, judge_of({"ingredients": [line, "1 onion"], "steps": []}), None)[0][:-1]
    assert [step.text.split()[0] for step in steps] == openings
    assert [step.score is None for step in steps] == [opening not in ("Fry", "Add") for opening in openings]


def test_a_whole_bird_that_is_given_minutes_is_left_to_a_thermometer():
    judge = judge_of({"ingredients": ["1 whole chicken"], "steps": ["Preheat the oven to 200°C."]})
    steps = planned(Scripted(["Roast the chicken for 15 minutes, until golden."], ["Carve the chicken."]), judge)
    assert ["thermometer" in step for step in steps] == [False, True, False, False]
    assert (judge.problems(steps[:1])[0].kind, judge.problems(steps)) == ("raw", [])


@pytest.mark.parametrize(
    ("line", "until", "is_reminded"),
    [
        ("ground turkey", "6 minutes, until golden", True),
        ("ground turkey", "6 minutes, until no longer pink", False),
        ("ground turkey", "25 minutes", False),
        ("flank steak", "6 minutes, until golden", False),
    ],
)
def test_poultry_is_not_left_to_its_colour(line, until, is_reminded):
    judge = judge_of({"ingredients": [line], "steps": ["Heat a skillet."]})
    steps = planned(Scripted([f"Fry the {line} for {until}."]), judge)
    assert ["165°F" in step for step in steps[:2]] == [False, is_reminded]


@pytest.mark.parametrize(
    ("done", "step", "is_refused"),
    [
        ([], "Place the patties on the buns.", True),
        ([], "Arrange the patties on a serving plate.", True),
        ([], "Place the patties on a baking sheet.", False),
        ([], "Coat the patties in bread crumbs.", False),
        ([], "Grill the patties and place them on the buns.", False),
        (["Fry the patties until cooked through."], "Place the patties on the buns.", False),
    ],
)
def test_raw_meat_is_kept_off_what_is_eaten_as_it_is(done, step, is_refused):
    lines = ["ground turkey", "4 buns", "bread crumbs"]
    judge = judge_of({"ingredients": lines, "steps": ["Shape the turkey into patties.", *done]})
    assert judge.breaks_the_graph([], step) == is_refused


@pytest.mark.parametrize(("onto", "is_refused"), [("the brown sugar mixture", True), ("the onion", False)])
def test_nothing_is_poured_over_itself(onto, is_refused):
    judge = judge_of({"ingredients": [], "steps": ["Stir well."]})
    assert judge.reads_badly([], f"Pour the brown sugar mixture over {onto}.") == is_refused


def test_not_even_one_next_step_may_stutter():
    judge = judge_of({"ingredients": ["tofu", "flour"], "steps": ["Slice the tofu."]})
    texts = [f"Dip the tofu in the flour and then {last}." for last in ("the tofu", "fry the tofu", "the egg")]
    assert list(map(judge.forbids, texts)) == [True, False, False]


def test_of_several_attempts_one_that_joins_its_parts_beats_one_that_reads_better():
    start = ["Whisk the flour and sugar in a bowl.", "Whisk the milk and butter in a separate bowl."]
    end = ["Heat a skillet.", "Drop the batter onto the skillet and cook until golden."]
    joined = "Pour the milk mixture into the flour mixture and whisk."

    class Varied(Scripted):
        def draw(self, planned, opening, urges, seed):
            self.offers = [[text] for text in [*start, *[joined] * (seed == 1), *end]]
            return super().draw(planned, opening, urges, seed)

    assert joined in planned(Varied(), judge_of({"ingredients": ["flour", "sugar", "milk", "butter"], "steps": []}))


def test_a_plan_that_is_stuck_midway_says_so(judge):
    steps, problems = search(Scripted([ADD], [COOK], ["Pour in the glaze."]), judge, None)
    assert ([step.text for step in steps], [problem.kind for problem in problems]) == ([ADD, COOK], ["unfinished"])


def test_where_no_plan_passes_the_forecast_says_so(judge):
    forecast = forestep.Forecast(steps=planned(Scripted([ADD], can_cook=False), judge), finished=0.92)
    judge.mark(forecast, is_whole=True)
    assert ([problem.kind for problem in forecast.problems], forecast.finished < 0.3) == (["raw"], True)


@pytest.mark.parametrize(
    ("word", "woven"),
    [("flour", "Mix the salt, flour, oats, and sugar."), ("sugar", "Mix the flour, oats, salt, and sugar.")],
)
def test_weaving_keeps_a_list_a_list(word, woven):
    text = "Mix the flour, oats, and sugar."
    assert weave([text], {"salt": Place(0, text.index(word), text.index(word) + len(word))}) == [woven]


def test_raw_chicken_is_never_finished_and_the_real_forecaster_cooks_it():
    served = SUPPER | {"steps": [*SUPPER["steps"], ADD, "Transfer to a plate and serve."]}
    forecast = forestep.next(served, until_done=True).forecast
    assert (forecast.finished < 0.1, forecast.problems) == (True, [])
    assert forestep.check(served | {"steps": [*served["steps"], *(s.text for s in forecast.steps)]}).problems == []


def test_a_users_forecaster_is_held_to_the_checks_and_the_report_warns():
    class Careless:
        def forecast(self, document, ahead):
            return [ADD, "Serve."]

    document = forestep.next(SUPPER, until_done=True, model=Careless())
    assert [(problem.kind, problem.step) for problem in document.forecast.problems] == [("raw", 2)]
    assert "No step cooks the chicken breasts." in render_report(document)


def test_another_trade_keeps_a_step_with_a_warning_and_the_page_declines():
    with pytest.warns(forestep.ForestepWarning, match="do not read as cooking"):
        document = forestep.next(["Jack up the car."])
    (step,), (problem,) = document.forecast.steps, document.forecast.problems
    assert (problem.kind, step.text in render_report(document)) == ("not_cooking", False)


def test_a_stored_forecast_may_have_problems_of_its_own():
    fields = {"steps": [], "forecast": {"steps": [], "problems": "mine"}}
    assert '"problems": "mine"' in forestep.load(fields).to_json()
