import functools
import http.server
import pickle
import threading
import time

import numpy as np
import pytest
from videos import STEADY, footage, write_scenes, write_video

import forestep
from forestep.live.trackers import RecipeTracker
from forestep.readers.streams import latest_frames
from forestep.readers.video import VideoReader
from forestep.request import Request

RECIPE = [
    "Chop the cucumber on a cutting board.",
    "Bake the bread in the oven.",
    "Stir the corn in a bowl.",
    "Whisk the batter.",
    "Fry the corn.",
]


def test_it_names_each_step_and_says_what_was_skipped(command, tmp_path):
    (tmp_path / "a.txt").write_text(" ".join(RECIPE))
    video = write_scenes(tmp_path / "a.mp4", footage((1, 3), (6, 9), (11, 13)))
    events = command("follow", video, "--steps", "a.txt", "--no-real-time").documents
    assert [(e["step"], int(e["time"])) for e in events if e["event"] == "step"] == [(1, 0), (3, 2), (4, 5)]
    assert [e["text"] for e in events if e["event"] == "skipped"] == [RECIPE[1]]
    last = [e for e in events if e["event"] == "forecast"][-1]
    assert (last["forecast"]["steps"][0]["text"], events[-1]["event"]) == (RECIPE[4], "end")


def test_a_video_with_every_step_has_none_skipped(shared_data):
    recipe, models = forestep.load(video := shared_data / "videos/burritos.mp4"), Request().loaded_models()
    tracker = RecipeTracker(recipe, models)
    with VideoReader(video) as reader:
        for step in recipe.steps:
            tracker.see(models.image_text.picture(reader.frame_at(step.start + 0.5, 640), keep=False).double().numpy())
            assert tracker.skipped(step.start, patience=0) == []
    assert tracker.number == len(recipe.steps)


def test_a_thing_that_has_left_the_picture_has_the_box_where_it_last_was():
    follower, (corn, cucumber) = forestep.Follower([RECIPE[2], RECIPE[0], RECIPE[4]]), footage((7, 7.2), (2, 2.2))
    follower.see(corn, 0)
    step, forecast = follower.see(cucumber, 1)
    assert (step.step, [(box.name, box.time) for box in forecast.boxes]) == (2, [("the corn", 0)])


def test_a_box_moves_with_its_thing_between_searches():
    follower, (frame,) = forestep.Follower([RECIPE[2], RECIPE[4]]), footage((7, 7.2))
    (before,) = follower.see(frame.crop((0, 0, 620, 360)), 0)[-1].boxes
    (after,) = follower.see(frame.crop((15, 0, 635, 360)), 0.5)[-1].boxes
    assert (after.time, after.box[0]) == (0.5, pytest.approx(before.box[0] - 15 / 620, abs=0.006))


def test_without_a_recipe_it_guesses_and_forecasts():
    follower, (frame,) = forestep.Follower(), footage((7, 7.2))
    step, forecast = follower.see(np.array(frame), 3)
    assert (step.step, step.guessed, forecast.event) == (1, True, "forecast")
    assert forecast.forecast.steps[0].actions
    assert follower.see(frame, 10) == []
    with pytest.raises(forestep.InputError, match="never goes back"):
        follower.see(frame, 9)


def test_what_it_remembers_stops_growing():
    models, chance = Request().loaded_models(), np.random.default_rng(0)
    tracker, sizes = RecipeTracker(forestep.load(RECIPE), models), []
    for count in range(1, 1001):
        picture = chance.normal(size=768)
        tracker.see(picture / np.linalg.norm(picture))
        tracker.skipped(count)
        sizes += [len(pickle.dumps(tracker))] if count in (100, 1000) else []
    assert sizes[1] < 1.01 * sizes[0]


def test_a_slow_reader_of_a_stream_gets_the_latest_frame_and_misses_the_rest(tmp_path):
    write_video(tmp_path / "a.ts", STEADY[:26], first=100)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        before = set(threading.enumerate())
        frames = latest_frames(f"http://127.0.0.1:{server.server_port}/a.ts", 0.2)
        next(frames)
        while set(threading.enumerate()) - before:  # busy until the stream is over
            time.sleep(0.05)
        assert [frame.time for frame in frames] == [1]
        server.shutdown()


def test_a_camera_that_is_not_there_is_one_line():
    with pytest.raises(forestep.InputError, match="camera cannot be opened"):
        next(latest_frames("camera:/no/such/camera", 1))
