import json
import lzma

import pytest

from forestep import InputError
from forestep.readers.datasets import read_dataset


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))


def test_recipe1m_gives_its_training_part_with_the_detected_ingredients(tmp_path):
    recipe = {"title": "Tea", "ingredients": [{"text": "1 tea bag"}], "instructions": [{"text": "Steep."}]}
    detected = {"id": "a", "ingredients": [{"text": "tea"}, {"text": "1"}], "valid": [True, False]}
    parts = [recipe | {"id": "a", "partition": "train"}, recipe | {"id": "b", "partition": "test"}]
    write(tmp_path, {"layer1.json": parts, "det_ingrs.json": [detected]})
    (tea,) = read_dataset([tmp_path])
    assert (tea.id, tea.ingredients, tea.steps[0].text) == ("a", ["tea"], "Steep.")


def test_tasty_gives_times_in_seconds_and_finds_each_video(tmp_path):
    files = {
        "recipe.xml": "<recipe><title>Tea Recipe by Tasty</title></recipe>",
        "updated_steps.txt": "Boil.\nSteep.\n",
        "csvalignment.dat": "-1,-1\n7,12\n",
        "fps.txt": "30",
        "ingredients.txt": "tea\n",
        "recipe_video.mp4": "",
    }
    write(tmp_path, {f"ALL_RECIPES/{dish}/{name}": text for dish in ("tea", "test") for name, text in files.items()})
    write(tmp_path, {"SPLITS/split_2511/training_set.txt": "tea\n"})
    (tea,) = read_dataset([tmp_path], videos=tmp_path)
    assert (tea.title, [(step.start, step.end) for step in tea.steps]) == ("Tea", [(None, None), (1, 2)])
    assert tea.video.path == str(tmp_path / "ALL_RECIPES/tea/recipe_video.mp4")


def test_youcook2_gives_its_training_part(tmp_path):
    video = {"recipe_type": "101", "annotations": [{"sentence": "steep the tea", "segment": [3, 8]}]}
    database = {"a": video | {"subset": "training"}, "b": video | {"subset": "validation"}}
    write(tmp_path, {"youcookii_annotations_trainval.json": {"database": database}, "label_foodtype.csv": "101,tea\n"})
    (tea,) = read_dataset([tmp_path])
    assert (tea.id, tea.title, tea.steps[0].end) == ("a", "tea", 8)


@pytest.mark.parametrize("content", ['[{"id": "a"', [{"id": "a"}]])
def test_a_damaged_release_is_named(tmp_path, content):
    write(tmp_path, {"layer1.json": content})
    with pytest.raises(InputError, match=r"layer1\.json: not laid out as in the data set's release"):
        read_dataset([tmp_path])


@pytest.mark.parametrize(("release", "converted"), [("layouts/tasty", "tasty-train"), ("youcook2", "youcook2-train")])
def test_real_releases_agree_with_their_conversions(shared_data, release, converted):
    with lzma.open(shared_data / f"text/{converted}.jsonl.xz") as lines:
        expected = {d["id"].removeprefix("tasty:"): len(d["steps"]) for d in map(json.loads, lines)}
    found = {d.id: len(d.steps) for d in read_dataset([shared_data / release]) if d.id in expected}
    assert found
    assert found.items() <= expected.items()
