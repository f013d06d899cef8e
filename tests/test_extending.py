"""Models of a user's own, backbones as settings, and the page that explains both."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from fastapi.testclient import TestClient
from pages import examples
from videos import footage

import forestep
from forestep import pipeline
from forestep.backbones import hub
from forestep.backbones.image_text import ImageTextEncoder
from forestep.cli.commands import DEMO
from forestep.config import DETECTOR, TEXT_ENCODER, read_config
from forestep.request import Request
from forestep.server.app import create_app

EGGS = ["Crack the eggs into a bowl.", "Melt the butter.", "Beat them."]


class Latest:
    def resolve(self, document):
        return [action.id - 1 if action.id else None for action in document.actions for _ in action.entities]

    def ground(self, document):
        return [(0, 0, 0.5, 0.25) for _ in document.entities]


@pytest.fixture
def tidy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tidy.py").write_text(examples("docs/extending.md", "python")[0].split("\nprint")[0])
    Path("eggs.md").write_text("\n".join(EGGS))
    return "tidy:Tidy"


def test_the_pages_forecaster_works_in_python_in_commands_in_the_follower_and_in_the_server(tidy, command, capsys):
    exec(examples("docs/extending.md", "python")[0], {})
    assert capsys.readouterr().out == "Wash the bowl.\n"
    for verb in ("next", "analyze"):
        (document,) = command(verb, "eggs.md", "--model", tidy, "--ahead", 2, "--json").documents
        assert [step["actions"][0]["verb"] for step in document["forecast"]["steps"]] == ["wash", "dry"]
    events = forestep.Follower(model=tidy).see(np.array(footage((7, 8))[0]), 0)
    assert [event.forecast.steps[0].text for event in events if event.forecast] == ["Wash the bowl."]
    with TestClient(create_app(Path("data"), Request(models=(Path(tidy),))), "http://localhost") as client:
        answer = client.post("/api/forecast", json={"text": EGGS[0]}).json()
    assert answer["forecast"]["steps"][0]["text"] == "Wash the bowl."


def test_the_pages_stage_fills_refreshes_and_keeps(monkeypatch):
    monkeypatch.setattr(pipeline, "STAGES", list(pipeline.STAGES))
    exec(examples("docs/extending.md", "python")[1], {})
    document = forestep.graph(["Crack eggs."])
    assert document.title == "Eggs"
    document.steps[0].text = "Melt butter."
    assert forestep.graph(document).title == "Butter"
    document.title = "Mine"
    assert forestep.graph(document).title == "Mine"


def test_an_own_resolver_and_grounder_replace_the_defaults_results(demo):
    document = forestep.analyze(demo, model=Latest(), skip="forecast")
    assert [entity.origin for entity in document.entities] == Latest().resolve(document)
    for step in document.steps:
        assert {(e.grounding.box, step.start < e.grounding.time < step.end) for e in step.entities} == {
            ((0, 0, 0.5, 0.25), True)
        }


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"resolve": lambda self, document: [99] * len(document.entities)}, "99 is not the id of an action"),
        ({"resolve": lambda self, document: []}, "0 answers"),
        ({"forecast": lambda self, document, ahead: 1 / 0}, "ZeroDivisionError"),
        ({}, "meets none of the protocols"),
    ],
)
def test_a_faulty_model_is_named(members, cause):
    with pytest.raises(forestep.ModelError, match=f"Mine: .*{cause}"):
        forestep.analyze(EGGS, model=type("Mine", (), members)())


def test_settings_come_from_the_users_file_then_a_named_one_then_the_flag(tmp_path, monkeypatch):
    (tmp_path / "ears").mkdir()
    (tmp_path / "own.toml").write_text('text = "a/b"\ndetector = "a/b"\n')
    (tmp_path / "named.toml").write_text('detector = "c/d"\nspeech = "ears"\nimage-text = "c/d"\n')
    monkeypatch.setenv("FORESTEP_CONFIG", str(tmp_path / "own.toml"))
    config = read_config(tmp_path / "named.toml", {"image_text": "e/f"})
    assert (config.text, config.detector, config.image_text) == ("a/b", "c/d", "e/f")
    assert config.speech == str(tmp_path / "ears")


def test_a_wrong_setting_is_named(command):
    outcome = command("graph", DEMO, "--set", "ears=x")
    assert (outcome.code, "no setting called 'ears'" in outcome.err) == (1, True)


def test_a_head_keeps_its_own_backbone_and_says_how_to_retrain_it():
    with pytest.warns(forestep.ForestepWarning, match=f"trained over {TEXT_ENCODER}.*to retrain it over some/other"):
        document = forestep.graph(EGGS, config={"text": "some/other"})
    assert document == forestep.graph(EGGS)


@pytest.mark.filterwarnings("error::forestep.ForestepWarning")
def test_a_copy_of_a_heads_backbone_serves_it_and_goes_into_the_stamps(tmp_path):
    folder, usual = shutil.copytree(hub.fetch(TEXT_ENCODER), tmp_path / "copy"), forestep.graph(EGGS)
    document = forestep.graph(usual, config={"text": folder})
    assert [entity.origin for entity in document.entities] == [entity.origin for entity in usual.entities]
    assert document.steps[0].inferred["actions"].by != usual.steps[0].inferred["actions"].by


def test_an_image_text_encoder_of_another_design_is_run_by_transformers(tmp_path):
    small = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    layout = transformers.CLIPConfig(text_config=small, vision_config=small | {"image_size": 64}, projection_dim=6)
    transformers.CLIPModel(layout).save_pretrained(tmp_path)
    hub.load(transformers.CLIPTokenizer, DETECTOR).save_pretrained(tmp_path)
    (tmp_path / "preprocessor_config.json").write_text(json.dumps({"image_mean": [0.5] * 3, "image_std": [0.5] * 3}))
    encoder = ImageTextEncoder(str(tmp_path))
    vectors = torch.cat([encoder.texts(["corn", "a bowl"]), encoder.pictures([footage((7, 8))[0]])])
    assert (vectors.shape, torch.allclose(vectors.norm(dim=1), torch.ones(3))) == ((3, 6), True)
    assert not torch.allclose(vectors[0], vectors[1])
