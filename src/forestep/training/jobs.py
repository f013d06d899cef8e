"""A whole training run, from files to a saved model."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from forestep import pipeline
from forestep.cache import FeatureCache
from forestep.checkpoints import FILE_NAME, SHIPPED, Checkpoint, read_checkpoint
from forestep.config import Config
from forestep.document import Document
from forestep.errors import InputError, ModelError, OutputError, one_line
from forestep.files import require_writable
from forestep.models import Models
from forestep.papers.finding_it.graph import graph_of
from forestep.papers.finding_it.model import Settings
from forestep.progress import Progress, silent
from forestep.provenance import clear, fingerprint, is_given
from forestep.readers.datasets import read_dataset, stream_dataset
from forestep.readers.pictures import Pictures
from forestep.training.finding_it import Example, keep_labels, save_finding_it, train_finding_it
from forestep.training.loop import STATE, Run
from forestep.training.parser import train_parser
from forestep.training.resolver import train_resolver
from forestep.vision.encoded import EncodedPictures


@dataclass(frozen=True)
class Job:
    data: Sequence[Path]
    output: Path
    epochs: int
    exclude: Sequence[Path] = ()  # documents whose ids are left out
    device: str = "auto"
    progress: Progress = silent
    config: Config = field(default_factory=Config)

    def barred(self) -> set[str | int | None]:
        return {document.id for document in read_dataset(self.exclude)} - {None}

    def documents(self, videos: Path | None = None) -> list[Document]:
        barred = self.barred()
        documents = [document for document in read_dataset(self.data, videos) if document.id not in barred]
        if not documents:
            raise InputError("no documents are left once the excluded ones are taken out")
        return documents

    @contextmanager
    def run(self, *identity: Any) -> Iterator[Run]:
        """The saved state lasts until the model is written."""
        try:
            self.output.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise OutputError(f"{self.output}: cannot be made a folder: {one_line(error)}") from error
        require_writable(self.output)
        run = Run(self.output, fingerprint(*identity), self.progress)
        yield run
        for path in (self.output / STATE).glob(f"{run.identity}-*.safetensors"):
            path.unlink()
        with suppress(OSError):
            (self.output / STATE).rmdir()


def starting_point(start: str | None, kind: str) -> Checkpoint | None:
    """`start` is a folder, or "default" for the shipped model."""
    checkpoint = read_checkpoint(SHIPPED / kind if start == "default" else Path(start)) if start else None
    if checkpoint and checkpoint.description.kind != kind:
        raise ModelError(f"{start}: this is a {checkpoint.description.kind} model, and not a {kind} one")
    return checkpoint


def train_language(kind: str, job: Job, start: str | None, text: Sequence[Path] = ()) -> Path:
    """Train the parser or the resolver: from nothing, or from `start`."""
    checkpoint, documents = starting_point(start, kind), job.documents()
    unlabelled = (document for path in text for document in stream_dataset(path)) if text else None
    train = train_parser if kind == "parser" else partial(train_resolver, text=unlabelled)
    with job.run(documents, checkpoint and checkpoint.name, text, job.config.text) as run:
        train(
            documents, job.output, run, epochs=job.epochs, device=job.device, start=checkpoint, backbone=job.config.text
        )
    return job.output / FILE_NAME


def train_paper(
    kind: str,
    job: Job,
    settings: Settings,
    *,
    rounds: int,
    labels: float,
    seed: int,
    videos: Path | None = None,
    cache: Path | None = None,
    default_references: bool = False,
) -> Path:
    """Train the paper's grounder (`kind` is "grounding") or its resolver ("references")."""
    documents = job.documents(videos)
    models = Models(
        device=job.device, cache=FeatureCache(cache or job.output / "features"), quality="best", config=job.config
    )
    with job.run(documents, asdict(settings), rounds, labels, default_references) as run:
        looks = settings.grounding is not None or settings.references == "label-free"
        examples = keep_labels(prepare_examples(documents, models, settings, job.progress, looks=looks), labels, seed)
        if default_references:
            examples = [resolved_by_default(x, d, models) for x, d in zip(examples, documents, strict=True)]
        if kind == "references" and not any(example.graph.proposals for example in examples):
            settings = replace(settings, grounding=None)
        networks = train_finding_it(
            examples,
            settings,
            run,
            models.text_encoder_of,
            epochs=job.epochs,
            rounds=rounds,
            seed=seed,
            device=models.device,
        )
        save_finding_it(networks, kind, examples, job.output)
    return job.output / FILE_NAME


def prepare_examples(
    documents: Sequence[Document], models: Models, settings: Settings, progress: Progress, *, looks: bool
) -> list[Example]:
    """Parse the steps that have no actions, and find the proposals. Only a person's references count as labels."""
    examples = []
    for done, document in enumerate(documents, 1):
        pipeline.run(document, models, {"parse"})
        with Pictures(document if looks else Document(steps=[]), settings.frames) as pictures:
            encoded = EncodedPictures(pictures, models.vision_for(settings)) if looks else None
            graph = graph_of(document, encoded, settings.proposals)
        examples.append(
            Example(str(document.id), graph, [is_given(entity, "reference") for entity in document.entities])
        )
        progress("Preparing the data", done, len(documents))
    return examples


def resolved_by_default(example: Example, document: Document, models: Models) -> Example:
    """The default resolver's answers, held fixed as if they were labels."""
    for entity, labelled in zip(document.entities, example.labelled, strict=True):
        if not labelled:
            clear(entity, "reference")
    pipeline.run(document, models, {"resolve"})
    return replace(example.with_estimates(graph_of(document, None).origins), labelled=[True] * len(example.labelled))
