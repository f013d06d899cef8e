"""Gives a document its forecast, with a graph and boxes of its own."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from forestep.document import Document, Forecast, Problem, Step
from forestep.errors import warn
from forestep.horizon import Horizon
from forestep.provenance import clear, fill, fingerprint, is_given, is_inferred, needs_work
from forestep.stages.base import Context
from forestep.stages.check.cooking import Cooking
from forestep.stages.check.stage import is_checkable
from forestep.stages.forecast import known
from forestep.stages.forecast.graph import ground_forecast, parse_forecast, resolve_forecast
from forestep.stages.forecast.judge import Judge
from forestep.stages.parse.parser import Parser
from forestep.stages.resolve.stage import Resolver
from forestep.vision.encoded import EncodedPictures, Vision
from forestep.wording import is_off_topic

_MOST_FORECASTS = 100
NOT_COOKING = "This does not read as cooking, and the forecaster knows nothing else."


class Forecaster(Protocol):
    name: str
    only_cooking: bool  # it would write a recipe for any video at all

    @property
    def vision(self) -> Vision | None:
        """How it sees the pictures, if it has a way of its own."""

    def looks_at(self, step: Step) -> bool:
        """Whether it would use the step's pictures."""

    def forecast(self, document: Document, encoded: EncodedPictures | None, horizon: Horizon) -> Forecast: ...


@runtime_checkable
class Searcher(Protocol):
    """A forecaster that can keep to the checks. Any other is only held to them afterwards."""

    def search(
        self, document: Document, encoded: EncodedPictures | None, horizon: Horizon, judge: Judge
    ) -> Forecast: ...


@dataclass
class Anticipate:
    forecaster: Forecaster
    parser: Parser
    resolver: Resolver
    vision: Vision
    cooking: Cooking

    def run(self, document: Document, context: Context) -> None:
        if not self._can_forecast(document):
            return
        context.progress("Forecasting", 0, 1)
        if context.horizon.done is None:
            self._forecast(document, context)
        else:
            _from_recipe(document, context.horizon)
        self._add_graph(document, context)
        if context.each_step:
            self._forecast_each_step(document, context)
        context.progress("Forecasting", 1, 1)

    def _can_forecast(self, document: Document) -> bool:
        has_no_steps = is_inferred(document, "steps") and not document.steps
        if not has_no_steps and not (document.shows_cooking is False and self.forecaster.only_cooking):
            return True
        if document.steps:
            warn("the video does not look like cooking, so there is no forecast")
        if is_inferred(document, "forecast"):
            clear(document, "forecast")
        return False

    def _forecast(self, document: Document, context: Context) -> None:
        forecaster, old = self.forecaster, document.forecast
        if old and any(step._holds_corrections for step in (*old.steps, *old.alternatives)):
            return
        # The video is opened only where it is needed, so a forecast from text works without it.
        looked_at = [step for step in document.steps if forecaster.looks_at(step)]
        encoded = context.encoded(forecaster.vision or self.vision) if looked_at else None
        seen = [list(map(encoded.pictures.signature, encoded.pictures.of(s))) for s in looked_at] if encoded else []
        texts = [step.text for step in document.steps]
        has_graph = {"parse", "resolve"} <= set(context.stages)
        graph = has_graph and [self.cooking.name, [entity.origins for entity in document.entities]]
        basis = fingerprint(document.title, document.ingredients, texts, seen, context.horizon, graph)
        if needs_work(document, "forecast", forecaster.name, basis):
            forecast = self._checked(document, encoded, context.horizon) if has_graph else None
            forecast = forecast or forecaster.forecast(document, encoded, context.horizon)
            fill(document, "forecast", forecast, forecaster.name, basis)
        if document.forecast and is_off_topic(document.forecast):
            warn("the steps do not read as cooking, and the forecaster knows nothing else; do not follow its forecast")

    def _checked(self, document: Document, encoded: EncodedPictures | None, horizon: Horizon) -> Forecast | None:
        """None where the checks have nothing to say."""
        forecaster = self.forecaster
        if not document.shows_cooking and self.cooking.is_another_trade(document):
            if not forecaster.only_cooking:
                return None
            forecast = forecaster.forecast(document, encoded, horizon)
            forecast.problems = [Problem(kind="not_cooking", message=NOT_COOKING)]
            return forecast
        if not is_checkable(document):
            return None
        judge = Judge(document, self.cooking.words, self.parser, self.resolver)
        if isinstance(forecaster, Searcher):
            forecast = forecaster.search(document, encoded, horizon, judge)
        else:
            forecast = forecaster.forecast(document, encoded, horizon)
        judge.mark(forecast, is_whole=horizon.until_done)
        return forecast

    def _add_graph(self, document: Document, context: Context) -> None:
        """A forecast of the recipe's own steps points at them, and one that a person wrote is left as it is."""
        forecast, stamp = document.forecast, document.inferred.get("forecast")
        if forecast is None or stamp is None or stamp.by == known.NAME or "parse" not in context.stages:
            return
        parse_forecast(document, forecast, self.parser)
        if "resolve" in context.stages:
            resolve_forecast(document, forecast, self.resolver)
            ground_forecast(document, forecast, context.encoded(self.vision) if "ground" in context.stages else None)

    def _forecast_each_step(self, document: Document, context: Context) -> None:
        """From the text up to there, and nothing after it."""
        forecaster, basis = self.forecaster, fingerprint(document.title, document.ingredients)
        for at, step in enumerate(document.steps[:_MOST_FORECASTS]):
            basis = fingerprint(basis, step.text)
            if step.text and at + 1 < len(document.steps) and needs_work(step, "forecast", forecaster.name, basis):
                context.progress("Forecasting", at, len(document.steps))
                so_far = document.model_copy(update={"steps": document.steps[: at + 1]})
                fill(step, "forecast", forecaster.forecast(so_far, None, Horizon()), forecaster.name, basis)


def _from_recipe(document: Document, horizon: Horizon) -> None:
    if is_given(document, "forecast"):
        warn("the document's own forecast is kept; delete it to get one")
        return
    basis = fingerprint([step.text for step in document.steps], [step.after for step in document.steps], horizon)
    fill(document, "forecast", known.from_recipe(document, horizon), known.NAME, basis)
