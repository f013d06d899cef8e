"""Searches for a whole plan that passes the checks.

Each step is the sampled sentence that the others agree on, among those that the graph allows. The plan may not end
while anything is open: what is unused goes in earlier or is urged on the writer, and what is raw is cooked.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from forestep.document import Problem, Step
from forestep.stages.check import rules
from forestep.stages.check.foods import WHOLE_BIRD
from forestep.stages.forecast.doneness import add_reminders
from forestep.stages.forecast.dry_goods import is_preparation, preparation, takes_hours
from forestep.stages.forecast.judge import Judge, serves
from forestep.stages.forecast.plan import is_closing_remark
from forestep.stages.forecast.weaving import Place, places, weave

LONGEST = 30
# Another attempt is begun only while fewer sentences than this have been drawn for, which bounds the time.
MOST_DRAWS = 18
ATTEMPTS = 3
# How many of the best sentences are parsed, before the search gives up on the graph's allowing one.
PARSED = 6
# Where the writer gives an ending less chance than this, all are, and a plan that must stop there has stopped short.
MIDWAY = 0.05
# Added to a sentence's agreement for each of the first few ingredients that it brings in.
FOR_EACH_NEW, MOST_NEW = 0.015, 4
# Added to the logits of unused ingredients: always, and when the writer wants to end without them.
URGE, LAST_CALL = 1.0, 4.0
# The least chance of an ingredient at a place, for it to be woven in before it has a step of its own, and after.
AT_HOME, NOT_ABSURD = 0.03, 0.001
_PREPARES = re.compile(r"^(?:Soak|Rinse|Drain|Cook|Boil)\b|\bwater\b")
_BIRD = "Cook the {} until a thermometer in its thigh reads 165°F (74°C), which can take over an hour."
_COSTS = {"raw": 10, "diet": 10}


@dataclass(frozen=True)
class Candidate:
    text: str
    agreement: float
    score: float


@dataclass(frozen=True)
class Drawn:
    candidates: list[Candidate]
    ending: float  # the probability that no work is left


class Writer(Protocol):
    def draw(self, planned: Sequence[str], opening: str, urges: Mapping[int, float], seed: int) -> Drawn:
        """Sentences that begin with `opening`. `urges` make some lines of the list likelier to be named."""

    def chances(self, planned: Sequence[str], places: Sequence[Place]) -> list[dict[int, float]]:
        """For each place, how likely each line of the list was to be named there."""

    def fluency(self, planned: Sequence[str]) -> float:
        """How well the steps read as a whole, by the writer's own judgement."""


def search(writer: Writer, judge: Judge, most: int | None) -> tuple[list[Step], list[Problem]]:
    """The most fluent of the least faulty attempts at all the rest, or else the first `most` steps of one."""
    tried: list[_Attempt] = []
    for seed in range(ATTEMPTS if most is None else 1):
        tried.append(_Attempt(writer, judge, seed))
        tried[-1].run(most or LONGEST)
        if not (tried[-1].planned or tried[-1].cost()) or sum(attempt.draws for attempt in tried) >= MOST_DRAWS:
            break
    best = min(tried, key=_Attempt.rank) if tried[1:] else tried[0]
    steps = [
        Step(text=text) if score is None else Step(text=text, score=round(score, 3))
        for text, score in zip(best.planned, best.scores, strict=True)
    ]
    if not most:
        add_reminders(steps, judge)
    if most or (best.has_ended and not best.is_stuck):
        return steps, []
    cause = "No next step passed the checks." if best.is_stuck else f"The plan had not ended after {LONGEST} steps."
    return steps, [Problem(kind="unfinished", message=cause)]


@dataclass
class _Attempt:
    writer: Writer
    judge: Judge
    seed: int
    planned: list[str] = field(default_factory=list)
    scores: list[float | None] = field(default_factory=list)
    draws: int = 0
    has_ended: bool = False
    is_stuck: bool = False
    _forced: set[str] = field(default_factory=set)
    _rivals: list[Sequence[Candidate]] = field(default_factory=list)  # of each planned step

    def cost(self) -> int:
        own = [p for p in self.judge.problems(self.planned) if p.kind != "diet" or p.step is not None]
        return sum(_COSTS.get(problem.kind, 1) for problem in own) + (self.is_stuck or not self.has_ended)

    def rank(self) -> tuple[int, int, float]:
        fluency = self.writer.fluency([text for text in self.planned if not is_preparation(text)])
        return self.cost(), len(rules.loose_ends(self.judge.recipe(self.planned))), -fluency

    def run(self, most: int) -> None:
        while len(self.planned) < most and not self.has_ended:
            drawn = self._draw()
            best = self._choose(drawn.candidates, most=len(drawn.candidates) if drawn.ending < MIDWAY else PARSED)
            if best and drawn.ending < 0.5 and not serves(best.text):
                self._take(best, drawn.candidates)
            elif not self._close_something(best if drawn.ending < 0.5 else None):
                self._end(drawn, best)
        del self.planned[most:], self.scores[most:]

    def _draw(self, opening: str = "", urge: float = URGE) -> Drawn:
        self.draws += 1
        return self.writer.draw(self.planned, opening, dict.fromkeys(self.judge.unnamed(self.planned), urge), self.seed)

    def _new_lines(self, text: str, at: int | None = None) -> set[int]:
        pantry, unnamed = self.judge.given.pantry, self.judge.unnamed(self.planned[:at])
        return pantry.named(text, set(range(len(pantry.lines))) - unnamed) & unnamed

    def _choose(
        self, candidates: Sequence[Candidate], *, insists: bool = False, most: int = PARSED
    ) -> Candidate | None:
        usable = [own for own in candidates if not self.judge.reads_badly(self.planned, own.text)]
        usable.sort(key=lambda own: -own.agreement - FOR_EACH_NEW * min(MOST_NEW, len(self._new_lines(own.text))))
        allowed = (own for own in usable[:most] if not self.judge.breaks_the_graph(self.planned, own.text))
        return next(allowed, usable[0] if usable and insists else None)

    def _take(self, chosen: Candidate, rivals: Sequence[Candidate] = ()) -> None:
        is_cold = rules.BAKES.search(chosen.text) and any(
            p.message == rules.COLD_OVEN for p in rules.oven(self.judge.recipe([*self.planned, chosen.text]))
        )
        if is_cold:
            self._force("Preheat the oven to")
        self._put(len(self.planned), chosen, rivals)

    def _put(self, at: int, chosen: Candidate, rivals: Sequence[Candidate] = ()) -> None:
        """Dry goods are got ready first, and the model's own way of doing that is then not needed."""
        lines = self._new_lines(chosen.text, at)
        first = preparation(self.judge.recipe(self.planned[:at]), lines, chosen.text)
        if not (first and len(lines) == 1 and _PREPARES.search(chosen.text)):
            self._insert(at, [chosen.text], chosen.score, rivals)
        self._insert(0 if takes_hours(first) else at, first, None)

    def _insert(self, at: int, texts: list[str], score: float | None, rivals: Sequence[Candidate] = ()) -> None:
        self.planned[at:at] = texts
        self.scores[at:at] = [score] * len(texts)
        self._rivals[at:at] = [rivals] * len(texts)

    def _go_back(self, last: Sequence[str]) -> bool:
        """Puts in a sentence that was passed over, where it was offered, if it brings in only what is forgotten."""
        forgotten, offers = self.judge.unnamed([*self.planned, *last]), []
        for at, rivals in enumerate(self._rivals if forgotten else []):
            naming = [(own, lines) for own in rivals if (lines := self._new_lines(own.text, at)) & forgotten]
            offers += [(len(naming), own.agreement, at, own) for own, lines in naming if lines <= forgotten]
        for _, _, at, own in sorted(offers, key=lambda offer: offer[:2], reverse=True)[:PARSED]:
            is_fit = not serves(own.text) and not self.judge.reads_badly(self.planned, own.text)
            if is_fit and not self.judge.breaks_the_graph(self.planned[:at], own.text):
                self._put(at, own)
                return True
        return False

    def _force(self, opening: str) -> bool:
        """Each opening is tried once."""
        if opening in self._forced:
            return False
        self._forced.add(opening)
        if best := self._choose(self._draw(opening, 0).candidates, insists=True):
            self._take(best)
        return best is not None

    def _close_something(self, serving: Candidate | None) -> bool:
        """Takes a step toward an end that passes. `serving` is the last step that the writer has in mind."""
        last = [serving.text] if serving else []
        self._weave(AT_HOME, last)
        while self._go_back(last):
            pass
        recipe = self.judge.recipe([*self.planned, *last])
        is_oven_idle = any(problem.message != rules.COLD_OVEN for problem in rules.oven(recipe))
        for problem in rules.raw(recipe):
            name = "" if problem.ingredient is None else recipe.pantry.names[problem.ingredient].lower()
            is_whole = name and not re.search(r"flour|egg|dough|pastry", name)
            own = f"Cook the {name} until" if is_whole else "Cook until"
            if problem.ingredient is not None and self._take_its_temperature(problem.ingredient):
                return True
            if (is_oven_idle and self._force("Bake")) or self._force(own):
                return True
        if is_oven_idle and self._force("Bake"):
            return True
        for part in rules.loose_ends(recipe) if any(rules.unjoined(recipe)) else []:
            if len(part) == 1 and self._force(f"Add the {recipe.everything.names[min(part)].lower()}"):
                return True
        if self.judge.unnamed([*self.planned, *last]):
            urged = self._draw(urge=LAST_CALL).candidates
            if best := self._choose([own for own in urged if self._new_lines(own.text)]):
                self._take(best)
                return True
            self._weave(NOT_ABSURD, last)
        return False

    def _take_its_temperature(self, line: int) -> bool:
        """The model times a whole bird as it does a breast, so a thermometer decides, after its last heat."""
        recipe, given = self.judge.recipe(self.planned), len(self.judge.given.texts)
        heated = [move.step - given + 1 for move in recipe.moves if move.heats and line in move.holds]
        text = _BIRD.format(recipe.pantry.names[line].lower().removeprefix("whole "))
        if is_due := bool(heated) and WHOLE_BIRD.is_in(recipe.pantry.lines[line]) and text not in self.planned:
            self._insert(max(0, *heated), [text], None)
        return is_due

    def _weave(self, least: float, last: Sequence[str]) -> None:
        recipe = self.judge.recipe(self.planned)
        lines = [at for at in sorted(self.judge.unnamed([*self.planned, *last])) if not preparation(recipe, [at], "")]
        if lines and (open_places := places(recipe, len(self.planned))):
            chances = list(zip(self.writer.chances(self.planned, open_places), open_places, strict=True))
            best = {line: max((own.get(line, 0), place) for own, place in chances) for line in lines}
            homes = {recipe.pantry.names[at].lower(): place for at, (chance, place) in best.items() if chance >= least}
            self.planned = weave(self.planned, homes)

    def _end(self, drawn: Drawn, best: Candidate | None) -> None:
        closing = next((own for own in drawn.candidates if is_closing_remark(own.text)), None)
        last = best if best and drawn.ending < 0.5 else closing
        if last and (self.planned or not is_closing_remark(last.text)):
            self._take(last)
        self.has_ended, self.is_stuck = True, not last and drawn.ending < MIDWAY
