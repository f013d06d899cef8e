"""Make the lists for the writers' check: foods, words that open a command, and other kitchen words.

    scripts/reproduce make_vocabulary text/recipes-train.jsonl.xz -o src/forestep/text/vocabulary

A food is a word that, when a recipe's steps use it, mostly ends the name of one of its ingredients too.
"""

import argparse
import json
import lzma
import re
from collections import Counter
from pathlib import Path

from forestep.text.words import PREPOSITIONS

_NO_VERBS = PREPOSITIONS | set(
    "when once while if as after before all then now half and or because since meanwhile".split()
)


def words(text):
    return re.findall(r"[a-z]+", text.lower())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("recipes", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    options = parser.parse_args()
    used, listed, named, opened = Counter(), Counter(), Counter(), Counter()
    for recipe in map(json.loads, lzma.decompress(options.recipes.read_bytes()).splitlines()[::2]):
        told = set(words(" ".join(recipe["steps"])))
        names = [own for name in recipe["ingredient_names"] if (own := words(name))]
        used.update(told)
        opened.update(own[0] for own in map(words, recipe["steps"]) if own[1:2] == ["the"])
        listed.update(told & {word for name in names for word in name})
        named.update(told & {name[-1] for name in names})
    foods = {
        word for word, count in used.items() if count >= 5 and listed[word] >= count / 2 and named[word] >= count / 20
    }
    others = {word for word, count in used.items() if count >= 12 and listed[word] < count / 3}
    openers = {
        word
        for word, count in opened.items()
        if count >= 4 and word not in _NO_VERBS and not word.endswith(("ing", "ly"))
    }
    for name, found in (("foods", foods), ("openers", openers), ("other_words", others)):
        (options.output / f"{name}.txt").write_text(" ".join(sorted(found)) + "\n")


if __name__ == "__main__":
    main()
