"""Trains the models of Sener & Yao 2019 for the experiments, and keeps them, so that each is trained once."""

import shutil
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from forestep.backbones import hub
from forestep.backbones.frames import FrameEncoder
from forestep.checkpoints import FILE_NAME, Description, read_checkpoint, save_checkpoint, trained_weights
from forestep.document import Document, Step
from forestep.errors import InputError
from forestep.experiments.bench import Bench
from forestep.papers.zero_shot.baselines import OnSkipThoughts, S2vt, SkipThought
from forestep.papers.zero_shot.model import Settings, ZeroShot
from forestep.provenance import fingerprint
from forestep.readers.pictures import Pictures
from forestep.stages.forecast.prompt import item_name
from forestep.training.loop import STATE, Run, Schedule, fit, in_batches
from forestep.training.precision import mixed_precision
from forestep.training.zero_shot import (
    BATCH,
    MOST_STEPS,
    Example,
    fit_examples,
    new_settings,
    text_examples,
    train_text,
    train_video,
)

Network = TypeVar("Network", bound=nn.Module)


def is_pictured(document: Document, step: Step) -> bool:
    return bool(step.images) or (document.video is not None and step.start is not None)


def have_pictures(documents: Sequence[Document]) -> bool:
    return any(is_pictured(document, step) for document in documents for step in document.steps)


class Lab:
    def __init__(self, bench: Bench) -> None:
        self.bench, self._budget, self._seed = bench, bench.budget, bench.scores.seed
        self._device = hub.choose_device(bench.device)
        self.frames = FrameEncoder(bench.backbone, bench.device, bench.features)
        self._segments: dict[int, list[Tensor | None]] = {}

    @cached_property
    def _background(self) -> tuple[list[str], str]:
        """Its ids, and a fingerprint."""
        ids = [str(document.id) for document in self.bench.background()]
        return ids, fingerprint(ids, [path.stat().st_size for path in self.bench.text])

    @cached_property
    def settings(self) -> Settings:
        """Every model of a run has one vocabulary, so that its rows differ only in what they say they do."""
        if not self.bench.text and not self.bench.train:
            raise InputError("this experiment trains models; give their data with --train, --text or both")
        documents = self.bench.background() if self.bench.text else self.bench.train
        return new_settings(documents, self._budget.sizes, with_ingredients=True)

    def text_model(self, documents: Sequence[Document], *, share: float = 1, ingredients: bool = True) -> ZeroShot:
        """On a share of the background text, and then on the documents."""
        settings = self.settings if ingredients else self.settings.model_copy(update={"ingredients": []})
        ids = self._background[0][: round(share * len(self._background[0]))]

        def pretrain(run: Run) -> None:
            self._read(network, islice(self.bench.background(), len(ids)), self._budget.background_epochs, run)

        def train(run: Run) -> None:
            if ids:
                self._kept("pretrained", network, settings, ids, [self._background[1]], pretrain)
            self._read(network, documents, self._budget.epochs * bool(documents), run)

        network = self._new(ZeroShot, settings)
        return self._kept(
            "text", network, settings, ids + _ids(documents), [self._background[1], _texts(documents)], train
        )

    def longer_model(self, documents: Sequence[Document], own_prediction: float) -> ZeroShot:
        """`text_model` trained further, with each step replaced by its own prediction at this chance."""

        def train(run: Run) -> None:
            network.load_state_dict(self.text_model(documents).state_dict())
            schedule = Schedule(budget.epochs * 3 // 2, budget.learning_rate, anneal=False, seed=self._seed)
            fit_examples(network, "longer", text_examples(network.train(), documents), schedule, run, own_prediction)

        network, budget = self._new(ZeroShot, self.settings), self._budget
        identity = [self._background[1], _texts(documents), own_prediction]
        return self._kept("longer", network, self.settings, self._background[0] + _ids(documents), identity, train)

    def video_model(self, documents: Sequence[Document], *, share: float = 1, joint: bool = False) -> ZeroShot:
        examples = self._pictured(documents)
        settings = self._watching(examples).model_copy(update={"joint": joint})

        def train(run: Run) -> None:
            network.load_state_dict(self.text_model(documents, share=share).state_dict(), strict=False)
            train_video(network, examples, self._budget.video_epochs, run, self._seed, self._budget.learning_rate)

        network, ids = self._new(ZeroShot, settings), self._background[0][: round(share * len(self._background[0]))]
        identity = [self._background[1], _texts(documents), _seen(examples)]
        return self._kept("joint" if joint else "video", network, settings, ids + _ids(documents), identity, train)

    def skip_thought(self) -> SkipThought:
        def train(run: Run) -> None:
            recipes = [example.sentences for example in text_examples(ZeroShot(self.settings), self._corpus())]
            self._fit("skip-thought", network, recipes, network.loss, self._corpus_epochs, run)

        network = self._new(SkipThought, self.settings)
        return self._kept("skip-thought", network, self.settings, *self._corpus_identity, train)

    def on_skip_thoughts(self) -> ZeroShot:
        thoughts = self.skip_thought()
        network = self._new(lambda settings: OnSkipThoughts(settings, thoughts), self.settings)

        def train(run: Run) -> None:
            self._read(network, self._corpus(), self._corpus_epochs, run)

        return self._kept("on-skip-thoughts", network, self.settings, *self._corpus_identity, train)

    def corpus_model(self, *, ingredients: bool = True) -> ZeroShot:
        """Trained as skip-thought is: on the background text alone, if there is any."""
        return self.text_model([] if self.bench.text else self.bench.train, ingredients=ingredients)

    def s2vt(self, documents: Sequence[Document], offset: int) -> S2vt:
        """It writes the sentence that is `offset` steps after the one that it sees."""
        examples = self._pictured(documents)
        pairs = [
            (frames, sentence)
            for example in examples
            for frames, sentence in zip(example.frames, example.sentences[offset:], strict=False)
            if frames is not None
        ]
        network = self._new(S2vt, settings := self._watching(examples))

        def train(run: Run) -> None:
            self._fit("S2VT", network, pairs, network.loss, 2 * self._budget.video_epochs, run)

        return self._kept(
            "s2vt", network, settings, _ids(documents), [_texts(documents), _seen(examples), offset], train
        )

    def segments(self, document: Document) -> list[Tensor | None]:
        if id(document) not in self._segments:
            with Pictures(document) as pictures:
                self._segments[id(document)] = [self.frames.segment(pictures, step) for step in document.steps]
        return self._segments[id(document)]

    def _pictured(self, documents: Sequence[Document]) -> list[Example]:
        examples, tokens = [], ZeroShot(self.settings).tokens
        for done, document in enumerate(documents, 1):
            if have_pictures([document]):
                names = [item_name(line) for line in document.ingredients or []]
                texts = [tokens(step.text or "") for step in document.steps[:MOST_STEPS]]
                examples.append(Example(names, texts, self.segments(document)[:MOST_STEPS]))
            self.bench.progress("Looking at the frames", done, len(documents))
        return [example for example in examples if any(frames is not None for frames in example.frames)]

    def _watching(self, examples: Sequence[Example]) -> Settings:
        if not examples:
            raise InputError("no step of the training data has pictures: photos, or times in a video (see --videos)")
        width = next(frames.shape[1] for frames in examples[0].frames if frames is not None)
        return self.settings.model_copy(update={"frame_width": width, "backbone": self.bench.backbone})

    def _corpus(self) -> Iterable[Document]:
        return self.bench.background() if self.bench.text else self.bench.train

    @property
    def _corpus_epochs(self) -> int:
        return self._budget.background_epochs if self.bench.text else self._budget.epochs

    @property
    def _corpus_identity(self) -> tuple[list[str], list[object]]:
        train = self.bench.train
        return (self._background[0], [self._background[1]]) if self.bench.text else (_ids(train), [_texts(train)])

    def _new(self, make: Callable[[Settings], Network], settings: Settings) -> Network:
        torch.manual_seed(self._seed)
        return make(settings).to(self._device)

    def _read(self, network: ZeroShot, documents: Iterable[Document], epochs: int, run: Run) -> None:
        train_text(network, "on text", documents, epochs, run, self._seed, self._budget.learning_rate)

    def _fit(
        self, name: str, network: nn.Module, items: Sequence[Any], loss: Callable[[Any], Tensor], epochs: int, run: Run
    ) -> None:
        def mixed(batch: list[Any]) -> Tensor:
            with mixed_precision(self._device):
                return loss(batch)

        schedule = Schedule(epochs, self._budget.learning_rate, anneal=False, seed=self._seed)
        fit(name, network, lambda chance: in_batches(items, BATCH, chance), mixed, schedule, run)

    def _kept(
        self,
        name: str,
        network: Network,
        settings: Settings,
        ids: list[str],
        identity: Sequence[object],
        train: Callable[[Run], None],
    ) -> Network:
        """Those of the paper's own network are checkpoints that `--model` takes."""
        run = self.bench.run(name, settings, ids, identity)
        assert run.folder
        if not (run.folder / FILE_NAME).exists():
            train(run)
            kind = "zero-shot" if type(network) is ZeroShot else name
            description = Description(kind=kind, settings=settings.model_dump(), trained_on=ids)
            save_checkpoint(run.folder, description, trained_weights(network))
            shutil.rmtree(run.folder / STATE, ignore_errors=True)
        read_checkpoint(run.folder).load_into(network)
        return network.eval()


def _ids(documents: Sequence[Document]) -> list[str]:
    return [str(document.id) for document in documents if document.id is not None]


def _texts(documents: Sequence[Document]) -> str:
    return fingerprint([[d.ingredients, [step.text for step in d.steps]] for d in documents])


def _seen(examples: Sequence[Example]) -> list[list[int]]:
    return [[0 if frames is None else len(frames) for frames in example.frames] for example in examples]
