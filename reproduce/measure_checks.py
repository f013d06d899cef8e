"""How often `forestep check` finds what was deleted from a recipe, and how often it complains of a whole one.

scripts/reproduce measure_checks DATA_DIR/text/tasty-dev.jsonl.xz [--show]

The deletions are chosen by plain patterns on the text, which share nothing with the checks.
"""

import argparse
import random
import re
from collections import Counter
from pathlib import Path

import forestep
from forestep.readers.datasets import read_dataset

MEAT = r"\b(?:chicken|beef|pork|turkey|lamb|sausage|shrimp|steak|salmon)s?\b(?! (?:broth|stock|bouillon))"
HEAT = r"\b(?:bake|roast|fry|grill|sear|saut[eé]|boil|simmer|cook|brown|broil|microwave|steam|poach|braise)\b"
PART = r"\b(?:the|with) (?:\w+ )?(sauce|dressing|glaze|frosting|filling|topping|salsa|icing|ganache|marinade)\b"


def deletions(document, chance):
    """What was deleted, the kind of problem that should follow, and the steps and the line that go."""
    texts = [step.text.lower() for step in document.steps]
    names = [name.split(",")[0].lower().split() for name in document.model_extra["ingredient_names"]]
    heads = [re.escape(words[-1].removesuffix("s")) if words else "^$" for words in names]

    def having(pattern):
        return [at for at, text in enumerate(texts) if re.search(pattern, text)]

    named = [at for at, head in enumerate(heads) if heads.count(head) == 1 and having(rf"\b{head}")]
    if named:
        yield "an ingredient that a step names", "unlisted", [], chance.choice(named)
    if only := [steps for at in named if len(steps := having(rf"\b{heads[at]}")) == 1]:
        yield "the only step that names an ingredient", "unused", chance.choice(only), None
    if (preheat := having("preheat.* oven")) and having(r"\bbake\b"):
        yield "the preheating", "oven", preheat, None
    raw = [line for line in document.ingredients if re.search(MEAT, line) and not re.search("cooked|rotisserie", line)]
    if raw and (meat := having(MEAT)) and (heat := [at for at in having(HEAT) if at >= meat[0]]):
        yield "every step that cooks, from the meat on", "raw", heat, None
    made = [part for at in having(PART) if (part := re.search(PART, texts[at])[1]) not in heads]
    if made and (uses := having(rf"\b(?:pour|drizzle|spread|spoon|pipe|top|toss|serve|brush|dip)\b.*\b{made[-1]}\b")):
        yield "the steps that use a sauce, a filling or the like", "unjoined", uses, None


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("recipes", type=Path)
    parser.add_argument("--show", action="store_true", help="print what is said of each whole recipe")
    options = parser.parse_args()
    documents, chance = read_dataset([options.recipes]), random.Random(0)
    alarms, cases, found, noticed = Counter(), Counter(), Counter(), Counter()
    for document in documents:
        whole = forestep.check(document)
        alarms.update({problem.kind for problem in whole.problems} | ({"any"} if whole.problems else set()))
        if options.show and whole.problems:
            print(document.id, [(problem.step, problem.message) for problem in whole.problems])
        for name, kind, steps, line in deletions(document, chance):
            damaged = whole.model_copy(deep=True)
            damaged.steps = [step for at, step in enumerate(damaged.steps) if at not in steps]
            damaged.ingredients = [own for at, own in enumerate(damaged.ingredients) if at != line]
            old = {problem.message for problem in whole.problems}
            new = {problem.kind for problem in forestep.check(damaged).problems if problem.message not in old}
            cases[name] += 1
            found[name] += kind in new
            noticed[name] += bool(new)
    print(f"of {len(documents)} whole recipes, those with an alarm: {dict(alarms)}")
    for name, count in cases.items():
        print(f"{name}: {count} cases, {found[name]} found as such, {noticed[name]} with some new problem")


if __name__ == "__main__":
    main()
