"""The pictures that belong to each step of a document: its photos, and frames from its stretch of the video."""

import hashlib
from pathlib import Path
from typing import NamedTuple, Self

from PIL import Image

from forestep.document import Document, Grounding, Step
from forestep.errors import InputError, one_line
from forestep.files import require_file
from forestep.readers.images import read_image
from forestep.readers.video import VideoReader

FRAMES_A_STEP = 5


class Still(NamedTuple):
    """One picture: a moment in the video, or a photo."""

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
        """Opens the video, if there is one, and checks that the steps lie within it."""
        self.frames = frames
        self.video = VideoReader(Path(document.video.path)) if document.video else None
        self._signatures: dict[str, str] = {}
        try:
            if self.video:
                self.video.check_times(document.steps)
        except InputError:
            self.close()
            raise

    def of(self, step: Step) -> list[Still]:
        stills = [Still(image=image) for image in step.images or []]
        if stretch := self.stretch(step):
            start, end = stretch
            times = {round(start + (end - start) * (k + 0.5) / self.frames, 3) for k in range(self.frames)}
            stills += [Still(time=time) for time in sorted(times)]
        return stills

    def stretch(self, step: Step) -> tuple[float, float] | None:
        known = [time for time in (step.start, step.end) if time is not None]
        if not (self.video and self.video.has_picture and known) or known[0] > self.video.duration:
            return None
        return min(known[0], self.video.duration), min(known[-1], self.video.duration)

    def still_of(self, grounding: Grounding, step: Step) -> Still | None:
        """The picture that a box was drawn on. One that does not say is on the step's middle picture."""
        if grounding.image:
            return Still(image=grounding.image)
        if grounding.time is not None and self.video and self.video.has_picture:
            return Still(time=grounding.time)
        stills = self.of(step)
        return stills[len(stills) // 2] if stills else None

    def read(self, still: Still) -> Image.Image:
        if still.image is not None:
            return read_image(Path(still.image))
        assert self.video and still.time is not None
        return self.video.frame_at(still.time)

    def signature(self, still: Still) -> tuple[str, float | None]:
        path = still.image or str(self.video and self.video.path)
        if path not in self._signatures:
            self._signatures[path] = file_signature(Path(path))
        return self._signatures[path], still.time

    def close(self) -> None:
        if self.video:
            self.video.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
