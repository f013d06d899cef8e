"""Fit the weights in grounding/visibility.py on weak labels, and cross-validate them by dish.

    scripts/reproduce train_visibility youcook2/frames-val.jsonl --exclude gold/boxes.jsonl --cache runs/features

A thing counts as there in its own step's frame. It counts as absent when its step is shown another dish's frame,
and when it is slipped into another dish's step that does not name it. No box is used.
"""

import argparse
import itertools
import random
from pathlib import Path

import torch

from forestep import pipeline
from forestep.cache import FeatureCache
from forestep.models import Models
from forestep.papers.finding_it.model import Settings
from forestep.readers.datasets import read_dataset
from forestep.readers.pictures import Pictures
from forestep.stages.ground.grounder import sight
from forestep.stages.ground.queries import queries_for
from forestep.vision.encoded import EncodedPictures

COARSE = Settings()  # the view that training caches; only the weakest cue depends on it
OWN, WRONG_FRAME, WRONG_THING = range(3)
# A step's one frame often misses a thing that it names, so the bias is set by the negatives, which are nearly clean.
# For each group, the share of each kind of negative to hide. Another kitchen often does have a bowl.
HIDDEN = {"fresh": (0.78, 0.6), "made": (0.8,), "equipment": (0.65, 0.45)}


def collect(documents, models):
    """Rows of: three cues, the case, the group, and the fold."""
    steps = [(d, k) for d in documents for k, step in enumerate(d.steps) if step.images and step.entities]
    folds = {dish: index % 5 for index, dish in enumerate(sorted({d.dish for d in documents}))}
    chance, rows = random.Random(0), []
    for document, k in steps:
        other, at = chance.choice([(d, j) for d, j in steps if d.dish != document.dish])
        moved = document.model_copy(deep=True)
        moved.steps[k].images = other.steps[at].images
        queries = [query for query in queries_for(document, k) if query.is_thing]
        foreign = [q for q in queries if q.name and q.name.split()[-1] not in " ".join(s.text for s in other.steps)]
        for case, shown, index, asked in (
            (OWN, document, k, queries),
            (WRONG_FRAME, moved, k, queries),
            (WRONG_THING, other, at, foreign),
        ):
            if asked:
                encoded, step = EncodedPictures(Pictures(shown), models.vision_for(COARSE)), shown.steps[index]
                sightings = sight(shown, step.text, asked, encoded, encoded.pictures.of(step))
                rows += [
                    (*s.cues, case, list(HIDDEN).index(q.group), folds[document.dish])
                    for q, s in zip(asked, sightings, strict=True)
                ]
    return torch.tensor(rows, dtype=torch.float64)


def fit(rows, negative, hidden):
    """One test: a weight for each cue, and a bias."""
    rows = rows[(rows[:, 3] == OWN) | (rows[:, 3] == negative)]
    cues, case = rows[:, :3], rows[:, 3]
    used = torch.tensor([1, negative == WRONG_FRAME, 1])
    scaled = torch.cat([used * (cues - cues.mean(0)) / cues.std(0), torch.ones(len(rows), 1)], 1)
    weights = torch.zeros(4, dtype=torch.float64)
    for _ in range(20):  # Newton's method, with a light ridge
        chance = (scaled @ weights).sigmoid()
        curvature = (scaled.T * chance * (1 - chance)) @ scaled + torch.eye(4)
        weights += torch.linalg.solve(curvature, scaled.T @ ((case == OWN).double() - chance) - weights)
    slopes = weights[:3] / cues.std(0)
    return torch.cat([slopes, -(cues[case == negative] @ slopes).quantile(hidden)[None]])


def report(rows):
    for index, (name, shares) in enumerate(HIDDEN.items()):
        group, tests = rows[rows[:, 4] == index], list(zip((WRONG_FRAME, WRONG_THING), shares, strict=False))
        visible = torch.ones(len(group), dtype=torch.bool)
        for fold, test in itertools.product(range(5), tests):
            held = group[:, 5] == fold
            weights = fit(group[~held], *test)
            visible[held] &= group[held, :3] @ weights[:3] + weights[3] > 0
        print(f'"{name}": {[tuple(round(value, 2) for value in fit(group, *test).tolist()) for test in tests]},')
        for case, label in enumerate(("own frame", "another dish's frame", "another dish's step")):
            shown = visible[group[:, 3] == case]
            print(f"  called visible in {label}: {shown.double().mean():.1%} of {len(shown)}")


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    arguments.add_argument("data", type=Path)
    arguments.add_argument("--exclude", type=Path, nargs="*", default=[])
    arguments.add_argument("--cache", type=Path)
    options = arguments.parse_args()
    models = Models(cache=FeatureCache(options.cache), quality="best")
    barred = {document.id for document in read_dataset(options.exclude)}
    documents = [document for document in read_dataset([options.data]) if document.id not in barred]
    for document in documents:
        pipeline.run(document, models, {"parse", "resolve"})
    report(collect(documents, models))
