"""An instruction model as the forecaster. Its replies are scripted."""

import pytest

import forestep
from forestep import pipeline
from forestep.backbones.language_model import Chat
from forestep.config import Config
from forestep.horizon import Horizon
from forestep.models import Models
from forestep.request import Request

SUPPER = {"ingredients": ["2 chicken breasts", "oil"], "steps": ["Heat the oil in a pan."]}
RAW, COOKED = "1. Add the chicken.\n2. Serve.", "Sure:\n1. **Add** the chicken.\n2) Cook for 22 minutes.\nHave fun"


class Scripted(Chat):
    name = "scripted"

    def __init__(self, *answers):
        self.answers, self.asked = list(answers), []

    def reply(self, system, user, most_tokens, examples=()):
        self.asked.append(user)
        return self.answers.pop(0)


def forecast(fields, chat, **horizon):
    models, loaded = Models(config=Config(language_model="scripted")), Request().loaded_models()
    models.chat, models.parser, models.resolver, models.cooking = chat, loaded.parser, loaded.resolver, loaded.cooking
    pipeline.run(document := forestep.load(fields), models, {"parse", "resolve", "forecast"}, Horizon(**horizon))
    return [step.text for step in document.forecast.steps], [own.kind for own in document.forecast.problems or []]


def test_a_plan_that_fails_the_checks_is_sent_back_with_the_reason():
    chat = Scripted(RAW, COOKED)
    assert forecast(SUPPER, chat, until_done=True) == (["Add the chicken.", "Cook for 22 minutes."], [])
    assert "No step cooks the chicken breasts." in chat.asked[1]


def test_its_poultry_is_not_left_to_its_colour_either():
    chat = Scripted("1. Fry the chicken for 6 minutes, until golden.\n2. Serve.")
    assert ["165°F" in text for text in forecast(SUPPER, chat, until_done=True)[0]] == [False, True, False]


def test_quotes_around_a_step_and_a_last_word_after_it_are_dropped():
    chat = Scripted('1. "Take off the wheel."\n2. Fit the one marked "spare". DONE.')
    steps = forecast({"steps": ["Jack up the car."]}, chat, until_done=True)[0]
    assert steps == ["Take off the wheel.", 'Fit the one marked "spare".']


def test_one_that_goes_on_failing_is_marked():
    assert forecast(SUPPER, Scripted(RAW, RAW, RAW), until_done=True)[1] == ["raw"]


def test_another_trade_is_forecast_without_complaint():
    chat = Scripted("1. Jack up the car.\n2. Take off the wheel.\n3. Fit the spare.")
    assert forecast({"steps": ["Jack up the car."]}, chat) == (["Take off the wheel."], [])


def test_a_finished_task_still_gets_a_step_unless_asked_to_stop():
    assert forecast({"steps": ["Jack up the car."]}, Scripted("DONE"))[0] == ["All done."]
    assert forecast({"steps": ["Jack up the car."]}, Scripted("Done."), until_done=True)[0] == []


def test_an_empty_reply_is_the_models_error():
    with pytest.raises(forestep.ModelError, match="no new step"):
        forecast(SUPPER, Scripted(""))
