"""The stages that place steps in a film: `transcribe` finds them where none are given, and `align` times given ones."""

import warnings
from collections.abc import Collection, Sequence
from itertools import pairwise
from pathlib import Path

from forestep.alignment import by_pictures, by_speech
from forestep.alignment.by_pictures import Stretch
from forestep.alignment.looks import Look, look_through
from forestep.document import MAX_STEPS, Document, Step
from forestep.errors import ForestepWarning
from forestep.models import Models
from forestep.narration.instructions import Instruction
from forestep.progress import Progress
from forestep.provenance import clear, fill, fingerprint, is_given, is_inferred, needs_work, refill
from forestep.readers.downloads import chapter_steps
from forestep.readers.pictures import file_signature
from forestep.readers.video import Film
from forestep.wording import plural

ALIGNER = "aligner-1"
# Work goes on after it is announced: until the next step, or for this many seconds.
_LINGER = 30.0
# Speech that tells fewer of the steps than this is an introduction or a song, and would only mislead.
_ENOUGH_TOLD = 1 / 3
_SAMPLED_LOOKS = 8


def is_unplaced(document: Document, stages: Collection[str]) -> bool:
    """Whether either stage will open the film."""
    is_untimed = "align" in stages and any(map(_is_to_be_timed, document.steps))
    return is_untimed or ("transcribe" in stages and is_inferred(document, "steps"))


def find_steps(document: Document, models: Models, progress: Progress) -> None:
    """From what is said, or else from its chapters or what is seen. Steps that a person has edited are theirs."""
    if not is_inferred(document, "steps"):
        return
    if document.video is None or not Path(document.video.path).exists():
        if document.narration and not document.video:
            _find_spoken(document, models, None)
        return
    with Film(Path(document.video.path)) as film:
        _listen(document, film, models, progress)
        if _find_spoken(document, models, film):
            _judge_cooking(document, film, models, progress)
        elif chapters := chapter_steps(document):
            rows = [step.model_dump(exclude_unset=True) for step in chapters]
            if needs_work(document, "steps", "chapters", fingerprint(rows)):
                _replace_steps(document, rows, "chapters", fingerprint(rows))
            _judge_cooking(document, film, models, progress)
        else:
            _guess(document, film, models, progress)


def _listen(document: Document, film: Film, models: Models, progress: Progress) -> None:
    listener, basis = models.listener, fingerprint(file_signature(film.path))
    if needs_work(document, "narration", listener.name, basis):
        fill(document, "narration", listener.transcribe(film, progress), listener.name, basis)
        if document.narration and (language := document.narration.language) not in (None, "en"):
            outcome = "are a rough translation" if document.narration.words else "could not be made out"
            _warn(f"{film.path}: the language is {language!r}, and not English; its words {outcome}")


def _heard(document: Document, models: Models) -> list[Instruction]:
    words = document.narration.words if document.narration else []
    return models.narration.instructions(words)[:MAX_STEPS] if words else []


def _find_spoken(document: Document, models: Models, film: Film | None) -> bool:
    """Whether the steps are now the narrator's."""
    name, basis = models.checkpoint("narration").name, fingerprint(document.narration)
    if not needs_work(document, "steps", name, basis):
        return True
    heard = _heard(document, models)
    if film:
        heard = [instruction for instruction in heard if instruction.start < film.duration]
    elif not heard:
        _warn("the captions hold no instructions")
    if heard or not film:
        stretches = _until_the_next([(told.start, told.end) for told in heard], film.duration if film else None)
        rows = [
            {"text": told.text, "start": start, "end": end, "said": told.said}
            for told, (start, end) in zip(heard, stretches, strict=True)
        ]
        _replace_steps(document, rows, name, basis)
    return bool(heard)


def _until_the_next(spoken: Sequence[Stretch], duration: float | None) -> list[Stretch]:
    ends = [start for start, _ in spoken[1:]] + [duration or end for _, end in spoken[-1:]]
    return [(a, round(max(a, min(limit, b + _LINGER)), 2)) for (a, b), limit in zip(spoken, ends, strict=True)]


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
    _warn(f"{film.path}: {cause}, {outcome}; give its steps with --steps if you have them")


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


def time_steps(document: Document, models: Models, progress: Progress, *, may_listen: bool) -> None:
    """By speech where there is some, and by pictures in the gaps. Times that a person gave are fixed points."""
    steps = document.steps
    wanted = [at for at, step in enumerate(steps) if _is_to_be_timed(step)]
    if not wanted or document.video is None:
        return
    with Film(Path(document.video.path)) as film:
        if may_listen:
            _listen(document, film, models, progress)
        fixed = {at: _stretch(s) for at, s in enumerate(steps) if at not in wanted and (s.start, s.end) != (None, None)}
        texts = [step.text for step in steps]
        basis = fingerprint(texts, wanted, fixed, file_signature(film.path), document.narration, models.quality.glance)
        if not any(needs_work(steps[at], "shown", ALIGNER, basis) for at in wanted):
            return
        told = _told(document, wanted, fixed, models, film.duration)
        found = _fill_gaps(document, wanted, fixed, told, film, models, progress)
    for at in wanted:
        for field, value in zip(("start", "end"), found.get(at, (None, None)), strict=True):
            fill(steps[at], field, value, ALIGNER, basis)
        refill(steps[at], "shown", at in found, ALIGNER, basis)
        refill(steps[at], "said", " ".join(heard.said for heard in told.get(at, [])) or None, ALIGNER, basis)
    if len(wanted) > 2 * len(found):
        count = f"{len(wanted) - len(found)} of {plural(len(wanted), 'step')}"
        _warn(f"{film.path}: {count} could not be found in it; are these the steps of this film?")


def _is_to_be_timed(step: Step) -> bool:
    if not (step.text or "").strip() or (is_given(step, "shown") and step.shown is False):
        return False
    return all(
        not is_given(step, field) and (field not in step.inferred or step.inferred[field].by == ALIGNER)
        for field in ("start", "end")
    )


def _stretch(step: Step) -> Stretch:
    known = [time for time in (step.start, step.end) if time is not None]
    return known[0], known[-1]


def _told(
    document: Document, wanted: Sequence[int], fixed: dict[int, Stretch], models: Models, duration: float
) -> dict[int, list[Instruction]]:
    heard = [instruction for instruction in _heard(document, models) if instruction.start < duration]
    told: dict[int, list[Instruction]] = {}
    for run, (start, end), _ in _gaps(wanted, fixed, duration):
        if near := [instruction for instruction in heard if start <= instruction.start < end]:
            texts = [document.steps[at].text or "" for at in run]
            told |= {run[k]: own for k, own in by_speech.told_when(texts, near, models.narration.encoder).items()}
    return told if len(told) >= _ENOUGH_TOLD * len(wanted) else {}


def _gaps(
    wanted: Sequence[int], placed: dict[int, Stretch], duration: float
) -> list[tuple[list[int], Stretch, int | None]]:
    """Each run of steps with no place yet, the time that is left for it, and the placed step before it."""
    gaps = []
    for before, after in pairwise([None, *sorted(placed), None]):
        run = [at for at in wanted if (before is None or at > before) and (after is None or at < after)]
        start, end = 0 if before is None else placed[before][1], duration if after is None else placed[after][0]
        if run and min(end, duration) > start:
            gaps.append((run, (start, min(end, duration)), before))
    return gaps


def _fill_gaps(
    document: Document,
    wanted: Sequence[int],
    fixed: dict[int, Stretch],
    told: dict[int, list[Instruction]],
    film: Film,
    models: Models,
    progress: Progress,
) -> dict[int, Stretch]:
    spoken = {at: (own[0].start, own[-1].end) for at, own in told.items()}
    seen: dict[int, Stretch] = {}
    for run, (start, end), before in _gaps(wanted, fixed | spoken, film.duration):
        # The step that was just announced is still going on, and so competes for the first of the pictures.
        run = [before, *run] if before is not None and before in spoken else run
        if looks := look_through(film, start, end, models.quality.glance, models.matcher, progress):
            texts = [document.steps[at].text or "" for at in run]
            fit = by_pictures.Fit(texts, models.matcher, models.guesser.usual_picture)
            seen |= {run[k]: stretch for k, stretch in by_pictures.align(fit, len(run), looks).items()}
    placed = dict(sorted((seen | fixed | spoken).items()))
    lasting = dict(zip(placed, _until_the_next(list(placed.values()), film.duration), strict=True))
    return seen | {at: lasting[at] for at in spoken}


def _warn(message: str) -> None:
    warnings.warn(message, ForestepWarning, stacklevel=3)
