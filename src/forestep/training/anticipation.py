"""A whole run of `forestep train anticipation`: the default forecaster, or the paper's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import torch
from pydantic import BaseModel
from torch import nn

from forestep.backbones import hub
from forestep.backbones.frames import FrameEncoder
from forestep.backbones.image_text import ImageTextEncoder
from forestep.cache import FeatureCache
from forestep.checkpoints import FILE_NAME, Checkpoint, Description, save_checkpoint, trained_weights
from forestep.config import FRAME_ENCODER
from forestep.document import Document
from forestep.errors import InputError
from forestep.papers.zero_shot import model as zero_shot
from forestep.readers.datasets import read_dataset, stream_dataset
from forestep.stages.forecast import forecaster
from forestep.training.adapter import pictured_steps, train_adapter
from forestep.training.forecaster import calibrate, ingredient_words
from forestep.training.jobs import Job, starting_point
from forestep.training.language_model import new_shape, train_language_model
from forestep.training.zero_shot import new_settings, pictured_examples, train_text, train_video

# The width and the layers of the default's language model.
_SHAPES = {"small": (256, 4), "large": (512, 8)}


@dataclass(frozen=True)
class Options:
    start: str | None = None
    size: str = "small"
    text: Sequence[Path] = ()
    text_epochs: int = 1
    videos: Path | None = None
    cache: Path | None = None
    seed: int = 0
    # For the default alone.
    validation: Sequence[Path] = ()
    # For the paper's model alone.
    video_epochs: int = 25
    ingredients: bool = True
    joint: bool = False
    window: int | None = None
    backbone: str = FRAME_ENCODER

    def background(self, job: Job) -> Iterator[Document]:
        barred = job.barred()
        return (document for path in self.text for document in stream_dataset(path) if document.id not in barred)

    def identity(self) -> list[object]:
        """What a resumed run must share with the one that it continues."""
        files = [(path.name, path.stat().st_size) for path in self.text if path.exists()]
        return [files, self.size, self.text_epochs, self.seed, self.ingredients, self.joint, self.backbone]


def train_forecaster(job: Job, options: Options) -> Path:
    start, documents = starting_point(options.start, "forecaster"), job.documents(options.videos)
    validation = read_dataset(options.validation)
    if not start and not job.epochs:
        raise InputError("--epochs 0 leaves the language model as it is, and so needs --from")
    with job.run(documents, start and start.name, job.epochs, options.identity()) as run:
        torch.manual_seed(options.seed)
        if start:
            settings = start.settings(forecaster.Settings)
        else:
            shape = new_shape(chain(documents, options.background(job)), *_SHAPES[options.size])
            settings = forecaster.Settings(shape=shape)
        networks = forecaster.Networks(settings).eval()
        if start:
            start.load_into(networks)
        networks.language.to(hub.choose_device(job.device))
        if pictured := _pictured(documents):  # before the long part, as a picture may be unreadable
            image_text = ImageTextEncoder(
                job.config.image_text, job.device, FeatureCache(options.cache or job.output / "features")
            )
            cues = settings.shape.cues
            if steps := pictured_steps(pictured, cues, image_text, run):
                networks.adapter = train_adapter(steps, cues, image_text.texts([cue.word for cue in cues]), run)
                settings.picture_width, settings.image_text = len(steps[0].picture), image_text.name
        if job.epochs:
            known = ingredient_words(options.background(job), settings.ingredient_words)
            settings.ingredient_words = ingredient_words(documents, known) if not options.text else known
            settings.finished = settings.score = forecaster.Curve()
            train_language_model(
                networks.language,
                documents,
                options.background(job),
                run,
                epochs=job.epochs,
                background_epochs=options.text_epochs,
                # A gentler rate adapts a trained model to a little data without erasing it.
                learning_rate=1e-3 if start and not options.text else 2e-3,
                seed=options.seed,
            )
        if validation:
            calibrate(forecaster.DefaultForecaster("", settings, networks), validation, job.progress)
        return _save(job, "forecaster", settings, networks, documents, start)


def train_zero_shot(job: Job, options: Options) -> Path:
    start, documents = starting_point(options.start, "zero-shot"), job.documents(options.videos)
    device = hub.choose_device(job.device)
    if not start and not job.epochs and not options.text:
        raise InputError("--epochs 0 trains no text model, and so needs --from or --text")
    with job.run(documents, start and start.name, job.epochs, options.identity()) as run:
        torch.manual_seed(options.seed)
        sizes, everything = zero_shot.SIZES[options.size], chain(documents, options.background(job))
        settings = (
            start.settings(zero_shot.Settings)
            if start
            else new_settings(everything, sizes, with_ingredients=options.ingredients)
        )
        network = zero_shot.ZeroShot(settings)
        if start:
            start.load_into(network)
        encoder = FrameEncoder(options.backbone, job.device, FeatureCache(options.cache or job.output / "features"))
        pictured = pictured_examples(network, _pictured(documents), encoder, run) if options.video_epochs else []
        if not pictured and (options.joint or (options.window and not settings.frame_width)):
            raise InputError("--joint and --window are for videos and photos, and no step in the data has any")
        network.to(device)
        train_text(
            network,
            "on the background",
            options.background(job),
            options.text_epochs * bool(options.text),
            run,
            options.seed,
        )
        train_text(network, "on the text", documents, job.epochs, run, options.seed)
        if pictured:
            width = next(segment.shape[1] for segment in pictured[0].frames if segment is not None)
            settings = settings.model_copy(
                update={"frame_width": width, "backbone": options.backbone, "joint": options.joint}
            )
            learned = {k: v for k, v in network.state_dict().items() if not k.startswith(("video_encoder.", "join."))}
            torch.manual_seed(options.seed)
            network = zero_shot.ZeroShot(settings).to(device)
            network.load_state_dict(learned, strict=False)
            train_video(network, pictured, options.video_epochs, run, options.seed)
        settings.window = options.window
        return _save(job, "zero-shot", settings, network, documents, start)


def _pictured(documents: Sequence[Document]) -> list[Document]:
    return [d for d in documents if any(s.images or (d.video and s.start is not None) for s in d.steps)]


def _save(
    job: Job,
    kind: str,
    settings: BaseModel,
    network: nn.Module,
    documents: Sequence[Document],
    start: Checkpoint | None,
) -> Path:
    ids = {str(document.id) for document in documents if document.id is not None}
    trained_on = sorted(ids.union(start.description.trained_on if start else ()))
    description = Description(kind=kind, settings=settings.model_dump(), trained_on=trained_on)
    save_checkpoint(job.output, description, {name: weight.half() for name, weight in trained_weights(network).items()})
    return job.output / FILE_NAME
