"""All that a video says and shows in words, as one timed stream."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby
from typing import Literal

from forestep.document import Document, Evidence, SpokenWord
from forestep.readers.downloads import chapter_steps
from forestep.stages.steps.captions import captions_among, words_in
from forestep.text.numbers import in_digits, numerals
from forestep.text.words import content_stems

# Seconds by which a label may lead or lag the words that it goes with.
_LAG = 2.5
_REPEATED = 0.75
_MOST_SHOWN_WORDS = 40


@dataclass(frozen=True)
class Piece:
    """A spoken word, or a whole label or chapter title."""

    text: str
    start: float
    end: float
    source: Literal["speech", "screen", "chapter"] = "speech"
    is_caption: bool = False  # a word of speech that was read on the screen, and not heard

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2

    @property
    def marked(self) -> str:
        """As the models read it. Brackets tell what is shown from what is said, so the words may hold none."""
        text = " ".join(re.sub(r"[][]", " ", self.text).split()[:_MOST_SHOWN_WORDS])
        return text if self.source == "speech" else f"[{text}]"


def stream(document: Document) -> list[Piece]:
    """Each label stands after the spoken word that it names. Captions that only repeat the speech are left out."""
    heard, labels = document.narration.words if document.narration else [], document.screen_text or []
    captions = [] if heard else captions_among(labels)
    words = [word for word in heard or [w for item in captions for w in words_in(item)] if word.text.strip("[] ")]
    taken = set(map(id, captions))
    words.sort(key=lambda word: word.start)
    starts = [word.start for word in words]
    shown = [Piece(item.text, item.start, item.end, "screen") for item in labels if id(item) not in taken]
    shown += [Piece(c.text or "", c.start or 0, c.start or 0, "chapter") for c in chapter_steps(document)]
    spoken = [Piece(word.text, word.start, max(word.start, word.end), is_caption=not heard) for word in words]
    placed = [(float(at), piece) for at, piece in enumerate(spoken)]
    for piece in sorted(shown, key=lambda piece: piece.start):
        first, after = bisect_left(starts, piece.start - _LAG), bisect_left(starts, piece.end + _LAG)
        if not _repeats(piece.text, words[first:after]):
            own = set(content_stems(piece.text))
            naming = [at for at in range(first, after) if own.intersection(content_stems(words[at].text))]
            run = [at for at in naming if at - naming[0] < len(own) + 1]
            placed.append(((run[-1] if run else bisect_left(starts, piece.start) - 1) + 0.5, piece))
    return [piece for _, piece in sorted(placed, key=lambda pair: pair[0])]


def _repeats(shown: str, words: Sequence[SpokenWord]) -> bool:
    said = in_digits(" ".join(word.text for word in words[:200]))
    ours, theirs = (re.sub(r"[\W_]", "", text.lower()) for text in (shown[:400], said))
    blocks = SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks()
    shared = sum(block.size for block in blocks if block.size >= min(3, len(ours)))
    return shared >= _REPEATED * len(ours) and set(numerals(shown)) <= {1, *numerals(said)}


def marked(pieces: Sequence[Piece]) -> str:
    return " ".join(piece.marked for piece in pieces)


def as_evidence(pieces: Sequence[Piece]) -> list[Evidence]:
    """The spoken words as one item, and each label as its own."""
    found = []
    for source, group in groupby(sorted(pieces, key=lambda piece: piece.source), lambda piece: piece.source):
        own = list(group)
        for run in [own] if source == "speech" else [[piece] for piece in own]:
            text = " ".join(piece.text for piece in run)
            found.append(
                Evidence(
                    source="screen" if run[0].is_caption else source, text=text, start=run[0].start, end=run[-1].end
                )
            )
    return sorted(found, key=lambda item: item.start or 0)
