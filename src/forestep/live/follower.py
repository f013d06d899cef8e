"""The live form of the pipeline."""

import os
import time as clock
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from forestep import api, pipeline
from forestep.config import Config, ConfigSource
from forestep.document import Document, Forecast, Step
from forestep.errors import InputError
from forestep.live.events import Event
from forestep.live.grounder import LiveGrounder
from forestep.live.trackers import GuessingTracker, RecipeTracker
from forestep.provenance import clear
from forestep.quality import Level
from forestep.readers.streams import LONGEST_SIDE, Frame, is_file, latest_frames, sampled_frames
from forestep.vision.change import Thumbnail, has_changed, is_cut, thumbnail
from forestep.vision.keyframes import KeyframeSelector

GAP = 0.5  # seconds between the frames that are looked at
_FRESH_BOXES = 3.0  # and between searches for the same things
MAX_FOLLOWED_STEPS = 300


class Follower:
    """Says which step is going on, what comes next and where its things are. One follows one dish, in one thread.

    With `steps`, a recipe in any form that `load` takes, it also says when one seems to have been skipped.
    """

    def __init__(
        self,
        steps: api.Source | None = None,
        *,
        model: api.Chosen = (),
        device: str = "auto",
        quality: Level = "balanced",
        config: ConfigSource | Config = None,
    ) -> None:
        recipe = _text_alone(api.load([] if steps is None else steps))
        models = api.request_for(model, device, quality, config).loaded_models()
        self._grounder = LiveGrounder(models.vision)
        # Without a recipe, a made-up one has every model loaded before the first frame.
        practice = recipe if recipe.steps else Document(steps=[Step(text="Stir the sauce.")])
        pipeline.run(practice, models, {"parse", "resolve", *(["forecast"] * (not recipe.steps))})
        self._grounder.prepare(practice)
        self._tracker = (RecipeTracker if recipe.steps else GuessingTracker)(recipe, models)
        self._selector = KeyframeSelector(self._tracker.image_text, keep=False)
        self._looked: float | None = None
        self._searched: tuple[float, Thumbnail] | None = None
        self._previous: Thumbnail | None = None
        self._forecast: Forecast | None = None

    def see(self, image: Image.Image | NDArray[np.uint8], time: float) -> list[Event]:
        """The events that one frame gives rise to. An array is RGB, and `time` is in seconds and never goes back."""
        return list(self._react(Frame(_as_image(image), time, clock.monotonic())))

    def follow(self, source: str | int | os.PathLike[str], *, real_time: bool = True) -> Iterator[Event]:
        """Events from a camera's number, a stream's address or a file, until it ends.

        In `real_time`, frames are dropped to keep up. Without it, a file is followed as fast as it can be, and always
        gives the same events.
        """
        name = str(source) if isinstance(source, int) else os.fspath(source)
        if not real_time and not is_file(name):
            raise InputError("only a file can be followed faster than real time")
        last = 0.0
        for frame in latest_frames(name, GAP) if real_time else sampled_frames(Path(name), GAP):
            last = frame.time
            yield from self._react(frame)
        for place in self._tracker.skipped(last, patience=0):  # no later frame can now change its mind
            yield Event(event="skipped", time=last, step=place + 1, text=self._tracker.document.steps[place].text)
        yield Event(event="end", time=last)

    def _react(self, frame: Frame) -> Iterator[Event]:
        is_first, tracker = self._looked is None, self._tracker
        if not 0 <= frame.time < np.inf or frame.time < (self._looked or 0):
            raise InputError(f"a frame's time is seconds from the start, and never goes back; {frame.time} is not")
        if self._looked is not None and frame.time - self._looked < 0.8 * GAP:
            return
        self._looked, before = frame.time, tracker.number

        def event(kind: Any, number: int | None, place: int | None, **more: Any) -> Event:
            if place is not None:
                more |= {"text": tracker.document.steps[place].text} | ({"guessed": True} if tracker.guesses else {})
            delay = round(clock.monotonic() - frame.arrived, 3)
            return Event(event=kind, time=frame.time, delay=delay, step=number, **more)

        if (picture := self._selector.new_picture(frame.image)) is not None:
            tracker.see(picture)
        has_moved_on = is_first or tracker.number != before
        if has_moved_on:
            yield event("step", tracker.number, tracker.place)
        for place in tracker.skipped(frame.time):
            yield event("skipped", place + 1, place)
        small, (then, searched) = thumbnail(frame.image), self._searched or (-np.inf, None)
        has_cut, self._previous = self._previous is not None and is_cut(self._previous, small), small
        is_due = frame.time - then >= (2 * GAP if has_cut else _FRESH_BOXES)
        boxes = None
        if has_moved_on or searched is None or (is_due and has_changed(searched, small)):
            self._searched = frame.time, small
            past, self._forecast = tracker.ahead()
            if self._forecast:
                current = None if tracker.place is None else past.steps[tracker.place]
                boxes = self._grounder.needed(past, current, self._forecast.steps, frame.image, frame.time)
        elif self._forecast:
            boxes = self._grounder.moved(frame.image, frame.time, is_cut=has_cut)
        if boxes is not None:
            yield event("forecast", tracker.number, tracker.place, forecast=self._forecast, boxes=boxes)


def _text_alone(recipe: Document) -> Document:
    """Its times and boxes are those of some other video."""
    if len(recipe.steps) > MAX_FOLLOWED_STEPS:
        raise InputError(f"a recipe of more than {MAX_FOLLOWED_STEPS} steps cannot be followed")
    for entity in recipe.entities:
        clear(entity, "grounding")
    steps = [step.model_dump(include={"text", "actions", "inferred"}, exclude_unset=True) for step in recipe.steps]
    return Document.model_validate({"title": recipe.title, "ingredients": recipe.ingredients, "steps": steps})


def _as_image(image: Image.Image | NDArray[np.uint8]) -> Image.Image:
    """Always a copy: a camera may write its next frame over this one."""
    if isinstance(image, np.ndarray):
        if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
            raise InputError(f"a frame is an array of height by width by 3 bytes, not {image.shape} of {image.dtype}")
        image = Image.fromarray(image)
    copy = image.convert("RGB")
    copy.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return copy
