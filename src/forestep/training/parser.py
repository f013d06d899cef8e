"""Trains the parser on labelled documents. A corpus teaches what it labels, and nothing about the rest."""

import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from forestep.backbones.text import TextEncoder
from forestep.checkpoints import Checkpoint, Description, save_checkpoint, trained_weights
from forestep.config import TEXT_ENCODER
from forestep.document import Action, Document, Entity
from forestep.errors import InputError
from forestep.stages.parse.tagger import CONVENTIONS, LABELS, LONGEST_ENTITY, Tagger, TaggerSettings
from forestep.text.words import DETERMINERS, PREPOSITIONS, PRONOUNS, Word, passages
from forestep.training.corpora import convention_of, harmonise
from forestep.training.loop import Run, Schedule, fit
from forestep.training.markup import example_procedures, example_sentences

BATCH_SENTENCES = 16
_GRAMMAR = DETERMINERS | PREPOSITIONS | PRONOUNS


@dataclass(frozen=True)
class Mention:
    first: int | None  # None where the corpus marks only the head
    last: int
    labels: tuple[int, ...]  # any of these is right


@dataclass(frozen=True)
class Frame:
    verb: int
    mentions: tuple[Mention, ...]
    implicit: tuple[bool | None, bool | None]  # an object, an oblique; None where it is not labelled


@dataclass(frozen=True)
class Sentence:
    words: tuple[str, ...]
    frames: tuple[Frame, ...]
    convention: str


def train_parser(
    documents: Sequence[Document],
    output: Path,
    run: Run,
    *,
    epochs: int,
    device: str,
    start: Checkpoint | None = None,
    backbone: str = TEXT_ENCODER,
) -> None:
    """From nothing, `epochs` passes over everything. From `start`, over the documents in the contract's conventions,
    with as many sentences again from any others, so that what they taught is not forgotten."""
    sentences = [sentence for document in documents for sentence in labelled_sentences(document)]
    if not any(sentence.frames for sentence in sentences):
        raise InputError("the data has no steps with actions to train the parser on")
    sentences += [s for example in (example_sentences(), *example_procedures()) for s in labelled_sentences(example)]
    own = [sentence for sentence in sentences if sentence.convention == "contract"]
    others = [sentence for sentence in sentences if sentence.convention != "contract"]
    settings = TaggerSettings(**start.description.settings) if start else TaggerSettings(backbone=backbone)
    torch.manual_seed(0)
    tagger = Tagger(TextEncoder(settings.backbone, device), settings)
    if start:
        start.load_into(tagger)
    nouns = sorted(tagger.backbone.whole_words())

    def batches(chance: random.Random) -> list[list[Sentence]]:
        chosen = own + chance.sample(others, min(len(own), len(others))) if start else own * 3 + others
        varied = [_vary(sentence, chosen, nouns, chance) for sentence in chosen]
        varied.sort(key=lambda sentence: len(sentence.words) + chance.random() * 3)
        cut = [varied[at : at + BATCH_SENTENCES] for at in range(0, len(varied), BATCH_SENTENCES)]
        return chance.sample(cut, len(cut))

    schedule = Schedule(epochs, learning_rate=1e-3 if start else 2.5e-3, weight_decay=0.02)
    fit("parser", tagger, batches, lambda batch: parser_loss(tagger, batch), schedule, run)
    seen = [*(start.description.trained_on if start else []), *(str(document.id) for document in documents)]
    description = Description(kind="parser", settings=asdict(settings), trained_on=sorted(set(seen)))
    save_checkpoint(output, description, {name: weight.half() for name, weight in trained_weights(tagger).items()})


def labelled_sentences(document: Document) -> list[Sentence]:
    convention, sentences = convention_of(document), []
    for step in harmonise(document).steps:
        if step.actions is None or any(action.span is None or action.entities is None for action in step.actions):
            continue
        for words in passages(step.text or ""):
            frames = {frame.verb: frame for action in step.actions if (frame := _frame(action, words, convention))}
            texts = tuple(word.text for word in words)
            sentences.append(Sentence(texts, tuple(frames[verb] for verb in sorted(frames)), convention))
    return sentences


def _frame(action: Action, words: list[Word], convention: str) -> Frame | None:
    def covered(node: Action | Entity) -> list[int]:
        start, end = node.span or (0, 0)
        return [at for at, word in enumerate(words) if word.start < end and start < word.end and word.text.strip(",.;")]

    if not (verb := covered(action)):
        return None
    mentions = []
    for entity in action.entities or []:
        if places := covered(entity):
            fitting = [
                k
                for k, (role, kind) in enumerate(LABELS, 1)
                if entity.role in (role, None) and entity.kind in (kind, None)
            ]
            whole = convention != "flow-graphs" and places[-1] - places[0] < LONGEST_ENTITY
            mentions.append(Mention(places[0] if whole else None, places[-1], tuple(fitting)))
    implicit = {entity.role or "object" for entity in action.entities or [] if not entity.text}
    oblique = "oblique" in implicit or (None if convention == "mmar" else False)
    return Frame(verb[0], tuple(mentions), ("object" in implicit, oblique))


def _vary(sentence: Sentence, pool: list[Sentence], nouns: list[str], chance: random.Random) -> Sentence:
    """Sometimes run it into another sentence, strip its punctuation, or swap the things that it names for any words
    at all: the parser must read captions, and must not lean on knowing foods."""
    if chance.random() < 0.15:
        other = chance.choice(pool)
        if other.convention == sentence.convention and len(sentence.words) + len(other.words) < 40:
            sentence = _without(_joined(sentence, other), "." if chance.random() < 0.7 else ".,;")
    if chance.random() < 0.3:
        sentence = _without(sentence, ".,;!")
    elif sentence.words[-1] != "." and chance.random() < 0.4:
        sentence = replace(sentence, words=(*sentence.words, "."))
    if chance.random() < 0.25:
        words = list(sentence.words)
        for mention in (mention for frame in sentence.frames for mention in frame.mentions):
            if words[mention.last].lower() not in _GRAMMAR and chance.random() < 0.4:
                words[mention.last] = chance.choice(nouns)
        sentence = replace(sentence, words=tuple(words))
    return sentence


def _moved(frames: Sequence[Frame], place: Sequence[int]) -> tuple[Frame, ...]:
    def move(mention: Mention) -> Mention:
        return Mention(None if mention.first is None else place[mention.first], place[mention.last], mention.labels)

    return tuple(Frame(place[frame.verb], tuple(map(move, frame.mentions)), frame.implicit) for frame in frames)


def _joined(first: Sentence, second: Sentence) -> Sentence:
    words = first.words + second.words
    return replace(first, words=words, frames=first.frames + _moved(second.frames, range(len(first.words), len(words))))


def _without(sentence: Sentence, marks: str) -> Sentence:
    kept = [word not in marks for word in sentence.words]
    if not any(kept) or any(not kept[at] for f in sentence.frames for at in (f.verb, *(m.last for m in f.mentions))):
        return sentence
    words = tuple(word for word in sentence.words if word not in marks)
    return replace(sentence, words=words, frames=_moved(sentence.frames, [sum(kept[:at]) for at in range(len(kept))]))


def parser_loss(tagger: Tagger, batch: Sequence[Sentence]) -> Tensor:
    words, lengths = tagger.read([s.words for s in batch], [CONVENTIONS.index(s.convention) for s in batch])
    real = torch.arange(words.shape[1], device=words.device) < lengths[:, None]
    frames = [(row, frame) for row, sentence in enumerate(batch) for frame in sentence.frames]
    verbs = torch.zeros_like(real)
    allowed = torch.zeros(len(frames), words.shape[1], 1 + len(LABELS), dtype=torch.bool)
    allowed[..., 0] = True
    starts = []
    for index, (row, frame) in enumerate(frames):
        verbs[row, frame.verb] = True
        for mention in frame.mentions:
            allowed[index, mention.last, 0] = False
            allowed[index, mention.last, list(mention.labels)] = True
            if mention.first is not None:
                starts.append((row, mention.last, mention.last - mention.first))
    loss = functional.binary_cross_entropy_with_logits(tagger.verbs(words)[real], verbs[real].float(), reduction="sum")
    if frames:
        labels, implicit = tagger.entities(words, lengths, verbs)
        right = labels.log_softmax(-1).masked_fill(~allowed.to(words.device), -torch.inf).logsumexp(-1)
        loss = loss - right[real[[row for row, _ in frames]]].sum()
        truth = words.new_tensor([[-1 if flag is None else flag for flag in frame.implicit] for _, frame in frames])
        known = truth >= 0
        loss = loss + functional.binary_cross_entropy_with_logits(implicit[known], truth[known], reduction="sum")
    if starts:
        rows, last, length = torch.tensor(starts, device=words.device).T
        loss = loss + functional.cross_entropy(tagger.starts(words)[rows, last], length, reduction="sum") / 2
    return loss / len(batch)
