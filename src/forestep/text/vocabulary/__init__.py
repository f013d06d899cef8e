"""Lists of words, from recipes. `scripts/reproduce make_vocabulary` makes all but `verbs`, which is fixed."""

from functools import cache
from pathlib import Path
from typing import Literal


@cache
def vocabulary(name: Literal["foods", "openers", "other_words", "verbs"]) -> frozenset[str]:
    return frozenset(Path(__file__).with_name(f"{name}.txt").read_text("utf-8").split())
