"""Holds a forecast to the checks, as it grows: each planned step is parsed and resolved as if it had been done."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import count

from forestep.document import Document, Entity, Forecast, Problem, Step
from forestep.stages.check import rules
from forestep.stages.check.cooking import Settings
from forestep.stages.check.flow import Move
from forestep.stages.check.pantry import STAPLES
from forestep.stages.forecast.consensus import likeness
from forestep.stages.forecast.dry_goods import is_preparation
from forestep.stages.forecast.graph import continued
from forestep.stages.forecast.hygiene import contaminates
from forestep.stages.forecast.plan import is_closing_remark
from forestep.stages.parse.details import add_details
from forestep.stages.parse.parser import Parser
from forestep.stages.resolve.stage import Resolver
from forestep.text.state import MADE_THINGS, Mention
from forestep.text.words import content_stems, stem

SAME_WORDS = 0.65
# What is left of `finished` while something is raw, and while anything else is open. The checks have false alarms.
IF_RAW, IF_OPEN = 0.05, 0.25
_SERVES = re.compile(r"\b(?<!to )(?:serve|enjoy|garnish)\b", re.IGNORECASE)
_AGAIN = re.compile(
    r"\b(?:remaining|rest|(?<!minutes )more|another|additional|again|other|reserved|repeat|back|return)\b", re.I
)
_STUTTER = re.compile(r"\b(\w[\w ]{2,30})(?:,|,? and) (?:the )?\1\b(?! (?:powder|juice|zest|broth|stock|oil))")
_ECHO = re.compile(r"\b(the \w+)\b.{0,200}(?:,| and)(?: then)? \1\.$")
_ONTO_ITSELF = re.compile(r"\b((?:\w+ ){0,2}\w+) (?:over|into|onto|to|with) (?:the )?\1\b(?! [a-z]+ mixture)")
_JOINS = re.compile(r"[,;]|\b(?:and|with|into|in|over)\b")
_FOR_THE_TIN = re.compile(r"\b(?:(?:grease|butter)d? and flour(?:ed)?|floured|buttered)\b", re.IGNORECASE)
_UNTIMED = re.compile(r"(?:Bake|Roast|Cook|Fry|Grill|Simmer|Boil)\b(?!.*(?:minute|hour|second|until|according))")
_THE_REST = re.compile(r"\b(?:remaining|rest of the) (\w+(?: (?!and\b)\w+)?)")
_ALL_OF_THEM = re.compile(r"(?<!prepare the )\b(?:all|remaining|rest)(?: of)?(?: the)? ingredients\b(?! for)", re.I)
_INTO = re.compile(r"^\w+ in (?!an?\b)|\binto\b")
_TAKES_OUT = re.compile(r"\b(?:remove|transfer|aside|drain|reserve|half|in an?|to an?|another|separate)\b", re.I)
_PARTS = MADE_THINGS | frozenset(content_stems("crust filling frosting glaze marinade icing ganache topping"))
# These are done over and over.
_HANDLING = frozenset(map(stem, "add stir mix place put transfer remove set let flip cover top pour repeat".split()))
_PREPARING = frozenset("chop slice dice mince cut crush peel grate halve soak rinse wash trim".split())
_MOVING = frozenset("add pour transfer place put spoon".split())
_IN_THE_PAN = frozenset("cook saute sauté fry brown simmer".split())
_PANS = frozenset(content_stems("pan pot skillet saucepan wok"))


def serves(text: str) -> bool:
    return bool(_SERVES.search(text)) or is_closing_remark(text)


def _stutters(text: str) -> bool:
    return bool(_STUTTER.search(text) or _ECHO.search(text))


class Judge:
    def __init__(self, document: Document, words: Settings, parser: Parser, resolver: Resolver) -> None:
        self._words, self._parser, self._resolver = words, parser, resolver
        self.given = rules.Recipe(document, words)
        self._recipes: dict[tuple[str, ...], rules.Recipe] = {(): self.given}
        self._lines = {at for at, name in enumerate(self.given.pantry.names) if content_stems(name)}
        taken = {at for move in self.given.moves if _verb(move) not in _PREPARING for at in move.holds}
        if not any(map(_ALL_OF_THEM.search, self.given.texts)):  # "the ingredients for the rub" are only some
            taken &= self.given.pantry.used_in(self.given.texts)
        self._used: dict[tuple[str, ...], set[int]] = {(): taken}

    def recipe(self, planned: Sequence[str]) -> rules.Recipe:
        """The document, followed by the planned steps."""
        if (key := tuple(planned)) not in self._recipes:
            step = Step(text=planned[-1], actions=self._parser.parse([planned[-1]])[0])
            whole = continued(before := self.recipe(planned[:-1]).document, [step])
            for action, number in zip(step.actions or [], count(max((a.id for a in before.actions), default=-1) + 1)):
                action.id = number
            add_details(whole.model_copy(update={"steps": [step]}))
            references = self._resolver.resolve(whole)[len(before.entities) :] if step.entities else []
            for entity, reference in zip(step.entities, references, strict=True):
                entity.reference = reference
            self._recipes[key] = rules.Recipe(whole, self._words)
        return self._recipes[key]

    def problems(self, planned: Sequence[str]) -> list[Problem]:
        """Those of the plan, and not what the steps already done were wrong to do."""
        recipe, first = self.recipe(planned), len(self.given.texts)
        return [p for p in recipe.problems() if not (_is_past_mending(p) and p.step is not None and p.step < first)]

    def left_open(self, planned: Sequence[str]) -> list[Problem]:
        """What further steps could still put right."""
        return [problem for problem in self.problems(planned) if not _is_past_mending(problem)]

    def unnamed(self, planned: Sequence[str]) -> set[int]:
        """The lines that are unused, or only cut up. A plan has to name them: "the other ingredients" will not do."""
        if (key := tuple(planned)) not in self._used:
            before = self._lines - self.unnamed(planned[:-1])
            named = (
                set()
                if is_preparation(planned[-1])
                else self.given.pantry.named(_FOR_THE_TIN.sub("", planned[-1]), before)
            )
            self._used[key] = before | named
        return self._lines - self._used[key]

    def forbids(self, text: str) -> bool:
        """Whether it stutters, breaks the title's promise, or serves what is still raw."""
        title = self.given.document.title or ""
        return bool(_stutters(text) or rules.against_the_title(title, self.given.pantry, text)) or (
            serves(text) and any(rules.raw(self.given)) and any(rules.raw(self.recipe([text])))
        )

    def reads_badly(self, planned: Sequence[str], text: str) -> bool:
        """From the words alone, which is quick."""
        earlier, pantry = [*self.given.texts, *planned], self.given.pantry
        foods = Counter(word for word in content_stems(text) if word in self._words.foods)
        phrases = (phrase for phrase in _JOINS.split(re.sub(r"\buntil\b[^;]*", "", text)) if "mixture" not in phrase)
        items = Counter(line for phrase in phrases if len(lines := pantry.named(phrase)) == 1 for line in lines)
        finished = {line for old in earlier for rest in _THE_REST.findall(old) for line in pantry.named(rest)}
        return (
            max(foods.values(), default=0) > 2
            or max(items.values(), default=0) > 1
            or bool(_stutters(text) or _ONTO_ITSELF.search(text) or _UNTIMED.match(text) or _ALL_OF_THEM.search(text))
            or any(finished & pantry.named(rest) for rest in _THE_REST.findall(text))
            or any(likeness(text, old) >= SAME_WORDS for old in earlier)
            or bool(rules.PREHEATS.search(text) and any(map(rules.PREHEATS.search, earlier)))
            or bool(rules.against_the_title(self.given.document.title or "", pantry, text))
        )

    def breaks_the_graph(self, planned: Sequence[str], text: str) -> bool:
        """Whether it takes something that is not there, does work that has been done, or spreads raw meat about."""
        before, after = self.recipe(planned), self.recipe([*planned, text])
        own = [move for move in after.moves if move.step == len(before.texts)]
        entities = [entity for entity in after.document.steps[-1].entities if entity.kind == "material"]
        if contaminates(after) or any(self._was_never_there(entity, before) for entity in entities):
            return True
        if any(self._is_in_already(move, before) for move in own) or (own and _goes_nowhere(own[0], before.moves)):
            return True
        if _AGAIN.search(text):
            return False
        return any(self._is_used_up(entity, before) for entity in entities) or any(
            _is_same_work(move, old) for move in own for old in before.moves
        )

    def _was_never_there(self, entity: Entity, before: rules.Recipe) -> bool:
        mention, pantry = Mention.of(entity), before.pantry
        if "cooked" in mention.words and (lines := pantry.named(entity.text) | pantry.hinted(entity.text)):
            was_heated = any(move.heats and move.holds & lines for move in before.moves)
            return not was_heated and not any("cooked" in pantry.lines[at] for at in lines)
        if not mention.is_stuff or pantry.named(entity.text) or pantry.hinted(entity.text):
            return False
        if pantry.lines and pantry.lacks(mention.name):
            return True
        known = content_stems(" ".join([before.document.title or "", *before.texts, *pantry.lines]))
        is_food = bool(pantry.lines) and mention.head not in STAPLES and mention.head not in known
        is_made = mention.head in _PARTS and mention.text.startswith("the ")
        return not entity.origins and (is_food or is_made)

    def _is_in_already(self, move: Move, before: rules.Recipe) -> bool:
        """It adds what was put in earlier, and has not been taken out since."""
        if not _adds(move) or _TAKES_OUT.search(move.text):
            return False
        added = (m.text for m in move.mentions if m.role == "object" and m.head not in STAPLES)
        objects = " , ".join(text for text in added if not re.search(r"remaining|rest|more|mixture", text))
        lines = before.pantry.named(objects, before.pantry.used_in(before.texts))
        verbs = _IN_THE_PAN if "into" in move.text or " to " in move.text else _IN_THE_PAN | {"combine"}
        for old in reversed(before.moves):
            if (_adds(old) or _verb(old) in verbs) and lines & old.named and not is_preparation(before.texts[old.step]):
                return True
            if _TAKES_OUT.search(old.text):
                break
        return False

    def _is_used_up(self, entity: Entity, before: rules.Recipe) -> bool:
        """It comes fresh from the list for a second time."""
        pantry, used = before.pantry, before.pantry.used_in(before.texts)
        lines = pantry.named(entity.text, used)
        is_shared = len(lines) > 1 or any(re.search(r"divided|plus|more", pantry.lines[at]) for at in lines)
        is_fresh = not entity.origins and Mention.of(entity).head not in STAPLES
        return is_fresh and bool(lines) and lines <= used and not is_shared

    def faults(self, planned: Sequence[str], *, is_whole: bool) -> list[Problem]:
        """Of a few steps, only what no later one would put right."""
        if is_whole or any(map(is_closing_remark, planned)):
            return self.problems(planned)
        if not (planned and serves(planned[-1])) and not rules.promises(self.given.document.title or ""):
            return []  # which spares parsing them
        kinds = ("diet", "raw") if planned and serves(planned[-1]) else ("diet",)
        return [problem for problem in self.problems(planned) if problem.kind in kinds]

    def mark(self, forecast: Forecast, *, is_whole: bool) -> None:
        """Any forecaster's answer gets its problems, and a `finished` that agrees with the checks."""
        if forecast.finished and (still_open := self.left_open([])):
            factor = IF_RAW if any(problem.kind == "raw" for problem in still_open) else IF_OPEN
            forecast.finished = round(forecast.finished * factor, 3)
        found = self.faults([step.text or "" for step in forecast.steps], is_whole=is_whole)
        if found or is_whole:
            forecast.problems = [*(forecast.problems or []), *found]


def _adds(move: Move) -> bool:
    return _verb(move) in ("add", "return") or (
        _verb(move) in ("stir", "mix", "fold") and bool(_INTO.search(move.text))
    )


def _verb(move: Move) -> str | None:
    return move.action.verb if move.action else None


def _goes_nowhere(move: Move, earlier: Sequence[Move]) -> bool:
    """It moves what was last worked on into the vessel that it is in."""
    if _verb(move) not in _MOVING or not earlier or not move.holds or move.holds != earlier[-1].holds:
        return False
    vessels = [{"pan" if m.head in _PANS else m.head for m in own.mentions if m.is_vessel} for own in (*earlier, move)]
    return bool(vessels[-1]) and vessels[-1] == next(filter(None, reversed(vessels[:-1])), None)


def _is_past_mending(problem: Problem) -> bool:
    return problem.kind in ("diet", "unlisted") or problem.message == rules.COLD_OVEN


def _is_same_work(move: Move, old: Move) -> bool:
    """The same verb, on just the same ingredients."""
    if not (move.action and old.action and move.holds):
        return False
    if not move.named and any(e.kind == "material" and e.text and not e.origins for e in move.action.entities or []):
        return False  # it brings in a food that is on no list
    verb = stem(move.action.verb)
    return verb == stem(old.action.verb) and verb not in _HANDLING and move.holds == old.holds
