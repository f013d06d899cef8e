"""Lists of words, from recipes. `scripts/reproduce make_vocabulary` makes the foods and the other words."""

from functools import cache
from pathlib import Path
from typing import Literal


@cache
def vocabulary(name: Literal["foods", "other_words", "verbs"]) -> frozenset[str]:
    return frozenset(Path(__file__).with_name(f"{name}.txt").read_text("utf-8").split())
