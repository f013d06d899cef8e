"""Tells burned-in captions of speech from labels, in a video whose speech cannot be heard."""

from collections.abc import Sequence
from itertools import pairwise

from forestep.document import ScreenText, SpokenWord
from forestep.text.words import DETERMINERS, PREPOSITIONS

_LONGEST_SECONDS, _LONGEST_GAP = 6.0, 1.5
_FEWEST = 8
# Captions break wherever the line is full. A label is a whole phrase.
_BROKEN_SHARE = 0.2
_UNFINISHED = (PREPOSITIONS - {"off", "over", "through"}) | DETERMINERS
_UNFINISHED |= set("and or but so then when if just i we you my our is was are have we'll we're i'm it's gonna".split())


def captions_among(shown: Sequence[ScreenText]) -> list[ScreenText]:
    """Those in a long run that break off in the middle of phrases."""
    runs: list[list[ScreenText]] = []
    for item in sorted(shown, key=lambda item: item.start):
        if item.end - item.start <= _LONGEST_SECONDS and item.text.split():
            if not runs or item.start > runs[-1][-1].end + _LONGEST_GAP:
                runs.append([])
            runs[-1].append(item)
    return [item for run in runs if len(run) >= _FEWEST and _is_broken(run) for item in run]


def _is_broken(run: Sequence[ScreenText]) -> bool:
    ends = [item.text.split()[-1].lower() for item in run]
    return sum(end in _UNFINISHED or end.endswith(",") for end in ends) >= _BROKEN_SHARE * len(run)


def words_in(caption: ScreenText) -> list[SpokenWord]:
    """Evenly spaced in time. Capitals throughout are only a style."""
    texts = (caption.text.lower() if caption.text.isupper() else caption.text).split()
    times = pairwise(caption.start + (caption.end - caption.start) * at / len(texts) for at in range(len(texts) + 1))
    return [
        SpokenWord(text=text, start=round(start, 2), end=round(end, 2))
        for text, (start, end) in zip(texts, times, strict=True)
    ]
