"""How often each quality gives the box that `best` gives, on the first 300 of YouCook2's validation frames.

scripts/reproduce measure_qualities youcook2/frames-val.jsonl CACHE_DIR
"""

import sys
from pathlib import Path

import torch

from forestep import pipeline
from forestep.cache import FeatureCache
from forestep.evaluation.figures import percentage
from forestep.evaluation.grounding import CENTRE_BOX, hits
from forestep.models import Models
from forestep.readers.datasets import read_dataset

VIDEOS = 100


def grounded(documents, models):
    copies = [document.model_copy(deep=True) for document in documents]
    for document in copies:
        pipeline.run(document, models, {"ground"})
    return [document.entities for document in copies]


def main(data, cache):
    documents, models = read_dataset([data])[:VIDEOS], Models()
    for document in documents:
        pipeline.run(document, models, {"parse", "resolve"})
    print("frames:", sum(len(step.images or []) for document in documents for step in document.steps))
    best = grounded(documents, Models(cache=cache, quality="best"))
    seen = [[(at, e) for at, e in enumerate(own) if e.grounding and e.grounding.visible] for own in best]
    centred = [(sum(bool(hits(e, torch.tensor([CENTRE_BOX]))) for _, e in own), len(own)) for own in seen]
    print("visible entities:", sum(map(len, seen)), "centre box:", percentage(centred), flush=True)
    for quality in ("balanced", "fast"):
        theirs = grounded(documents, Models(cache=cache, quality=quality))
        tallies = [
            (sum(bool(hits(e, torch.tensor([found[at].grounding.box]))) for at, e in own), len(own))
            for own, found in zip(seen, theirs, strict=True)
        ]
        print(quality, percentage(tallies), flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), FeatureCache(Path(sys.argv[2])))
