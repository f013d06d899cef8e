"""What a line of a recipe is, by its words alone: a logistic model, quick enough to run wherever a file is read."""

import re
import zlib
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

WEIGHTS = Path(__file__).parents[1] / "weights/lines/model.safetensors"
BUCKETS = 2**15
_MOST_WORDS = 40
_WORD = re.compile(r"[\d¼-¾⅐-⅞]+|[^\W\d_]+(?:'[a-z]+)?")
_DANGLING = re.compile(r"(?:[,…]|\.\.\.|\b(?:the|an?|and|or|with|to|into|of|for|until|your|some|at|about))$", re.I)
_OPENERS = frozenset("a an the this that these there here it i we you they my and but so if step tip hi okay".split())


class Chances(NamedTuple):
    """They add up to 1."""

    ingredient: float
    step: float
    name: float  # of a dish
    remark: float


def line_words(text: str) -> list[str]:
    """Case and punctuation are left to the caller, who can see how the lines around it are written."""
    words = _WORD.findall(text[: 12 * _MOST_WORDS].lower().replace("’", "'"))[:_MOST_WORDS]
    return ["0" if word[0].isnumeric() else word for word in words]


def features(words: list[str]) -> list[int]:
    first, second, *_ = *words, "$", "$"
    last = words[-1] if words else "$"
    named = ["", f"1 {first}", f"2 {second}", f"12 {first} {second}", f"$ {last}", f"-$ {last[-2:]}"]
    named += [f"-1 {first[-2:]}", f"1- {first[:2]}", f"n {min(len(words), 4 + len(words) // 4)}"]
    return [zlib.crc32(name.encode()) % BUCKETS for name in (*named, *dict.fromkeys(words))]


@cache
def _weights() -> NDArray[np.float32]:
    return load_file(WEIGHTS)["weights"].astype(np.float32)


@lru_cache(1024)
def chances(text: str) -> Chances:
    scores = _weights()[features(line_words(text))].sum(0)
    odds = np.exp(scores - scores.max())
    return Chances(*(odds / odds.sum()).tolist())


def ends_in_the_air(text: str) -> bool:
    """Whether it ends on a mark or a word that cannot end a sentence."""
    return bool(_DANGLING.search(text[-12:]))


def opens_a_sentence(text: str) -> bool:
    """By its first word: "Wait" and "The" may, but "Parmesan" more likely has its capital for being a name."""
    first, second, *_ = *line_words(text), "", ""
    is_verb = chances(first).step > 0.5 or second in ("the", "it", "them", "your")
    return is_verb or first.partition("'")[0] in _OPENERS
