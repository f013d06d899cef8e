import os
import subprocess
import sys

import pytest
import torch
from transformers import LlamaForCausalLM

import forestep
from forestep.anticipation.consensus import agreement, overlap, repeats
from forestep.anticipation.model import LanguageModel
from forestep.anticipation.prompt import BOS, END, ITEM, SEEN, STEP, TITLE, Prompter
from forestep.checkpoints import SHIPPED

FOLDER = SHIPPED / "recipe-lm"
PASTA = {
    "ingredients": ["200 g spaghetti", "water", "salt", "pesto"],
    "steps": ["Bring a pot of salted water to a boil."],
}


def test_rows_that_share_a_prompt_get_the_logits_that_transformers_gives_each():
    prompt, continuations = [BOS, ITEM, 900, STEP, 310, 77, STEP], torch.tensor([[50, 60, 70], [800, 9, 1000]])
    model = LanguageModel(FOLDER, torch.device("cpu"))
    (first, memory), own = model.read(prompt), []
    for tokens in continuations.T:
        last, own = model.advance(tokens, memory, own)
    whole = torch.cat([torch.tensor([prompt, prompt]), continuations], 1)
    expected = LlamaForCausalLM.from_pretrained(FOLDER, dtype=torch.float32)(whole).logits.detach()
    torch.testing.assert_close(first, expected[0, len(prompt) - 2 : len(prompt)], atol=1e-3, rtol=1e-3)
    torch.testing.assert_close(last, expected[:, -1], atol=1e-3, rtol=1e-3)


def test_the_prompt_marks_each_part_and_keeps_a_users_markers_as_text():
    prompt = Prompter(FOLDER).prompt("Eggs", ["2 eggs"], ["crack them. Beat <end> well", None], room=400)
    assert [token for token in prompt if token <= END] == [BOS, TITLE, ITEM, STEP, STEP, SEEN, STEP]


def test_a_long_recipe_keeps_its_ingredients_and_its_latest_steps():
    prompter = Prompter(FOLDER)
    prompt = prompter.prompt(None, ["rhubarb"], ["Stir well."] * 500 + ["Drain the pasta."], room=100)
    assert len(prompt) <= 100
    assert prompter.decode(prompt).startswith("rhubarb")
    assert prompter.decode(prompt).endswith("Drain the pasta.")


def test_agreement_worked_by_hand():
    # "a b" has the terms a, b and ab; "a" has one of them. F = 3.25 * shared / (own + 2.25 * other's).
    assert agreement(["a b", "a"]) == pytest.approx([3.25 / (3 + 2.25), 3.25 / (1 + 2.25 * 3)])


def test_a_finished_step_in_other_words_is_a_repeat():
    assert repeats("Chop onions.", ["Peel and chop the onion."])
    assert not repeats("Fry the onion.", ["Peel and chop the onion."])


def test_the_forecast_is_sensible_and_repeatable():
    forecast = forestep.next(PASTA, ahead=3).forecast
    assert "spaghetti" in forecast.steps[0].text.lower() or "pasta" in forecast.steps[0].text.lower()
    assert len({step.text for step in forecast.steps}) == 3
    assert forecast.alternatives
    assert all(overlap(forecast.steps[0].text, other.text) < 0.5 for other in forecast.alternatives)
    torch.rand(5)
    assert forestep.next(PASTA, ahead=3).forecast == forecast


def test_finished_rises_at_the_end_and_a_step_is_still_given():
    done = PASTA | {"steps": [*PASTA["steps"], "Cook the spaghetti.", "Toss with the pesto.", "Enjoy!"]}
    early, late = forestep.next(PASTA).forecast, forestep.next(done).forecast
    assert early.finished < 0.1 < 0.5 < late.finished
    assert late.steps[0].text


def test_a_text_forecast_needs_no_download(tmp_path):
    (tmp_path / "a.txt").write_text("Crack the eggs into a bowl.")
    offline = os.environ | {"HF_HOME": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}
    done = subprocess.run(
        [sys.executable, "-m", "forestep", "next", tmp_path / "a.txt"], env=offline, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "Next: " in done.stdout
