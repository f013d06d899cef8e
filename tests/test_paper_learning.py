"""The paper's models learn what the paper says they can, on drawn scenes."""

import random
from dataclasses import replace

import pytest
import torch
from PIL import Image, ImageDraw

import forestep
from forestep.grounding.clip import Clip, Proposals, clip_of
from forestep.grounding.finding_it import Settings
from forestep.grounding.label_free import LabelFree
from forestep.language.state import Mention, Node
from forestep.readers.pictures import Pictures, Shot
from forestep.training.finding_it import Lesson, keep_labels, train_finding_it
from forestep.training.loop import Run
from forestep.vision.boxes import iou
from forestep.vision.detector import Detector
from forestep.vision.matcher import Matcher
from forestep.vision.views import Views

COLOURS = ["red", "green", "blue", "yellow"]
LEARNED = Settings(words="learned")


def train(lessons, settings, epochs, rounds=1):
    return train_finding_it(lessons, settings, Run(), encoder=None, epochs=epochs, rounds=rounds)


@pytest.fixture(scope="module")
def ball_scenes(tmp_path_factory):
    """Two balls are fetched and "it" is lifted. The picture shows that one beside another ball, so the words of the
    pictured step are always the same. Proposals and features are the real detector's."""
    folder, chance, detector = tmp_path_factory.mktemp("balls"), random.Random(0), Detector(patches=72)
    scenes = []
    for number in range(72):
        lifted, other = chance.sample(COLOURS, 2)
        image, boxes = Image.new("RGB", (384, 192), "white"), []
        for colour, left in zip((lifted, other), chance.sample([20, 210], 2), strict=True):
            x, y, size = left + chance.randrange(30), chance.randrange(15, 50), chance.randrange(100, 125)
            ImageDraw.Draw(image).ellipse((x, y, x + size, y + size), colour, "black")
            boxes.append((x / 384, y / 192, (x + size) / 384, (y + size) / 192))
        image.save(folder / f"{number}.png")
        order = chance.sample([lifted, other], 2)
        fetches = [{"verb": "fetch", "entities": [{"text": f"{c} ball", "reference": {"action": None}}]} for c in order]
        lift = {"verb": "lift", "entities": [{"text": "it", "reference": {"action": order.index(lifted)}}]}
        steps = [{"actions": fetches}, {"actions": [lift], "images": [str(folder / f"{number}.png")]}]
        document = forestep.load({"steps": steps})
        scenes.append((clip_of(document, Views(Pictures(document), detector, Matcher()), count=2), boxes[0]))
    return scenes


@pytest.mark.parametrize(("method", "least", "most"), [("ra-mil", 0.9, 1), ("dvsa", 0, 0.7)])
def test_only_a_reference_aware_grounder_learns_which_ball_it_is(ball_scenes, method, least, most):
    lessons = [Lesson("", clip, [True] * 3) for clip, _ in ball_scenes[:48]]
    networks = train(lessons, replace(LEARNED, grounding=method), epochs=60)
    right = [
        iou(clip.proposals[1].boxes, torch.tensor([truth]))[networks.edges(clip)[2][0], 0] > 0.5
        for clip, truth in ball_scenes[48:]
    ]
    assert least <= sum(right) / len(right) <= most


def action(step, verb, *texts):
    return Node(verb, step, tuple(Mention(text, "object", "material", None) for text in texts))


def seen_only(chance):
    """Only the picture of "lift it" says which of two balls is meant."""
    meant, shades = chance.randrange(2), torch.eye(2)
    nodes = [action(0, "fetch", "red ball"), action(1, "fetch", "blue ball"), action(2, "lift", "it")]
    shown = {step: Proposals(torch.zeros(1, 4), shades[[k]], [Shot(0)]) for step, k in enumerate((0, 1, meant))}
    return Clip(nodes, [None, None, meant], shown)


@pytest.mark.parametrize(("grounding", "least", "most"), [("ra-mil", 0.95, 1), (None, 0, 0.7)])
def test_only_a_grounding_aware_pointer_resolves_what_the_words_leave_open(grounding, least, most):
    chance = random.Random(1)
    lessons = [Lesson("", seen_only(chance), [True] * 3) for _ in range(48)]
    networks = train(lessons, replace(LEARNED, grounding=grounding, references="pointer", pointer_width=32), epochs=25)
    tests = [seen_only(chance) for _ in range(40)]
    right = [[origin for origin, _ in networks.resolve(clip, [False] * 3)] == clip.origins for clip in tests]
    assert least <= sum(right) / len(right) <= most


def chopping(chance):
    first, second = chance.sample(["leek", "yam", "kale", "okra", "beet"], 2)
    nodes = [
        action(0, "chop", first),
        action(1, "chop", second),
        action(2, "salt", "it"),
        action(3, "fry", f"the {first}"),
    ]
    return Clip(nodes, [None, None, 1, 0], {})


@pytest.mark.parametrize("references", ["label-free", "pointer"])
def test_references_are_learnt_with_no_labels_at_all(references):
    chance = random.Random(2)
    lessons = [Lesson("", replace(chopping(chance), origins=[None] * 4), [False] * 4) for _ in range(24)]
    networks = train(lessons, replace(LEARNED, grounding=None, references=references), epochs=15, rounds=2)
    assert [origin for origin, _ in networks.resolve(chopping(chance), [False] * 4)] == [None, None, 1, 0]


def test_hard_em_finds_out_that_a_thing_looks_like_its_origin():
    def pictured(clip):
        looks = {step: torch.eye(2)[[thing]] + 0.01 * torch.rand(1, 2) for step, thing in enumerate((0, 1, 1, 0))}
        return replace(clip, proposals={k: Proposals(torch.zeros(1, 4), look, [Shot(0)]) for k, look in looks.items()})

    torch.manual_seed(0)
    chance, resolver = random.Random(3), LabelFree()
    resolver.learn([pictured(chopping(chance)) for _ in range(30)])
    unlike, alike = resolver.weights[0, 3, [1, 3]].tolist()
    assert unlike < 0 < alike


def test_labels_override_estimates_and_a_share_of_them_can_be_kept():
    lesson = Lesson("", chopping(random.Random(0)), [False, False, True, False])
    assert lesson.with_estimates([None, 0, 0, 2]).clip.origins == [None, 0, 1, 2]
    assert sum(any(kept.labelled) for kept in keep_labels([lesson] * 10, 0.3, seed=0)) == 3
