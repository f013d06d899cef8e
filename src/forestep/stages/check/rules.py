"""The checks. Each looks at a whole recipe that has been parsed and resolved."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from forestep.document import Document, Problem
from forestep.stages.check.cooking import Settings
from forestep.stages.check.flow import Move, follow
from forestep.stages.check.foods import DIETS, RAW, any_of, raw_kind
from forestep.stages.check.pantry import EVERYTHING, STAPLES, Pantry
from forestep.text.state import MIXTURES, Mention
from forestep.text.words import content_stems

_OVEN = r"(?<!dutch )(?<!microwave )oven(?![ -]?(?:safe|proof|mitt))"
BAKES = re.compile(rf"\b(?:bake|(?<!pot )(?<!the )roast(?= (?:the|for|in|at|until))|broil|{_OVEN})\b", re.IGNORECASE)
PREHEATS = re.compile(rf"\b(?:pre-?heat|heat|set|turn(?: on)?) (?:\w+ )?{_OVEN}|\bpre-?heat to\b", re.IGNORECASE)
COLD_OVEN = "No step heats the oven, or says how hot."
_HOT = re.compile(r"pre-?heat(?!ed)|\b\d{3} ?(?:[°˚º]|deg|[CF]\b)|\bat \d{3}\b|\bgas\b|broil|air.?fry|microwave", re.I)
_NO_OVEN = any_of("no_bake no_oven no_cook unbaked")
_SUGGESTS = re.compile(r"\b(?:serve|enjoy|eat|such as|like|desired|optional|favou?rite|choice|can|could|if|or)\b", re.I)


@dataclass
class Recipe:
    document: Document
    words: Settings

    @cached_property
    def texts(self) -> list[str]:
        return [step.text or "" for step in self.document.steps]

    @cached_property
    def pantry(self) -> Pantry:
        return Pantry(self.document.ingredients or [], self.words)

    @cached_property
    def everything(self) -> Pantry:
        """The list, and then any raw food that only the steps bring in."""
        fresh = {Mention.of(e).name: None for e in self.document.entities if e.kind == "material" and not e.origins}
        added = [name for name in fresh if any(raw.food.is_in(name) for raw in RAW if raw.is_flesh)]
        added = [name for name in added if not self.pantry.named(name) and not self.pantry.hinted(name)]
        return Pantry([*self.pantry.lines, *added], self.words)

    @cached_property
    def moves(self) -> list[Move]:
        return follow(self.document.steps, self.everything)

    def problems(self) -> list[Problem]:
        """The unsafe ones first."""
        return [problem for check in (raw, diet, oven, unlisted, unused, unjoined) for problem in check(self)]


def unused(recipe: Recipe) -> Iterator[Problem]:
    pantry = recipe.pantry
    if any(map(EVERYTHING.search, recipe.texts)):
        return
    used = pantry.used_in(recipe.texts).union(*map(pantry.hinted, recipe.texts))
    for at, name in enumerate(pantry.names):
        if at not in used and pantry.needs_a_step(at):
            yield Problem(kind="unused", message=f"No step uses the {name}.", ingredient=at)


def unlisted(recipe: Recipe) -> Iterator[Problem]:
    told = set(content_stems(recipe.document.title or "")[-1:])  # the dish itself: "slice the bread"
    for number, step in enumerate(recipe.document.steps if recipe.pantry.lines else []):
        for entity in step.entities:
            mention = Mention.of(entity)
            before = (step.text or "")[: entity.span[1] if entity.span else None]
            is_new = entity.kind == "material" and not entity.origins and mention.head not in told
            if is_new and not _SUGGESTS.search(before) and recipe.pantry.lacks(mention.name):
                told.add(mention.head)
                yield Problem(kind="unlisted", message=f"The ingredients do not list {mention.name}.", step=number)


def raw(recipe: Recipe) -> Iterator[Problem]:
    for at, line in enumerate(recipe.everything.lines):
        kind = raw_kind(line, recipe.document.title or "")
        moves = [move for move in recipe.moves if at in move.holds]
        if not kind or not moves:
            continue
        if not kind.is_flesh and not recipe.everything.needs_a_step(at):  # "rice, to serve"
            continue
        # Dough goes by many names, so where the graph loses it, it is taken to be what is baked afterwards.
        after = [] if kind.is_flesh else recipe.moves[recipe.moves.index(moves[-1]) :]
        heated = [move for move in (*moves, *(m for m in after if BAKES.search(m.text))) if move.heats]
        times = [move.stated_seconds if kind.is_slow else move.seconds for move in dict.fromkeys(heated)]
        if not times or (None not in times and sum(filter(None, times)) < kind.least_seconds):
            fault = "cooks the {} for long enough" if times else "cooks the {}"
            message = f"No step {fault.format(recipe.everything.names[at])}."
            problem = Problem(kind="raw", message=message, step=moves[0].step)
            if at < len(recipe.pantry.lines):
                problem.ingredient = at
            yield problem


def diet(recipe: Recipe) -> Iterator[Problem]:
    title, pantry = recipe.document.title or "", recipe.pantry
    for at, name in enumerate(pantry.names):
        if promise := _broken_promise(title, pantry.lines[at]):
            yield Problem(kind="diet", message=f"The title says “{promise}”, but the list has {name}.", ingredient=at)
    for number, text in enumerate(recipe.texts):
        if message := against_the_title(title, pantry, text):
            yield Problem(kind="diet", message=message, step=number)


def promises(title: str) -> bool:
    return any(pattern.search(title) for pattern in (_NO_OVEN, *DIETS))


def against_the_title(title: str, pantry: Pantry, text: str) -> str | None:
    """What a sentence does that the title rules out. "The butter" is the list's, which may be vegan."""
    if not promises(title):
        return None
    if (promise := _NO_OVEN.search(title)) and BAKES.search(text):
        return f"The title says “{promise[0]}”, but a step uses the oven."
    for phrase in re.split(r"[,.;:]|\b(?:and|with|into|in|to|over|on|until|the|of)\b", text):
        if (broken := _broken_promise(title, phrase)) and not pantry.named(phrase):
            is_dish = set(content_stems(phrase)[-1:]) <= set(content_stems(title))  # the cheese of "Vegan Cheese"
            if not is_dish and not re.match(r"\s*cream\b(?! cheese)", phrase, re.IGNORECASE):
                return f"The title says “{broken}”, but a step has “{phrase.strip()}”."
    return None


def _broken_promise(title: str, phrase: str) -> str | None:
    promises = ((pattern.search(title), foods) for pattern, foods in DIETS.items())
    return next((said[0] for said, foods in promises if said and any(food.is_in(phrase) for food in foods)), None)


def oven(recipe: Recipe) -> Iterator[Problem]:
    heated = next((at for at, text in enumerate(recipe.texts) if PREHEATS.search(text)), None)
    used = next((at for at, text in enumerate(recipe.texts) if BAKES.search(PREHEATS.sub("", text))), None)
    if used is None and heated is not None:
        yield Problem(kind="oven", message="The oven is heated, and nothing goes into it.", step=heated)
    elif used is not None and heated is None:
        is_told_elsewhere = re.search(r"package|instructions|directions", recipe.texts[used])
        if not is_told_elsewhere and not _HOT.search(" ".join(recipe.texts)):
            yield Problem(kind="oven", message=COLD_OVEN, step=used)


def unjoined(recipe: Recipe) -> Iterator[Problem]:
    parts, dish = _parts(recipe, recipe.moves)
    for end, part in parts.items():
        if not _may_be_meant(recipe, min(end, dish)):
            listed = ", ".join(dict.fromkeys(recipe.everything.names[line] for line in sorted(part)))
            message = f"What is made of {listed} never joins the rest."
            yield Problem(kind="unjoined", message=message, step=recipe.moves[end].step)


def loose_ends(recipe: Recipe) -> list[set[int]]:
    """The parts that are not plainly said to join the dish. It errs too often for an alarm, but can rank plans."""
    return list(_parts(recipe, follow(recipe.document.steps, recipe.everything, is_wary=True))[0].values())


def _parts(recipe: Recipe, moves: list[Move]) -> tuple[dict[int, set[int]], int]:
    """The foods of each part that is made beside the dish, by the last move that works on them; and the dish's last."""
    names = recipe.everything.names
    foods = {at for at, name in enumerate(names) if not STAPLES.issuperset(content_stems(name)[-1:])}
    parts: dict[int, set[int]] = {}
    for at, move in enumerate(moves):
        if move.action and (held := move.holds & foods):
            parts[at] = held.union(*(parts.pop(end) for end, part in list(parts.items()) if part & held))
    dish = max(parts, key=lambda end: (len(parts[end]), end), default=0)
    heated = {line for move in moves if move.heats for line in move.holds}
    return {end: part for end, part in parts.items() if end != dish and (len(part) > 1 or part & heated)}, dish


def _may_be_meant(recipe: Recipe, at: int) -> bool:
    """Whether a later move brings in a new name, such as "the glaze", that is not plainly for what was just made."""
    moves = recipe.moves
    known = {mention.head for move in moves[: at + 1] for mention in move.mentions} - MIXTURES
    for before, move in pairwise(moves[at:]):
        if move.action is None:
            continue
        for entity in move.action.entities or []:
            mention = Mention.of(entity)
            is_made = mention.is_stuff and entity.kind == "material" and move.action.verb not in ("make", "prepare")
            is_new = is_made and mention.head not in known and not recipe.everything.named(mention.name)
            if is_new and not (before.action and before.action.id in entity.origins):
                return True
            known.add(mention.head)
    return False
