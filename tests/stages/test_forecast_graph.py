"""The forecast as a graph, the state after each step, and what can be taken away."""

import json
import os
import subprocess
import sys

import av
import numpy as np
import pytest
import webvtt
from PIL import Image
from recipe_scrapers import scrape_html
from videos import footage, write_scenes

import forestep
from forestep.provenance import fill
from forestep.readers.video import VideoReader
from forestep.request import Request
from forestep.stages.forecast.graph import ground_forecast, parse_forecast, resolve_forecast

OMELETTE = {
    "ingredients": ["2 eggs", "milk", "butter", "chives"],
    "steps": [
        "Crack the eggs into a bowl.",
        "Add the milk to the bowl.",
        "Melt the butter in a pan.",
        "Pour the mixture into the pan.",
    ],
}


def test_the_state_says_what_exists_what_it_is_made_of_and_what_is_unused():
    states = [step.state_after for step in forestep.graph(OMELETTE).steps]
    assert [state.unused for state in states] == [[1, 2, 3], [2, 3], [3], [3]]
    assert [(thing.made_of, thing.vessel) for thing in states[2].things] == [
        (["eggs", "milk"], "bowl"),
        (["butter"], "pan"),
    ]
    assert [(sorted(thing.made_of), thing.vessel) for thing in states[3].things] == [
        (["butter", "eggs", "milk"], "pan")
    ]


def add_graph(document):
    models = Request().loaded_models()
    parse_forecast(document, document.forecast, models.parser)
    resolve_forecast(document, document.forecast, models.resolver)
    ground_forecast(document, document.forecast, None)


def test_a_forecast_says_which_thing_and_where_it_was_last_seen(demo):
    past = [step.model_dump() for step in demo.steps]
    fill(demo, "forecast", forestep.Forecast(steps=["Fry the corn."], alternatives=["Pour the batter."]), "a model", "")
    add_graph(demo)
    corn, batter = (steps[0].entities[0] for steps in (demo.forecast.steps, demo.forecast.alternatives))
    assert (corn.origin, corn.grounding) == (demo.steps[2].actions[0].id, demo.steps[2].entities[0].grounding)
    assert (batter.origin, 10 <= batter.grounding.time <= 15) == (demo.steps[3].actions[0].id, True)
    ids = [
        action.id
        for step in (*demo.steps, *demo.forecast.steps, *demo.forecast.alternatives)
        for action in step.actions
    ]
    assert (len(ids), past) == (len(set(ids)), [step.model_dump() for step in demo.steps])


def test_a_forecast_in_which_a_reference_was_corrected_is_kept():
    fields = json.loads(forestep.next(OMELETTE).to_json())
    fields["forecast"]["steps"][0]["actions"][0]["entities"][0]["reference"] = {"action": 0}
    fields["steps"].append("Boil the spaghetti.")
    assert forestep.next(fields).forecast.steps[0].entities[0].origin == 0


def test_a_corrected_reference_within_the_forecast_moves_with_it_and_loses_nothing():
    document = forestep.graph(["Crack the eggs."])
    fill(document, "forecast", forestep.Forecast(steps=["Melt the butter.", "Fry them."]), "a model", "")
    add_graph(document)
    fields = json.loads(document.to_json())
    fields["forecast"]["steps"][1]["actions"][0]["entities"][0]["reference"] = {
        "action": 1,
        "all": [1, 0],
        "why": "both",
    }
    fields["steps"].append("Beat them.")
    melt, fry = forestep.next(fields).forecast.steps
    assert (melt.actions[0].id, fry.entities[0].origins, fry.entities[0].reference.why) == (2, [2, 0], "both")


def test_without_the_backbone_the_forecast_comes_unparsed(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(OMELETTE))
    offline = os.environ | {"HF_HOME": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}
    arguments = [sys.executable, "-m", "forestep", "next", "a.json", "--json"]
    done = subprocess.run(arguments, env=offline, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert set(json.loads(done.stdout)["forecast"]["steps"][0]) == {"text", "score"}
    assert done.stderr.startswith("warning: the forecast comes unparsed")


def test_a_forecast_after_each_step_knows_nothing_of_later_ones():
    early = forestep.analyze(OMELETTE, each_step=True).steps[1].forecast
    assert early.steps[0].text == forestep.next(OMELETTE | {"steps": OMELETTE["steps"][:2]}).forecast.steps[0].text


def test_the_recipe_is_read_by_the_library_that_mealie_and_tandoor_use(demo, tmp_path):
    demo.ingredients = None
    forestep.write_recipe(demo, tmp_path / "a.json")
    text = (tmp_path / "a.json").read_text()
    recipe = scrape_html(
        f'<script type="application/ld+json">{text}</script>', "https://a.invalid", supported_only=False
    )
    assert (recipe.title(), recipe.ingredients()) == (demo.title, ["cucumber", "corn", "batter"])
    assert recipe.instructions_list() == [step.text for step in demo.steps]
    assert [Image.open(tmp_path / step["image"]).size for step in json.loads(text)["recipeInstructions"]] == [
        (640, 360)
    ] * 4


def test_chapters_never_overlap_and_a_users_text_stays_text(tmp_path):
    steps = [
        {"text": "<script>a --> b</script>", "start": 1, "end": 70},
        {"text": "Unseen."},
        {"text": "Fry.", "start": 65, "end": 3700},
    ]
    forestep.write_chapters(forestep.load({"steps": steps}), tmp_path / "a.vtt")
    assert [(cue.start, cue.end, cue.raw_text) for cue in webvtt.read(tmp_path / "a.vtt")] == [
        ("00:00:01.000", "00:01:05.000", "&lt;script&gt;a --&gt; b&lt;/script&gt;"),
        ("00:01:05.000", "01:01:40.000", "Fry."),
    ]


def test_the_drawn_video_has_its_sound_and_a_box_only_during_its_step(tmp_path):
    video = write_scenes(tmp_path / "a.mp4", footage((7, 7.2)) * 15, np.sin(np.arange(48_000) / 9) / 2)
    corn = {"text": "corn", "grounding": {"box": [0.25, 0.25, 0.75, 0.5], "time": 2.5}}
    step = {"text": "Stir corn.", "start": 2, "end": 3, "actions": [{"verb": "stir", "entities": [corn]}]}
    document = forestep.load({"video": {"path": str(video)}, "steps": [step]})
    forestep.write_video(document, tmp_path / "b.mp4")
    with VideoReader(tmp_path / "b.mp4") as drawn, av.open(str(tmp_path / "b.mp4")) as container:
        edges = [drawn.frame_at(time).getpixel((400, 90)) for time in (1, 2.5)]
        assert [np.abs(np.subtract(edge, (25, 211, 174))).max() < 50 for edge in edges] == [False, True]
        assert (drawn.duration, sum(f.samples for f in container.decode(audio=0)) / 48_000) == pytest.approx(
            (3, 3), abs=0.25
        )
    with pytest.raises(forestep.OutputError, match="the video itself"):
        forestep.write_video(document, video)
