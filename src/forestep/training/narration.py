"""Trains the narration filter. Our few narrations are retold endlessly, with real recipes' steps in their slots."""

import random
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from forestep.backbones.text import TextEncoder
from forestep.checkpoints import Description, save_checkpoint, trained_weights
from forestep.document import Document
from forestep.stages.steps.phrasing import bare, plain_form
from forestep.stages.steps.tagger import CARRY_ON, DROP, OPEN, WINDOW, NarrationTagger, Settings
from forestep.text.words import DETERMINERS, PREPOSITIONS, sentences
from forestep.training.loop import Run, Schedule, fit
from forestep.training.markup import blocks

BATCH_WINDOWS = 8
Line = list[tuple[str, int]]  # each word with its label

_NOT_VERBS = DETERMINERS | PREPOSITIONS | set(
    "when once while if as after before meanwhile then now next finally first you it we i do don't be enjoy just "
    "and or immediately again also not they there is".split()
)  # fmt: skip
_ASIDES = ["um", "uh", "like", "you know", "kind of", "just"]
# Whisper writes the same speech either way.
_SPELT_OUT = {"'m": " am", "'re": " are", "'ll": " will", "'ve": " have", "gonna": "going to", "wanna": "want to"}


def example_narrations() -> list[list[Line]]:
    return [[read_line(line) for line in block] for block in blocks("narrations.txt")]


def read_line(line: str) -> Line:
    labelled, is_inside = [], False
    for word in line.split():
        is_inside = is_inside or word[0] in "[{"
        labelled.append((re.sub(r"[][{}]", "", word), OPEN if word[0] == "[" else CARRY_ON if is_inside else DROP))
        is_inside = is_inside and not re.search(r"[]}]", word)
    return labelled


def as_captions(line: Line) -> Line:
    """As automatic captions have it."""
    return [(bare(word), label) for word, label in line if bare(word)]


def _respelt(line: Line, chance: random.Random) -> Line:
    respelt = []
    for word, label in line:
        if label == DROP and chance.random() < 0.5:
            word = re.sub("|".join(_SPELT_OUT), lambda match: _SPELT_OUT[match[0]], word)
        respelt += [(part, label) for part in word.split()]
    return respelt


@dataclass
class _Teller:
    chatter: list[Line]
    orders: list[Line]
    steps: list[list[str]]  # from recipes; each opens with its verb
    verbs: frozenset[str]
    progressive: dict[str, str]

    def window(self, chance: random.Random) -> Line:
        words: Line = []
        talkative = chance.choice([0.2, 0.5, 0.5, 0.8])
        while len(words) < WINDOW + 12:
            words += self._chat(chance) if chance.random() < talkative else self._order(chance)
        if chance.random() < 0.1:
            at = chance.randrange(len(words))
            words[at:at] = [(word, DROP) for word in chance.choice(_ASIDES).split()]
        words = _respelt(words, chance) if chance.random() < 0.5 else words
        words = as_captions(words) if chance.random() < 0.5 else words
        return words[chance.choice([0, chance.randrange(12)]) :][:WINDOW]

    def _chat(self, chance: random.Random) -> Line:
        """Some nouns give way to a recipe's, so that naming a food does not make an instruction."""
        line = list(chance.choice(self.chatter))
        for at in range(1, len(line)):
            if line[at - 1][0].lower() in ("the", "this", "my", "a", "these") and chance.random() < 0.25:
                ending = line[at][0][len(line[at][0].rstrip(".,!?")) :]
                line[at] = (chance.choice(self.steps)[-1] + ending, DROP)
        return line

    def _order(self, chance: random.Random) -> Line:
        if chance.random() < 0.12:
            return self._told(chance.choice(self.steps), ".")
        line, retold = chance.choice(self.orders), Line()
        at = 0
        while at < len(line):
            end = next((k for k in range(at + 1, len(line)) if line[k][1] != CARRY_ON), len(line))
            word, label = line[at]
            plain = plain_form(bare(word), self.verbs)
            is_whole = not any(later == CARRY_ON for _, later in line[end:])
            if label == DROP:
                retold.append(line[at])
                end = at + 1
            elif plain in self.verbs and is_whole and chance.random() < 0.75:
                verb, *rest = chance.choice(self.steps)
                verb = verb if plain == bare(word) else self.progressive.get(verb, word)
                ending = line[end - 1][0][len(line[end - 1][0].rstrip(".,!?")) :]
                retold += self._told([verb, *rest], ending, label)
            else:
                retold += line[at:end]
            at = end
        return retold

    def _told(self, words: list[str], ending: str, first: int = OPEN) -> Line:
        words = [*words[:-1], words[-1] + ending]
        return [(word, CARRY_ON if at else first) for at, word in enumerate(words)]


def _teller(narrations: Sequence[list[Line]], documents: Sequence[Document]) -> _Teller:
    lines = [line for narration in narrations for line in narration]
    told = [s.lower().rstrip(".!").split() for d in documents for step in d.steps for s in sentences(step.text)]
    openings = Counter(words[0] for words in told if len(words) > 1 and words[1] in DETERMINERS)
    own = {bare(word) for line in lines for word, label in line if label == OPEN}
    verbs = {word for word in own | {word for word, count in openings.items() if count >= 3} if word.isalpha()}
    verbs = {word for word in verbs - _NOT_VERBS if not re.search(r"[aeiouy].*ing$|..ly$", word) or word == "apply"}
    gerunds = Counter(word for words in told for word in words if word.endswith("ing") and word.isalpha())
    return _Teller(
        chatter=[line for line in lines if all(label == DROP for _, label in line)],
        orders=[line for line in lines if any(label != DROP for _, label in line)],
        steps=[words for words in told if 2 <= len(words) <= 14 and words[0] in verbs and "(" not in "".join(words)],
        verbs=frozenset(verbs),
        progressive={plain_form(word, verbs): word for word, _ in reversed(gerunds.most_common())},
    )


def train_narration(
    narrations: Sequence[list[Line]], recipes: Sequence[Document], output: Path, run: Run, *, batches: int, device: str
) -> None:
    teller = _teller(narrations, recipes)
    settings = Settings(verbs=sorted(teller.verbs))
    torch.manual_seed(0)
    tagger = NarrationTagger(TextEncoder(settings.backbone, device), settings)

    def epoch(chance: random.Random) -> list[list[Line]]:
        return [[teller.window(chance) for _ in range(BATCH_WINDOWS)] for _ in range(batches)]

    def loss(batch: list[Line]) -> Tensor:
        logits = tagger([[word for word, _ in window] for window in batch])
        labels = [torch.tensor([label for _, label in window]) for window in batch]
        truth = torch.nn.utils.rnn.pad_sequence(labels, True, -100).to(logits.device)
        return functional.cross_entropy(logits.transpose(1, 2), truth, label_smoothing=0.02)

    fit("narration filter", tagger, epoch, loss, Schedule(1, learning_rate=4e-3, weight_decay=0.02), run)
    description = Description(kind="narration", settings=settings.model_dump())
    save_checkpoint(output, description, {name: weight.half() for name, weight in trained_weights(tagger).items()})
