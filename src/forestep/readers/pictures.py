"""The pictures that belong to each step of a document: its photos, and frames from its stretch of the film."""

import hashlib
from pathlib import Path
from typing import NamedTuple, Self

from PIL import Image

from forestep.document import Document, Grounding, Step
from forestep.errors import InputError, one_line
from forestep.files import require_file
from forestep.readers.images import read_image
from forestep.readers.video import Film

FRAMES_A_STEP = 5
# A last cue often outlasts its film by a little.
_OVERRUN = 2.0


class Shot(NamedTuple):
    """One picture: a moment in the film, or a photo."""

    time: float | None = None
    image: str | None = None


class Pictures:
    def __init__(self, document: Document, frames: int = FRAMES_A_STEP) -> None:
        """Opens the film, if there is one, and checks that the steps lie within it."""
        self.frames = frames
        self.film = Film(Path(document.video.path)) if document.video else None
        self._signatures: dict[str, str] = {}
        for number, step in enumerate(document.steps, 1):
            start = step.start or 0
            if self.film and (start > self.film.duration or (step.end or 0) > self.film.duration + _OVERRUN):
                self.close()
                times = f"{start:g} s" if step.end is None else f"{start:g} to {step.end:g} s"
                cause = f"step {number} is timed at {times}, past the film's end at {self.film.duration:g} s"
                raise InputError(f"{self.film.path}: {cause}")

    def of(self, step: Step) -> list[Shot]:
        shots = [Shot(image=image) for image in step.images or []]
        known = [time for time in (step.start, step.end) if time is not None]
        if self.film and known:
            start, end = (min(time, self.film.duration) for time in (known[0], known[-1]))
            times = {round(start + (end - start) * (k + 0.5) / self.frames, 3) for k in range(self.frames)}
            shots += [Shot(time=time) for time in sorted(times)]
        return shots

    def shot_of(self, grounding: Grounding, step: Step) -> Shot | None:
        """The picture that a box was drawn on. One that does not say is on the step's middle picture."""
        if grounding.image:
            return Shot(image=grounding.image)
        if grounding.time is not None and self.film:
            return Shot(time=grounding.time)
        shots = self.of(step)
        return shots[len(shots) // 2] if shots else None

    def read(self, shot: Shot) -> Image.Image:
        if shot.image is not None:
            return read_image(Path(shot.image))
        assert self.film and shot.time is not None
        return self.film.frame_at(shot.time)

    def signature(self, shot: Shot) -> tuple[str, float | None]:
        """Changes with the picture, and not with the file's name or place."""
        path = shot.image or str(self.film and self.film.path)
        if path not in self._signatures:
            size = require_file(Path(path))
            try:
                with Path(path).open("rb") as file:
                    file.seek(max(0, size // 2 - 2**19))
                    self._signatures[path] = f"{size} {hashlib.sha256(file.read(2**20)).hexdigest()}"
            except OSError as error:
                raise InputError(f"{path}: {one_line(error)}") from error
        return self._signatures[path], shot.time

    def close(self) -> None:
        if self.film:
            self.film.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
