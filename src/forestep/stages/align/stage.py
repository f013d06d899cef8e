"""Finds where in a video the given steps are."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from forestep.backbones import hub
from forestep.backbones.image_text import ImageTextEncoder
from forestep.document import Document, Step
from forestep.errors import warn
from forestep.progress import Progress
from forestep.provenance import fill, fingerprint, needs_work, refill
from forestep.quality import Quality
from forestep.readers.pictures import file_signature
from forestep.readers.video import VideoReader
from forestep.stages.align import by_pictures, by_speech
from forestep.stages.base import Context
from forestep.stages.steps.clauses import Clause
from forestep.stages.steps.evidence import as_evidence, stream
from forestep.stages.steps.segmenter import Segmenter
from forestep.stages.timing import ALIGNER, Stretch, is_to_be_timed
from forestep.vision.keyframes import keyframes_of
from forestep.vision.trellis import Floats
from forestep.wording import plural

# Speech that tells fewer of the steps than this is an introduction or a song, and would only mislead.
_ENOUGH_TOLD = 1 / 3


@dataclass
class Align:
    segmenter: Segmenter
    image_text: ImageTextEncoder
    usual_picture: Floats | None
    quality: Quality

    def run(self, document: Document, context: Context) -> None:
        """By speech where there is some, and by pictures in the gaps. Times that a person gave are fixed points."""
        steps = document.steps
        wanted = [at for at, step in enumerate(steps) if is_to_be_timed(step)]
        if not (wanted and context.has_video and (video := context.video())):
            return
        fixed = {at: _stretch(s) for at, s in enumerate(steps) if at not in wanted and (s.start, s.end) != (None, None)}
        texts, name = (
            [step.text for step in steps],
            hub.stamped(f"{ALIGNER}+{self.segmenter.name}", self.image_text.name),
        )
        basis = fingerprint(
            texts,
            wanted,
            fixed,
            file_signature(video.path),
            document.narration,
            document.screen_text,
            self.quality.frame_gap,
        )
        if not any(needs_work(steps[at], "shown", name, basis) for at in wanted):
            return
        told = self._told(document, wanted, fixed, video.duration, context.progress)
        found = self._fill_gaps(document, wanted, fixed, told, video, context.progress)
        for at in wanted:
            for field, value in zip(("start", "end"), found.get(at, (None, None)), strict=True):
                fill(steps[at], field, value, name, basis)
            refill(steps[at], "shown", at in found, name, basis)
            evidence = as_evidence([piece for clause in told.get(at, []) for piece in clause.pieces])
            refill(
                steps[at], "said", next((item.text for item in evidence if item.source == "speech"), None), name, basis
            )
            refill(steps[at], "evidence", evidence or None, name, basis)
        if len(wanted) > 2 * len(found):
            count = f"{len(wanted) - len(found)} of {plural(len(wanted), 'step')}"
            warn(f"{video.path}: {count} could not be found in it; are these the steps of this video?")

    def _told(
        self, document: Document, wanted: Sequence[int], fixed: dict[int, Stretch], duration: float, progress: Progress
    ) -> dict[int, Sequence[Clause]]:
        heard = self.segmenter.clauses(
            [piece for piece in stream(document) if piece.start < duration], duration, progress
        )
        told: dict[int, Sequence[Clause]] = {}
        for run, (start, end), _ in _gaps(wanted, fixed, duration):
            if near := [clause for clause in heard if start <= clause.start < end]:
                texts = [document.steps[at].text or "" for at in run]
                told |= {run[k]: own for k, own in by_speech.told_when(texts, near, self.segmenter).items()}
        return told if len(told) >= _ENOUGH_TOLD * len(wanted) else {}

    def _fill_gaps(
        self,
        document: Document,
        wanted: Sequence[int],
        fixed: dict[int, Stretch],
        told: dict[int, Sequence[Clause]],
        video: VideoReader,
        progress: Progress,
    ) -> dict[int, Stretch]:
        spoken = {at: (own[0].start, own[-1].said_until) for at, own in told.items()}
        seen: dict[int, Stretch] = {}
        for run, (start, end), before in _gaps(wanted, fixed | spoken, video.duration):
            # The step that was just announced is still going on, and so competes for the first of the pictures.
            run = [before, *run] if before is not None and before in spoken else run
            if keyframes := keyframes_of(video, start, end, self.quality.frame_gap, self.image_text, progress):
                texts = [document.steps[at].text or "" for at in run]
                fit = by_pictures.Fit(texts, self.image_text, self.usual_picture)
                seen |= {run[k]: stretch for k, stretch in by_pictures.align(fit, len(run), keyframes).items()}
        placed = dict(sorted((seen | fixed | spoken).items()))
        limits = dict(zip(placed, [*(start for start, _ in list(placed.values())[1:]), video.duration], strict=False))
        lasting = {at: (own[0].start, max(own[0].start, min(own[-1].end, limits[at]))) for at, own in told.items()}
        return seen | {at: (round(start, 2), round(end, 2)) for at, (start, end) in lasting.items()}


def _stretch(step: Step) -> Stretch:
    known = [time for time in (step.start, step.end) if time is not None]
    return known[0], known[-1]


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
