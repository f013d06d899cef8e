"""Finds where in a video the given steps are."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from forestep.backbones import hub
from forestep.backbones.image_text import ImageTextEncoder
from forestep.backbones.text import TextEncoder
from forestep.document import Document, Step
from forestep.errors import warn
from forestep.progress import Progress
from forestep.provenance import fill, fingerprint, needs_work, refill
from forestep.quality import Quality
from forestep.readers.pictures import file_signature
from forestep.readers.video import VideoReader
from forestep.stages.align import by_pictures, by_speech
from forestep.stages.base import Context
from forestep.stages.steps.instructions import Instruction, NarrationFilter
from forestep.stages.timing import ALIGNER, Stretch, is_to_be_timed, until_the_next
from forestep.vision.keyframes import keyframes_of
from forestep.vision.trellis import Floats
from forestep.wording import plural

_NAME = f"{ALIGNER}-1"
# Speech that tells fewer of the steps than this is an introduction or a song, and would only mislead.
_ENOUGH_TOLD = 1 / 3


@dataclass
class Align:
    narration: NarrationFilter
    text_encoder: TextEncoder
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
        texts, name = [step.text for step in steps], hub.stamped(_NAME, self.text_encoder.name, self.image_text.name)
        basis = fingerprint(
            texts, wanted, fixed, file_signature(video.path), document.narration, self.quality.frame_gap
        )
        if not any(needs_work(steps[at], "shown", name, basis) for at in wanted):
            return
        told = self._told(document, wanted, fixed, video.duration)
        found = self._fill_gaps(document, wanted, fixed, told, video, context.progress)
        for at in wanted:
            for field, value in zip(("start", "end"), found.get(at, (None, None)), strict=True):
                fill(steps[at], field, value, name, basis)
            refill(steps[at], "shown", at in found, name, basis)
            refill(steps[at], "said", " ".join(heard.said for heard in told.get(at, [])) or None, name, basis)
        if len(wanted) > 2 * len(found):
            count = f"{len(wanted) - len(found)} of {plural(len(wanted), 'step')}"
            warn(f"{video.path}: {count} could not be found in it; are these the steps of this video?")

    def _told(
        self, document: Document, wanted: Sequence[int], fixed: dict[int, Stretch], duration: float
    ) -> dict[int, list[Instruction]]:
        heard = [
            instruction
            for instruction in self.narration.instructions(document.narration)
            if instruction.start < duration
        ]
        told: dict[int, list[Instruction]] = {}
        for run, (start, end), _ in _gaps(wanted, fixed, duration):
            if near := [instruction for instruction in heard if start <= instruction.start < end]:
                texts = [document.steps[at].text or "" for at in run]
                told |= {run[k]: own for k, own in by_speech.told_when(texts, near, self.text_encoder).items()}
        return told if len(told) >= _ENOUGH_TOLD * len(wanted) else {}

    def _fill_gaps(
        self,
        document: Document,
        wanted: Sequence[int],
        fixed: dict[int, Stretch],
        told: dict[int, list[Instruction]],
        video: VideoReader,
        progress: Progress,
    ) -> dict[int, Stretch]:
        spoken = {at: (own[0].start, own[-1].end) for at, own in told.items()}
        seen: dict[int, Stretch] = {}
        for run, (start, end), before in _gaps(wanted, fixed | spoken, video.duration):
            # The step that was just announced is still going on, and so competes for the first of the pictures.
            run = [before, *run] if before is not None and before in spoken else run
            if keyframes := keyframes_of(video, start, end, self.quality.frame_gap, self.image_text, progress):
                texts = [document.steps[at].text or "" for at in run]
                fit = by_pictures.Fit(texts, self.image_text, self.usual_picture)
                seen |= {run[k]: stretch for k, stretch in by_pictures.align(fit, len(run), keyframes).items()}
        placed = dict(sorted((seen | fixed | spoken).items()))
        lasting = dict(zip(placed, until_the_next(list(placed.values()), video.duration), strict=True))
        return seen | {at: lasting[at] for at in spoken}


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
