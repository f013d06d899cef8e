import json
from pathlib import Path

import pytest
from PIL import Image
from tiny_backbone import write_tiny_backbone
from videos import STEADY, write_video

import forestep
from forestep.checkpoints import read_checkpoint
from forestep.readers.pictures import Pictures
from forestep.request import Request
from forestep.training import loop
from forestep.vision.encoded import EncodedPictures

GUIDES = {
    "tyre": ["Lever off the tyre.", "Patch the tube.", "Pump up the wheel."],
    "chain": ["Degrease the chain.", "Oil each link.", "Wipe the sprocket."],
}


def write_guides(copies=1, **fields):
    guides = [{"id": name, "ingredients": [name], "steps": steps} | fields for name, steps in GUIDES.items()]
    Path("guides.jsonl").write_text("\n".join(map(json.dumps, guides * copies)))


def following(name, model, **options):
    document = forestep.next({"ingredients": [name], "steps": GUIDES[name][:1]}, model=model, **options)
    return [step.text for step in document.forecast.steps]


def test_one_command_adapts_the_default_to_another_trade(command):
    write_guides()
    options = ["--from", "default", "--epochs", 20, "--validation", "guides.jsonl"]
    assert command("train", "anticipation", "guides.jsonl", "-o", "bikes", *options).code == 0
    assert following("chain", ()) != GUIDES["chain"][1:2]
    assert following("chain", "bikes", until_done=True) == GUIDES["chain"][1:]
    assert {"tyre", "chain"} < set(read_checkpoint(Path("bikes")).description.trained_on)


def test_the_papers_model_learns_from_text_and_plans_by_feeding_back(command):
    write_guides()
    assert (
        command("train", "anticipation", "guides.jsonl", "-o", "paper", "--method", "paper", "--epochs", 90).code == 0
    )
    assert [following(name, "paper", ahead=5) for name in GUIDES] == [steps[1:] for steps in GUIDES.values()]


@pytest.mark.parametrize("options", [["--text", "guides.jsonl"], ["--method", "paper", "--no-ingredients"]])
def test_a_new_model_resumes_to_the_same_weights(command, monkeypatch, options):
    write_guides()
    train = ["train", "anticipation", "guides.jsonl", "--epochs", 6, *options, "-o"]
    assert command(*train, "whole").code == 0
    save, saves = loop._State.save, []

    def save_then_stop(state, epoch, batch):
        saves.append(save(state, epoch, batch))
        if len(saves) == 3:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(loop, "SECONDS_BETWEEN_SAVES", -1)
        patch.setattr(loop._State, "save", save_then_stop)
        assert command(*train, "parts").code != 0
    assert list(Path("parts/state").iterdir())
    assert command(*train, "parts").code == 0
    assert read_checkpoint(Path("parts")).name == read_checkpoint(Path("whole")).name


@pytest.mark.parametrize("options", [[], ["--joint"], ["--window", 70]])
def test_the_papers_model_trains_on_videos_and_forecasts_from_their_frames(command, options):
    write_tiny_backbone(Path("tiny"))
    Path("videos").mkdir()
    write_video(Path("videos/tyre.mp4"), STEADY)
    write_guides(steps=[{"text": text, "start": 3 * k, "end": 3 * k + 1} for k, text in enumerate(GUIDES["tyre"])])
    settings = ["--method", "paper", "--videos", "videos", "--backbone", "tiny", "--epochs", 20, "--video-epochs", 2]
    assert command("train", "anticipation", "guides.jsonl", "-o", "paper", *settings, *options).code == 0
    video = {"video": {"path": "videos/tyre.mp4"}}
    seen, blind = (forestep.next(video | {"steps": [step]}, model="paper") for step in ({"start": 0, "end": 6}, {}))
    assert seen.forecast != blind.forecast


def test_the_adapter_learns_which_words_go_with_a_picture(command):
    for colour in ("red", "blue"):
        Image.new("RGB", (64, 64), colour).save(f"{colour}.png")
    steps = [{"text": "Whisk.", "images": ["red.png"]}, {"text": "Bake.", "images": ["blue.png"]}]
    write_guides(copies=40, steps=[*steps, *GUIDES["tyre"]])
    Path("no-list.json").write_text(json.dumps({"steps": steps}))
    assert command("train", "anticipation", "guides.jsonl", "no-list.json", "-o", "m", "--epochs", 1).code == 0
    models = Request(models=(Path("m"),)).loaded_models()
    document = forestep.load({"steps": [{"images": step["images"]} for step in steps]})
    with Pictures(document) as pictures:
        red, blue = models.forecaster.observe(document, EncodedPictures(pictures, models.vision))
    words = [cue.word for cue in models.forecaster.settings.shape.cues]
    assert (words[(red.cues / blue.cues).argmax()], words[(blue.cues / red.cues).argmax()]) == ("whisk", "bake")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--joint"], "is for --method paper"),
        (["--method", "paper", "--joint"], "no step in the data has any"),
        (["--epochs", 0], "needs --from"),
        (["--from", "nowhere"], "not a model"),
        (["--text", "nowhere.jsonl"], "nowhere.jsonl"),
    ],
)
def test_options_that_cannot_work_are_refused(command, options, cause):
    write_guides()
    outcome = command("train", "anticipation", "guides.jsonl", "-o", "m", *options)
    assert outcome.code != 0
    assert cause in outcome.err
    assert not Path("m/model.safetensors").exists()
