"""Words against which a draft is checked: what they name, and what they only warn of."""

import re
import unicodedata
from difflib import SequenceMatcher
from functools import cached_property

from jellyfish import metaphone

from forestep.text.numbers import in_digits, numbers_meant, numerals
from forestep.text.vocabulary import vocabulary
from forestep.text.words import PREPOSITIONS, stem

_WORD = re.compile(r"[^\W\d_]+")
_UNITS = {
    "tbsp": r"table ?spoon|tbs|tbl|(?<!tea)(?<!tea )spoon", "tsp": r"tea ?spoon|tsp",
    "lb": r"pound|lb", "oz": r"ounce|oz",
    "minute": r"min", "hour": r"hour|hr|\d ?h\b", "second": r"sec|\d ?s\b", "cup": r"cup|\d ?c\b",
    "g": r"gram|\d ?g|\bg\b", "kg": r"kilo|kg", "ml": r"ml|mil",
}  # fmt: skip
# These may complete a food's name: "soy" is soy sauce.
_CLASSES = re.compile(r"\b(\w+) (?:sauce|cheese|syrup|lea(?:f|ves))\b|\begg (yolk|white)", re.IGNORECASE)
# How alike two words must be in spelling and in sound, together. An everyday word was probably heard right.
_ALIKE, _EVERYDAY_ALIKE = 1.44, 1.62
# What follows one of these, in the same clause, is not being recommended.
_AGAINST = re.compile(
    r"\b(?:not|never|no need|dont|\w+n't|avoid\w*|resist|refrain|without|instead of|rather than|stop(?= \w+ing)"
    r"|no(?=(?: \w+){1,2}$)|worst|last thing|mistake|tempted|unless you|otherwise you|or (?:else )?you"
    r"|last time|used to|nearly|accidentally|too (?:easy|many people)|ruin|(?<!\bi )(?<!\bwe )(?<!you )would)\b"
    r"(?! (?:forget|be (?:afraid|shy|scared)|hesitate|only|worry|have|wait|like|know|mind|already|stick|skip))"
)
_CLAUSE_ENDS = re.compile(r"[.!?;,:]|\b(?:but|just|then|so|now|until|because|instead(?! of)|and (?:we|i|you|add))\b")
_SCOPE_WORDS = 7
RETRACTED = re.compile(r"\b(?:kidding|joking|jk|only messing|not really|don't (?:actually )?do that|never do that)\b")
_OTHER_FOOD = re.compile(r"\b(?:or|could|can also|substitute|swap|if you)\b[^.,\]]{0,30}$")
_OTHER_WAY = re.compile(r"\b(?:if you don't have|you (?:can|could) also|alternatively)\b[^.!?]{0,90}$")
# These say little, and a command often has another word for them.
_LIGHT_VERBS = frozenset(
    "add allow bring check cook do drop dump finish fit follow give have hold keep leave let make mix move note place "
    "pop pour prepare put run serve set start stick stop stuff take taste throw toss turn use watch work".split()
)


def words(text: str) -> list[str]:
    plain = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.lower()))
    return _WORD.findall(plain.replace("'s", ""))


def _sound(word: str) -> str:
    return metaphone(word).replace("0", "T")


class Source:
    def __init__(self, text: str) -> None:
        self.text = in_digits(text).lower().replace("’", "'")
        self._words = words(re.sub(r"(?<=[a-z])0|0(?=il)", "o", self.text))  # as the screen may be misread
        self._stems, self._numbers = set(map(stem, self._words)), numbers_meant(self.text)

    @cached_property
    def _runs(self) -> list[tuple[str, str, float]]:
        """A mishearing may split a word: "cue men"."""
        runs = {tuple(self._words[at : at + size]) for at in range(len(self._words)) for size in (1, 2, 3)}
        runs = {run for run in runs if len(run) == 1 or not PREPOSITIONS.intersection(run)}  # "on one" is no onion
        bars = {"".join(run): _EVERYDAY_ALIKE if vocabulary("other_words").issuperset(run) else _ALIKE for run in runs}
        return [(run, _sound(run), bar) for run, bar in bars.items() if run not in vocabulary("foods")]

    def has(self, word: str) -> bool:
        return stem(word) in self._stems

    def may_mean(self, word: str) -> bool:
        """It is there, or something is that sounds like it, or is short for it."""
        if self.has(word) or (len(word) > 4 and word in "".join(self._words)):
            return True
        if any(len(own) > 3 and word.startswith(own) and own not in vocabulary("other_words") for own in self._words):
            return True
        # One strange word for another mends nothing.
        sound, is_known = _sound(word), any(word in vocabulary(kind) for kind in ("foods", "other_words"))
        return any(
            SequenceMatcher(None, word, run).ratio() + SequenceMatcher(None, sound, heard).ratio() >= bar
            for run, heard, bar in self._runs
            if len(word) > 3 and abs(len(run) - len(word)) <= 3
            if is_known or not any(own in run and len(own) > len(word) - 3 for own in self._words)
        )

    def untraced(self, text: str) -> list[str]:
        """Foods, numbers and units. Any word that recipes do not use for something else counts as a food."""
        free = vocabulary("other_words") | (vocabulary("verbs") - vocabulary("foods"))
        named = _CLASSES.sub(lambda m: m[1] if m[1] and m[1] not in free else m[2] or m[0], text)
        foods = [w for w in words(named) if len(w) > 2 and w not in free and w not in _UNITS and not self.may_mean(w)]
        figures = re.finditer(r"(\d[\d./]*\d|\d)(?= (cup|tbsp|tsp|lb|can)\b)?", text)  # "cup of oil" is one cup
        numbers = [n[1] for n in figures if not (set(numerals(n[1])) <= self._numbers or (n[2] and n[1] == "1"))]
        used = [unit for unit in _UNITS if re.search(rf"\d {unit}s?\b", text)]
        return foods + numbers + [unit for unit in used if not re.search(_UNITS[unit], self.text)]

    def misplaced(self, text: str) -> list[str]:
        """Numbers that were said of another food, or of another action."""
        found, said = [], [Source(sentence) for sentence in re.split(r"(?<=[.!?]) (?!\[)", self.text)]
        for figure in re.finditer(r"(\d[\d./]*\d|\d)((?: [^\W\d]+){0,4})", text):
            is_time, after = re.match(r" (?:more )?(?:sec|min|hour)", figure[2]), words(figure[2].split(" and ")[0])
            kind = vocabulary("openers") - _LIGHT_VERBS - vocabulary("foods") if is_time else vocabulary("foods")
            owners = [
                word
                for word in (words(text[: figure.start()]) if is_time else after)
                if word in kind and self.has(word)
            ]
            homes = [sentence for sentence in said if set(numerals(figure[1])) <= sentence._numbers]
            if owners and homes and all(kind & {*home._words} and not any(map(home.has, owners)) for home in homes):
                found.append(figure[1])
            elif re.fullmatch(r"\d{3}", figure[1]) and after and not set(after) & {*_UNITS, "degrees", "f", "c"}:
                found += [word for word in after[:2] if word in kind and not self.has(word)]  # too many to count
        return found

    def foods(self) -> list[str]:
        """Those that are to be used. A word that recipes do not know is one after "some" or "add"."""
        found = []
        for place in _WORD.finditer(self.text):
            is_unknown = len(place[0]) > 3 and place[0] not in vocabulary("other_words")
            is_added = is_unknown and re.search(r"\b(?:some|add) (?:\w+ )?$", self._before(place))
            if {place[0], place[0].removesuffix("s")} & vocabulary("foods") or is_added:
                found += [place[0]] * (not self._is_disowned(place) and not _OTHER_FOOD.search(self._before(place)))
        return found

    def verbs(self) -> list[str]:
        """Those that tell what to do."""
        telling = vocabulary("openers") - vocabulary("foods") - _LIGHT_VERBS
        places = [place for place in _WORD.finditer(self.text) if place[0] in telling and not self._is_disowned(place)]
        off = ["off"] * bool(re.search(r"\boff the (?:heat|stove|flame)|\b(?:heat|oven) off", self.text))
        return off + [
            p[0] for p in places if not re.search(r"\b(?:the|a|an|of|on|in|your|my|and is) $", self._before(p))
        ]

    def only_offers(self, word: str) -> bool:
        """Whether it is named only as a stand-in for another food."""
        places = self._places(word)
        return bool(places) and all(re.search(r"\b(?:also|could|substitute)\b[^.,]*$", self._before(p)) for p in places)

    def is_another_way(self, command: str) -> bool:
        places = self._places_of(command)
        return bool(places) and all(_OTHER_WAY.search(self._before(place)) for place in places)

    def advises_against(self, command: str) -> bool:
        """Whether each place that has the command's verb is a warning, a mishap or a joke taken back."""
        places = self._places_of(command)
        return bool(places) and all(map(self._is_disowned, places))

    def _places(self, word: str) -> list[re.Match[str]]:
        return [place for place in _WORD.finditer(self.text) if stem(place[0]) == stem(word)]

    def _places_of(self, command: str) -> list[re.Match[str]]:
        """Those of its verb, or else of its first telling word that was said."""
        verb, *rest = words(command) or [""]
        telling = [word for word in rest if len(word) > 3 and word not in ("with", "your", "into")]
        return next(filter(None, map(self._places, [verb, *telling])), [])

    def _before(self, place: re.Match[str]) -> str:
        return self.text[max(0, place.start() - 120) : place.start()]

    def _is_disowned(self, place: re.Match[str]) -> bool:
        unbroken = re.sub(r"(not|n't|never),[^,.]{1,30},", r"\1", self._before(place))  # "never, ever, stir"
        before = " ".join(_CLAUSE_ENDS.split(unbroken)[-1].split()[-_SCOPE_WORDS:])
        after = " ".join(self.text[place.end() :].split()[:10])
        cue = _AGAINST.search(f"{before} {place[0]}")
        is_condition = cue and re.search(r"\b(?:if|when|why)\b(?: \w+)? ?$", before[: cue.start()])
        return bool((cue and cue.start() < len(before) and not is_condition) or RETRACTED.search(after))
