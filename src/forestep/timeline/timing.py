"""The `align` stage: finds where in a film the given steps are."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from forestep.alignment import by_pictures, by_speech
from forestep.alignment.by_pictures import Stretch
from forestep.alignment.looks import look_through
from forestep.document import Document, Step
from forestep.models import Models
from forestep.narration.instructions import Instruction
from forestep.progress import Progress
from forestep.provenance import fill, fingerprint, is_given, needs_work, refill
from forestep.readers.pictures import file_signature
from forestep.readers.video import Film
from forestep.timeline.hearing import instructions_of, listen, until_the_next, warn
from forestep.wording import plural

ALIGNER = "aligner-1"
# Speech that tells fewer of the steps than this is an introduction or a song, and would only mislead.
_ENOUGH_TOLD = 1 / 3


def time_steps(document: Document, models: Models, progress: Progress, *, may_listen: bool) -> None:
    """By speech where there is some, and by pictures in the gaps. Times that a person gave are fixed points."""
    steps = document.steps
    wanted = [at for at, step in enumerate(steps) if is_to_be_timed(step)]
    if not wanted or document.video is None:
        return
    with Film(Path(document.video.path)) as film:
        if may_listen:
            listen(document, film, models, progress)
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
        warn(f"{film.path}: {count} could not be found in it; are these the steps of this film?")


def is_to_be_timed(step: Step) -> bool:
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
    heard = [instruction for instruction in instructions_of(document, models) if instruction.start < duration]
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
    lasting = dict(zip(placed, until_the_next(list(placed.values()), film.duration), strict=True))
    return seen | {at: lasting[at] for at in spoken}
