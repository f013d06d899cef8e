"""Gives a video its screen text and its narration, where a later stage will need them."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from forestep.backbones.screen_text import TextReader
from forestep.backbones.speech import Listening, Transcriber
from forestep.cache import FeatureCache
from forestep.document import Document, ScreenText
from forestep.errors import warn
from forestep.progress import Progress
from forestep.provenance import fill, fingerprint, is_inferred, needs_work
from forestep.quality import Quality
from forestep.readers.pictures import file_signature
from forestep.readers.video import VideoReader
from forestep.stages.base import Context
from forestep.stages.timing import is_to_be_timed
from forestep.stages.transcribe.hints import hints_for
from forestep.stages.transcribe.lines import lines_of, look_gap, searched_width
from forestep.stages.transcribe.overlays import overlays


@dataclass
class Transcribe:
    transcriber: Transcriber
    text_reader: TextReader
    cache: FeatureCache
    quality: Quality
    loaders: Callable[[Collection[str], bool], Iterable[Callable[[], None]]]  # of the later stages' models

    def run(self, document: Document, context: Context) -> None:
        is_untimed = "align" in context.stages and any(map(is_to_be_timed, document.steps))
        lacks_steps = is_inferred(document, "steps")
        if not ((is_untimed or lacks_steps) and context.has_video and (video := context.video())):
            return
        # The hints are no part of the basis: to correct a title must not change what was heard.
        name, basis = self.transcriber.name, fingerprint(file_signature(video.path))
        is_unheard = needs_work(document, "narration", name, basis)
        with self.transcriber.listening(video) as listening:
            if lacks_steps and video.has_picture:
                self._read(document, video, context.progress, listening if is_unheard else None)
            if is_unheard:
                loaders = self.loaders(context.stages if video.has_picture else (), lacks_steps)
                fill(
                    document, "narration", listening.finish(context.progress, hints_for(document), loaders), name, basis
                )
                _warn_of_language(document, video)

    def _read(self, document: Document, video: VideoReader, progress: Progress, listening: Listening | None) -> None:
        gap = look_gap(video.duration) * (1.5 if self.quality.level == "fast" else 1)
        name, basis = f"screen-2+{self.text_reader.name}", fingerprint(file_signature(video.path), gap)

        def read() -> list[dict[str, object]]:
            if listening:
                listening.begin()
            lines = lines_of(video, self.text_reader, gap, progress)
            return [item.model_dump() for item in overlays(lines, searched_width(video), video.duration, gap)]

        if needs_work(document, "screen_text", name, basis):
            found = self.cache.get_json(f"{name} {gap}", file_signature(video.path).encode(), read)
            fill(document, "screen_text", [ScreenText(**item) for item in found], name, basis)


def _warn_of_language(document: Document, video: VideoReader) -> None:
    if document.narration and (language := document.narration.language) not in (None, "en"):
        outcome = "are a rough translation" if document.narration.words else "could not be made out"
        warn(f"{video.path}: the language is {language!r}, and not English; its words {outcome}")
