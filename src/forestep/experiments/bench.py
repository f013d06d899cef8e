"""What an experiment works with: its data, its budget, the user's models, and somewhere to put its counts."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from forestep.cache import FeatureCache
from forestep.config import FRAME_ENCODER, Config
from forestep.document import Document
from forestep.errors import ForestepWarning, InputError
from forestep.evaluation.entrants import Predictions, Role, enter, overlaps
from forestep.evaluation.scores import Scores
from forestep.files import read_text
from forestep.models import Models
from forestep.papers.zero_shot.model import SIZES, Sizes
from forestep.progress import Progress, silent
from forestep.provenance import fingerprint
from forestep.readers.datasets import read_dataset, stream_dataset
from forestep.readers.releases import read_release
from forestep.text.vocabulary import vocabulary
from forestep.training.loop import Run


@dataclass(frozen=True)
class Budget:
    sizes: Sizes
    learning_rate: float
    background: int | None  # the most recipes of --text
    background_epochs: int
    epochs: int
    video_epochs: int
    graph_epochs: int  # for the models of Huang et al.
    rounds: int
    splits: int  # of the curve over reference labels


BUDGETS = {
    "tiny": Budget(Sizes(words=200, ingredients=50, embedding=8, hidden=8), 1e-2, 20, 1, 1, 1, 1, 1, 1),
    "small": Budget(Sizes(words=2_000, ingredients=800, embedding=96, hidden=128), 4e-3, 24_000, 1, 4, 6, 15, 2, 3),
    "paper": Budget(SIZES["paper"], 1e-3, None, 50, 25, 25, 50, 3, 10),
}


@dataclass
class Bench:
    data: Sequence[Path]
    output: Path
    train_data: Sequence[Path] = ()
    text: Sequence[Path] = ()
    videos: Path | None = None
    models: Sequence[str] = ()
    predictions: Sequence[Path] = ()
    budget: Budget = BUDGETS["small"]
    limit: int | None = None
    verb_list: Path | None = None
    variations: Path | None = None
    cache: Path | None = None
    backbone: str = FRAME_ENCODER
    device: str = "auto"
    quality: str = "balanced"
    progress: Progress = silent
    config: Config = field(default_factory=Config)
    first_seed: int = 0
    scores: Scores = field(default_factory=Scores)

    @cached_property
    def test(self) -> list[Document]:
        """Each has an id of its own, by which counts are kept."""
        documents, taken = read_dataset(self.data, self.videos, "test")[: self.limit], set[str]()
        for number, document in enumerate(documents, 1):
            if document.id is None or str(document.id) in taken:
                document.id = f"#{number}"
            taken.add(str(document.id))
        return documents

    @cached_property
    def offered(self) -> list[Document]:
        """All of --train, or the training part of a release that is given as DATA."""
        return read_dataset(self.train_data or [path for path in self.data if read_release(path)], self.videos)

    @cached_property
    def train(self) -> list[Document]:
        """Without the test's documents. Of two with one id, the later is kept."""
        tested = {str(document.id) for document in self.test}
        unique = {at if d.id is None else str(d.id): d for at, d in enumerate(self.offered)}
        if shared := tested.intersection(unique):
            self.scores.note(
                f"{len(shared)} of the test's documents were in the training data, and were left out of it."
            )
        return [document for name, document in unique.items() if name not in tested]

    def background(self) -> Iterator[Document]:
        tested = {str(document.id) for document in self.test}
        documents = (d for path in self.text for d in stream_dataset(path) if str(d.id) not in tested)
        return islice(documents, self.budget.background)

    def need_training_data(self) -> list[Document]:
        if not self.train:
            raise InputError("this experiment trains models; give their data with --train")
        return self.train

    @cached_property
    def verbs(self) -> set[str]:
        if self.verb_list:
            return set(read_text(self.verb_list).lower().split())
        self.scores.note("Verb recall counts Forestep's own list of verbs; --verbs gives another.")
        return set(vocabulary("verbs"))

    @cached_property
    def features(self) -> FeatureCache:
        return FeatureCache(self.cache or self.output / "features")

    def load(self, paths: Sequence[Path] = ()) -> Models:
        return Models(paths, self.device, self.features, self.quality, self.config)

    def entrants(self, role: Role, tested: Sequence[Document], *, with_default: bool) -> Iterator[tuple[str, Any]]:
        """One at a time, to spare memory. They do not depend on the seed, and so run only once."""
        if self.scores.seed != self.first_seed:
            return
        for name in dict.fromkeys([*(["default"] * with_default), *self.models]):
            model = enter(name, role, self.load)
            for overlap in overlaps(name, model, role, tested):
                warnings.warn(overlap, ForestepWarning, stacklevel=2)
                self.scores.note(f"{overlap}.")
            yield name, model
        yield from ((str(path), Predictions(path, role)) for path in self.predictions)

    def run(self, name: str, *identity: Any) -> Run:
        """A folder for one model. Experiments that need the same one, with the same seed, share it."""
        key = fingerprint(self.budget, self.scores.seed, identity)
        return Run(self.output / "models" / f"{name}-{key}", key, self.progress)
