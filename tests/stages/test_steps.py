"""Videos with no timed steps: narrated, silent, or with a recipe."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from videos import footage, speech, write_scenes

import forestep
from forestep.readers.video import VideoReader
from forestep.request import Request

PLACING = ("parse", "resolve", "ground", "forecast")
TALK = [
    "Hello everyone, and welcome back to my kitchen.",
    "My grandmother loved this dish.",
    "So now I'm just gonna chop the onions.",
    "Next, stir the corn in a bowl.",
    "Thanks for watching.",
]
RECIPE = [
    "Chop the cucumber on a cutting board.",
    "Bake the bread in the oven.",
    "Stir the corn in a bowl.",
    "Whisk the batter.",
]


def tune(seconds):
    time = np.arange(seconds * 16_000) / 16_000
    notes = 220 * 2 ** (np.array([0, 4, 7, 12, 9, 5, 7, 2])[(time * 4).astype(int) % 8] / 12)
    return sum(np.sin(2 * np.pi * notes * k * time) / k for k in (1, 2, 3)) * np.exp(-3 * (time * 4 % 1)) / 4


def drawn(seconds):
    return [Image.effect_mandelbrot((320, 180), (-2, -1, 1, 1), 20 + k).convert("RGB") for k in range(5 * seconds)]


@pytest.fixture(scope="module")
def narrated(tmp_path_factory):
    sound = np.concatenate([part for sentence in TALK for part in (np.zeros(12_000), speech(sentence))])
    scenes = footage((1, 1.2)) * (len(sound) // 3_200 + 1)
    return write_scenes(tmp_path_factory.mktemp("narrated") / "a.mp4", scenes, sound)


def test_narration_gives_its_instructions_and_none_of_its_chatter(narrated):
    document = forestep.analyze(narrated, skip=PLACING)
    chop, stir = document.steps
    assert (chop.text, stir.text.split()[0], document.shows_cooking) == ("Chop the onions.", "Stir", True)
    assert "just" in chop.said
    assert 5 < chop.start < chop.end == stir.start < stir.end


def test_a_corrected_step_is_never_found_again(narrated):
    fields = json.loads(forestep.analyze(narrated, skip=PLACING).to_json())
    assert json.loads(forestep.analyze(fields, skip=PLACING).to_json()) == fields
    fields["steps"] = [fields["steps"][0] | {"text": "Dice the onions."}]
    assert [step.text for step in forestep.analyze(fields, skip=PLACING).steps] == ["Dice the onions."]


def test_a_recipe_is_timed_by_speech(narrated, tmp_path):
    (tmp_path / "a.md").write_text(
        "1. Finely chop two onions.\n2. Bake the bread.\n3. Put the corn in a bowl and stir."
    )
    steps = forestep.analyze(narrated, steps=tmp_path / "a.md", skip=PLACING).steps
    assert [step.shown for step in steps] == [True, False, True]
    assert [steps[0].start, steps[2].start] == [step.start for step in forestep.analyze(narrated, skip=PLACING).steps]


def test_sound_alone_gives_steps_and_a_forecast_but_no_boxes(tmp_path):
    document = forestep.analyze(write_scenes(tmp_path / "a.m4a", [], speech("Now chop the onions.")))
    assert (document.steps[0].text, document.video.width, document.entities[0].grounding) == (
        "Chop the onions.",
        None,
        None,
    )
    assert document.forecast.steps


def test_another_language_is_remarked_on(tmp_path):
    sound = speech("Buongiorno a tutti. Oggi prepariamo la pasta al pomodoro. Grazie mille.", "it")
    with pytest.warns(forestep.ForestepWarning) as warned:
        forestep.analyze(write_scenes(tmp_path / "a.m4a", [], sound), skip=PLACING)
    assert "'it', and not English" in str(warned[0].message)


@pytest.mark.parametrize(
    "sound",
    [np.zeros(80_000), np.random.default_rng(0).normal(0, 0.05, 80_000), tune(5)],
    ids=["silence", "noise", "music"],
)
def test_no_speech_is_invented(tmp_path, sound):
    transcriber = Request().loaded_models().transcriber
    with VideoReader(write_scenes(tmp_path / "a.m4a", [], sound)) as video, transcriber.listening(video) as listening:
        assert listening.finish(lambda *_: None).words == []


def test_automatic_captions_are_treated_as_narration(tmp_path):
    lines = [
        "hey guys welcome back to my channel",
        "so now I'm just gonna chop these up",
        "I love this so much",
        "okay then we fry the onions",
    ]
    cues = "".join(f"\n00:{3 * k:02}.000 --> 00:{3 * k + 3:02}.000\n{line}\n" for k, line in enumerate(lines))
    (tmp_path / "a.vtt").write_text("WEBVTT\n" + cues)
    assert [action.verb for action in forestep.graph(tmp_path / "a.vtt").actions] == ["chop", "fry"]
    assert [step.text for step in forestep.analyze(tmp_path / "a.vtt", skip=("transcribe", *PLACING)).steps] == lines


def test_a_narration_filter_of_the_first_release_still_says_what_is_chatter(tmp_path):
    cues = "".join(f"\n00:{3 * k:02}.000 --> 00:{3 * k + 3:02}.000\n{line}\n" for k, line in enumerate(TALK))
    (tmp_path / "a.vtt").write_text("WEBVTT\n" + cues)
    document = forestep.graph(tmp_path / "a.vtt", model=Path(__file__).parents[1] / "stored/narration-1.safetensors")
    assert [action.verb for action in document.actions] == ["chop", "stir"]
    assert "+narration-" in document.inferred["steps"].by


def test_pictures_time_a_recipe_with_an_introduction_a_missing_step_and_uneven_lengths(tmp_path):
    video = write_scenes(tmp_path / "a.mp4", drawn(3) + footage((0, 2), (5, 10), (10, 13)))
    document = forestep.analyze({"video": {"path": str(video)}, "steps": RECIPE}, skip=PLACING)
    assert [(step.start, step.end) for step in document.steps] == [(3, 5), (None, None), (5, 10), (10, 13)]
    assert document.steps[1].shown is False

    document.steps[2].end = 11.0  # a person's time is a fixed point
    assert [(step.start, step.end) for step in forestep.analyze(document, skip=PLACING).steps][2:] == [
        (5, 11),
        (11, 13),
    ]


def test_a_silent_video_gets_guesses_and_a_forecast_but_is_no_recipe(tmp_path):
    with pytest.warns(forestep.ForestepWarning, match="no sound, so its steps are guesses"):
        document = forestep.analyze(write_scenes(tmp_path / "a.mp4", footage((5, 15))), skip="ground")
    assert all(step.guessed for step in document.steps)
    assert {0, 5} <= {step.start for step in document.steps}
    assert document.forecast.steps
    with pytest.raises(forestep.InputError, match="only guesses"):
        forestep.write_recipe(document, tmp_path / "a.json")
    document.steps[0].text = "Stir the corn."
    assert forestep.graph(document).steps[0].guessed is None


def test_music_over_no_cooking_gets_no_steps_and_no_forecast(tmp_path):
    video = write_scenes(tmp_path / "a.mp4", drawn(4), tune(4))
    with pytest.warns(forestep.ForestepWarning, match="shows no cooking"):
        document = forestep.analyze(video)
    assert (document.steps, document.forecast, document.shows_cooking) == ([], None, False)
    with pytest.warns(forestep.ForestepWarning, match="4 of 4 steps could not be found"):
        forestep.analyze({"video": {"path": str(video)}, "steps": RECIPE}, skip=PLACING)


def test_the_burritos_without_their_subtitles(shared_data, tmp_path):
    truth = [step.text for step in forestep.load(shared_data / "videos/burritos.vtt").steps]
    video = shutil.copy(shared_data / "videos/burritos.mp4", tmp_path)
    found = [step.text for step in forestep.graph(video).steps]
    assert sum(text in " ".join(found) for text in truth) >= 10
    assert len(found) <= 12
