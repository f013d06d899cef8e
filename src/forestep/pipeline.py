"""The order of the stages. Each fills what is missing or stale, and keeps what is given."""

import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from forestep import foresight
from forestep.anticipation import known
from forestep.anticipation.plan import Horizon
from forestep.document import Document
from forestep.errors import ForestepWarning
from forestep.grounding.finding_it import Settings
from forestep.grounding.stage import ground_document
from forestep.language.details import add_details
from forestep.language.inventory import add_states
from forestep.language.parsing import parse_document
from forestep.models import Models
from forestep.progress import Progress, silent
from forestep.provenance import clear, fill, fingerprint, is_given, is_inferred, needs_work
from forestep.readers.pictures import FRAMES_A_STEP, Pictures
from forestep.timeline.finding import find_steps, forget_guesses
from forestep.timeline.timing import is_to_be_timed, time_steps
from forestep.vision.views import Views

_MOST_FORECASTS = 100


def run(
    document: Document,
    models: Models,
    stages: Collection[str],
    horizon: Horizon | None = None,
    progress: Progress = silent,
    *,
    needs_graph: bool = True,
    each_step: bool = False,
) -> None:
    """Fill `document` in place. Unless it `needs_graph`, a backbone that cannot be had costs only a warning."""
    may_look = "ground" in stages
    has_film = document.video is not None and Path(document.video.path).exists()
    if may_look or (has_film and _is_unplaced(document, stages)):
        _check_film(document, check_times=may_look)  # before the slow work
    if "transcribe" in stages:
        find_steps(document, models, progress)
    forget_guesses(document)
    if "align" in stages and has_film:
        time_steps(document, models, progress, may_listen="transcribe" in stages)
    if may_look:
        _warn_of_untimed(document)
    if not needs_graph and models.why_no_graph:
        warnings.warn(f"the forecast comes unparsed: {models.why_no_graph}", ForestepWarning, stacklevel=2)
        stages = set(stages) - {"parse", "resolve"}
    if "parse" in stages:
        progress("Reading the steps", 0, 1)
        parse_document(document, models.checkpoint("parser").name, lambda: models.parser)
        add_details(document)
        progress("Reading the steps", 1, 1)
    if "resolve" in stages:
        resolve(document, models, may_look=may_look)
        add_states(document)
    with _views(document, models, models.paper_settings("grounder")) if may_look else nullcontext() as views:
        if views:
            ground_document(document, models.grounder, views, progress)
        if "forecast" in stages and _can_forecast(document, models):
            progress("Forecasting", 0, 1)
            _forecast(document, models, horizon or Horizon())
            understand_forecast(document, models, stages, views)
            if each_step:
                _forecast_each_step(document, models, progress)
            progress("Forecasting", 1, 1)


def _is_unplaced(document: Document, stages: Collection[str]) -> bool:
    """Whether `transcribe` or `align` will open the film."""
    is_untimed = "align" in stages and any(map(is_to_be_timed, document.steps))
    return is_untimed or ("transcribe" in stages and is_inferred(document, "steps"))


def _can_forecast(document: Document, models: Models) -> bool:
    """The shipped forecaster would write a recipe for any film at all."""
    has_no_steps = is_inferred(document, "steps") and not document.steps
    if not has_no_steps and (document.shows_cooking is not False or models.has_own_forecaster):
        return True
    if document.steps:
        warnings.warn("the film does not look like cooking, so there is no forecast", ForestepWarning, stacklevel=2)
    if is_inferred(document, "forecast"):
        clear(document, "forecast")
    return False


def understand_forecast(document: Document, models: Models, stages: Collection[str], views: Views | None) -> None:
    """A forecast of the recipe's own steps points at them, and one that a person wrote is left as it is."""
    forecast, stamp = document.forecast, document.inferred.get("forecast")
    if forecast is None or stamp is None or stamp.by == known.NAME or "parse" not in stages:
        return
    foresight.parse_forecast(document, forecast, models)
    if "resolve" in stages:
        foresight.resolve_forecast(document, forecast, models)
        foresight.ground_forecast(document, forecast, views)


def _forecast(document: Document, models: Models, horizon: Horizon) -> None:
    texts = [step.text for step in document.steps]
    if horizon.done is not None:
        if is_given(document, "forecast"):
            warnings.warn("the document's own forecast is kept; delete it to get one", ForestepWarning, stacklevel=2)
        else:
            basis = fingerprint(texts, [entity.origins for entity in document.entities], horizon)
            fill(document, "forecast", known.from_recipe(document, horizon), known.NAME, basis)
        return
    forecaster, old = models.forecaster, document.forecast
    if old and any(step._holds_corrections for step in (*old.steps, *old.alternatives)):
        return
    # The film is opened only where it is needed, so a forecast from text works without it.
    looked_at = [step for step in document.steps if forecaster.looks_at(step)]
    with _views(document, models, None) if looked_at else nullcontext() as views:
        seen = [list(map(views.pictures.signature, views.pictures.of(step))) for step in looked_at] if views else []
        basis = fingerprint(document.title, document.ingredients, texts, seen, horizon)
        if needs_work(document, "forecast", forecaster.name, basis):
            fill(document, "forecast", forecaster.forecast(document, views, horizon), forecaster.name, basis)


def _forecast_each_step(document: Document, models: Models, progress: Progress) -> None:
    """From the text up to there, and nothing after it."""
    forecaster, basis = models.forecaster, fingerprint(document.title, document.ingredients)
    for at, step in enumerate(document.steps[:_MOST_FORECASTS]):
        basis = fingerprint(basis, step.text)
        if step.text and at + 1 < len(document.steps) and needs_work(step, "forecast", forecaster.name, basis):
            progress("Forecasting", at, len(document.steps))
            so_far = document.model_copy(update={"steps": document.steps[: at + 1]})
            fill(step, "forecast", forecaster.forecast(so_far, None, Horizon()), forecaster.name, basis)


def _check_film(document: Document, *, check_times: bool) -> None:
    with Pictures(document if check_times else document.model_copy(update={"steps": []})) as pictures:
        if (video := document.video) and (film := pictures.film):
            if film.promised:
                cause = f"it stops at {film.duration:.1f} s of {film.promised:.1f} s; what is whole has been used"
                warnings.warn(f"{film.path}: the film is cut off: {cause}", ForestepWarning, stacklevel=2)
            video.duration = film.duration
            if film.has_picture:
                video.width, video.height = film.width, film.height


def _warn_of_untimed(document: Document) -> None:
    untimed = sum(s.start is None and s.end is None and not s.images and s.shown is None for s in document.steps)
    if document.video and untimed:
        message = f"{document.video.path}: {untimed} of {len(document.steps)} steps have no times, and so get no boxes"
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
