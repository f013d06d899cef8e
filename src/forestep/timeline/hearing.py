"""What is said in a film, as both stages need it."""

import warnings
from collections.abc import Sequence

from forestep.alignment.by_pictures import Stretch
from forestep.document import MAX_STEPS, Document
from forestep.errors import ForestepWarning
from forestep.models import Models
from forestep.narration.instructions import Instruction
from forestep.progress import Progress
from forestep.provenance import fill, fingerprint, needs_work
from forestep.readers.pictures import file_signature
from forestep.readers.video import Film

# Work goes on after it is announced: until the next step, or for this many seconds.
_LINGER = 30.0


def listen(document: Document, film: Film, models: Models, progress: Progress) -> None:
    listener, basis = models.listener, fingerprint(file_signature(film.path))
    if needs_work(document, "narration", listener.name, basis):
        fill(document, "narration", listener.transcribe(film, progress), listener.name, basis)
        if document.narration and (language := document.narration.language) not in (None, "en"):
            outcome = "are a rough translation" if document.narration.words else "could not be made out"
            warn(f"{film.path}: the language is {language!r}, and not English; its words {outcome}")


def instructions_of(document: Document, models: Models) -> list[Instruction]:
    words = document.narration.words if document.narration else []
    return models.narration.instructions(words)[:MAX_STEPS] if words else []


def until_the_next(spoken: Sequence[Stretch], duration: float | None) -> list[Stretch]:
    ends = [start for start, _ in spoken[1:]] + [duration or end for _, end in spoken[-1:]]
    return [(a, round(max(a, min(limit, b + _LINGER)), 2)) for (a, b), limit in zip(spoken, ends, strict=True)]


def warn(message: str) -> None:
    warnings.warn(message, ForestepWarning, stacklevel=3)
