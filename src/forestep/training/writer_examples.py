"""Pairs of a passage and its draft, varied so that the writer learns to copy foods and numbers, not recall them."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from forestep.files import read_text
from forestep.stages.steps.check import check
from forestep.stages.steps.draft import CONTEXT_WORDS, Draft, Passage
from forestep.text.measures import without_quantity
from forestep.text.numbers import in_digits
from forestep.training.labelled_narration import Labelled, Script

Example = tuple[Passage, Draft]
_MOST_WORDS, _LONGEST = 30, 55
# The clause tagger keeps most chatter from the writer.
_REAL_CHATTER, _INVENTED_CHATTER = 0.04, 0.5
_WARNED, _LISTED = 0.05, 0.08
_PUT = {"": "", "pan": " to the pan", "pot": " to the pot", "bowl": " to the bowl"}


@dataclass
class Warnings:
    shapes: list[str]
    mishaps: list[str]

    @classmethod
    def read(cls, folder: Path) -> "Warnings":
        return cls(*(part.splitlines()[1:] for part in read_text(folder / "warnings.txt").split("\n\n")))

    def draw(self, chance: random.Random) -> Labelled:
        verbs, _, rest = chance.choice(self.mishaps).partition(" ")
        forms = dict(zip(("DO", "DOING", "DONE"), verbs.split("/"), strict=True))
        line = re.sub(r"DO(?:ING|NE)?", lambda slot: f"{forms[slot[0]]} {rest}", chance.choice(self.shapes))
        said, _, commands = line.partition("=>")
        return Labelled(said.strip().removesuffix("?") + ".", Draft(commands.strip()))


def unpunctuated(text: str) -> str:
    return re.sub(r"[.,!?](?!\d)", "", text)


def examples(scripts: Sequence[Script], warnings: Warnings, chance: random.Random) -> list[Example]:
    """One pass over the scripts, cut and varied anew."""
    lines = sorted({item for s in scripts if s.is_invented for c in s.clauses for item in c.draft.ingredients})
    foods = sorted(set(map(without_quantity, lines)))
    found = []
    for script in scripts:
        before: list[str] = []
        for group in _groups(script.clauses, chance):
            context, before = " ".join(before[-CONTEXT_WORDS:]), before + " ".join(c.source for c in group).split()
            is_chatter = not any(str(clause.draft) for clause in group)
            if is_chatter and chance.random() > (_INVENTED_CHATTER if script.is_invented else _REAL_CHATTER):
                continue
            if chance.random() < _WARNED:
                group = [*chance.choice([[], group, group]), warnings.draw(chance)]
            if len((text := " ".join(clause.source for clause in group)).split()) <= _LONGEST:
                found.append(
                    _varied(
                        in_digits(text),
                        in_digits(context),
                        Draft.joined([clause.draft for clause in group]),
                        foods,
                        chance,
                    )
                )
            if chance.random() < _LISTED and context:
                found.append(_listing(chance.sample(lines, chance.randint(1, 5)), in_digits(context), chance))
    # A label that mends garble from far context would teach the writer to make things up.
    return [(passage, draft) for passage, draft in found if not check(draft, passage).untraced]


def _listing(lines: list[str], before: str, chance: random.Random) -> Example:
    """A bare run of ingredients, shown or said, of which none may be dropped."""
    vessel = chance.choice(list(_PUT))
    listed = " and ".join(filter(None, [", ".join(lines[:-1]), lines[-1]]))
    if chance.random() < 0.5:
        shown = " ".join(f"[{line}]" for line in lines) + f" (picture: {vessel})" * bool(vessel)
        return Passage(shown, before), Draft(f"Add {listed}{_PUT[vessel]}.", lines)
    lead = chance.choice(
        ["", "", "then ", "now ", "in goes ", "and next up, ", "followed by ", "and my little trick, "]
    )
    said = [
        chance.choice(["", "some ", "a bit of "]) + line if line == without_quantity(line) else line for line in lines
    ]
    return Passage(lead + ", ".join(said) + chance.choice(",."), before), Draft(f"Add {listed}.", lines)


def _groups(clauses: Sequence[Labelled], chance: random.Random) -> list[list[Labelled]]:
    groups: list[list[Labelled]] = []
    for clause in clauses:
        if groups and len(" ".join(each.source for each in [*groups[-1], clause]).split()) <= _MOST_WORDS:
            is_alike = bool(str(clause.draft)) == bool(str(groups[-1][-1].draft))
            if chance.random() < (0.8 if clause.carries_on else 0.5 if is_alike else 0.15):
                groups[-1].append(clause)
                continue
        groups.append([clause])
    return groups


def _varied(text: str, before: str, draft: Draft, foods: Sequence[str], chance: random.Random) -> Example:
    swaps = {}
    for name in map(without_quantity, draft.ingredients):
        if chance.random() < 0.12 and re.search(rf"\b{re.escape(name)}\b", text, re.IGNORECASE):
            swaps[name] = chance.choice(foods)
    for value in re.findall(r"(?<![\d/.])[1-9]\d+(?![\d/.])", text):
        if chance.random() < 0.3:
            swaps[value] = str(int(value) + chance.choice([1, 2, 3, 5, 10]))
    parts = [text, before, str(draft)]
    if swaps:
        pattern = re.compile(rf"(?<![a-z\d])(?:{'|'.join(map(re.escape, swaps))})(?!\d|(?<!\d)[a-z])", re.IGNORECASE)
        lower = {old.lower(): new for old, new in swaps.items()}
        parts = [pattern.sub(lambda match: lower[match[0].lower()], part) for part in parts]
    if chance.random() < 0.2:
        parts[:2] = map(unpunctuated, parts[:2])
    return Passage(parts[0], parts[1]), Draft.parse(parts[2])
