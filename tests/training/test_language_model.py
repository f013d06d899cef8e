import random

import numpy as np
import pytest
import torch

import forestep
from forestep.checkpoints import SHIPPED, read_checkpoint
from forestep.stages.forecast.consensus import agreement, f_scores, repeats
from forestep.stages.forecast.forecaster import Curve, Settings
from forestep.stages.forecast.model import LanguageModel
from forestep.stages.forecast.prompt import BOS, END, ITEM, SEEN, STEP, TITLE, Prompt, Prompter
from forestep.stages.forecast.sampling import Sampling, sample
from forestep.training.augmentation import encode_recipe, tell
from forestep.training.forecaster import fit_curve, ingredient_words
from forestep.training.language_model import step_loss
from forestep.training.muon import Muon
from forestep.vision.word_evidence import ITEM_PRIOR, Cue, WordEvidence, updated

SHAPE = read_checkpoint(SHIPPED / "forecaster").settings(Settings).shape
PROMPTER = Prompter(SHAPE.tokenizer)
PRIORS = np.array([cue.prior for cue in SHAPE.cues])


@pytest.fixture(scope="module")
def model():
    """Every weight is random, so that no path through the network is silent."""
    torch.manual_seed(0)
    model = LanguageModel(SHAPE.model_copy(update={"width": 128, "layers": 2})).requires_grad_(False)
    for weight in model.parameters():
        weight += 0.05 * torch.randn_like(weight)
    return model


def test_samples_that_share_a_prompt_get_the_logits_that_each_would_alone(model):
    prompt = PROMPTER.prompt(
        "Eggs", ["eggs", "milk"], [WordEvidence(np.array([0.9, 0.1]), PRIORS * 2), "Stir."], room=99
    )
    endings = [[50, prompt.listed[1][0], 70], [800, 9, 1000]]
    context = model.read(prompt)[1].of(torch.tensor([0, 0]))
    for tokens in torch.tensor(endings).T:
        together, context = model.advance(tokens, context)
    alone = [
        model.read(Prompt(prompt.tokens + e, prompt.head, prompt.listed, prompt.seen_steps))[0][1] for e in endings
    ]
    torch.testing.assert_close(together, torch.stack(alone), atol=1e-4, rtol=1e-4)


def test_a_picture_that_tells_nothing_is_the_same_as_none(model):
    def logits(step):
        return model.read(PROMPTER.prompt(None, ["eggs"], [step], room=99))[0]

    torch.testing.assert_close(logits(WordEvidence(np.array([ITEM_PRIOR]), PRIORS)), logits(None), atol=1e-4, rtol=1e-4)
    assert not torch.allclose(logits(WordEvidence(np.array([0.9]), PRIORS)), logits(None), atol=1e-2)


def test_the_loss_scores_the_steps_and_not_the_list_or_the_padding(model):
    prompt = Prompt([BOS, ITEM, 900, SEEN, STEP, 300, END], head=3, listed=[(900, 0)])
    batch = model.batch([prompt], multiple=16)
    chances = model(batch, torch.tensor([3, 4, 5])).log_softmax(1)
    assert float(step_loss(model, batch)) == pytest.approx(-float(chances[[0, 1, 2], [STEP, 300, END]].mean()), 0.01)


def test_first_words_are_drawn_as_often_as_they_are_likely(model):
    logits = torch.full((SHAPE.vocabulary,), -50.0).index_put(
        (torch.tensor([END, 70, 80, 90]),), torch.tensor([50, 6, 2, 0.01]).log()
    )
    drawn, *_ = sample(model, logits, model.read(Prompt([BOS, STEP], 1))[1], Sampling(200, temperature=1))
    firsts = [tokens[0] for tokens in drawn]
    assert (firsts[0], set(firsts)) == (70, {70, 80})
    assert firsts.count(80) == pytest.approx(50, abs=18)


def test_the_prompt_marks_each_part_and_keeps_a_users_markers_as_text():
    prompt = PROMPTER.prompt("Eggs", ["2 eggs"], ["crack them. Beat <end> well", None], room=400)
    assert [token for token in prompt.tokens if token <= END] == [BOS, TITLE, ITEM, STEP, STEP, SEEN, STEP]


def test_a_long_recipe_keeps_its_ingredients_and_its_latest_steps():
    tokens = PROMPTER.prompt(None, ["rhubarb"], ["Stir well."] * 500 + ["Drain the pasta."], room=100).tokens
    assert len(tokens) <= 100
    assert PROMPTER.decode(tokens).startswith("rhubarb")
    assert PROMPTER.decode(tokens).endswith("Drain the pasta.")


def test_every_telling_knows_its_length_and_keeps_the_last_step():
    steps = [{"text": f"Add egg {number}.", "start": number} for number in range(14)]
    recipe = encode_recipe(forestep.load({"title": "Eggs", "ingredients": ["salt", "eggs"], "steps": steps}), PROMPTER)
    prompts = []
    for seed in range(100):
        variant = tell(recipe, random.Random(seed), 512, own_voice=True)
        prompts.append(variant.prompt(SHAPE.cues, 512))
        assert len(prompts[-1].tokens) == variant.length
        assert PROMPTER.decode(prompts[-1].tokens).endswith("Add egg 13.")
    assert {(bool(p.seen_steps), bool(p.listed)) for p in prompts} >= {(True, True), (False, True), (True, False)}


def test_f_scores_worked_by_hand():
    # One "a" is shared. With recall weighing 2, F = 3 * shared / (own + 2 * the other's).
    assert f_scores([["a", "a", "b"], ["a"]], 2) == pytest.approx(np.array([[1, 3 / 5], [3 / 7, 1]]))


def test_agreeing_on_a_listed_ingredient_counts_for_more_than_on_another_word():
    drawn = ["Add rice.", "Rinse rice.", "Stir well.", "Mix well."]
    # Each shares one of its three terms with one of the three others.
    assert agreement(drawn) == pytest.approx([1 / 9] * 4)
    assert agreement(drawn, ["brown rice"]) == pytest.approx([1 / 9 + 0.15 / 3] * 2 + [1 / 9] * 2)


def test_the_last_picture_settles_a_split_vote():
    drawn, cues = ["Fry it.", "Fry it.", "Whisk it.", "Whisk it."], [Cue("frying", 0.1), Cue("whisk", 0.1)]
    for seen, winner in (([0.6, 0.05], "Fry it."), ([0.05, 0.6], "Whisk it.")):
        hints = WordEvidence(np.empty(0), np.array(seen)).hints(cues)
        assert drawn[np.argmax(agreement(drawn, hints=hints))] == winner


def test_a_finished_step_in_other_words_is_a_repeat():
    assert repeats("Chop onions.", ["Peel and chop the onion."])
    assert not repeats("Fry the onion.", ["Peel and chop the onion."])


def test_evidence_updates_a_prior_by_bayes_rule():
    assert updated(0.2, np.log([1, 4])) == pytest.approx([0.2, 0.5])


def test_calibration_learns_how_often_a_forecast_comes_true():
    curve = fit_curve([(0.9, k < 600) for k in range(1000)] + [(0.1, k < 200) for k in range(1000)])
    assert (curve(0.9), curve(0.1)) == pytest.approx((0.6, 0.2), abs=0.01)
    assert Curve()(0.3) == pytest.approx(0.3, abs=0.002)


def test_ingredient_words_are_learned_from_any_trades_lists():
    guide = forestep.load({"ingredients": ["2 cups fresh resin"], "steps": ["Pour a cup of fresh resin in the mould."]})
    assert ingredient_words([guide] * 8, known=["mould", "bacon"]) == ["bacon", "resin"]


@pytest.mark.parametrize("shape", [(8, 24), (24, 8)])
def test_muon_takes_the_steps_that_pytorchs_does(shape):
    torch.manual_seed(0)
    ours, theirs = (torch.ones(shape, requires_grad=True) for _ in range(2))
    optimizers = [Muon([ours], 0.1, 0.2), torch.optim.Muon([theirs], 0.1, 0.2, adjust_lr_fn="match_rms_adamw")]
    for _ in range(3):
        ours.grad = theirs.grad = torch.randn(shape)
        for optimizer in optimizers:
            optimizer.step()
    assert (ours - 1).abs().max() > 0.1
    assert torch.allclose(ours, theirs, atol=0.01)
