"""Chooses the clauses that are worth writing, and groups them into passages."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from forestep.stages.steps.check import dropped_settings
from forestep.stages.steps.clauses import Clause
from forestep.stages.steps.draft import CONTEXT_WORDS, Passage
from forestep.stages.steps.evidence import Piece, marked
from forestep.stages.steps.source import words
from forestep.text.numbers import in_digits, numerals
from forestep.text.vocabulary import vocabulary
from forestep.text.words import DETERMINERS, PREPOSITIONS, PRONOUNS

_MOST_WORDS = 26
_NEXT_BREATH = 5
_FEW_WORDS = 350
_LISTS = 0.7
_CONDITION = re.compile(
    r"(?:(?:and|so|now|then|but),? )*(?:when|once|after|if|as soon as|while)(?: [^ ,.!?]+){1,10},", re.I
)
_OF_A_SENTENCE = (PREPOSITIONS | DETERMINERS | PRONOUNS) - {"of", "a"}


@dataclass(frozen=True)
class Thresholds:
    """How likely a clause must be to tell work, for each thing to be done with it."""

    in_step: float
    outside: float
    pressed: float  # what the writer left out of it is asked for again
    timed: float  # its times and temperatures are never left out


# A short video says each thing once. A long one says it again and again, among much that only sounds like work.
SHORT, LONG = Thresholds(0.15, 0.15, 0.5, 0.05), Thresholds(0.55, 0.88, 0.9, 0.3)


def thresholds_for(clauses: Sequence[Clause]) -> Thresholds:
    return SHORT if sum(clause.words for clause in clauses) <= _FEW_WORDS else LONG


@dataclass(frozen=True)
class Excerpt:
    places: range
    clauses: Sequence[Clause]
    passage: Passage
    picture: str | None  # a guess at the vessel, where nothing was said

    @property
    def pieces(self) -> list[Piece]:
        return [piece for clause in self.clauses for piece in clause.pieces]

    def texts(self, least: float) -> list[str]:
        """In digits, the clauses that are at least so likely to tell work."""
        return [in_digits(marked(clause.pieces)) for clause in self.clauses if clause.tells > least]


def excerpts(
    clauses: Sequence[Clause], segments: Sequence[range], vessel_at: Callable[[float], str | None]
) -> list[Excerpt]:
    found, is_short = [], thresholds_for(clauses) is SHORT
    for places in _runs(clauses, segments):
        own = clauses[places.start : places.stop]
        pieces = [piece for clause in own for piece in clause.pieces]
        is_shown = all(piece.source == "screen" for piece in pieces)
        picture = vessel_at(pieces[-1].middle) if is_shown else None
        earlier = " ".join(marked(c.pieces) for c in clauses[max(0, places.start - CONTEXT_WORDS) : places.start])
        later = " ".join(marked(c.pieces) for c in clauses[places.stop : places.stop + 3]).split()[:_NEXT_BREATH]
        text = marked(pieces) + f" (picture: {picture})" * bool(picture)
        passage = Passage(text, last_words(earlier), " ".join(later), is_short)
        found.append(Excerpt(places, own, passage, picture))
    return found


def last_words(text: str) -> str:
    return " ".join(text.split()[-CONTEXT_WORDS:])


def _runs(clauses: Sequence[Clause], segments: Sequence[range]) -> list[range]:
    """Of neighbouring clauses, and across the edge of a segment only to finish a sentence."""
    edges = {edge for segment in segments for edge in (segment.start, segment.stop)}
    inside, least, runs = {at for segment in segments for at in segment}, thresholds_for(clauses), list[range]()
    for at, clause in enumerate(clauses):
        bar, text = least.in_step if at in inside or not clause.is_spoken else least.outside, marked(clause.pieces)
        is_timed = clause.tells > least.timed and dropped_settings("", in_digits(text))
        if runs and runs[-1] == range(at - 1, at) and is_condition(marked(clauses[at - 1].pieces)):
            runs[-1] = range(at - 1, at + 1)
            continue
        if not (clause.tells >= bar or clause.lists >= min(bar, _LISTS) or is_timed):
            continue
        if not clause.is_spoken and _says_nothing(text):
            continue
        run = clauses[runs[-1].start : at + 1] if runs and runs[-1].stop == at and at not in edges else []
        fits = all(each.is_spoken for each in run) and sum(each.words for each in run) <= _MOST_WORDS
        if run and fits and not is_condition(text):
            runs[-1] = range(runs[-1].start, at + 1)
        elif runs and runs[-1].stop == at and _carries_on_a_list(clauses[at - 1], clause):
            runs[-1:] = filter(None, [runs[-1][:-1], range(at - 1, at + 1)])
        else:
            runs.append(range(at, at + 1))
    return runs


def _carries_on_a_list(before: Clause, clause: Clause) -> bool:
    """Cut off from their verb, the foods would be given another."""
    opening = words(marked(clause.pieces))[:2]
    names_a_food = not vocabulary("foods").isdisjoint(opening) and opening[0] not in vocabulary("openers")
    return names_a_food and before.pieces[-1].text.endswith(",") and before.words + clause.words <= _MOST_WORDS


def is_condition(text: str) -> bool:
    """ "Once it has browned," belongs with what follows, and alone would be taken for a command."""
    return bool(_CONDITION.fullmatch(text))


def is_label(piece: Piece) -> bool:
    """It names a thing, and is no part of a sentence."""
    told = (vocabulary("verbs") - vocabulary("foods")) | _OF_A_SENTENCE
    return piece.source == "screen" and told.isdisjoint(words(piece.text))


def _says_nothing(label: str) -> bool:
    """Such as "Full recipe below": it has no number, no verb, and no word that could be a food."""
    return not numerals(label) and set(words(label)) <= vocabulary("other_words") - vocabulary("verbs")
