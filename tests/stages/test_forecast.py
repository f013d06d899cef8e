import json
from pathlib import Path

import pytest
import torch

import forestep
from forestep.cli.commands import DEMO
from forestep.document import Step
from forestep.horizon import Horizon
from forestep.readers.pictures import Pictures
from forestep.request import Request
from forestep.stages.forecast.consensus import overlap
from forestep.stages.forecast.forecaster import Draw
from forestep.stages.forecast.plan import Guess, plan
from forestep.vision.encoded import EncodedPictures

PASTA = {
    "ingredients": ["200 g spaghetti", "water", "salt", "pesto"],
    "steps": ["Bring a pot of salted water to a boil."],
}
EATEN = PASTA | {"steps": [*PASTA["steps"], "Cook the spaghetti.", "Toss with the pesto.", "Enjoy!"]}
SUPPER = """1. Boil the spaghetti.
2. Chop the onion.
3. Fry the onion in oil.
4. Grate the cheese.
5. Toss the spaghetti with the fried onion and the cheese.
"""


def test_the_forecast_is_sensible_and_repeatable():
    forecast = forestep.next(PASTA, ahead=3).forecast
    assert "spaghetti" in forecast.steps[0].text.lower() or "pasta" in forecast.steps[0].text.lower()
    assert len({step.text for step in forecast.steps}) == 3
    torch.rand(5)
    assert forestep.next(PASTA, ahead=3).forecast == forecast


def test_an_open_choice_gives_alternatives_that_differ():
    forecast = forestep.next({"ingredients": ["chicken", "onion", "rice", "broth", "oil"], "steps": []}).forecast
    assert forecast.alternatives
    assert all(overlap(forecast.steps[0].text, other.text) < 0.5 for other in forecast.alternatives)


def test_finished_rises_at_the_end_and_a_step_is_given_unless_asked_to_stop():
    early, late = forestep.next(PASTA).forecast, forestep.next(EATEN).forecast
    assert early.finished < 0.1 < 0.5 < late.finished
    assert late.steps[0].text
    assert forestep.next(EATEN, until_done=True).forecast.steps == []


def test_until_done_uses_the_ingredients_and_stops_by_itself():
    texts = [step.text for step in forestep.next(PASTA, until_done=True).forecast.steps]
    assert 2 <= len(texts) <= 12
    assert "pesto" in " ".join(texts)


def test_a_title_alone_steers_the_forecast():
    cookies, stew = (
        " ".join(step.text for step in forestep.next({"title": title, "steps": []}, ahead=8).forecast.steps)
        for title in ("Chocolate Chip Cookies", "Beef Stew")
    )
    assert ("cookie" in cookies, "beef" in cookies) == (True, False)
    assert ("cookie" in stew, "beef" in stew) == (False, True)


@pytest.mark.parametrize("popular", ["Add the bacon to the pot.", "Bring the salted water to a boil."])
def test_an_absent_ingredient_or_a_finished_step_loses_however_popular(popular):
    draw = Draw([popular] * 9 + ["Add the spaghetti."], set(), 0.0)
    guess = Request().loaded_models().forecaster.choose(forestep.load(PASTA), PASTA["steps"], draw)
    assert [step.text for step in guess.steps] == ["Add the spaghetti."]


def test_a_plan_feeds_each_step_back_and_ends_with_the_procedure():
    def guess(planned):
        return Guess([Step(text=f"After {len(planned)}.")], 0.0, float(len(planned) == 3))

    assert [step.text for step in plan(guess, Horizon(ahead=2)).steps] == ["After 0.", "After 1."]
    assert len(plan(guess, Horizon(ahead=9)).steps) == len(plan(guess, Horizon(until_done=True)).steps) == 3


def test_a_video_shows_which_ingredient_a_wordless_step_used():
    names = ["corn", "salmon", "chocolate", "broccoli"]
    fields = {"video": {"path": str(DEMO.with_suffix(".mp4"))}, "ingredients": names}
    document = forestep.load(fields | {"steps": [{"start": 6, "end": 9}]})
    models = Request().loaded_models()
    with Pictures(document) as pictures:
        (word_evidence,) = models.forecaster.observe(document, EncodedPictures(pictures, models.vision))
    assert names[word_evidence.items.argmax()] == "corn"
    blind = forestep.next(fields | {"steps": [{}]}).forecast
    assert forestep.next(document).forecast != blind


@pytest.mark.parametrize(
    ("done", "ready"), [("none", [1, 2, 4]), ("2", [1, 3, 4]), ("1,2,4", [3]), ("1-4", [5]), ("1-5", [])]
)
def test_a_known_recipe_gives_its_own_steps_that_are_ready(command, done, ready):
    Path("supper.md").write_text(SUPPER)
    forecast = command("next", "supper.md", "--done", done, "--json").documents[0]["forecast"]
    offered = [(step["from_recipe"], step["text"]) for step in forecast["steps"] + forecast["alternatives"]]
    assert offered == [(number, SUPPER.splitlines()[number - 1][3:]) for number in ready]
    assert forecast["finished"] == (not ready)


@pytest.mark.parametrize(("done", "cause"), [("6", "has 5 steps"), ("two", "'two' is not one"), ("3-1", "is not one")])
def test_steps_that_the_recipe_lacks_are_refused(command, done, cause):
    Path("supper.md").write_text(SUPPER)
    outcome = command("next", "supper.md", "--done", done)
    assert (outcome.code, outcome.out, len(outcome.err.splitlines())) == (1, "", 1)
    assert cause in outcome.err


def test_a_stored_forecast_follows_the_question_asked():
    first = forestep.next(PASTA)
    assert len(forestep.next(json.loads(first.to_json()), ahead=2).forecast.steps) == 2
    assert forestep.next(first, done=[]).forecast.steps[0].from_recipe == 1
