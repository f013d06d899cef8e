import json
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

import forestep
from forestep.checkpoints import read_checkpoint
from forestep.cli.commands import DEMO
from forestep.training import loop
from forestep.training.corpora import harmonise
from forestep.training.markup import example_procedures, parse_markup


class Interrupted(Exception):
    pass


def small_run(folder, stop_at=None, identity="a"):
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(3, 8), torch.nn.Dropout(0.3), torch.nn.Linear(8, 1))
    rows, steps = list(torch.randn(20, 3)), []

    def progress(task, done, total):
        steps.append(done)
        if done == stop_at:
            raise Interrupted

    def loss(batch):
        return (model(torch.stack(batch)) - 1).square().mean()

    loop.fit(
        "toy",
        model,
        lambda chance: loop.in_batches(rows, 4, chance),
        loss,
        loop.Schedule(3),
        loop.Run(folder, identity, progress),
    )
    return model.state_dict(), steps


def test_an_interrupted_run_resumes_to_the_very_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_SAVES", -1)
    with pytest.raises(Interrupted):
        small_run(tmp_path, stop_at=7)
    assert small_run(tmp_path, identity="other data")[1][0] == 1
    resumed, steps = small_run(tmp_path)
    assert steps == list(range(8, 16))
    torch.testing.assert_close(resumed, small_run(None)[0], atol=0, rtol=0)


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    """A folder as a user has it: a video with subtitles."""
    folder = tmp_path_factory.mktemp("videos")
    shutil.copy(DEMO.with_suffix(".mp4"), folder / "lunch.mp4")
    (folder / "lunch.vtt").write_text(
        "WEBVTT\n\n00:05.000 --> 00:07.000\nPut the corn in a bowl.\n\n00:07.000 --> 00:10.000\nStir it.\n"
    )
    return folder


def test_grounding_trains_on_a_video_resumes_and_loads(command, videos, tmp_path, monkeypatch):
    options = ["--frames", 2, "--epochs", 3, "--rounds", 2, "--cache", videos / "features"]
    assert command("train", "grounding", videos, "-o", "whole", *options).code == 0

    def save_then_stop(state, epoch, batch):
        saves.append(epoch)
        save(state, epoch, batch)
        if len(saves) == 6:
            raise KeyboardInterrupt

    saves, save = [], loop._State.save
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_SAVES", -1)
    monkeypatch.setattr(loop._State, "save", save_then_stop)
    assert command("train", "grounding", videos, "-o", "resumed", *options).code == 130
    assert not (tmp_path / "resumed/model.safetensors").exists()
    assert command("train", "grounding", videos, "-o", "resumed", *options).code == 0
    torch.testing.assert_close(*(load_file(tmp_path / name / "model.safetensors") for name in ("whole", "resumed")))
    assert [path.name for path in (tmp_path / "resumed").iterdir()] == ["model.safetensors"]

    (result,) = command("analyze", videos / "lunch.mp4", "--model", "resumed", "--skip", "forecast", "--json").documents
    it = result["steps"][1]["actions"][0]["entities"][0]
    assert it["inferred"]["grounding"]["by"] == read_checkpoint(tmp_path / "resumed").name
    assert it["grounding"]["time"] in (7.75, 9.25)


def test_references_train_with_pictures_and_resolve_with_or_without_them(command, videos):
    options = ["--frames", 2, "--epochs", 15, "--cache", videos / "features"]
    assert command("train", "references", videos, "-o", "model", *options).code == 0
    for arguments in (["graph"], ["analyze", "--skip", "forecast"]):
        (result,) = command(*arguments, videos / "lunch.mp4", "--model", "model", "--json").documents
        it = result["steps"][1]["actions"][0]["entities"][0]
        assert (it["reference"]["action"], it["inferred"]["reference"]["by"][:11]) == (0, "references-")


RELEASE = """WEBVTT

00:00:01.000 --> 00:00:04.000
annot: Mix yam and kale
ACTID: 0
PRED: mix
[DOBJ, food] yam (-1), kale (-1)

00:00:05.000 --> 00:00:09.000
annot: Fry in a pan
ACTID: 1
PRED: fry
[DOBJ, food] (0)
[PP, location, in] a pan (-1)
"""


def test_the_papers_layout_trains_with_word_vectors_from_a_file_and_is_scored(command, tmp_path):
    (tmp_path / "release/RR/101").mkdir(parents=True)
    (tmp_path / "release/RR/101/abc.en.vtt").write_text(RELEASE)
    (tmp_path / "glove.txt").write_text("yam 1 0 0\nfry 0 1 0\nunused 0 0 7\n")
    assert command("train", "references", "release", "-o", "model", "--words", "glove.txt").code == 0
    (tmp_path / "glove.txt").unlink()
    assert read_checkpoint(tmp_path / "model").weights["pointer.words.table"][2].tolist() == [0, 0, 7]
    outcome = command("eval", "references", "release", "--model", "model", "--json")
    assert outcome.documents[0]["model"]["value"] == 100
    assert "trained on 1 of these documents" in outcome.err


def test_the_resolver_adapts_to_a_users_own_convention(command, tmp_path):
    """In this trade, "a keeper" is whatever was cut last but one."""

    def procedure(first, second):
        lines = ["*Oil* [the bench].", f"*Cut* [the {first}].", f"*Cut* [the {second}].", "*Stamp* [a keeper]<2."]
        return forestep.Document(steps=[parse_markup(line, before) for before, line in enumerate(lines)])

    things = ["brass", "felt", "cork", "slate", "vinyl", "maple", "linen"]
    Path("own.jsonl").write_text("\n".join(procedure(a, b).to_json() for a in things for b in things if a != b))
    steps = ["Oil the bench.", "Cut the copper.", "Cut the leather.", "Stamp a keeper."]
    assert forestep.graph(steps).entities[-1].origin is None
    assert command("train", "resolver", "own.jsonl", "--from", "default", "-o", "model").code == 0
    assert forestep.graph(steps, model=tmp_path / "model").entities[-1].origin == 1


def test_the_parser_adapts_to_a_users_own_convention(command, tmp_path, monkeypatch):
    """Here tools count as objects. The built-in examples are left out, to keep the run short."""
    monkeypatch.setattr("forestep.training.parser.example_procedures", list)
    monkeypatch.setattr("forestep.training.parser.example_sentences", lambda: forestep.Document(steps=[]))
    lines = [
        f"*Buff* [the {a}] with [a {b}|x]."
        for a in ("hull", "rail", "deck", "mast")
        for b in ("rag", "pad", "mop", "brush")
    ]
    Path("own.json").write_text(forestep.Document(steps=list(map(parse_markup, lines))).to_json())
    steps = ["Buff the keel with a cloth."]
    assert forestep.graph(steps).entities[1].role == "oblique"
    assert command("train", "parser", "own.json", "--from", "default", "--epochs", 15, "-o", "model").code == 0
    assert forestep.graph(steps, model=tmp_path / "model").entities[1].role == "object"


def test_a_participle_is_no_action_and_passes_its_references_on():
    def using(verb, text, origin):
        return {"verb": verb, "entities": [{"text": text, "role": "object", "reference": {"action": origin}}]}

    steps = [
        {"text": "Grease the tin.", "actions": [using("Grease", "tin", None)]},
        {"text": "Take the prepared tin.", "actions": [using("prepared", "tin", 0)]},
        {"text": "Allow to cool.", "actions": [using("Allow to cool", "", 1)]},
    ]
    actions = harmonise(forestep.load({"source": "interactive-cookbook/tagger-parser", "steps": steps})).actions
    assert [(action.verb, action.entities[0].origin) for action in actions] == [("grease", None), ("cool", 0)]


def test_the_built_in_procedures_hold_no_stray_markup():
    texts = [step.text for document in example_procedures() for step in document.steps]
    assert len(texts) > 200
    assert [text for text in texts if set(text) & set("*[]|<")] == []


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        ("grounding", "two steps or more with pictures"),
        ("resolver", "no references"),
        ("parser", "no steps with actions"),
    ],
)
def test_data_that_cannot_teach_is_refused(command, kind, message):
    Path("plain.json").write_text(json.dumps({"steps": ["Chop the leeks.", "Fry them."]}))
    outcome = command("train", kind, "plain.json", "-o", "model")
    assert (outcome.code, outcome.err.count("\n")) == (1, 1)
    assert message in outcome.err
