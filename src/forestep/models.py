"""The models behind the stages. Each is loaded when it is first needed, so a job pays only for what it uses."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path

from forestep import backbones
from forestep.alignment.guesser import Guesser
from forestep.anticipation.forecaster import Forecaster
from forestep.anticipation.plan import Anticipator
from forestep.anticipation.zero_shot_forecaster import ZeroShotForecaster
from forestep.checkpoints import SHIPPED, Checkpoint, read_checkpoint
from forestep.document import Document, Reference
from forestep.errors import ModelError
from forestep.grounding.finding_it import FindingIt, Settings
from forestep.grounding.grounder import DefaultGrounder
from forestep.grounding.stage import Grounder
from forestep.language.encoder import TextEncoder
from forestep.language.parser import Parser
from forestep.language.resolver import Resolver
from forestep.narration.instructions import NarrationFilter
from forestep.narration.listener import Listener
from forestep.quality import quality_of
from forestep.readers.pictures import Pictures
from forestep.vision.cache import FeatureCache
from forestep.vision.detector import Detector
from forestep.vision.matcher import Matcher
from forestep.vision.views import Views

# Each kind of checkpoint, and the job that it takes over.
_JOBS = {
    "parser": "parser",
    "resolver": "resolver",
    "references": "resolver",
    "grounding": "grounder",
    "forecaster": "forecaster",
    "zero-shot": "forecaster",
    "narration": "narration",
    "guesser": "guesser",
}


class Models:
    def __init__(
        self,
        paths: Sequence[Path] = (),
        device: str = "auto",
        cache: FeatureCache | None = None,
        quality: str = "balanced",
    ) -> None:
        """`paths` are trained models that replace the defaults."""
        self.device = str(backbones.choose_device(device))
        self.cache, self.quality = cache or FeatureCache(), quality_of(quality)
        self.chosen: dict[str, Checkpoint] = {}
        for path in paths:
            checkpoint = read_checkpoint(path)
            job = _JOBS.get(checkpoint.description.kind)
            if job is None:
                raise ModelError(
                    f"{path}: this Forestep does not know a model of the kind {checkpoint.description.kind!r}"
                )
            if job in self.chosen:
                raise ModelError(f"{path}: {self.chosen[job].folder} is already the {job}; give one of them")
            self.chosen[job] = checkpoint
        self.has_own_forecaster = "forecaster" in self.chosen
        self.encoder = lru_cache(lambda name: TextEncoder(name, self.device))
        self._detector = lru_cache(lambda name: Detector(name, self.device, self.cache, self.quality.precision))

    def checkpoint(self, job: str) -> Checkpoint:
        """The chosen model for a job. Each but the grounder has a shipped one to fall back on."""
        if job not in self.chosen:
            self.chosen[job] = read_checkpoint(SHIPPED / job)
        return self.chosen[job]

    def paper_settings(self, job: str) -> Settings | None:
        """The settings of the resolver or the grounder, where it is one of the paper's."""
        chosen = self.chosen.get(job)
        return Settings(**chosen.description.settings) if chosen and chosen.description.kind != job else None

    @cached_property
    def why_no_graph(self) -> str | None:
        """None where its backbones can be had."""
        checkpoints = [self.checkpoint("parser"), self.checkpoint("resolver")]
        try:
            for checkpoint in checkpoints:
                self.encoder(checkpoint.description.settings.get("backbone", backbones.TEXT_ENCODER))
        except ModelError as error:
            return str(error)
        return None

    @cached_property
    def listener(self) -> Listener:
        return Listener(device=self.device, cache=self.cache, precision=self.quality.precision)

    @cached_property
    def narration(self) -> NarrationFilter:
        checkpoint = self.checkpoint("narration")
        return NarrationFilter(checkpoint, self.encoder(checkpoint.description.settings["backbone"]))

    @cached_property
    def guesser(self) -> Guesser:
        return Guesser(self.checkpoint("guesser"))

    @cached_property
    def parser(self) -> Parser:
        checkpoint = self.checkpoint("parser")
        return Parser(checkpoint, self.encoder(checkpoint.description.settings["backbone"]))

    @cached_property
    def _resolver(self) -> Resolver | FindingIt:
        checkpoint = self.checkpoint("resolver")
        if self.paper_settings("resolver"):
            return FindingIt(checkpoint, self.encoder)
        return Resolver(checkpoint, self.encoder(checkpoint.description.settings["backbone"]))

    def resolve(self, document: Document, views: Views | None) -> list[Reference]:
        resolver = self._resolver
        return resolver.resolve(document, views) if isinstance(resolver, FindingIt) else resolver.resolve(document)

    @cached_property
    def grounder(self) -> Grounder:
        if "grounder" in self.chosen:
            return FindingIt(self.chosen["grounder"], self.encoder)
        return DefaultGrounder(self.quality)

    @cached_property
    def forecaster(self) -> Anticipator:
        checkpoint = self.checkpoint("forecaster")
        if checkpoint.description.kind == "zero-shot":
            return ZeroShotForecaster(checkpoint, self.device, self.cache)
        return Forecaster.load(checkpoint, self.device)

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(device=self.device, cache=self.cache, precision=self.quality.precision)

    def views(self, pictures: Pictures, settings: Settings | None = None) -> Views:
        """The pictures as one of the paper's models sees them, or else as the default grounder does."""
        detector = self._detector(settings.detector if settings else backbones.DETECTOR)
        return Views(pictures, detector, self.matcher, (settings or self.quality).patches)
