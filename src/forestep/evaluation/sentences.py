"""The measures of Sener & Yao 2019, sentence by sentence, in lower case and without punctuation."""

import math
import os
import re
import shutil
import unicodedata
import warnings
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any
from unittest.mock import patch

from forestep.document import Document
from forestep.errors import ForestepWarning
from forestep.evaluation.figures import Tally
from forestep.stages.forecast.prompt import item_name

INGREDIENTS, VERBS, BLEU_1, BLEU_4, METEOR = "ingredients", "verbs", "BLEU-1", "BLEU-4", "METEOR"


def plain_words(text: str) -> list[str]:
    unaccented = unicodedata.normalize("NFKD", text).lower().encode("ascii", "ignore").decode()
    return re.findall(r"[a-z\d]+(?:['./-][a-z\d]+)*", unaccented)


def ingredient_heads(document: Document) -> set[str]:
    names = (document.model_extra or {}).get("ingredient_names") or [
        item_name(line) if line[:1].isnumeric() else line for line in document.ingredients or []
    ]
    return {word for name in names for word in plain_words(name)[-1:]}


def bleu(guess: Sequence[str], truth: Sequence[str], longest: int) -> float:
    """As pycocoevalcap has it, with its two small constants in place of smoothing."""
    logs = []
    for size in range(1, longest + 1):
        ours, theirs = (Counter(tuple(s[k : k + size]) for k in range(len(s) - size + 1)) for s in (guess, truth))
        logs.append(math.log((ours & theirs).total() + 1e-15) - math.log(ours.total() + 1e-9))
    brevity = min(0, 1 - len(truth) / len(guess)) if guess else -math.inf
    return math.exp(sum(logs) / longest + brevity)


def measure(pairs: Sequence[tuple[str, str]], heads: Collection[str], verbs: Collection[str]) -> list[dict[str, Tally]]:
    """For each guess and truth. Recall is counted only over the words that the truth has."""
    split = [(plain_words(guess), plain_words(truth)) for guess, truth in pairs]
    found: list[dict[str, Tally]] = []
    for guess, truth in split:
        wanted = {name: [w for w in set(truth) if w in known] for name, known in ((INGREDIENTS, heads), (VERBS, verbs))}
        recall: dict[str, Tally] = {name: (sum(w in guess for w in own), len(own)) for name, own in wanted.items()}
        found.append(recall | {BLEU_1: (bleu(guess, truth, 1), 1), BLEU_4: (bleu(guess, truth, 4), 1)})
    if split and (meteor := _meteor()):
        guesses, truths = ({at: [" ".join(pair[side]) or "x"] for at, pair in enumerate(split)} for side in (0, 1))
        for row, score in zip(found, meteor.compute_score(truths, guesses)[1], strict=True):
            row[METEOR] = (score, 1)
    return found


@cache
def _meteor() -> Any:
    """One Java process for the whole run: it takes seconds to start."""
    try:
        from pycocoevalcap.meteor.meteor import Meteor
    except ImportError:
        Meteor = None
    if Meteor and shutil.which("java"):
        # Java reads and writes numbers in its user's way, and the library waits for ever after a decimal comma.
        options = os.environ.get("_JAVA_OPTIONS", "") + " -Duser.language=en -Duser.country=US"
        with patch.dict(os.environ, {"_JAVA_OPTIONS": options.strip()}):
            return Meteor()
    warnings.warn("METEOR is left out: it needs Java, and pip install 'forestep[eval]'", ForestepWarning, stacklevel=2)
    return None
