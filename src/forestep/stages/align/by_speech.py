"""Which of a narrator's instructions tell which written step."""

from collections.abc import Sequence

import numpy as np

from forestep.backbones.text import TextEncoder
from forestep.progress import pulse
from forestep.stages.steps.instructions import Instruction
from forestep.text.words import content_stems, sentences
from forestep.vision.trellis import Floats

_ALIKE = 0.42
# A step's second instruction counts for less, so that one step does not take its neighbour's only one.
_FURTHER = 0.4


def told_when(texts: Sequence[str], heard: Sequence[Instruction], encoder: TextEncoder) -> dict[int, list[Instruction]]:
    """The best matching that keeps both in order. An instruction may tell no step, and a step may go untold."""
    gains = _likeness(texts, heard, encoder) - _ALIKE
    # Column k + 1 is the best total whose latest told step is k; column 0 has told none.
    totals, choices = np.append(0, np.full(len(texts), -np.inf)), []
    for row in gains:
        leader = np.maximum.accumulate(np.where(totals == np.maximum.accumulate(totals), range(len(totals)), 0))
        options = np.stack([totals[1:], totals[1:] + _FURTHER * row, totals[leader[:-1]] + row])
        choices.append((options.argmax(0), leader))
        totals = np.append(0, options.max(0))
    told: dict[int, list[Instruction]] = {}
    column = int(totals.argmax())
    for instruction, (chosen, leader) in zip(heard[::-1], choices[::-1], strict=True):
        if column and (option := chosen[column - 1]):
            told.setdefault(column - 1, []).insert(0, instruction)
            column = int(leader[column - 1]) if option == 2 else column
    return told


def _likeness(texts: Sequence[str], heard: Sequence[Instruction], encoder: TextEncoder) -> Floats:
    """[instructions, steps]: half meaning, and half shared words."""
    spoken = encoder.phrases([instruction.text for instruction in heard])
    stems = [set(content_stems(instruction.text)) for instruction in heard]
    columns = []
    for text in texts:
        pulse()
        meaning = (spoken @ encoder.phrases(sentences(text) or [text]).T).amax(1).double().numpy()
        written = set(content_stems(text))
        shared = [len(own & written) / max(1, min(len(own), len(written))) for own in stems]
        columns.append((meaning + shared) / 2)
    return np.stack(columns, 1)
