"""Seeded odd text for the readers and patterns that we wrote. FORESTEP_FUZZ=20 tries twenty times as much.

Growth is the ratio of this thread's CPU time on a long input to that on a short one, so a busy machine changes nothing.
"""

import gc
import os
import random
import time
import warnings

from forestep import ForestepError

ROUNDS = float(os.environ.get("FORESTEP_FUZZ", "1"))
SEED = os.environ.get("FORESTEP_FUZZ_SEED", "0")
LONG, TIMES = 19_000, 8
# Linear work takes 8 times as long, and quadratic work 64. Below the floor, in seconds, the ratio is noise.
MOST_GROWTH, FLOOR = 24, 0.08

MARKS = [*" \t\n.,;:!?-–/\\()[]{}<>*_#&|=+~`'\"%°½²٣\x00\u00a0\u200b\u0301İ🍳", "\r\n", "\n\n", ", ", ". ", " - "]
NUMBERS = ["1", "0", "1 ", "1.", "1,", "1/", "1/0 ", "1-", "9999999 ", "1 1/2 ", "one ", "a ", "half ", "1e999 "]
WORDS = [
    f"{words} "
    for words in (
        "and|then|or|not|do not|if|until|when|gently|to|at|of|for|about|the|all|that|stir|cook|salt|a pan|every 5 min|"
        "5 min|a second|1 hour|350 degrees|2 cups|100 g|medium|heat|x|overnight|per side|Steps:|Ingredients:|Serves"
    ).split("|")
]
MARKUP = ["![a](", "](", "<!--", "<b>", "<li>", "</", "<script>", "&#", "{\\", "-->", "00:01.000", "- ", "1. ", "# "]
PIECES = MARKS + NUMBERS + WORDS + MARKUP


def scraps(name, count):
    """Short texts of any pieces."""
    chance = random.Random(f"{SEED} {name}")
    return ["".join(chance.choices(PIECES, k=chance.randint(1, 14))) for _ in range(round(count * ROUNDS))]


def repeats(name, count):
    """An opening, a piece or two to repeat, and an ending."""
    chance = random.Random(f"{SEED} {name}")
    singles = chance.sample(PIECES, len(PIECES))
    for at in range(round(count * ROUNDS)):
        unit = singles[at] if at < len(singles) else "".join(chance.choices(PIECES, k=2))
        yield chance.choice(["", *WORDS]), unit, chance.choice(["x", " x", chance.choice(PIECES)])


def fault(work, text):
    """What is wrong with the way that `work` ends on the text. A clear refusal is not wrong."""
    try:
        with warnings.catch_warnings(action="ignore"):
            work(text)
    except ForestepError:
        return None
    except Exception as error:
        return f"{type(error).__name__}: {str(error)[:80]}"
    return None


def growth_fault(work, opening, unit, ending):
    def cost(size):
        gc.disable()
        try:
            began = time.thread_time()
            return fault(work, opening + unit * (size // len(unit)) + ending), time.thread_time() - began
        finally:
            gc.enable()

    for _ in range(2):  # the first long run may have paid for an import
        crash, long = cost(LONG)
        if crash or long < FLOOR or long < MOST_GROWTH * cost(LONG // TIMES)[1]:
            return crash
    return f"more than {MOST_GROWTH} times the work for {TIMES} times the text"


def faults(work, name, short, long):
    found = [(text, fault(work, text)) for text in scraps(name, short)]
    found += [(case, growth_fault(work, *case)) for case in repeats(name, long)]
    return [f"{case!r}: {cause}" for case, cause in found if cause]
