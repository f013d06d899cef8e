"""The models behind the stages. Each is loaded when it is first needed, so a job pays only for what it uses."""

from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path

from forestep import backbones
from forestep.anticipation.forecaster import Forecaster
from forestep.anticipation.plan import Anticipator
from forestep.anticipation.zero_shot_forecaster import ZeroShotForecaster
from forestep.checkpoints import SHIPPED, Checkpoint, read_checkpoint
from forestep.document import Document, Reference
from forestep.errors import ModelError
from forestep.grounding.finding_it import FindingIt, Settings
from forestep.grounding.grounder import PATCHES, DefaultGrounder
from forestep.grounding.stage import Grounder
from forestep.language.encoder import TextEncoder
from forestep.language.parser import Parser
from forestep.language.resolver import Resolver
from forestep.readers.pictures import Pictures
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
}


class Models:
    def __init__(self, paths: Sequence[Path] = (), device: str = "auto", features: Path | None = None) -> None:
        """`paths` are trained models that replace the defaults. Pictures' features are kept in `features`."""
        self.device = str(backbones.choose_device(device))
        self._features = features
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
        self.encoder = cache(lambda name: TextEncoder(name, self.device))
        self._detector = cache(lambda name: Detector(name, self.device, cache=features))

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
        return FindingIt(self.chosen["grounder"], self.encoder) if "grounder" in self.chosen else DefaultGrounder()

    @cached_property
    def forecaster(self) -> Anticipator:
        checkpoint = self.checkpoint("forecaster")
        if checkpoint.description.kind == "zero-shot":
            return ZeroShotForecaster(checkpoint, self.device, self._features)
        return Forecaster.load(checkpoint, self.device)

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(device=self.device, cache=self._features)

    def views(self, pictures: Pictures, settings: Settings | None = None) -> Views:
        """The pictures as one of the paper's models sees them, or else as the default grounder does."""
        detector, patches = (settings.detector, settings.patches) if settings else (backbones.DETECTOR, PATCHES)
        return Views(pictures, self._detector(detector), self._matcher, patches)
