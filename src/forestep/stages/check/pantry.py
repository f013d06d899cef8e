"""Which lines of the ingredient list a sentence names, and which foods it names that the list lacks."""

import re
from collections.abc import Iterable, Iterator, Sequence
from collections.abc import Set as AbstractSet
from difflib import SequenceMatcher
from functools import lru_cache

from forestep.stages.check.cooking import Settings
from forestep.stages.check.foods import KINDS
from forestep.text.ingredients import DERIVED, ingredient_name
from forestep.text.words import content_stems

# Lists leave these out as often as not, and steps do too.
STAPLES = frozenset(content_stems("salt pepper water oil ice spray"))
_OWN_PURPOSE = re.compile(
    r"\b(?:optional|to (?:taste|serve|garnish)|as (?:needed|desired)|if desired|for (?:[\w-]+ing|garnish))\b|:$", re.I
)
_MORE = re.compile(r"\b(?:plus|more|extra)\b.*", re.I)
EVERYTHING = re.compile(r"\b(?:ingredients(?! are)|everything else|toppings|fillings)\b", re.IGNORECASE)
_PARTS = frozenset(content_stems("hearts whites breast bulb pod seeds sprig granules"))  # of a food, or of anything
_SAME = dict(
    content_stems(pair)
    for pair in (
        *("stock broth", "chilli chili", "garbanzo chickpea", "prawn shrimp", "yoghurt yogurt"),
        *("courgette zucchini", "aubergine eggplant", "cornflour cornstarch", "rocket arugula", "scallion onion"),
        *("mayo mayonnaise", "parm parmesan"),
    )
)


def _stems(text: str) -> list[str]:
    text = re.sub(r"\bchile", "chili", text.lower())  # its stem would be that of "chill"
    return [_SAME.get(stem, stem) for stem in content_stems(text)]


class Pantry:
    def __init__(self, lines: Sequence[str], words: Settings) -> None:
        self.lines, self.words = lines, words
        self.names = [ingredient_name(line) for line in lines]
        self._stems = [_stems(name) for name in self.names]
        self._keys = [{s for s in stems if s not in words.plain or s == stems[-1]} for stems in self._stems]
        self._vocabulary = {stem for stems in self._stems for stem in stems}
        self._written = set(_stems(" ".join(lines)))
        self._kinds = {
            general: {at for at, name in enumerate(self.names) if members.search(name)}
            for general, members in KINDS.items()
        }

    def named(self, text: str, used: AbstractSet[int] = frozenset()) -> set[int]:
        """Where a word fits several lines, it is one that is not yet `used`; where it still does, it is all of them."""
        found: set[int] = set()
        for run in self._runs(text):
            while fits := {at: self._fit(at, run, at in used or at in found) for at in self._lines_with(run)}:
                best = [at for at, fit in fits.items() if fit == max(fits.values())]
                found.update(best)
                run = run.difference(*(self._stems[at] for at in best))
        return found

    def _runs(self, text: str) -> Iterator[set[str]]:
        """The stretches of words that are all in the list."""
        run: set[str] = set()
        for word in [*re.findall(r"[^\W\d_]+|[,.;:()]", text), "."]:
            if (stems := _stems(word)) and stems[0] in self._vocabulary:
                run.add(stems[0])
            elif run and word != "of":
                yield run
                run = set()

    def _lines_with(self, run: set[str]) -> list[int]:
        return [at for at, keys in enumerate(self._keys) if keys & run]

    def _fit(self, at: int, run: set[str], is_used: bool) -> tuple[int, ...]:
        stems = self._stems[at]
        is_itself = stems[-1] in run or stems[-1] not in DERIVED  # "the chicken" is not the chicken stock
        return len(run.intersection(stems)), is_itself, not is_used, stems[-1] in run, self._keys[at] <= run

    def used_in(self, texts: Iterable[str]) -> set[int]:
        used: set[int] = set()
        for text in texts:
            used |= self.named(text, used)
        return used

    def hinted(self, text: str) -> set[int]:
        """The lines that it may mean without naming them: by "pasta", "berries" or "both sugars"."""
        strange = set(_stems(text)) - self._vocabulary - self.words.plain
        plurals = set(re.findall(r"\b(\w+)s\b", text.lower()))
        shortened = set(_stems(" ".join(re.findall(r"(?:the|,) (\w+)(?=[,.]| and\b)", text))))  # ", Worcestershire,"
        return {
            at
            for at, (name, keys) in enumerate(zip(self.names, self._keys, strict=True))
            if plurals.intersection(name.lower().split()[-1:])
            or shortened.intersection(self._stems[at][-2:-1]) - self.words.foods
            or any(_are_alike(key, word) for key in keys for word in strange)
        }.union(*(lines for general, lines in self._kinds.items() if general.search(text)))

    def needs_a_step(self, at: int) -> bool:
        """False for a heading, and for a line that says what it is for: "oil, for frying"."""
        return bool(self._keys[at]) and not _OWN_PURPOSE.search(_MORE.sub("", self.lines[at]))

    def lacks(self, phrase: str) -> bool:
        """Whether the phrase names a food, and nothing on the list."""
        stems = _stems(phrase)
        if not stems or stems[-1] not in self.words.foods - STAPLES - _PARTS:
            return False
        foods = self.words.foods.intersection(stems)
        # "Chicken breasts" are the list's chicken, and "chicken broth" is not.
        needed = {stems[-1]} if stems[-1] in DERIVED - {"juic"} else foods
        is_misspelt = any(_are_alike(stems[-1], word) for word in self._written - self.words.plain)
        is_a_kind = any(lines and general.search(phrase) for general, lines in self._kinds.items())
        return needed.isdisjoint(self._written) and not is_misspelt and not is_a_kind


@lru_cache(100_000)
def _are_alike(first: str, second: str) -> bool:
    """As "crab" and "crabmeat", "berry" and "blueberry", or a word and its misspelling."""
    short, long = sorted((first, second), key=len)
    if len(short) < 4:
        return False
    is_near = short[0] == long[0] and SequenceMatcher(None, short, long).ratio() > 0.85
    return is_near or long.startswith(short) or long.endswith(short)
