"""Measure how many recipes are read exactly, when they are typed out in many ways.

scripts/reproduce measure_typed_recipes DATA_DIR
"""

import json
import lzma
import re
import sys
import tempfile
import textwrap
import warnings
from collections import Counter
from pathlib import Path

import forestep


def numbered(steps, form="{}. {}"):
    return [form.format(number, step) for number, step in enumerate(steps, 1)]


def unstopped(steps):
    return [step.rstrip(".") for step in steps]


LAYOUTS = {
    "Markdown": lambda t, i, s: [f"# {t}", "", "## Ingredients", *(f"- {x}" for x in i), "", "## Steps", *numbered(s)],
    "copied from a page": lambda t, i, s: [t, "Serves 4", "Ingredients", *i, "Method", *numbered(s, "{}\n{}")],
    "no headings": lambda t, i, s: [t, "", *i, "", *s],
    "no headings, gaps or stops": lambda t, i, s: [t, *i, *unstopped(s)],
    "one heading, in lower case": lambda t, i, s: [t, "Ingredients:", *map(str.lower, [*i, *unstopped(s)])],
    "wrapped at 72": lambda t, i, s: [t, "", *i, "", textwrap.fill(" ".join(s), 72, break_on_hyphens=False)],
    "steps alone": lambda t, i, s: unstopped(s),
}


def letters(texts):
    return re.sub(r"\W", "", "".join(texts).lower())


def outcome(path, text, ingredients, steps):
    """Right, where every word has its role. How the steps are divided is not judged."""
    path.write_text(text, "utf-8")
    with warnings.catch_warnings(record=True, action="always") as told:
        document = forestep.load(path)
    found = letters(document.ingredients or []), letters(step.text or "" for step in document.steps)
    return "right" if found == (letters(ingredients), letters(steps)) else "warned" if told else "wrong"


def main(data):
    with lzma.open(data / "text/recipes-dev.jsonl.xz") as file:
        recipes = [json.loads(line) for line in file][::4]
    with tempfile.TemporaryDirectory() as folder:
        for name, layout in LAYOUTS.items():
            counts = Counter()
            for recipe in recipes:
                title, listed, steps = recipe["title"], recipe["ingredients"], recipe["steps"]
                kept = [line for line in listed if not line.endswith(":")] * (name != "steps alone")
                counts[outcome(Path(folder, "a.txt"), "\n".join(layout(title, listed, steps)), kept, steps)] += 1
            print(f"{name}:", ", ".join(f"{count / len(recipes):.1%} {kind}" for kind, count in sorted(counts.items())))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
