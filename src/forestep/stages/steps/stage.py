"""Finds a video's steps where none are given: gathers the evidence, cuts it up, writes each part and checks it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from forestep.backbones.language_model import Chat
from forestep.document import MAX_STEPS, Document, Step
from forestep.errors import warn
from forestep.progress import Progress
from forestep.provenance import fill, fingerprint, is_given, is_inferred, needs_work, refill
from forestep.quality import Quality
from forestep.readers.downloads import makers_steps
from forestep.readers.pictures import file_signature
from forestep.readers.video import VideoReader
from forestep.stages.base import Context
from forestep.stages.steps import labels, recipe
from forestep.stages.steps.draft import Writer
from forestep.stages.steps.evidence import stream
from forestep.stages.steps.guesser import Guesser
from forestep.stages.steps.ingredients import ingredients_of
from forestep.stages.steps.passages import excerpts, thresholds_for
from forestep.stages.steps.rewriting import rewrite
from forestep.stages.steps.segmenter import Segmenter, segments
from forestep.stages.steps.writing import Written, write
from forestep.vision.keyframes import keyframes_of

_SAMPLED_FRAMES = 8
Row = dict[str, object]


@dataclass
class FindSteps:
    segmenter: Segmenter
    writer: Writer
    rewriter: Chat | None
    guesser: Guesser
    quality: Quality
    is_another_trade: Callable[[Document], bool]

    def run(self, document: Document, context: Context) -> None:
        """Steps that a person has edited are theirs, and so is the recipe round them."""
        if not is_inferred(document, "steps") or any(step._holds_corrections for step in document.steps):
            return
        video = context.video() if context.has_video else None
        if not video and (document.video or not document.narration):
            return
        name = "+".join(model.name for model in (self.segmenter, self.writer, self.rewriter) if model)
        basis = fingerprint(
            [
                document.narration,
                document.screen_text,
                document.chapters,
                document.description,
                _makers_words(document),
            ],
            video and [file_signature(video.path), self.quality.frame_gap],
            is_given(document, "shows_cooking") and document.shows_cooking,
        )
        if not needs_work(document, "steps", name, basis):
            return
        rows, written, was_reached = self._write(document, video, context.progress)
        if video and not rows and not makers_steps(document):
            rows = self._guess(document, video, context.progress)
        elif video:
            rows = rows or [step.model_dump(exclude_unset=True) for step in makers_steps(document)]
            self._judge_cooking(document, video, context.progress)
        elif not rows:
            warn("the captions hold no instructions")
        if not was_reached:
            name += "-failed"  # so that the next run asks the language model again
        _fill_recipe(document, rows[:MAX_STEPS], written, name, basis)
        if not is_given(document, "ingredients"):
            is_a_recipe = rows and (document.shows_cooking or not self.is_another_trade(document))
            found = dict(list(ingredients_of(written).items())[:MAX_STEPS]) if is_a_recipe else {}
            fill(document, "ingredients", list(found) or None, name, basis)
            refill(document, "ingredient_evidence", found or None, name, basis)

    def _write(
        self, document: Document, video: VideoReader | None, progress: Progress
    ) -> tuple[list[Row], list[Written], bool]:
        """And whether any language model could be reached."""

        @cache
        def vessel_at(time: float) -> str | None:
            return self.guesser.vessel(video.frame_at(time)) if video and video.has_picture else None

        pieces = [piece for piece in stream(document) if not video or piece.start < video.duration]
        if all(piece.source == "chapter" for piece in pieces):
            return [], [], True
        clauses = self.segmenter.clauses(pieces, video.duration if video else None, progress)
        clauses = labels.by_vessel(clauses, vessel_at)
        spans = segments(clauses, self.segmenter.network.spans(clauses))
        chosen, given = excerpts(clauses, spans, vessel_at), _makers_words(document)
        written = write(chosen, thresholds_for(clauses), self.writer, given, progress)
        scenes, was_reached = [], True
        if self.rewriter and not labels.only_labels(written):
            written, was_reached = rewrite(written, [own.passage for own in chosen], self.rewriter, given, progress)
        elif video and labels.only_labels(written):
            gap, image_text = self.quality.frame_gap, self.guesser.image_text
            first = gap * (min(part.pieces[0].start for part in written if part.draft.commands) // gap)
            keyframes = keyframes_of(video, first, video.duration, gap, image_text, progress)
            scenes = labels.unlabelled_cooking(written, keyframes, self.guesser)
        return recipe.steps_of(written, clauses, spans, scenes), written, was_reached

    def _judge_cooking(self, document: Document, video: VideoReader, progress: Progress) -> None:
        guesser, basis = self.guesser, fingerprint(file_signature(video.path))
        if video.has_picture and needs_work(document, "shows_cooking", guesser.name, basis):
            progress("Looking through the video", 0, 1)
            edges = [video.duration * k / _SAMPLED_FRAMES for k in range(_SAMPLED_FRAMES + 1)]
            parts = sorted(pairwise(edges), key=lambda part: abs(sum(part) - video.duration))  # the ends are often talk
            frames = (video.frame_at(video.quick_moment(*part)) for part in parts)
            fill(document, "shows_cooking", guesser.enough_cooking(frames, len(parts)), guesser.name, basis)

    def _guess(self, document: Document, video: VideoReader, progress: Progress) -> list[Row]:
        guesser, basis = self.guesser, fingerprint(file_signature(video.path))
        keyframes = keyframes_of(video, 0, video.duration, self.quality.frame_gap, guesser.image_text, progress)
        if keyframes:
            refill(document, "shows_cooking", guesser.shows_cooking(keyframes), guesser.name, basis)
        scenes = guesser.scenes(keyframes) if document.shows_cooking else []
        silence = "its sound cannot be heard" if video.has_unknown_sound else "it has no sound"
        cause = "no instructions are spoken or shown" if video.has_sound else silence
        lack = "shows no cooking" if keyframes else "has no pictures"
        outcome = "so its steps are guesses from the pictures" if scenes else f"and it {lack}, so it has no steps"
        warn(f"{video.path}: {cause}, {outcome}; give its steps with --steps if you have them")
        return [{**vars(scene), "guessed": True} for scene in scenes]


def _makers_words(document: Document) -> str:
    title = document.title if is_given(document, "title") else None
    listed = document.ingredients if is_given(document, "ingredients") else None
    return " ".join([title or "", *(listed or [])])[:2_000]


def _fill_recipe(document: Document, rows: Sequence[Row], written: Sequence[Written], name: str, basis: str) -> None:
    steps = [Step() for _ in rows]
    for step, row in zip(steps, rows, strict=True):
        for field, value in row.items():
            fill(step, field, value, name, basis)
    fill(document, "steps", steps, name, basis)
    refill(document, "title", recipe.title_of(written), name, basis)
    refill(document, "servings", recipe.servings_of(written), name, basis)
    refill(document, "total_time", recipe.total_time_of(written), name, basis)
