"""The paper's models learn what the paper says they can, on drawn scenes."""

import random
from dataclasses import replace

import pytest
import torch
from PIL import Image, ImageDraw

from forestep.papers.finding_it.graph import GroundedGraph, Proposals
from forestep.papers.finding_it.label_free import LabelFree
from forestep.papers.finding_it.model import Settings
from forestep.readers.pictures import Still
from forestep.text.state import Mention, Node
from forestep.training.finding_it import Example, keep_labels, train_finding_it
from forestep.training.loop import Run

COLOURS = ["red", "lime", "blue", "yellow", "magenta", "cyan"]
LEARNED = Settings(words="learned")


def train(examples, settings, epochs, rounds=1):
    return train_finding_it(examples, settings, Run(), encoder=None, epochs=epochs, rounds=rounds)


def ball_scene(chance):
    """Two balls are fetched and "it" is lifted. The picture shows that one beside another, so the words of the pictured
    step are always the same. Returns the graph, and which of its proposals is the lifted ball.

    A box's features are its own pixels. A transformer's would tell of the whole scene, and on a blank ground any box
    would then do to tell the scenes apart.
    """
    lifted, other = chance.sample(COLOURS, 2)
    image = Image.new("RGB", (300, 100), "grey")
    boxes = [(left + chance.randrange(20), chance.randrange(20)) for left in chance.sample([0, 100, 200], 3)]
    boxes = [(x, y, x + 70, y + 70) for x, y in boxes]  # the lifted ball, the other one, and bare ground
    for colour, box in zip((lifted, other), boxes, strict=False):
        ImageDraw.Draw(image).ellipse([side + chance.randrange(-6, 6) for side in box], colour, "black")
    shuffled = chance.sample(boxes, 3)
    pixels = torch.tensor([list(image.crop(box).resize((4, 4)).tobytes()) for box in shuffled]) / 255 - 0.5
    proposals = Proposals(torch.tensor(shuffled), torch.nn.functional.normalize(pixels), [Still(0)] * 3)
    order = chance.sample([lifted, other], 2)
    nodes = [*(action(0, "fetch", f"{colour} ball") for colour in order), action(1, "lift", "it")]
    return GroundedGraph(nodes, [None, None, order.index(lifted)], {1: proposals}), shuffled.index(boxes[0])


@pytest.mark.parametrize(("method", "least", "most"), [("ra-mil", 0.95, 1), ("dvsa", 0, 0.6)])
def test_only_a_reference_aware_grounder_learns_which_ball_it_is(method, least, most):
    chance = random.Random(0)
    examples = [Example("", ball_scene(chance)[0], [True] * 3) for _ in range(96)]
    networks = train(examples, replace(LEARNED, grounding=method), epochs=15)
    right = [networks.edges(graph)[2][0] == ball for graph, ball in (ball_scene(chance) for _ in range(60))]
    assert least <= sum(right) / len(right) <= most


def action(step, verb, *texts):
    return Node(verb, step, tuple(Mention(text, "object", "material", None) for text in texts))


def seen_only(chance):
    """Only the picture of "lift it" says which of two balls is meant."""
    meant, shades = chance.randrange(2), torch.eye(2)
    nodes = [action(0, "fetch", "red ball"), action(1, "fetch", "blue ball"), action(2, "lift", "it")]
    shown = {step: Proposals(torch.zeros(1, 4), shades[[k]], [Still(0)]) for step, k in enumerate((0, 1, meant))}
    return GroundedGraph(nodes, [None, None, meant], shown)


@pytest.mark.parametrize(("grounding", "least", "most"), [("ra-mil", 0.95, 1), (None, 0, 0.7)])
def test_only_a_grounding_aware_pointer_resolves_what_the_words_leave_open(grounding, least, most):
    chance = random.Random(1)
    examples = [Example("", seen_only(chance), [True] * 3) for _ in range(48)]
    networks = train(examples, replace(LEARNED, grounding=grounding, references="pointer", pointer_width=32), epochs=25)
    tests = [seen_only(chance) for _ in range(40)]
    right = [[origin for origin, _ in networks.resolve(graph, [False] * 3)] == graph.origins for graph in tests]
    assert least <= sum(right) / len(right) <= most


def chopping(chance):
    first, second = chance.sample(["leek", "yam", "kale", "okra", "beet"], 2)
    nodes = [
        action(0, "chop", first),
        action(1, "chop", second),
        action(2, "salt", "it"),
        action(3, "fry", f"the {first}"),
    ]
    return GroundedGraph(nodes, [None, None, 1, 0], {})


@pytest.mark.parametrize("references", ["label-free", "pointer"])
def test_references_are_learnt_with_no_labels_at_all(references):
    chance = random.Random(2)
    examples = [Example("", replace(chopping(chance), origins=[None] * 4), [False] * 4) for _ in range(24)]
    networks = train(examples, replace(LEARNED, grounding=None, references=references), epochs=15, rounds=2)
    assert [origin for origin, _ in networks.resolve(chopping(chance), [False] * 4)] == [None, None, 1, 0]


def test_hard_em_finds_out_that_a_thing_looks_like_its_origin():
    def pictured(graph):
        looks = {step: torch.eye(2)[[thing]] + 0.01 * torch.rand(1, 2) for step, thing in enumerate((0, 1, 1, 0))}
        return replace(
            graph, proposals={k: Proposals(torch.zeros(1, 4), look, [Still(0)]) for k, look in looks.items()}
        )

    torch.manual_seed(0)
    chance, resolver = random.Random(3), LabelFree()
    resolver.learn([pictured(chopping(chance)) for _ in range(30)])
    unlike, alike = resolver.weights[0, 3, [1, 3]].tolist()
    assert unlike < 0 < alike


def test_labels_override_estimates_and_a_share_of_them_can_be_kept():
    example = Example("", chopping(random.Random(0)), [False, False, True, False])
    assert example.with_estimates([None, 0, 0, 2]).graph.origins == [None, 0, 1, 2]
    assert sum(any(kept.labelled) for kept in keep_labels([example] * 10, 0.3, seed=0)) == 3
