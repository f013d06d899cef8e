"""Builds the models that a user chose, or else the defaults. None reads its backbone before it is first used."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from pathlib import Path

import torch

from forestep import plugins
from forestep.backbones import hub
from forestep.backbones.detector import Detector
from forestep.backbones.image_text import ImageTextEncoder
from forestep.backbones.language_model import Chat, LocalChat, ServerChat
from forestep.backbones.screen_text import TextReader
from forestep.backbones.speech import Transcriber
from forestep.backbones.text import TextEncoder
from forestep.cache import FeatureCache
from forestep.checkpoints import SHIPPED, Checkpoint, read_checkpoint
from forestep.config import FAST_SPEECH, IMAGE_TEXT_ENCODER, LANGUAGE_MODEL, SPEECH, TEXT_ENCODER, Config
from forestep.errors import ModelError, warn
from forestep.papers.finding_it.model import FindingItGrounder, FindingItResolver, Settings
from forestep.papers.zero_shot.forecaster import ZeroShotForecaster
from forestep.quality import quality_of
from forestep.stages.check.cooking import Cooking
from forestep.stages.forecast.forecaster import DefaultForecaster
from forestep.stages.forecast.instructed import InstructedForecaster
from forestep.stages.forecast.stage import Forecaster
from forestep.stages.ground.grounder import DefaultGrounder
from forestep.stages.ground.stage import Grounder
from forestep.stages.parse.parser import Parser
from forestep.stages.resolve.resolver import DefaultResolver
from forestep.stages.resolve.stage import Resolver
from forestep.stages.steps.guesser import Guesser
from forestep.stages.steps.segmenter import Segmenter
from forestep.stages.steps.small_writer import SmallWriter
from forestep.vision.encoded import Vision
from forestep.vision.trellis import Floats

# Each kind of checkpoint, and the job that it takes over.
_JOBS = {
    "parser": "parser",
    "resolver": "resolver",
    "references": "resolver",
    "grounding": "grounder",
    "scorer": "scorer",
    "forecaster": "forecaster",
    "zero-shot": "forecaster",
    "narration": "narration",
    "segmenter": "segmenter",
    "writer": "writer",
    "guesser": "guesser",
    "cooking": "cooking",
}


def _load_on_one_core(load: Callable[[], object]) -> None:
    """The others are busy, and PyTorch's threads would wait for each other. A failure is told when it matters."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with suppress(ModelError):
            load()
    finally:
        torch.set_num_threads(threads)


class Models:
    def __init__(
        self,
        chosen: Sequence[Path | object] = (),
        device: str = "auto",
        cache: FeatureCache | None = None,
        quality: str = "balanced",
        config: Config | None = None,
    ) -> None:
        """`chosen` replace the defaults: checkpoints, and objects or classes that meet `forestep.protocols`."""
        self.device, self.config = str(hub.choose_device(device)), config or Config()
        self.cache, self.quality = cache or FeatureCache(), quality_of(quality)
        self.checkpoints: dict[str, Checkpoint] = {}
        self.plugins: dict[str, object] = {}
        names: dict[str, object] = {}
        for model in chosen:
            name = model if isinstance(model, Path) else type(model).__name__
            for job in self._choose(model):
                if job in names:
                    raise ModelError(f"{name}: {names[job]} is already the {job}; give one of them")
                names[job] = name
        precision = self.quality.precision
        self.text_encoder_of = lru_cache(lambda name: TextEncoder(name, self.device))
        self._detector_of = lru_cache(lambda name: Detector(name, self.device, self.cache, precision))
        self._image_text_of = lru_cache(lambda name: ImageTextEncoder(name, self.device, self.cache, precision))

    def _choose(self, model: Path | object) -> list[str]:
        """The jobs that it takes over."""
        if isinstance(model, Path) and not plugins.is_class_name(model):
            checkpoint = read_checkpoint(model)
            if (kind := checkpoint.description.kind) not in _JOBS:
                raise ModelError(f"{model}: this Forestep does not know a model of the kind {kind!r}")
            self.checkpoints[_JOBS[kind]] = checkpoint
            return [_JOBS[kind]]
        plugin = plugins.instantiate(str(model)) if isinstance(model, Path) else model
        self.plugins |= dict.fromkeys(jobs := plugins.jobs_of(plugin), plugin)
        return jobs

    def check(self) -> None:
        """Fail now if a backbone that the user named cannot be had."""
        for name in hub.needed(self.config):
            if name not in hub.PINNED:
                hub.settings_of(name)

    def loaders(self, stages: Collection[str], writes: bool) -> list[Callable[[], None]]:
        """Each loads a model that these stages will probably need, for a caller that has time to spare."""
        wanted: list[Callable[[], object]] = []
        if writes:
            wanted += [lambda: self.segmenter, self.writer.load]
        if "ground" in stages:
            wanted += [self.image_text.load, lambda: self.grounder.vision.detector.load()]
        if "resolve" in stages:
            wanted += [lambda: self.parser.encoder.load(), lambda: self.resolver]
        return [partial(_load_on_one_core, load) for load in wanted]

    def checkpoint(self, job: str) -> Checkpoint:
        """Each job but the grounder's and the narration's has a shipped one to fall back on."""
        return self.checkpoints.get(job) or read_checkpoint(SHIPPED / job)

    def _backbone_under(self, checkpoint: Checkpoint, setting: str, trained_over: str) -> str:
        """A head means nothing over another backbone than its own, so it keeps that one."""
        wanted = getattr(self.config, setting)
        if hub.have_same_weights(wanted, trained_over):
            return wanted
        if wanted != Config.model_fields[setting].default:
            kind = checkpoint.description.kind
            advice = f'to retrain it over {wanted}, see "Change a backbone" in docs/models.md'
            warn(f"the {kind} model was trained over {trained_over}, and so goes on using that; {advice}")
        return trained_over

    def _text_encoder_under(self, checkpoint: Checkpoint, key: str = "backbone") -> TextEncoder:
        trained_over = checkpoint.description.settings.get(key, TEXT_ENCODER)
        return self.text_encoder_of(self._backbone_under(checkpoint, "text", trained_over))

    def _image_text_under(self, checkpoint: Checkpoint) -> ImageTextEncoder:
        trained_over = checkpoint.description.settings.get("image_text", IMAGE_TEXT_ENCODER)
        return self._image_text_of(self._backbone_under(checkpoint, "image_text", trained_over))

    @cached_property
    def transcriber(self) -> Transcriber:
        usual = FAST_SPEECH if self.quality.level == "fast" else SPEECH
        return Transcriber(self.config.speech or usual, self.device, self.cache, self.quality.beams)

    @cached_property
    def text_reader(self) -> TextReader:
        return TextReader()

    @property
    def text_encoder(self) -> TextEncoder:
        return self.text_encoder_of(self.config.text)

    @property
    def image_text(self) -> ImageTextEncoder:
        return self._image_text_of(self.config.image_text)

    @property
    def usual_picture(self) -> Floats | None:
        """The mean embedding of cooking pictures, where it is known for the chosen encoder."""
        return self.guesser.usual_picture if self.guesser.image_text is self.image_text else None

    @cached_property
    def vision(self) -> Vision:
        vision = Vision(self._detector_of(self.config.detector), self.image_text, self.quality.patches)
        chosen = self.checkpoints.get("scorer")
        return replace(vision, most_zoom=self.quality.most_zoom, scorer=chosen.folder if chosen else vision.scorer)

    def vision_for(self, settings: Settings) -> Vision:
        return Vision(self._detector_of(settings.detector), self.image_text, settings.patches, settings.frames)

    @cached_property
    def segmenter(self) -> Segmenter:
        checkpoint, own = self.checkpoint("segmenter"), self.checkpoints.get("narration")
        encoder = self._text_encoder_under(checkpoint)
        return Segmenter(checkpoint, encoder, (own, self._text_encoder_under(own)) if own else None)

    @cached_property
    def chat(self) -> Chat | None:
        """Only where the user asked for one."""
        if self.config.server:
            return ServerChat(self.config.server, self.config.language_model)
        return LocalChat(self.config.language_model) if self.config.language_model else None

    @cached_property
    def writer(self) -> SmallWriter:
        return SmallWriter(self.checkpoint("writer"), self.device)

    @cached_property
    def rewriter(self) -> Chat | None:
        return self.chat or (LocalChat(LANGUAGE_MODEL) if self.quality.level == "best" else None)

    @cached_property
    def guesser(self) -> Guesser:
        checkpoint = self.checkpoint("guesser")
        return Guesser(checkpoint, self._image_text_under(checkpoint))

    @cached_property
    def parser(self) -> Parser:
        checkpoint = self.checkpoint("parser")
        return Parser(checkpoint, self._text_encoder_under(checkpoint))

    @cached_property
    def resolver(self) -> Resolver:
        if "resolver" in self.plugins:
            return plugins.OwnResolver(self.plugins["resolver"])
        checkpoint = self.checkpoint("resolver")
        if checkpoint.description.kind == "references":
            return FindingItResolver(checkpoint, *self._finding_it_backbones(checkpoint))
        return DefaultResolver(checkpoint, self._text_encoder_under(checkpoint))

    @cached_property
    def cooking(self) -> Cooking:
        checkpoint = self.checkpoint("cooking")
        return Cooking(checkpoint, self._text_encoder_under(checkpoint))

    @cached_property
    def grounder(self) -> Grounder:
        if "grounder" in self.plugins:
            return plugins.OwnGrounder(self.plugins["grounder"], self.vision)
        if checkpoint := self.checkpoints.get("grounder"):
            return FindingItGrounder(checkpoint, *self._finding_it_backbones(checkpoint))
        return DefaultGrounder(self.vision, self.quality)

    def _finding_it_backbones(self, checkpoint: Checkpoint) -> tuple[TextEncoder, Vision]:
        settings = Settings(**checkpoint.description.settings)
        settings = replace(settings, detector=self._backbone_under(checkpoint, "detector", settings.detector))
        return self._text_encoder_under(checkpoint, "text_backbone"), self.vision_for(settings)

    @cached_property
    def forecaster(self) -> Forecaster:
        if "forecaster" in self.plugins:
            return plugins.OwnForecaster(self.plugins["forecaster"])
        if "forecaster" not in self.checkpoints and self.chat:
            return InstructedForecaster(self.chat)
        checkpoint = self.checkpoint("forecaster")
        if checkpoint.description.kind == "zero-shot":
            return ZeroShotForecaster(checkpoint, self.device, self.cache)
        vision = self.vision.with_encoder(self._image_text_under(checkpoint))
        return DefaultForecaster.load(
            checkpoint, self.device, vision, only_cooking="forecaster" not in self.checkpoints
        )
