import json
import os
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import forestep
from forestep.provenance import is_given, is_inferred

ROOT = Path(__file__).parents[1]
SCHEMA = json.loads((ROOT / "docs/document.schema.json").read_text())


def beating(reference):
    return {"verb": "beat", "entities": [{"text": "them", "reference": {"action": reference}}]}


def test_only_steps_are_required_and_absent_stays_absent():
    written = json.loads(forestep.load({"steps": ["Crack the eggs.", {}, {"actions": []}]}).to_json())
    assert written == {"version": 1, "steps": [{"text": "Crack the eggs."}, {}, {"actions": []}]}


def test_ids_default_to_the_position_in_the_whole_document():
    steps = [{"actions": [{"verb": "crack"}, {"verb": "salt"}]}, {"actions": [beating(1)]}]
    assert [action.id for action in forestep.load({"steps": steps}).actions] == [0, 1, 2]


def test_an_action_slipped_in_without_an_id_takes_no_other_ones():
    steps = [{"actions": [{"verb": "wash"}, {"id": 0, "verb": "crack"}, beating(0) | {"id": 1}]}]
    assert [action.id for action in forestep.load({"steps": steps}).actions] == [3, 0, 1]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({}, "steps: field required"),
        ({"steps": [{"actions": [beating(1), {"verb": "crack"}]}]}, "refers to action 1, which does not come before"),
        ({"steps": [{"actions": [beating(0)]}]}, "refers to action 0, which does not come before"),
        ({"steps": [{"actions": [beating(7)]}]}, "which does not exist"),
        ({"steps": [{"actions": [{"id": 1, "verb": "a"}, {"id": 1, "verb": "b"}]}]}, "two actions have the id 1"),
        ({"steps": [{"start": 5, "end": 2}]}, r"steps\[0\]: the step ends \(2 s\) before it starts"),
        ({"steps": [{"start": float("nan")}]}, "finite number"),
        ({"version": 2, "steps": []}, "newer than this Forestep"),
        ({"steps": ["Stir."] * 5001}, "at most 5000"),
        ({"steps": ["a" * 20_001]}, "at most 20000"),
    ],
)
def test_a_bad_document_is_refused_with_its_cause(fields, message):
    with pytest.raises(forestep.InputError, match=message):
        forestep.load(fields)


def test_deep_nesting_is_refused(tmp_path):
    (tmp_path / "deep.json").write_text('{"steps": [], "x": ' + "[" * 100_000 + "]" * 100_000 + "}")
    with pytest.raises(forestep.InputError, match="recursion limit"):
        forestep.load(tmp_path / "deep.json")


unknown = st.dictionaries(
    st.text(max_size=6).map("x-{}".format),
    st.recursive(st.none() | st.integers() | st.text(), lambda inner: st.lists(inner, max_size=3), max_leaves=4),
    max_size=2,
)


def record(required, **optional):
    return st.builds(dict.__or__, st.fixed_dictionaries(required, optional=optional), unknown)


entities = record({"text": st.text()}, role=st.sampled_from(["object", "oblique"]), preposition=st.none() | st.text())
actions = record({"verb": st.text()}, entities=st.lists(entities, max_size=3))
steps = record({}, text=st.text(), start=st.floats(0, 1e5), actions=st.lists(actions, max_size=3))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(record({"steps": st.lists(steps, max_size=4)}, title=st.text(), ingredients=st.lists(st.text(), max_size=3)))
def test_saving_and_loading_loses_nothing(tmp_path_factory, fields):
    path = tmp_path_factory.getbasetemp() / "round-trip.json"
    forestep.load(fields).save(path)
    written = json.loads(forestep.load(path).to_json())
    jsonschema.validate(written, SCHEMA)
    for step in written["steps"]:
        for action in step.get("actions", []):
            del action["id"]
    assert written == fields | {"version": 1}


def test_paths_are_relative_to_the_file_and_follow_it(tmp_path):
    (tmp_path / "guide").mkdir()
    (tmp_path / "guide/a.json").write_text('{"video": {"path": "f.mp4"}, "steps": [{"images": ["photos/1.jpg"]}]}')
    forestep.load(tmp_path / "guide/a.json").save(tmp_path / "out/a.json")
    written = json.loads((tmp_path / "out/a.json").read_text())
    assert (written["video"]["path"], written["steps"][0]["images"]) == ("../guide/f.mp4", ["../guide/photos/1.jpg"])


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "a.json").write_text("old")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(forestep.OutputError, match="No space left"):
        forestep.load(["Stir."]).save(tmp_path / "a.json")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.json": "old"}


def test_the_published_schema_is_current(command):
    assert json.loads(command("schema").out) == SCHEMA


def test_the_schema_takes_results_and_short_forms_and_refuses_nonsense(demo):
    jsonschema.validate(json.loads(demo.to_json()), SCHEMA)
    jsonschema.validate({"steps": ["Stir.", {"actions": [{"verb": "bake", "duration": 60}]}]}, SCHEMA)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"steps": [{"actions": [{"verb": "stir", "entities": [{"role": "subject"}]}]}]}, SCHEMA)


def test_a_stored_version_1_result_opens_whole_with_its_stamps_understood():
    """Never regenerate this file: it stands for what users have on disk. One of its references is a correction."""
    path = ROOT / "tests/stored/version-1.json"
    document = forestep.load(path)
    stored, reread = json.loads(path.read_text()), json.loads(document.to_json())
    assert reread | {"video": None} == stored | {"video": None}
    records = [document, *document.steps, *document.actions, *document.entities]
    stamped = [(record, field) for record in records for field in record.inferred]
    assert [(record.text, field) for record, field in stamped if is_given(record, field)] == [("it", "reference")]
    assert {field for record, field in stamped if is_inferred(record, field)} >= {"actions", "grounding", "forecast"}
