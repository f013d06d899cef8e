"""Gives a video its narration, where a later stage will need it."""

from dataclasses import dataclass

from forestep.backbones.speech import Transcriber
from forestep.document import Document
from forestep.errors import warn
from forestep.provenance import fill, fingerprint, is_inferred, needs_work
from forestep.readers.pictures import file_signature
from forestep.stages.base import Context
from forestep.stages.timing import is_to_be_timed


@dataclass
class Transcribe:
    transcriber: Transcriber

    def run(self, document: Document, context: Context) -> None:
        is_untimed = "align" in context.stages and any(map(is_to_be_timed, document.steps))
        if not ((is_untimed or is_inferred(document, "steps")) and context.has_video and (video := context.video())):
            return
        name, basis = self.transcriber.name, fingerprint(file_signature(video.path))
        if needs_work(document, "narration", name, basis):
            fill(document, "narration", self.transcriber.transcribe(video, context.progress), name, basis)
            if document.narration and (language := document.narration.language) not in (None, "en"):
                outcome = "are a rough translation" if document.narration.words else "could not be made out"
                warn(f"{video.path}: the language is {language!r}, and not English; its words {outcome}")
