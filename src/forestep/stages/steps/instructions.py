"""Finds the instructions in a narration, and leaves out the greetings, the stories and the rest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from forestep.backbones import hub
from forestep.backbones.text import TextEncoder
from forestep.checkpoints import Checkpoint
from forestep.document import MAX_STEPS, Narration, SpokenWord
from forestep.stages.steps.phrasing import command
from forestep.stages.steps.tagger import CARRY_ON, DROP, OPEN, NarrationTagger, Settings

# No sentence runs on over a pause of this many seconds.
PAUSE = 1.5
# An instruction may be taken up again after an aside of this many words.
_LONGEST_ASIDE = 6
# An instruction's words are on average at least this likely to belong to one.
_SURE = 0.7
_LONGEST = 60
_LEAD_IN = 10


@dataclass(frozen=True)
class Instruction:
    text: str
    said: str
    start: float
    end: float
    places: tuple[int, ...]  # of the words that it was made from


class NarrationFilter:
    def __init__(self, checkpoint: Checkpoint, encoder: TextEncoder) -> None:
        self.name, self._checkpoint, self._encoder = hub.stamped(checkpoint.name, encoder.name), checkpoint, encoder
        self._verbs = frozenset(checkpoint.settings(Settings).verbs)

    @cached_property
    def _tagger(self) -> NarrationTagger:
        return self._checkpoint.load_into(NarrationTagger(self._encoder, self._checkpoint.settings(Settings)).eval())

    def instructions(self, narration: Narration | None) -> list[Instruction]:
        if not (words := narration.words if narration else []):
            return []
        chances = self._tagger.chances([word.text for word in words])
        groups: list[list[int]] = []
        for at, row in enumerate(chances.tolist()):
            if row[DROP] >= 0.5:
                continue
            last = groups[-1][-1] if groups else None
            is_near = last is not None and at - last <= 1 + _LONGEST_ASIDE and len(groups[-1]) < _LONGEST
            if is_near and row[CARRY_ON] > row[OPEN] and not any(_ends(words, k) for k in range(last or 0, at)):
                groups[-1].append(at)
            else:
                groups.append([at])
        groups = [group for group in groups if 1 - chances[group, DROP].mean() >= _SURE]
        found = []
        for number, group in enumerate(groups):
            text = command([[words[at].text for at in run] for run in _runs(group)], self._verbs)
            # A lone word is an instruction only as a verb: "Stir."
            if " " not in text and text.rstrip(".").lower() not in self._verbs:
                continue
            first, floor = group[0], max(group[0] - _LEAD_IN, groups[number - 1][-1] + 1 if number else 0)
            while first > floor and not _ends(words, first - 1):
                first -= 1
            said = " ".join(word.text for word in words[first : group[-1] + 1])
            found.append(Instruction(text, said, words[first].start, words[group[-1]].end, tuple(group)))
        return found[:MAX_STEPS]


def _ends(words: Sequence[SpokenWord], at: int) -> bool:
    """Whether a sentence ends with this word."""
    return bool(re.search(r"[.!?]\W*$", words[at].text)) or words[at + 1].start - words[at].end > PAUSE


def _runs(places: list[int]) -> list[list[int]]:
    runs: list[list[int]] = []
    for at in places:
        if not runs or at != runs[-1][-1] + 1:
            runs.append([])
        runs[-1].append(at)
    return runs
