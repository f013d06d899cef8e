"""The default grounder, with the real models on real footage."""

from pathlib import Path

import pytest
import torch

import forestep
from forestep.readers.video import VideoReader
from forestep.stages.ground.queries import queries_for
from forestep.vision.boxes import iou

# Where things are in the demo video, read off its frames by a model.
CORN_BOWL = (0.46, 0.06, 0.68, 0.44)
CUCUMBER = (0.53, 0.42, 0.7, 0.72)
SPOONS = (0.47, 0, 0.75, 0.35)
HERBS = (0.67, 0.12, 1, 0.66)
BOARD = (0.45, 0.01, 0.95, 0.82)


def overlap(entity, box):
    return float(iou(torch.tensor([entity.grounding.box]), torch.tensor([box])))


def lies_within(entity, box, slack=0.06):
    x0, y0, x1, y1 = entity.grounding.box
    return min(x0 - box[0], y0 - box[1], box[2] - x1, box[3] - y1) > -slack


def test_boxes_lie_on_the_things_they_name(demo):
    board, (corn, bowl) = demo.steps[0].entities[1], demo.steps[1].entities
    assert overlap(board, BOARD) > 0.5
    assert overlap(bowl, CORN_BOWL) > 0.5
    assert lies_within(corn, CORN_BOWL)
    assert all(entity.grounding.visible for entity in (board, corn, bowl))


def test_it_is_boxed_on_what_it_refers_to(demo):
    it = demo.steps[2].entities[0]
    assert (it.text, it.origin) == ("it", demo.steps[1].actions[0].id)
    assert lies_within(it, CORN_BOWL)
    assert overlap(it, CORN_BOWL) > 0.3


def test_every_entity_has_a_box_from_its_own_step(demo):
    assert all(step.start <= entity.grounding.time <= step.end for step in demo.steps for entity in step.entities)


@pytest.fixture
def corn_photo(demo, tmp_path):
    with VideoReader(Path(demo.video.path)) as video:
        video.frame_at(7).save(tmp_path / "corn.png")
    return str(tmp_path / "corn.png")


@pytest.mark.parametrize(
    ("text", "visible"),
    [
        ("Stir the corn for ten minutes.", {"the corn": True, "ten minutes": False}),
        ("Stir the corn and the strawberries.", {"the corn": True, "the strawberries": False}),
        ("Carve the roast turkey.", {"the roast turkey": False}),
    ],
)
def test_what_is_not_there_has_a_box_but_is_not_visible(corn_photo, text, visible):
    entities = forestep.analyze({"steps": [{"text": text, "images": [corn_photo]}]}, skip="forecast").entities
    assert {entity.text: entity.grounding.visible for entity in entities} == visible
    assert {entity.grounding.image for entity in entities} == {corn_photo}


def it_referring_to(origin, names, demo):
    actions = [
        {"verb": "take", "entities": [{"text": name, "kind": "material", "reference": {"action": None}}]}
        for name in names
    ]
    moved = {"verb": "move", "entities": [{"text": "it", "kind": "material", "reference": {"action": origin}}]}
    steps = [{"actions": actions}, {"text": "Move it.", "start": 2, "end": 2, "actions": [moved]}]
    return forestep.analyze({"video": {"path": demo.video.path}, "steps": steps}, skip="forecast").entities[-1]


@pytest.mark.filterwarnings("ignore:.*have no times")
def test_the_reference_decides_where_the_same_word_is_boxed(demo):
    herbs, knife = (it_referring_to(origin, ("cilantro", "knife"), demo) for origin in (0, 1))
    assert overlap(herbs, HERBS) > 0.5
    assert overlap(knife, HERBS) < 0.1


@pytest.mark.filterwarnings("ignore:.*have no times")
def test_it_is_boxed_on_a_small_thing_that_was_never_seen_before(demo):
    names = ("chopped cucumber", "measuring spoons")
    assert lies_within(it_referring_to(0, names, demo), CUCUMBER)
    assert lies_within(it_referring_to(1, names, demo), SPOONS)


def test_a_query_knows_what_a_mixture_is_made_of_and_what_holds_it():
    document = forestep.graph(["Crack the eggs into a bowl.", "Add the milk.", "Whisk the mixture."])
    (query,) = queries_for(document, 2)
    assert (query.name, query.subject, query.parts, query.vessel) == (None, ("eggs",), ("milk", "eggs"), "bowl")


def test_them_in_the_burrito_video_is_the_cracked_eggs_in_their_bowl(shared_data):
    video = forestep.load(shared_data / "videos/burritos.mp4")
    video.steps = video.steps[:3]
    document = forestep.analyze(video, skip="forecast")
    them = document.steps[2].entities[0]
    assert (them.text, document.actions[them.origin].verb, them.grounding.visible) == ("them", "crack", True)
    assert overlap(them, (0.22, 0.05, 0.8, 0.95)) > 0.5
