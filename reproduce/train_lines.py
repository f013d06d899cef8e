"""Make the shipped model that tells a recipe's lines apart, and measure it on other recipes.

scripts/reproduce train_lines DATA_DIR
"""

import json
import lzma
import random
import re
import string
import sys
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
from safetensors.numpy import save
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

from forestep.files import write_atomically
from forestep.text.lines import BUCKETS, WEIGHTS, Chances, chances, features, line_words
from forestep.text.words import DETERMINERS, PREPOSITIONS

INGREDIENT, STEP, NAME, REMARK = range(4)
USES = [" for the pan", " for the top", " for the tin", " to serve", " to garnish", " to fry in", " if you like"]
PERSONAL = re.compile(r"^(?:this|these|it's|it is|they|you can|if you)\b|\b(?:i|my|me|our|thanks?|recipe|love)\b")


def read(path, every=1):
    with lzma.open(path) as file:
        return [json.loads(line) for line in islice(file, 0, None, every)]


def terse(step, rng):
    """As people jot it down: the first clause, without articles, and perhaps only its first words."""
    words = [word for word in line_words(re.split(r"[,;.]| and | until ", step)[0]) if word not in DETERMINERS]
    words = words[: rng.choice([1, 2, 2, 3, 3, 4, 6, 9])]
    while words and words[-1] in PREPOSITIONS | {"0"}:
        words.pop()
    return words


def examples(recipes, captioned, spoken, rng):
    for recipe in recipes:
        title = line_words(recipe.get("title") or "")
        yield title[-rng.choice([1, 2, 3, 20, 20, 20]) :], NAME
        for key in ("ingredients", "ingredient_names"):
            lines = [line for line in recipe.get(key) or [] if not line.endswith(":")]
            for line in rng.sample(lines, min(2, len(lines))):
                yield line_words(line + rng.choice(USES) * (rng.random() < 0.05)), INGREDIENT
        for step in rng.sample(recipe["steps"], min(2, len(recipe["steps"]))):
            text = step if isinstance(step, str) else step["text"]
            yield from ((line_words(text), STEP), (terse(text, rng), STEP))
    for step in (step["text"] for video in captioned for step in video["steps"]):
        yield rng.choice([line_words(step), terse(step, rng)]), STEP
    for video in spoken:
        talk = [line["text"].lower() for line in video["speech"] if line.get("key") is False]
        yield from ((line_words(text), REMARK) for text in talk * 2 if PERSONAL.search(text))


def with_strange_words(words, rng):
    """Other trades, and other cuisines, have words that no recipe here has."""
    strange = "".join(rng.choices(string.ascii_lowercase, k=6))
    return [strange + word[-1] if word != "0" and rng.random() < 0.08 else word for word in words]


def main(data):
    rng = random.Random(0)
    recipes = read(data / "text/recipes-train.jsonl.xz", 5) + read(data / "text/tasty-train.jsonl.xz")
    captioned = read(data / "text/youcook2-train.jsonl.xz") + 2 * read(data / "other-domains/how-to.jsonl.xz")
    captioned += read(data / "other-domains/lab-protocols.jsonl.xz", 3)
    spoken = read(data / "narration/cooking.jsonl.xz") + read(data / "narration/trades.jsonl.xz")
    found = [(words, label) for words, label in examples(recipes, captioned, spoken, rng) if words]
    rows = [features(with_strange_words(words, rng)) for words, _ in found]
    columns, ends = np.concatenate(rows), np.cumsum([0, *map(len, rows)])
    table = csr_matrix((np.ones(len(columns), np.float32), columns, ends), (len(rows), BUCKETS))
    model = LogisticRegression(C=1, max_iter=150, fit_intercept=False).fit(table, [label for _, label in found])
    write_atomically(WEIGHTS, save({"weights": np.ascontiguousarray(model.coef_.T, np.float16)}))

    held_out = [pair for pair in examples(read(data / "text/recipes-dev.jsonl.xz"), [], [], rng) if pair[0]]
    counts = Counter((label, int(np.argmax(chances(" ".join(words))))) for words, label in held_out)
    for label, name in enumerate(Chances._fields[:REMARK]):
        print(name, "taken for", {other: counts[label, at] for at, other in enumerate(Chances._fields)})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
