"""The order of the stages, and the models that each is handed."""

from collections.abc import Callable, Collection
from contextlib import closing

from forestep.document import Document
from forestep.horizon import Horizon
from forestep.models import Models
from forestep.progress import Progress, pulse, pulsing, silent
from forestep.stages import StageName
from forestep.stages.align.stage import Align
from forestep.stages.base import Context, Stage
from forestep.stages.check.stage import Check
from forestep.stages.forecast.stage import Anticipate
from forestep.stages.ground.stage import Ground
from forestep.stages.parse.stage import Parse
from forestep.stages.resolve.stage import Resolve
from forestep.stages.steps.stage import FindSteps
from forestep.stages.transcribe.stage import Transcribe

# Each stage, under the name that skips it.
STAGES: list[tuple[StageName, Callable[[Models], Stage]]] = [
    (StageName.transcribe, lambda m: Transcribe(m.transcriber, m.text_reader, m.cache, m.quality, m.loaders)),
    (
        StageName.transcribe,
        lambda m: FindSteps(m.segmenter, m.writer, m.rewriter, m.guesser, m.quality, m.cooking.is_another_trade),
    ),
    (StageName.align, lambda m: Align(m.segmenter, m.image_text, m.usual_picture, m.quality)),
    (StageName.parse, lambda m: Parse(m.parser)),
    (StageName.resolve, lambda m: Resolve(m.resolver)),
    (StageName.ground, lambda m: Ground(m.grounder)),
    (StageName.check, lambda m: Check(m.cooking)),
    (StageName.forecast, lambda m: Anticipate(m.forecaster, m.parser, m.resolver, m.vision, m.cooking)),
]


def run(
    document: Document,
    models: Models,
    stages: Collection[str],
    horizon: Horizon | None = None,
    progress: Progress = silent,
    *,
    each_step: bool = False,
) -> None:
    """Fill `document` in place."""
    document._forget_rewritten_guesses()
    with (
        pulsing(progress) as report,
        closing(Context(document, stages, report, horizon or Horizon(), each_step)) as context,
    ):
        if StageName.ground in stages and (video := context.video()):
            video.check_times(document.steps)  # before the slow work
        for name, build in STAGES:
            if name in stages:
                pulse()
                build(models).run(document, context)
