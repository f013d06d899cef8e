"""Trains the network of Sener & Yao 2019 in its two stages: text, and then the video encoder with the rest frozen."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from forestep.backbones.frames import FrameEncoder
from forestep.document import Document
from forestep.papers.zero_shot.model import MARKS, Settings, Sizes, ZeroShot, split
from forestep.readers.pictures import Pictures
from forestep.stages.forecast.prompt import item_name
from forestep.text.words import sentences
from forestep.training.loop import Run, Schedule, fit, in_batches
from forestep.training.precision import mixed_precision

BATCH = 50  # recipes
RATE = 1e-3
EPOCHS_BEFORE_SAMPLING = 5
OWN_PREDICTION = 0.5  # the chance, after those epochs, that a step is replaced by its prediction
MOST_STEPS = 40


@dataclass(frozen=True, slots=True)
class Example:
    ingredients: list[str]
    sentences: list[list[int]]
    frames: Sequence[Tensor | None] = ()  # for each sentence, in the second stage


def new_settings(documents: Iterable[Document], sizes: Sizes, *, with_ingredients: bool) -> Settings:
    """The commonest words and ingredients of the first 200,000 documents."""
    words, names = Counter[str](), Counter[str]()
    for document in islice(documents, 200_000):
        words.update(word for step in document.steps for text in sentences(step.text) for word in split(text))
        names.update(map(item_name, document.ingredients or []))
    return Settings(
        sizes=sizes,
        words=[*MARKS, *(word for word, _ in words.most_common(sizes.words - len(MARKS)))],
        ingredients=[name for name, _ in names.most_common(sizes.ingredients * with_ingredients)],
    )


def recipe_loss(network: ZeroShot, batch: Sequence[Example], own_prediction: float = 0) -> Tensor:
    """Eq. 6 for each recipe, averaged. In an example with frames, a step that has none is fed its prediction."""
    counts = [len(example.sentences) for example in batch]
    texts = [sentence for example in batch for sentence in example.sentences]
    frames = [segment for example in batch for segment in example.frames]
    known = torch.rand(len(texts), device=network.device) >= own_prediction
    parts = _by_length(texts)
    vectors = torch.cat([network.read([texts[i] for i in part]) for part in parts])
    vectors = vectors[torch.tensor(list(chain.from_iterable(parts))).argsort()]
    if frames:
        seen = torch.tensor([segment is not None for segment in frames], device=network.device)
        watched = network.watch([segment for segment in frames if segment is not None])
        watched = network.joined(vectors[seen], watched) if network.join else watched
        vectors = vectors.index_put((seen,), watched.to(vectors.dtype))
        known = known if network.join else known & seen
    steps, are_known = (pad_sequence(list(part.split(counts)), batch_first=True) for part in (vectors, known))
    predicted = network.predictions(network.opening([example.ingredients for example in batch]), steps, are_known)
    rows = torch.cat([predicted[row, : count + 1] for row, count in enumerate(counts)])
    targets = [sentence for example in batch for sentence in (*example.sentences, [])]
    parts = _by_length(targets)
    return torch.stack([network.sentence_loss(rows[p], [targets[i] for i in p]) for p in parts]).sum() / len(batch)


def _by_length(texts: Sequence[list[int]]) -> list[list[int]]:
    """Their indices, a few at a time, so that little of the work is on padding."""
    order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
    return [order[start : start + 128] for start in range(0, len(order), 128)]


def text_examples(network: ZeroShot, documents: Iterable[Document]) -> list[Example]:
    examples = []
    for document in documents:
        texts = chain.from_iterable(sentences(step.text) for step in document.steps)
        if tokens := [network.tokens(text) for text in islice(texts, MOST_STEPS)]:
            examples.append(Example([item_name(line) for line in document.ingredients or []], tokens))
    return examples


def train_text(
    network: ZeroShot, name: str, documents: Iterable[Document], epochs: int, run: Run, seed: int, rate: float = RATE
) -> None:
    examples, early = text_examples(network, documents if epochs else ()), min(epochs, EPOCHS_BEFORE_SAMPLING)
    fit_examples(network, name, examples, Schedule(early, rate, anneal=False, seed=seed), run, 0)
    later = Schedule(epochs - early, rate, anneal=False, seed=seed)
    fit_examples(network, f"{name}, sampling", examples, later, run, OWN_PREDICTION)


def pictured_examples(
    network: ZeroShot, documents: Sequence[Document], encoder: FrameEncoder, run: Run
) -> list[Example]:
    examples = []
    for done, document in enumerate(documents, 1):
        steps = [step for step in document.steps if sentences(step.text)][:MOST_STEPS]
        with Pictures(document) as pictures:
            frames = [encoder.segment(pictures, step) for step in steps]
        if any(segment is not None for segment in frames):
            tokens = [network.tokens(" ".join(sentences(step.text))) for step in steps]
            examples.append(Example([item_name(line) for line in document.ingredients or []], tokens, frames))
        run.progress("Looking at the frames", done, len(documents))
    return examples


def train_video(
    network: ZeroShot, examples: Sequence[Example], epochs: int, run: Run, seed: int, rate: float = RATE
) -> None:
    """Only the video encoder learns, except in the joint model, where every part does."""
    for name, weight in network.named_parameters():
        weight.requires_grad_(network.settings.joint or name.startswith("video_encoder."))
    fit_examples(network, "video encoder", examples, Schedule(epochs, rate, anneal=False, seed=seed), run, 0)
    network.requires_grad_(True)


def fit_examples(
    network: ZeroShot, name: str, examples: Sequence[Example], schedule: Schedule, run: Run, own: float
) -> None:
    def loss(batch: list[Example]) -> Tensor:
        with mixed_precision(network.device):
            return recipe_loss(network, batch, own)

    if schedule.epochs:
        fit(name, network, partial(_batches, examples), loss, schedule, run)


def _batches(examples: Sequence[Example], chance: random.Random) -> list[list[Example]]:
    return in_batches(examples, BATCH, chance)
