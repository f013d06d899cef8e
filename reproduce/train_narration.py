"""Make the shipped narration filter, or cross-validate it by narration.

    scripts/reproduce train_narration text/{youcook2,tasty}-train.jsonl.xz -o src/forestep/weights/narration
    scripts/reproduce train_narration text/{youcook2,tasty}-train.jsonl.xz -o runs/narration --folds 3

An instruction is found when a kept stretch and a labelled one share half the words of the two together.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

from forestep.backbones.text import TextEncoder
from forestep.checkpoints import FILE_NAME, read_checkpoint
from forestep.document import SpokenWord
from forestep.readers.datasets import read_dataset
from forestep.stages.steps.instructions import NarrationFilter
from forestep.stages.steps.phrasing import bare
from forestep.stages.steps.tagger import DROP, OPEN
from forestep.training.loop import Run
from forestep.training.narration import as_captions, example_narrations, train_narration


def tally(lines, found):
    words = [pair for line in lines for pair in line]
    truth = []
    for at, (_, label) in enumerate(words):
        truth += [set()] * (label == OPEN)
        if label != DROP:
            truth[-1].add(at)
    kept, counts, at = set().union(*found), Counter(truth=len(truth), found=len(found)), 0
    counts["right"] = sum(any(2 * len(own & other) >= len(own | other) for other in found) for own in truth)
    counts["exact"] = sum(own in found for own in truth)
    for line in lines:
        if all(label == DROP for _, label in line):
            counts.update(chatter=1, leaked=not kept.isdisjoint(range(at, at + len(line))))
        at += len(line)
    return counts


def from_each_verb(lines, verbs):
    """The baseline: from each known verb to the next, or to the end of its line, which it is told."""
    found, at = [], 0
    for line in lines:
        starts = [at + k for k, (word, _) in enumerate(line) if bare(word) in verbs]
        at += len(line)
        found += [set(range(start, end)) for start, end in zip(starts, [*starts[1:], at], strict=False)]
    return found


def cross_validate(narrations, recipes, options):
    totals = defaultdict(Counter)
    for fold in range(options.folds):
        folder = options.output / f"fold-{fold}"
        if not (folder / FILE_NAME).exists():
            rest = [narration for at, narration in enumerate(narrations) if at % options.folds != fold]
            train_narration(rest, recipes, folder, Run(), batches=options.batches, device="auto")
        checkpoint = read_checkpoint(folder)
        model = NarrationFilter(checkpoint, TextEncoder())
        for narration in narrations[fold :: options.folds]:
            for style, lines in (("punctuated", narration), ("as captions", list(map(as_captions, narration)))):
                words = [SpokenWord(text=word, start=0, end=0) for line in lines for word, _ in line]
                totals["filter", style] += tally(lines, [set(found.places) for found in model.instructions(words)])
                totals["verbs", style] += tally(lines, from_each_verb(lines, checkpoint.description.settings["verbs"]))
        for name, c in sorted(totals.items()):
            print(
                f"after fold {fold + 1}: {name}: recall {c['right'] / c['truth']:.1%} of {c['truth']},"
                f" precision {c['right'] / c['found']:.1%}, exact {c['exact'] / c['truth']:.1%},"
                f" chatter kept {c['leaked'] / c['chatter']:.1%} of {c['chatter']}",
                flush=True,
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("recipes", nargs="+", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--folds", type=int)
    parser.add_argument("--batches", type=int, default=400)
    options = parser.parse_args()
    narrations, recipes = example_narrations(), read_dataset(options.recipes)
    if options.folds:
        cross_validate(narrations, recipes, options)
    else:
        train_narration(narrations, recipes, options.output, Run(), batches=options.batches, device="auto")


if __name__ == "__main__":
    main()
