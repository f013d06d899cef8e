"""The order of the stages. Each fills what is missing or stale, and keeps what is given."""

import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext

from forestep.anticipation import known
from forestep.anticipation.plan import Horizon
from forestep.document import Document
from forestep.errors import ForestepWarning
from forestep.grounding.finding_it import Settings
from forestep.grounding.stage import ground_document
from forestep.language.details import add_details
from forestep.language.parsing import parse_document
from forestep.models import Models
from forestep.progress import Progress, silent
from forestep.provenance import fill, fingerprint, is_given, needs_work
from forestep.readers.pictures import FRAMES_A_STEP, Pictures
from forestep.vision.views import Views


def run(
    document: Document,
    models: Models,
    stages: Collection[str],
    horizon: Horizon | None = None,
    progress: Progress = silent,
) -> None:
    """Fill `document` in place."""
    if "ground" in stages:
        _check_film(document)  # before the slow work
    if "parse" in stages:
        progress("Reading the steps", 0, 1)
        parse_document(document, models.checkpoint("parser").name, lambda: models.parser)
        add_details(document)
        progress("Reading the steps", 1, 1)
    if "resolve" in stages:
        resolve(document, models, may_look="ground" in stages)
    if "ground" in stages:
        with _views(document, models, models.paper_settings("grounder")) as views:
            ground_document(document, models.grounder, views, progress)
    if "forecast" in stages:
        progress("Forecasting", 0, 1)
        _forecast(document, models, horizon or Horizon())
        progress("Forecasting", 1, 1)


def _forecast(document: Document, models: Models, horizon: Horizon) -> None:
    texts = [step.text for step in document.steps]
    if horizon.done is not None:
        if is_given(document, "forecast"):
            warnings.warn("the document's own forecast is kept; delete it to get one", ForestepWarning, stacklevel=2)
        else:
            basis = fingerprint(texts, [entity.origins for entity in document.entities], horizon)
            fill(document, "forecast", known.from_recipe(document, horizon), known.NAME, basis)
        return
    forecaster = models.forecaster
    # The film is opened only where it is needed, so a forecast from text works without it.
    looked_at = [step for step in document.steps if forecaster.looks_at(step)]
    with _views(document, models, None) if looked_at else nullcontext() as views:
        seen = [list(map(views.pictures.signature, views.pictures.of(step))) for step in looked_at] if views else []
        basis = fingerprint(document.title, document.ingredients, texts, seen, horizon)
        if needs_work(document, "forecast", forecaster.name, basis):
            fill(document, "forecast", forecaster.forecast(document, views, horizon), forecaster.name, basis)


def _check_film(document: Document) -> None:
    with Pictures(document) as pictures:
        if document.video and (film := pictures.film):
            document.video.width, document.video.height, document.video.duration = (
                film.width,
                film.height,
                film.duration,
            )
            untimed = sum(not pictures.of(step) for step in document.steps)
            if untimed:
                count = f"{untimed} of {len(document.steps)} steps"
                message = f"{film.path}: {count} have no times, and so get no boxes; subtitles would give them times"
                warnings.warn(message, ForestepWarning, stacklevel=2)


@contextmanager
def _views(document: Document, models: Models, settings: Settings | None) -> Iterator[Views]:
    with Pictures(document, settings.frames if settings else FRAMES_A_STEP) as pictures:
        yield models.views(pictures, settings)


def resolve(document: Document, models: Models, *, may_look: bool) -> None:
    entities, settings = document.entities, models.paper_settings("resolver")
    name = models.checkpoint("resolver").name
    looks = may_look and settings is not None and settings.feature_width > 0
    # The graph is decoded as a whole, so every reference rests on all of it.
    graph = [
        [number, action.id, action.verb, action.negated, action.meanwhile, action._essence("entities")]
        for number, step in enumerate(document.steps)
        for action in step.actions or []
    ]
    given = [entity.origins if is_given(entity, "reference") else None for entity in entities]
    basis = fingerprint(graph, given, looks and [[step.start, step.end] for step in document.steps])
    stale = [needs_work(entity, "reference", name, basis) for entity in entities]
    if not any(stale):
        return
    if looks:
        with _views(document, models, settings) as views:
            references = models.resolve(document, views)
    else:
        references = models.resolve(document, None)
    for entity, needed, reference in zip(entities, stale, references, strict=True):
        if needed:
            fill(entity, "reference", reference, name, basis)
