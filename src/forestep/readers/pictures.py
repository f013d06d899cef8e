"""The pictures that belong to each step of a document: its photos, and frames from its stretch of the film."""

import hashlib
from itertools import pairwise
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
# This share at each end of a step may still show its neighbour.
_EDGE = 0.1


class Shot(NamedTuple):
    """One picture: a moment in the film, or a photo."""

    time: float | None = None
    image: str | None = None


def file_signature(path: Path) -> str:
    """Changes with the content, and not with the file's name or place."""
    size = require_file(path)
    try:
        with path.open("rb") as file:
            file.seek(max(0, size // 2 - 2**19))
            return f"{size} {hashlib.sha256(file.read(2**20)).hexdigest()}"
    except OSError as error:
        raise InputError(f"{path}: {one_line(error)}") from error


class Pictures:
    are_stored = True  # and so may be asked for again, in a later run

    def __init__(self, document: Document, frames: int = FRAMES_A_STEP) -> None:
        """Opens the film, if there is one, and checks that the steps lie within it."""
        self.frames = frames
        self.film = Film(Path(document.video.path)) if document.video else None
        self._signatures: dict[str, str] = {}
        for number, step in enumerate(document.steps, 1):
            start = step.start or 0
            length = (self.film.promised or self.film.duration) if self.film else 0
            if self.film and (start > length or (step.end or 0) > length + _OVERRUN):
                self.close()
                times = f"{start:g} s" if step.end is None else f"{start:g} to {step.end:g} s"
                cause = f"step {number} is timed at {times}, past the film's end at {length:g} s"
                raise InputError(f"{self.film.path}: {cause}")

    def of(self, step: Step) -> list[Shot]:
        shots = [Shot(image=image) for image in step.images or []]
        if stretch := self._stretch(step):
            start, end = stretch
            times = {round(start + (end - start) * (k + 0.5) / self.frames, 3) for k in range(self.frames)}
            shots += [Shot(time=time) for time in sorted(times)]
        return shots

    def quick_frames(self, step: Step, count: int) -> list[Shot]:
        """One from each of `count` parts of the step, the middle one first. Each is quick to decode."""
        stretch = self._stretch(step)
        if stretch is None or self.film is None:
            return []
        start, length = stretch[0], stretch[1] - stretch[0]
        edges = [start + length * (_EDGE + (1 - 2 * _EDGE) * k / count) for k in range(count + 1)]
        parts = sorted(enumerate(pairwise(edges)), key=lambda part: (abs(2 * part[0] - count + 1), -part[0]))
        return list(dict.fromkeys(Shot(time=self.film.quick_moment(*part)) for _, part in parts))

    def _stretch(self, step: Step) -> tuple[float, float] | None:
        known = [time for time in (step.start, step.end) if time is not None]
        if not (self.film and self.film.has_picture and known) or known[0] > self.film.duration:
            return None
        return min(known[0], self.film.duration), min(known[-1], self.film.duration)

    def shot_of(self, grounding: Grounding, step: Step) -> Shot | None:
        """The picture that a box was drawn on. One that does not say is on the step's middle picture."""
        if grounding.image:
            return Shot(image=grounding.image)
        if grounding.time is not None and self.film and self.film.has_picture:
            return Shot(time=grounding.time)
        shots = self.of(step)
        return shots[len(shots) // 2] if shots else None

    def read(self, shot: Shot) -> Image.Image:
        if shot.image is not None:
            return read_image(Path(shot.image))
        assert self.film and shot.time is not None
        return self.film.frame_at(shot.time)

    def signature(self, shot: Shot) -> tuple[str, float | None]:
        path = shot.image or str(self.film and self.film.path)
        if path not in self._signatures:
            self._signatures[path] = file_signature(Path(path))
        return self._signatures[path], shot.time

    def close(self) -> None:
        if self.film:
            self.film.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
