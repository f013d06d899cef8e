"""A result is edited as JSON, as a person would edit it, and analysed again."""

import json
import shutil

import pytest

import forestep
from forestep.stages.ground.grounder import DefaultGrounder

STEPS = ["Crack the eggs.", "Grate the cheese.", "Beat them.", "Fry it for 2 minutes."]


@pytest.fixture
def result():
    return json.loads(forestep.graph(STEPS).to_json())


def first_entity(fields, step):
    return fields["steps"][step]["actions"][0]["entities"][0]


def test_an_untouched_result_comes_back_the_same(result):
    assert json.loads(forestep.graph(result).to_json()) == result


def test_new_text_is_parsed_again_and_other_actions_keep_their_ids(result):
    result["steps"][1]["text"] = "Rinse the chives and snip them."
    revised = forestep.graph(result)
    assert [(action.id, action.verb) for action in revised.actions] == [
        (0, "crack"),
        (1, "rinse"),
        (4, "snip"),
        (2, "beat"),
        (3, "fry"),
    ]
    assert revised.actions[2].entities[0].origin == 1


def test_a_corrected_reference_outlives_edits_to_both_of_its_ends(result):
    first_entity(result, 3)["reference"]["action"] = 0
    result["steps"][0]["text"] = "Wash the herbs and crack the eggs."
    result["steps"][3]["text"] = "Now fry it for 5 minutes."
    revised = forestep.graph(json.loads(forestep.graph(result).to_json()))
    fry = revised.actions[-1]
    assert next(action.verb for action in revised.actions if action.id == fry.entities[0].origin) == "crack"
    assert fry.duration == (300, 300)


def test_a_correction_is_kept_even_when_its_words_are_gone(result):
    first_entity(result, 2)["reference"] = {"action": 0}
    result["steps"][2]["text"] = "Beat the cream."
    entities = forestep.graph(result).steps[2].entities
    assert [(entity.text, entity.span) for entity in entities] == [("the cream", (5, 14)), ("them", None)]
    assert entities[1].origin == 0


def test_a_given_reference_steers_the_others():
    steps = ["Slice the leeks.", "Slice the mushrooms.", "Fry them.", "Add them to the pan."]
    origins = []
    for fried in (0, 1):
        fields = json.loads(forestep.graph(steps).to_json())
        first_entity(fields, 2)["reference"] = {"action": fried}
        fields["steps"][3]["text"] = "Boil the leeks."
        origins.append(forestep.graph(fields).steps[3].entities[0].origin)
    assert origins == [2, 0]


def test_deleting_a_step_is_no_error_for_the_models_references_to_it(result):
    assert first_entity(result, 3)["reference"]["action"] == 2
    del result["steps"][2]
    assert forestep.graph(result).steps[2].entities[0].origin in (0, 1)


def test_null_is_a_correction_and_absence_is_a_request(result):
    fry = result["steps"][3]["actions"][0]
    fry["duration"] = None
    assert forestep.graph(json.loads(forestep.graph(result).to_json())).actions[3].duration is None
    del fry["duration"]
    assert forestep.graph(result).actions[3].duration == (120, 120)


def test_corrected_actions_are_kept_with_a_warning_when_the_text_changes(result):
    result["steps"][0]["actions"][0]["verb"] = "break"
    result["steps"][0]["text"] = "Peel the eggs."
    with pytest.warns(forestep.ForestepWarning, match="step 1 has new text"):
        assert forestep.graph(result).actions[0].verb == "break"


def test_the_forecast_follows_the_steps_unless_a_person_wrote_it():
    fields = json.loads(forestep.next(STEPS[:1]).to_json())
    fields["steps"].append("Boil the spaghetti in salted water.")
    assert forestep.next(fields).forecast.steps[0].text != fields["forecast"]["steps"][0]["text"]
    fields["forecast"]["steps"][0]["text"] = "Call Ann."
    assert forestep.next(fields).forecast.steps[0].text == "Call Ann."


@pytest.fixture
def grounded_steps(monkeypatch):
    """The steps that the real grounder is asked about."""
    asked, ground = [], DefaultGrounder.ground
    monkeypatch.setattr(
        DefaultGrounder, "ground", lambda self, d, k, *rest: asked.append(k) or ground(self, d, k, *rest)
    )
    return asked


def test_moving_the_files_makes_nothing_stale(demo, tmp_path, grounded_steps):
    demo.video.path = shutil.copy(demo.video.path, tmp_path / "renamed.mp4").as_posix()
    demo.save(tmp_path / "a.json")
    assert forestep.analyze(tmp_path / "a.json") == demo
    assert grounded_steps == []


def test_a_corrected_box_stays_and_only_what_rests_on_it_is_redone(demo, grounded_steps):
    corn = demo.steps[1].entities[0]
    corn.grounding.box = (0.1, 0.1, 0.2, 0.2)
    assert forestep.analyze(demo).steps[1].entities[0].grounding == corn.grounding
    assert grounded_steps == [2]


def test_new_times_move_the_boxes(demo):
    demo.steps[0].start = demo.steps[0].end = 4.0
    assert {entity.grounding.time for entity in forestep.analyze(demo).steps[0].entities} == {4.0}
