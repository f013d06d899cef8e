import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import forestep
from forestep.cli.commands import DEMO

VIDEO = DEMO.with_suffix(".mp4").read_bytes()
CUE = "WEBVTT\n\n00:{}.000 --> 00:{}.000\nStir the corn.\n"
LATER = {
    "steps": [
        {"actions": [{"verb": "beat", "entities": [{"text": "them", "reference": {"action": 1}}]}, {"verb": "crack"}]}
    ]
}


def write(files):
    for name, content in files.items():
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def test_a_video_with_subtitles_gives_a_document_and_a_report(command):
    write({"lunch.mp4": VIDEO, "lunch.vtt": CUE.format("07", "07")})
    outcome = command("analyze", "lunch.mp4", "-o", "out")
    result = json.loads(Path("out/lunch.json").read_text())
    assert outcome.code == 0
    assert "stir the corn [seen]" in outcome.out
    assert f"Next: {result['forecast']['steps'][0]['text']}" in outcome.out
    assert result["video"] == {"path": "../lunch.mp4", "width": 640, "height": 360, "duration": 15}
    assert "data:image/jpeg" in Path("out/lunch.html").read_text()


def test_the_demo_finds_its_steps_and_writes_its_report_with_the_footages_credit(command):
    assert command("demo").code == 0
    assert "CaptainCook4D" in Path("forestep-out/kitchen.html").read_text()
    document = forestep.load("forestep-out/kitchen.json")
    assert ("cucumber" in document.steps[0].evidence[0].text, "2 cups corn" in document.ingredients) == (True, True)
    assert document.forecast.steps


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "no such file"),
        ({"a.mp4": b""}, "the file is empty"),
        ({"a.mp4": "Crack the eggs."}, "not a video"),
        ({"a.mp4": VIDEO[:500], "a.vtt": CUE.format("01", "02")}, "cut off"),
        ({"a.mp4": VIDEO, "a.vtt": CUE.format("20", "25")}, "past the video's end at 15 s"),
        ({"a.json": json.dumps(LATER)}, "does not come before it"),
        ({"a.json": '{"steps": ["Stir'}, "not valid JSON"),
        ({"a.json": "[]"}, "a document is a JSON object"),
        ({"a.json": '{"steps": [{"text": "Stir the corn.", "images": ["gone.jpg"]}]}'}, "gone.jpg: no such file"),
        ({"a.json": '{"steps": [{"text": "Stir the corn.", "images": ["b.jpg"]}]}', "b.jpg": "x"}, "not a picture"),
        ({"a.md": VIDEO}, "not UTF-8 text"),
        ({"a.md": " \n\n"}, "no steps or ingredients"),
        ({"a.jsonl": VIDEO}, "not UTF-8 text"),
        ({"a.srt": "Crack the eggs."}, "not subtitles"),
        ({"a.pdf": "%PDF"}, "does not read .pdf"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_line_and_no_output(command, files, cause):
    write(files)
    name = next(iter(files), "a.mp4")
    outcome = command("analyze", name, "-o", "out")
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (1, "", 1)
    assert outcome.err.startswith(f"error: {name}")
    assert cause in outcome.err
    assert not Path("out").exists()


def test_a_bad_line_keeps_its_place_and_stops_nothing(command):
    write({"a.jsonl": b'{"id": "x", "steps": ["Chop the leeks."]}\n{oops\n\n\xff\n{"id": "y", "steps": []}\n'})
    outcome = command("graph", "a.jsonl", "gone.md", "--json")
    assert [d.get("id") or d["error"].split(": ")[0] for d in outcome.documents] == [
        "x",
        "a.jsonl:2",
        "a.jsonl:4",
        "y",
        "gone.md",
    ]
    assert outcome.code == 1
    assert [path.name for path in Path().iterdir()] == ["a.jsonl"]


def test_results_stay_in_their_folder_and_apart_whatever_their_ids(command):
    write({"a.jsonl": "\n".join(json.dumps({"id": name, "steps": ["Stir."]}) for name in ("../up", "x", "X", None))})
    assert command("graph", "a.jsonl", "-o", "out").code == 0
    assert sorted(path.name for path in Path("out").iterdir()) == ["-up.json", "X-2.json", "a-4.json", "x.json"]


def test_a_rerun_replaces_a_result_but_never_a_correction(command):
    write({"a.txt": "Chop the leeks. Fry them."})
    assert [command("graph", "a.txt", "-o", "out").code for _ in range(2)] == [0, 0]
    fields = json.loads(Path("out/a.json").read_text())
    fields["steps"][1]["actions"][0]["entities"][0]["reference"]["action"] = None
    Path("out/a.json").write_text(corrected := json.dumps(fields))
    assert "holds corrections" in command("graph", "a.txt", "-o", "out").err
    assert Path("out/a.json").read_text() == corrected
    assert command("graph", "out/a.json", "-o", "out").code == 0
    assert json.loads(Path("out/a.json").read_text())["steps"][1]["actions"] == fields["steps"][1]["actions"]


@pytest.mark.parametrize("edit", [{"title": "Leeks"}, {"steps": []}, {"ingredients": ["leeks"]}])
def test_any_edit_is_safe_from_a_rerun_even_once_it_has_been_analysed(command, edit):
    write({"a.txt": "Chop the leeks. Fry them."})
    command("graph", "a.txt", "-o", "out")
    Path("out/a.json").write_text(json.dumps(json.loads(Path("out/a.json").read_text()) | edit))
    assert [command("graph", name, "-o", "out").code for name in ("a.txt", "out/a.json", "a.txt")] == [1, 0, 1]
    assert json.loads(Path("out/a.json").read_text()).items() >= edit.items()


def test_skipped_stages_leave_their_fields_absent(command):
    skips = ["--skip", "ground", "--skip", "resolve", "--skip", "forecast"]
    (result,) = command("analyze", DEMO, *skips, "--json").documents
    assert "forecast" not in result
    assert not {"reference", "grounding"} & set(result["steps"][0]["actions"][0]["entities"][0])


def test_steps_that_are_left_without_times_are_analysed_with_a_warning(command):
    write({"a.mp4": VIDEO, "recipe.md": "1. Stir the corn."})
    outcome = command("analyze", "a.mp4", "--steps", "recipe.md", "--skip", "align", "--json")
    assert outcome.documents[0]["steps"][0]["actions"][0]["verb"] == "stir"
    assert "1 of 1 steps have no times" in outcome.err


def test_a_users_text_cannot_drive_the_terminal(command):
    write({"a.json": json.dumps({"title": "\x1b[2J[bold]Soup", "steps": []})})
    assert command("graph", "a.json").out == " [2J[bold]Soup\n"


def test_a_pickle_is_never_loaded_as_a_model(command):
    write({"a.txt": "Stir."})
    Path("model").mkdir()
    torch.save({"weight": torch.zeros(1)}, "model/model.safetensors")
    assert (
        command("graph", "a.txt", "--model", "model").err
        == "error: model: damaged, or not a model that `forestep train` wrote\n"
    )


def test_an_unknown_device_is_one_line(command):
    write({"a.txt": "Stir."})
    outcome = command("next", "a.txt", "--device", "cuda:99")
    assert (outcome.code, outcome.err.count("\n")) == (1, 1)
    assert "'cuda:99' is not available" in outcome.err


def test_a_backbone_that_cannot_be_fetched_is_one_line(tmp_path):
    shutil.copy(DEMO, tmp_path / "a.json")
    offline = os.environ | {"HF_HOME": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}
    arguments = [sys.executable, "-m", "forestep", "graph", "a.json", "-o", "out"]
    done = subprocess.run(arguments, env=offline, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "forestep download" in done.stderr
    assert not (tmp_path / "out").exists()


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "forestep", "--help"], capture_output=True, text=True
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "analyze" in done.stdout
    assert "typer" in imported
    assert not imported & {"torch", "transformers", "av", "pydantic", "numpy"}


def test_a_terminal_without_accents_still_gets_its_result(tmp_path):
    (tmp_path / "a.md").write_text("# Crêpes\n\n1. Whisk the batter.", encoding="utf-8")
    arguments = [sys.executable, "-m", "forestep", "analyze", tmp_path / "a.md"]
    arguments += ["--skip=parse", "--skip=resolve", "--skip=forecast"]
    done = subprocess.run(arguments, env=os.environ | {"PYTHONIOENCODING": "ascii"}, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "Cr?pes" in done.stdout
