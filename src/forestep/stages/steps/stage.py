"""Finds a video's steps where none are given."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from forestep.document import Document, Step
from forestep.errors import warn
from forestep.progress import Progress
from forestep.provenance import fill, fingerprint, is_given, is_inferred, needs_work, refill
from forestep.quality import Quality
from forestep.readers.downloads import makers_steps
from forestep.readers.pictures import file_signature
from forestep.readers.video import VideoReader
from forestep.stages.base import Context
from forestep.stages.steps.guesser import Guesser
from forestep.stages.steps.instructions import NarrationFilter
from forestep.stages.timing import until_the_next
from forestep.vision.keyframes import Keyframe, keyframes_of

_SAMPLED_FRAMES = 8


@dataclass
class FindSteps:
    narration: NarrationFilter
    guesser: Guesser
    quality: Quality

    def run(self, document: Document, context: Context) -> None:
        """From what is said, or else written by its maker, or else seen. Steps that a person has edited are theirs."""
        if not is_inferred(document, "steps"):
            return
        if not (context.has_video and (video := context.video())):
            if document.narration and not document.video:
                self._find_spoken(document, None)
        elif self._find_spoken(document, video):
            self._judge_cooking(document, video, context.progress)
        elif written := makers_steps(document):
            rows = [step.model_dump(exclude_unset=True) for step in written]
            if needs_work(document, "steps", "chapters", fingerprint(rows)):
                _replace_steps(document, rows, "chapters", fingerprint(rows))
            self._judge_cooking(document, video, context.progress)
        else:
            self._guess(document, video, context.progress)

    def _find_spoken(self, document: Document, video: VideoReader | None) -> bool:
        """Whether the steps are now the narrator's."""
        name, basis = self.narration.name, fingerprint(document.narration)
        if not needs_work(document, "steps", name, basis):
            return True
        heard = self.narration.instructions(document.narration)
        if video:
            heard = [instruction for instruction in heard if instruction.start < video.duration]
        elif not heard:
            warn("the captions hold no instructions")
        if heard or not video:
            stretches = until_the_next([(told.start, told.end) for told in heard], video.duration if video else None)
            rows = [
                {"text": told.text, "start": start, "end": end, "said": told.said}
                for told, (start, end) in zip(heard, stretches, strict=True)
            ]
            _replace_steps(document, rows, name, basis)
        return bool(heard)

    def _judge_cooking(self, document: Document, video: VideoReader, progress: Progress) -> None:
        guesser, basis = self.guesser, fingerprint(file_signature(video.path))
        if video.has_picture and needs_work(document, "shows_cooking", guesser.name, basis):
            progress("Looking through the video", 0, 1)
            edges = [video.duration * k / _SAMPLED_FRAMES for k in range(_SAMPLED_FRAMES + 1)]
            pictures = guesser.image_text.pictures(
                [video.frame_at(video.quick_moment(*part)) for part in pairwise(edges)]
            )
            keyframes = [Keyframe(0, 1, picture) for picture in pictures.double().numpy()]
            fill(document, "shows_cooking", guesser.shows_cooking(keyframes), guesser.name, basis)

    def _guess(self, document: Document, video: VideoReader, progress: Progress) -> None:
        guesser, signature = self.guesser, file_signature(video.path)
        insisted = is_given(document, "shows_cooking") and document.shows_cooking
        basis = fingerprint(signature, document.narration, self.quality.frame_gap, insisted)
        if not needs_work(document, "steps", guesser.name, basis):
            return
        keyframes = keyframes_of(video, 0, video.duration, self.quality.frame_gap, guesser.image_text, progress)
        if keyframes:
            refill(document, "shows_cooking", guesser.shows_cooking(keyframes), guesser.name, fingerprint(signature))
        scenes = guesser.scenes(keyframes) if document.shows_cooking else []
        _replace_steps(document, [{**vars(scene), "guessed": True} for scene in scenes], guesser.name, basis)
        silence = "its sound cannot be heard" if video.has_unknown_sound else "it has no sound"
        cause = "no instructions are spoken" if video.has_sound else silence
        lack = "shows no cooking" if keyframes else "has no pictures"
        outcome = "so its steps are guesses from the pictures" if scenes else f"and it {lack}, so it has no steps"
        warn(f"{video.path}: {cause}, {outcome}; give its steps with --steps if you have them")


def _replace_steps(document: Document, rows: Sequence[dict[str, object]], name: str, basis: str) -> None:
    """Unless a person has corrected anything in the old ones."""
    if any(step._holds_corrections for step in document.steps):
        return
    steps = [Step() for _ in rows]
    for step, row in zip(steps, rows, strict=True):
        for field, value in row.items():
            fill(step, field, value, name, basis)
    fill(document, "steps", steps, name, basis)
