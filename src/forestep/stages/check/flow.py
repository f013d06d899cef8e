"""Follows each ingredient through the action graph.

The graph has errors, and a false alarm costs more than a miss, so an ingredient is taken along any likely edge: the
resolver's, being named again, and an action that plainly goes on with the one before.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from forestep.document import Action, Step
from forestep.stages.check.pantry import EVERYTHING, Pantry
from forestep.text.measures import find_duration
from forestep.text.spans import verb_spans
from forestep.text.state import Mention

_HEAT = re.compile(
    r"\b(?:bake|roast|fry|frying(?! pan)|grill|sear|saut[eé]|boil|simmer(?:ing)?|cook|cooking(?! (?:spray|oil|liquid))"
    r"|brown(?! (?:sugar|rice))|broil|microwave(?![ -]safe)|steam|poach|braise|scramble|toast|blanch|smoke|barbecue"
    r"|(?:in|into|to) (?:\w+ ){0,3}(?:oven|fryer|broiler|boiling|hot oil)|heat\b.*\b(?:until|for \d)"
    r"|until\b.*\b(?:cooked|browned|golden|pink|opaque|crisp|crispy|al dente|tender))(?![\w])",
    re.IGNORECASE,
)
_THERMOMETER = re.compile(r"thermometer|internal|\b(?:reach|read|register)e?s \d|juices run clear|per (?:lb|pound|kg)")
_TESTED = re.compile(r"\b(?:tender|soft|package|packet|cooked through)")
_UNDER_PRESSURE = 3
_BRINGS_UP = re.compile(r"\bbring\b.*\b(?:boil|simmer)\b", re.IGNORECASE)
_BY_SIGHT = re.compile(r"\buntil\b.*\b(?:cooked|pink|opaque|done|brown\w*|golden|tender|°|˚)|\bthrough\b", re.I)
_ADDING = frozenset("add stir top season sprinkle mix fold drizzle garnish serve finish brush".split())


@dataclass(eq=False)
class Move:
    """An action, or a whole step in which none was found."""

    step: int
    text: str
    action: Action | None
    named: set[int] = field(default_factory=set)  # the lines that it names itself
    holds: set[int] = field(default_factory=set)  # and all that are in its result
    sources: set[int] = field(default_factory=set)  # the positions of earlier moves

    @property
    def mentions(self) -> list[Mention]:
        return [Mention.of(entity) for entity in (self.action.entities or [] if self.action else [])]

    @property
    def heats(self) -> bool:
        return bool(_HEAT.search(self.text)) and not re.match(r"\W*preheat", self.text, re.IGNORECASE)

    @property
    def seconds(self) -> float | None:
        """The longest that it may take. None where that is not said, or is left to the cook's eye."""
        span = find_duration(self.text)
        if not span and _BRINGS_UP.search(self.text):
            return 0
        twice = 2 if re.search(r"\b(?:each|per|both) sides?\b", self.text) else 1
        return span[1] * twice if span and not _BY_SIGHT.search(self.text) else None

    @property
    def stated_seconds(self) -> float | None:
        """For a food that looks done long before it is. None where a real test is given in place of a time."""
        if _THERMOMETER.search(self.text):
            return None
        if span := find_duration(self.text):
            return span[1] * (_UNDER_PRESSURE if "pressure" in self.text else 1)
        return None if _TESTED.search(self.text) else 0


def follow(steps: Sequence[Step], pantry: Pantry, *, is_wary: bool = False) -> list[Move]:
    """With `is_wary`, what is left unsaid can only be what the move before left."""
    moves: list[Move] = []
    position_of: dict[int, int] = {}
    used: set[int] = set()
    for move in (move for number, step in enumerate(steps) for move in _moves(number, step)):
        move.named = pantry.named(move.text, used) | pantry.hinted(move.text)
        if EVERYTHING.search(move.text):
            move.named |= set(range(len(pantry.lines))) - used
        used |= move.named
        entities = move.action.entities or [] if move.action else []
        entities = [entity for entity in entities if entity.text or not is_wary]
        move.sources = {position_of[origin] for e in entities for origin in e.origins if origin in position_of}
        if moves and _goes_on(move):
            move.sources.add(len(moves) - 1)
        move.holds = move.named.union(*(moves[source].holds for source in move.sources))
        if move.action:
            position_of[move.action.id] = len(moves)
        moves.append(move)
    return moves


def _moves(number: int, step: Step) -> Iterator[Move]:
    """Each has the words from its verb to the next."""
    text = step.text or ""
    placed = [(span[0], action) for action, span in zip(step.actions or [], verb_spans(step), strict=True) if span]
    placed.sort(key=lambda pair: pair[0])
    if not placed:
        yield Move(number, text, None)
    for at, (start, action) in enumerate(placed):
        if not action.negated:
            yield Move(number, text[start if at else 0 : placed[at + 1][0] if placed[at + 1 :] else None], action)


def _goes_on(move: Move) -> bool:
    """Whether it works on what the move before it left, whatever the resolver says."""
    if any(mention.is_vessel and not mention.text.startswith("the ") for mention in move.mentions):
        return False
    return not move.named or (move.action is not None and move.action.verb in _ADDING)
