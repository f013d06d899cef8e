"""The `transcribe` stage: finds a film's steps where none are given."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from forestep.alignment.looks import Look, look_through
from forestep.document import Document, Step
from forestep.models import Models
from forestep.progress import Progress
from forestep.provenance import clear, fill, fingerprint, is_given, is_inferred, needs_work, refill
from forestep.readers.downloads import chapter_steps
from forestep.readers.pictures import file_signature
from forestep.readers.video import Film
from forestep.timeline.hearing import instructions_of, listen, until_the_next, warn

_SAMPLED_LOOKS = 8


def find_steps(document: Document, models: Models, progress: Progress) -> None:
    """From what is said, or else from its chapters or what is seen. Steps that a person has edited are theirs."""
    if not is_inferred(document, "steps"):
        return
    if document.video is None or not Path(document.video.path).exists():
        if document.narration and not document.video:
            _find_spoken(document, models, None)
        return
    with Film(Path(document.video.path)) as film:
        listen(document, film, models, progress)
        if _find_spoken(document, models, film):
            _judge_cooking(document, film, models, progress)
        elif chapters := chapter_steps(document):
            rows = [step.model_dump(exclude_unset=True) for step in chapters]
            if needs_work(document, "steps", "chapters", fingerprint(rows)):
                _replace_steps(document, rows, "chapters", fingerprint(rows))
            _judge_cooking(document, film, models, progress)
        else:
            _guess(document, film, models, progress)


def _find_spoken(document: Document, models: Models, film: Film | None) -> bool:
    """Whether the steps are now the narrator's."""
    name, basis = models.checkpoint("narration").name, fingerprint(document.narration)
    if not needs_work(document, "steps", name, basis):
        return True
    heard = instructions_of(document, models)
    if film:
        heard = [instruction for instruction in heard if instruction.start < film.duration]
    elif not heard:
        warn("the captions hold no instructions")
    if heard or not film:
        stretches = until_the_next([(told.start, told.end) for told in heard], film.duration if film else None)
        rows = [
            {"text": told.text, "start": start, "end": end, "said": told.said}
            for told, (start, end) in zip(heard, stretches, strict=True)
        ]
        _replace_steps(document, rows, name, basis)
    return bool(heard)


def _judge_cooking(document: Document, film: Film, models: Models, progress: Progress) -> None:
    guesser, basis = models.guesser, fingerprint(file_signature(film.path))
    if film.has_picture and needs_work(document, "shows_cooking", guesser.name, basis):
        progress("Looking through the film", 0, 1)
        edges = [film.duration * k / _SAMPLED_LOOKS for k in range(_SAMPLED_LOOKS + 1)]
        pictures = models.matcher.pictures([film.frame_at(film.quick_moment(*part)) for part in pairwise(edges)])
        looks = [Look(0, 1, picture) for picture in pictures.double().numpy()]
        fill(document, "shows_cooking", guesser.shows_cooking(looks), guesser.name, basis)


def _guess(document: Document, film: Film, models: Models, progress: Progress) -> None:
    guesser, signature = models.guesser, file_signature(film.path)
    insisted = is_given(document, "shows_cooking") and document.shows_cooking
    basis = fingerprint(signature, document.narration, models.quality.glance, insisted)
    if not needs_work(document, "steps", guesser.name, basis):
        return
    looks = look_through(film, 0, film.duration, models.quality.glance, models.matcher, progress)
    if looks:
        refill(document, "shows_cooking", guesser.shows_cooking(looks), guesser.name, fingerprint(signature))
    scenes = guesser.scenes(looks) if document.shows_cooking else []
    _replace_steps(document, [{**vars(scene), "guessed": True} for scene in scenes], guesser.name, basis)
    cause = "no instructions are spoken" if film.has_sound else "it has no sound"
    lack = "shows no cooking" if looks else "has no pictures"
    outcome = "so its steps are guesses from the pictures" if scenes else f"and it {lack}, so it has no steps"
    warn(f"{film.path}: {cause}, {outcome}; give its steps with --steps if you have them")


def _replace_steps(document: Document, rows: Sequence[dict[str, object]], name: str, basis: str) -> None:
    """Unless a person has corrected anything in the old ones."""
    if any(step._holds_corrections for step in document.steps):
        return
    steps = [Step() for _ in rows]
    for step, row in zip(steps, rows, strict=True):
        for field, value in row.items():
            fill(step, field, value, name, basis)
    fill(document, "steps", steps, name, basis)


def forget_guesses(document: Document) -> None:
    """A guess that a person has rewritten is no longer one."""
    for step in document.steps:
        if is_inferred(step, "guessed") and is_given(step, "text"):
            clear(step, "guessed")
