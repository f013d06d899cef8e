"""Shots, the tracker, and tracks as documents hold them and as they are drawn."""

import json

import numpy as np
import pytest
from PIL import Image
from videos import footage, write_scenes

import forestep
from forestep.document import Document
from forestep.outputs.video import write_video
from forestep.provenance import fingerprint, is_inferred
from forestep.readers.video import VideoReader
from forestep.vision.shots import shots_of
from forestep.vision.tracker import pixels_of, track
from forestep.vision.tracks import box_at, track_of

TRACK = [{"time": 0.4, "box": [0.1, 0.3, 0.3, 0.6]}, {"time": 1.2, "box": [0.5, 0.3, 0.7, 0.6]}]


def document_with(grounding, **entity):
    actions = [{"verb": "stir", "entities": [{"text": "corn", "grounding": grounding, **entity}]}]
    return Document.model_validate({"steps": [{"start": 0, "end": 2, "actions": actions}]})


def sliding(lefts):
    """A bowl of corn on a plain ground, 60 pixels wide in 240; None leaves it out."""
    bowl, frames = footage((7, 7.2))[0].crop((295, 20, 435, 160)).resize((60, 60)), []
    for left in lefts:
        frames.append(Image.new("RGB", (240, 120), "navy"))
        if left is not None:
            frames[-1].paste(bowl, (left, 30))
    return [pixels_of(frame) for frame in frames]


def test_a_track_follows_a_thing_both_ways_and_ends_where_it_vanishes():
    lefts = [*range(10, 100, 6), *range(100, 60, -5), None, None]
    points = track(list(range(len(lefts))), sliding(lefts), 5, (40 / 240, 0.25, 100 / 240, 0.75))
    rows = [(point.time, *point.box) for point in points]
    assert [240 * box_at(rows, time)[0] for time in range(23)] == pytest.approx(lefts[:23], abs=4)
    assert (box_at(rows, 23), len(points) < 8) == (None, True)


def test_shots_end_at_cuts_and_not_where_the_camera_moves(tmp_path):
    with VideoReader(write_scenes(tmp_path / "a.mp4", footage((1, 3), (6, 7), (11, 13)))) as video:
        assert [round(shot.times[0] - 0.05, 1) for shot in shots_of(video, 0, 5)] == [0, 2, 3]


@pytest.mark.parametrize("own", ["B-side", 7, {"id": 3}, [1, 2], TRACK[::-1]])
def test_a_stored_box_with_a_track_of_its_own_keeps_it(own):
    document = document_with(TRACK[0] | {"track": own})
    again = json.loads(document.to_json())["steps"][0]["actions"][0]["entities"][0]["grounding"]
    assert (again["track"], track_of(document.entities[0].grounding)) == (own, [])


def test_a_stamp_from_before_there_were_tracks_still_holds():
    old = {"box": [0.1, 0.2, 0.3, 0.4], "time": 1.0, "score": 0.9, "visible": True}
    stamp = {"by": "grounder-1", "value": fingerprint(old), "basis": ""}
    assert is_inferred(document_with(old, inferred={"grounding": stamp}).entities[0], "grounding")


def test_a_track_is_left_behind_by_a_box_that_was_moved():
    grounding = document_with(TRACK[0] | {"track": TRACK}).entities[0].grounding
    assert box_at(track_of(grounding), 0.8) == pytest.approx((0.3, 0.3, 0.5, 0.6))
    grounding.box = (0.6, 0.6, 0.9, 0.9)
    assert track_of(grounding) == []


def test_the_drawn_box_moves_along_its_track_and_then_goes(tmp_path):
    document = document_with(TRACK[0] | {"track": TRACK})
    document.video = forestep.document.Video(
        path=str(write_scenes(tmp_path / "a.mp4", [Image.new("RGB", (400, 400))] * 10))
    )
    write_video(document, tmp_path / "drawn.mp4")
    with VideoReader(tmp_path / "drawn.mp4") as video:
        rows = [np.flatnonzero(np.array(video.frame_at(time))[180, :, 1] > 100) for time in (0, 0.4, 0.8, 1.6)]
    assert [round(row[0] / 400, 1) if len(row) else None for row in rows] == [None, 0.1, 0.3, None]
