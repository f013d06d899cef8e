"""Trains the segmenter's three parts, each over the one before: the tagger, the span scorer and the matcher."""

import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate

import torch
from torch import Tensor
from torch.nn import functional

from forestep.backbones.text import TextEncoder
from forestep.stages.steps import matcher, segmenter
from forestep.stages.steps.clauses import Clause, plain
from forestep.stages.steps.evidence import Piece
from forestep.stages.steps.matcher import Likeness
from forestep.stages.steps.segmenter import Network
from forestep.stages.steps.spans import overlaps, span_times
from forestep.stages.steps.tagger import WINDOW, NarrationTagger
from forestep.stages.timing import Stretch
from forestep.text.numbers import in_digits
from forestep.training.labelled_narration import Script
from forestep.training.loop import Run, Schedule, fit, in_batches

Window = list[tuple[str, tuple[float, float, float]]]
_UNKNOWN = -1.0
_INVENTED_SHARE = 0.35
_SHARPNESS = 20
# For the matcher: how often one step is from another video, and how often all are.
_ONE_FOREIGN, _ALL_FOREIGN = 0.4, 0.1


@dataclass
class Timed:
    """A narration beside its true steps."""

    clauses: list[Clause]
    steps: list[Stretch]
    texts: list[str]

    def overlaps(self) -> Tensor:
        """[steps, clauses, lengths]: intersection over union."""
        return overlaps(span_times(self.clauses), *torch.tensor(self.steps).T)


def _without_pictures(source: str) -> str:
    return re.sub(r"\(picture: [^)]*\)", "", source)


def _labelled_words(script: Script, *, as_digits: bool) -> Window:
    words: Window = []
    for clause in script.clauses:
        text, draft = _without_pictures(clause.source), clause.draft
        tells, lists = bool(draft.commands), bool(draft.ingredients or draft.dish or draft.serves)
        for at, word in enumerate((in_digits(text) if as_digits else text).split()):
            opens = float(not at or words[-1][0].endswith(".")) if script.is_cut_at_clauses else _UNKNOWN
            words.append((word, (opens, tells, lists)))
    return [(plain(word), labels) for word, labels in words]


def train_tagger(tagger: NarrationTagger, scripts: Sequence[Script], run: Run, batches: int) -> None:
    def windows(is_invented: bool, chance: random.Random) -> list[Window]:
        own = [_labelled_words(s, as_digits=chance.random() < 0.5) for s in scripts if s.is_invented == is_invented]
        cuts = [(words, at) for words in own for at in range(-chance.randrange(WINDOW // 2), len(words) - 8, WINDOW)]
        return [words[max(0, at) :][:WINDOW] for words, at in chance.sample(cuts, len(cuts))]

    def epoch(chance: random.Random) -> list[list[Window]]:
        drawn: list[Window] = []
        for is_invented, share in ((True, _INVENTED_SHARE), (False, 1 - _INVENTED_SHARE)):
            wanted = len(drawn) + round(8 * batches * share)
            while len(drawn) < wanted:
                drawn = (drawn + windows(is_invented, chance))[:wanted]
        return in_batches(drawn, 8, chance)

    def loss(batch: list[Window]) -> Tensor:
        logits = tagger.label(tagger([[word for word, _ in window] for window in batch]))
        labels = [torch.tensor([own for _, own in window]) for window in batch]
        truth = torch.nn.utils.rnn.pad_sequence(labels, True, _UNKNOWN).to(logits.device)
        weights = (truth != _UNKNOWN) * torch.tensor([3, 1, 0.5], device=logits.device)
        return functional.binary_cross_entropy_with_logits(logits, truth.clamp(min=0), weights)

    fit("clause tagger", tagger, epoch, loss, Schedule(1, learning_rate=3e-3, weight_decay=0.02), run)


def acted_out(script: Script, chance: random.Random) -> tuple[list[Piece], list[Stretch], list[str]]:
    """An invented script with times, at a short video's pace, and its steps."""
    pieces, steps, texts = list[Piece](), list[Stretch](), list[str]()
    now, pace = 0.0, chance.uniform(0.22, 0.4)
    for clause in script.clauses:
        start, parts = now, re.findall(r"\[[^]]*\]|\S+", _without_pictures(clause.source))
        shown = 0 if any(part[0] != "[" for part in parts) else chance.uniform(1, 3)
        times = list(accumulate((shown if part[0] == "[" else pace for part in parts), initial=now))
        for part, first, last in zip(parts, times, times[1:], strict=False):
            pieces.append(Piece(part.strip("[]"), first, last, "screen" if part[0] == "[" else "speech"))
        now = times[-1] + chance.expovariate(1 / chance.choice([0.1, 0.1, 1.5]))
        if clause.draft.commands and clause.carries_on and steps:
            steps[-1], texts[-1] = (steps[-1][0], now), f"{texts[-1]} {clause.draft.commands}"
        elif clause.draft.commands:
            steps.append((start, now))
            texts.append(clause.draft.commands)
    return pieces, steps, texts


def train_spans(network: Network, videos: Sequence[Timed], run: Run, epochs: int = 7) -> None:
    """Toward the choices of spans that each overlap a true step by more than half."""
    examples = [(video.clauses, video.overlaps().amax(0) ** 2 - 0.25) for video in videos]

    def loss(batch: list[tuple[list[Clause], Tensor]]) -> Tensor:
        losses = [_shortfall(segmenter.log_partition, network.spans(own), truth) for own, truth in batch]
        return torch.stack(losses).sum() / 20

    schedule = Schedule(epochs, learning_rate=4e-3, weight_decay=0.1, clip_norm=6)
    fit("span scorer", network.spans, lambda chance: in_batches(examples, 6, chance), loss, schedule, run)


def _shortfall(log_partition: Callable[[Tensor], Tensor], scores: Tensor, merits: Tensor) -> Tensor:
    """Minus the log of the expectation of a choice's exponentiated merit: a likelihood with soft labels."""
    return log_partition(scores) - log_partition(scores + _SHARPNESS * merits)


def train_matcher(network: Network, videos: Sequence[Timed], encoder: TextEncoder, run: Run) -> None:
    """Toward the tellings that overlap the true steps. Some steps come from another video, and should go untold."""
    examples, chance = [], random.Random(0)
    for video in videos:
        texts, truth = list(video.texts), list(video.overlaps())
        nowhere, other = torch.full_like(truth[0], -0.3), chance.choice(videos).texts
        if chance.random() < _ONE_FOREIGN:
            texts.insert(at := chance.randrange(len(texts)), chance.choice(other))
            truth.insert(at, nowhere)
        examples.append((Likeness.of(texts, video.clauses, encoder), torch.stack(truth)))
        if chance.random() < _ALL_FOREIGN:
            examples.append((Likeness.of(other, video.clauses, encoder), nowhere.expand(len(other), -1, -1)))

    def loss(batch: list[tuple[Likeness, Tensor]]) -> Tensor:
        return torch.stack([_shortfall(matcher.log_partition, network.match(own), truth) for own, truth in batch]).sum()

    schedule = Schedule(8, learning_rate=6e-3, weight_decay=0.1, clip_norm=5)
    fit("matcher", network.match, lambda chance: in_batches(examples, 4, chance), loss, schedule, run)
