"""The network of Sener & Yao 2019, against its equations."""

import math

import pytest
import torch

from forestep.papers.zero_shot.model import MARKS, SIZES, START, STOP, PooledEncoder, Settings, Sizes, ZeroShot
from forestep.training.loop import Run
from forestep.training.zero_shot import Example, recipe_loss, train_video

WORDS = [*MARKS, "boil", "fry", "eggs", "rice"]
BOIL, FRY, EGGS, RICE = range(4, 8)


def network(**settings):
    torch.manual_seed(0)
    sizes = Sizes(words=8, ingredients=2, embedding=8, hidden=16)
    return ZeroShot(Settings(sizes=sizes, words=WORDS, ingredients=["eggs", "rice"], **settings))


def test_the_papers_sizes():
    with torch.device("meta"):
        built = ZeroShot(Settings(sizes=SIZES["paper"], words=WORDS, ingredients=[], frame_width=2048))
    assert built.embedding.embedding_dim == 256
    assert built.sentence_encoder.onward.hidden_size == built.decoder.hidden_size == 512
    assert built.recipe_rnn.hidden_size == 2 * built.video_encoder.onward.hidden_size == 1024


@torch.no_grad()
def test_eq_1_2_and_5_are_a_bilstm_with_max_pooling_that_ignores_padding():
    encoder, both_ways = PooledEncoder(3, 4), torch.nn.LSTM(3, 4, bidirectional=True)
    backward = {f"{name}_reverse": weight for name, weight in encoder.backward.state_dict().items()}
    both_ways.load_state_dict(encoder.onward.state_dict() | backward)
    inputs = torch.randn(2, 5, 3)
    expected = torch.stack([both_ways(inputs[0])[0].amax(0), both_ways(inputs[1, :2])[0].amax(0)])
    torch.testing.assert_close(encoder(inputs, torch.tensor([5, 2])), expected)


@torch.no_grad()
def test_eq_4_starts_from_the_ingredients_and_feeds_back_an_unknown_step():
    model, steps = network(), torch.randn(1, 2, 32)
    first = model.recipe_rnn(model.from_ingredients(torch.tensor([[0.0, 1.0]])))
    second = model.recipe_rnn(steps[:, 0], first)
    third = model.recipe_rnn(second[0], second)
    found = model.predictions(model.opening([["brown rice", "saffron"]]), steps, torch.tensor([[True, False]]))
    torch.testing.assert_close(found[0], torch.cat([first[0], second[0], third[0]]))


@torch.no_grad()
def test_eq_6_by_hand():
    model = network()
    model.to_words.weight.zero_()
    model.to_words.bias.copy_(torch.tensor([0, 0, 0.5, 0, 0.25, 0.125, 0.0625, 0.0625]).log())
    # Boil, eggs and three stops cost 2 + 4 + 3 bits with fry's 3; rice and two stops cost 4 + 2.
    batch = [Example([], [[BOIL, EGGS], [FRY]]), Example([], [[RICE]])]
    assert float(recipe_loss(model, batch)) == pytest.approx((12 + 6) / 2 * math.log(2))


@torch.no_grad()
def test_eq_3_conditions_each_word_on_the_predicted_vector_and_the_words_before():
    model, vector, state, expected = network(), torch.randn(1, 32), None, 0
    for before, word in ((START, FRY), (FRY, RICE), (RICE, STOP)):
        output, state = model.decoder(torch.cat([model.embedding.weight[[before]], vector], 1), state)
        expected -= model.to_words(output[0]).log_softmax(0)[word]
    torch.testing.assert_close(model.sentence_loss(vector, [[FRY, RICE]]), expected)


def test_scheduled_sampling_takes_the_true_sentences_out_of_the_recipe_rnn():
    for own_prediction, is_read in ((0, True), (1, False)):
        model = network()
        recipe_loss(model, [Example([], [[BOIL], [FRY]])], own_prediction).backward()
        assert bool(model.sentence_encoder.onward.weight_ih_l0.grad.any()) == is_read


@pytest.mark.parametrize("joint", [False, True])
def test_the_second_stage_trains_the_video_encoder_alone_unless_it_is_joint(joint):
    model = network(frame_width=3, joint=joint)
    before = {name: weight.clone() for name, weight in model.state_dict().items()}
    train_video(model, [Example([], [[BOIL], [FRY]], [torch.randn(4, 3), None])], 2, Run(), 0)
    changed = {name.split(".")[0] for name, weight in model.state_dict().items() if not weight.equal(before[name])}
    assert changed == (set(dict(model.named_children())) if joint else {"video_encoder"})


def test_a_video_encoder_learns_to_stand_in_for_the_text():
    model = network(frame_width=2)
    recipes = [[[BOIL, EGGS], [FRY, EGGS]], [[BOIL, RICE], [FRY, RICE]]]
    optimizer = torch.optim.Adam(model.parameters(), 0.02)
    for _ in range(100):
        optimizer.zero_grad()
        recipe_loss(model, [Example([], recipe) for recipe in recipes]).backward()
        optimizer.step()
    model.zero_grad()
    videos = [look.expand(3, 2) * 5 for look in torch.eye(2)]
    train_video(model, [Example([], r, [video, None]) for r, video in zip(recipes, videos, strict=True)], 200, Run(), 0)
    with torch.no_grad():
        vectors = model.predictions(model.opening([[], []]), model.watch(videos)[:, None], torch.ones(2, 1, dtype=bool))
        assert [model.describe(vector)[0] for vector in vectors[:, -1]] == ["Fry eggs", "Fry rice"]


@pytest.mark.parametrize("joint", [False, True])
def test_training_under_autocast_takes_the_float16_that_cudnn_gives(joint):
    model = network(frame_width=3, joint=joint)
    for encoder in (model.sentence_encoder, model.video_encoder):
        for lstm in (encoder.onward, encoder.backward):
            lstm.register_forward_hook(lambda _, given, made: (made[0].half(), made[1]))
    batch = [Example(["eggs"], [[BOIL, EGGS], [FRY]], [torch.ones(2, 3), None])]
    exact = recipe_loss(model, batch).item()
    # oneDNN has a bfloat16 LSTM on few CPUs.
    with torch.backends.mkldnn.flags(enabled=False), torch.autocast("cpu", torch.bfloat16):
        loss = recipe_loss(model, batch)
    loss.backward()
    assert loss.item() == pytest.approx(exact, rel=0.02)
    assert model.video_encoder.onward.weight_ih_l0.grad.any()
