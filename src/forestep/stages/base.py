"""What every stage is, and what it is told about the run that it is part of."""

from collections.abc import Collection
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from forestep.document import Document
from forestep.errors import warn
from forestep.horizon import Horizon
from forestep.progress import Progress, silent
from forestep.readers.pictures import Pictures
from forestep.readers.video import VideoReader
from forestep.vision.encoded import EncodedPictures, Vision


@dataclass
class Context:
    """One run over one document. Stages share the video and its encoded pictures through it, until it is closed."""

    document: Document
    stages: Collection[str]
    progress: Progress = silent
    horizon: Horizon = field(default_factory=Horizon)
    each_step: bool = False
    _video: VideoReader | None = None
    _encoded: dict[Vision, EncodedPictures] = field(default_factory=dict)
    _opened: ExitStack = field(default_factory=ExitStack)

    @property
    def has_video(self) -> bool:
        return self.document.video is not None and Path(self.document.video.path).exists()

    def video(self) -> VideoReader | None:
        """Opening it notes its size and length in the document."""
        if self._video is None and (described := self.document.video):
            video = self._video = self._opened.enter_context(VideoReader(Path(described.path)))
            if video.promised:
                cause = f"it stops at {video.duration:.1f} s of {video.promised:.1f} s; what is whole has been used"
                warn(f"{video.path}: the video is cut off: {cause}")
            if video.has_unknown_sound:
                warn(f"{video.path}: its sound is in a format that cannot be decoded; convert it to AAC")
            described.duration = video.duration
            if video.has_picture:
                described.width, described.height = video.width, video.height
        return self._video

    def encoded(self, vision: Vision) -> EncodedPictures:
        if vision not in self._encoded:
            pictures = self._opened.enter_context(Pictures(self.document, vision.frames))
            self._encoded[vision] = EncodedPictures(pictures, vision)
        return self._encoded[vision]

    def close(self) -> None:
        self._opened.close()


class Stage(Protocol):
    def run(self, document: Document, context: Context) -> None:
        """Fill in what is missing or stale, and keep what is given. With nothing to do, load no model."""
