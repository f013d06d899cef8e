"""Fit the head that chooses boxes and judges `visible`, and cross-validate it by dish.

scripts/reproduce train_scorer youcook2/frames-*.jsonl -o src/forestep/weights/scorer --cache runs/features
"""

import argparse
import json
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from statistics import fmean

import torch
from scorer_examples import FOLDS, collect, frame_of
from torch.nn import functional

from forestep import pipeline
from forestep.cache import FeatureCache
from forestep.checkpoints import Description, save_checkpoint
from forestep.config import read_config
from forestep.evaluation.grounding import CENTRE_BOX
from forestep.models import Models
from forestep.readers.datasets import read_dataset
from forestep.stages.ground.looks import prompts
from forestep.stages.ground.network import Inputs, Network
from forestep.stages.ground.scorer import Scorer, Settings
from forestep.training.loop import Run, Schedule, fit
from forestep.vision.boxes import iou

LABELS = Path(__file__).parent / "labels"
PATCHES, NETWORKS, EPOCHS, BATCH = 360, 3, 10, 48
# How much each example counts for `visible`. Absences are few, and another dish's frame may have the thing after all.
ABSENT = {"whole": 1.5, "upright": 1.0, "another dish": 0.3}
WRONG_BOX, UNNAMED = 0.3, 0.4


def rows_of(examples):
    """For each labelled thing: its inputs alone, each box's overlap with the truth, and how much it counts."""
    for example in examples:
        inputs, boxes = Inputs.of(example.queries, example.candidates), example.candidates.boxes
        for row, truth in example.truths.items():
            own = inputs._replace(cues=inputs.cues[row, None], kinds=inputs.kinds[row, None])
            overlaps = example.overlaps(row, boxes) if truth else torch.zeros(len(boxes))
            share = (1 if truth else ABSENT[example.kind]) * (1 if row < example.named else UNNAMED)
            yield own, overlaps, torch.tensor([float(bool(truth)), share])


def padded(tensors):
    whole = tensors[0].new_zeros(len(tensors), *map(max, zip(*(own.shape for own in tensors), strict=True)))
    for row, own in zip(whole, tensors, strict=True):
        row[tuple(map(slice, own.shape))] = own
    return whole


def batch_of(rows):
    inputs, overlaps, counts = zip(*rows, strict=True)
    return Inputs(*map(padded, zip(*inputs, strict=True))), padded(overlaps), *padded(counts).T


def loss(network, inputs, overlaps, is_there, shares):
    """A softmax toward the boxes that overlap the truth, and `visible` where the belief lies."""
    belief, odds = (own[:, 0] for own in network(inputs))
    targets = functional.normalize((overlaps - 0.4).relu(), p=1, dim=1)
    wrong = functional.binary_cross_entropy_with_logits(odds, is_there[:, None].expand_as(odds), reduction="none")
    weights = belief.detach().exp() * torch.where(overlaps > 0.3, 1, 1 - is_there[:, None] * (1 - WRONG_BOX))
    return (shares * (weights * wrong - targets * belief).sum(1)).mean()


def trained(rows, seed):
    torch.manual_seed(seed)
    cues = torch.cat([inputs.cues[0] for inputs, _, _ in rows])
    network = Network(cues.shape[1], rows[0][0].features.shape[1])
    network.deviation.data, network.mean.data = torch.std_mean(cues, 0)

    def epoch(chance):
        alike = sorted(rows, key=lambda row: len(row[1]) + 8 * chance.random())
        batches = [alike[at : at + BATCH] for at in range(0, len(alike), BATCH)]
        return chance.sample(batches, len(batches))

    schedule = Schedule(EPOCHS, learning_rate=4e-3, weight_decay=0.3, seed=seed)
    fit("scorer", network, epoch, lambda batch: loss(network, *batch_of(batch)), schedule, Run())
    return network


def fitted(examples, settings):
    rows = list(rows_of(examples))
    return Scorer("", settings, [trained(rows, seed) for seed in range(NETWORKS)], {})


def marks_of(example, scorer):
    """Of the things that the step names."""
    boxes, odds = scorer.judge(example.queries, example.candidates)
    shown, truths = (odds >= 0).tolist(), {row: box for row, box in example.truths.items() if row < example.named}
    for row, truth in truths.items():
        if truth:
            is_right = bool(example.overlaps(row, boxes)[row] > 0.5)
            yield from [("top-1", is_right), ("right and shown", is_right and shown[row])]
            yield "centre box", bool(example.overlaps(row, torch.tensor([CENTRE_BOX])) > 0.5)
        else:
            yield "absent and hidden", not shown[row]
    for a, b in combinations([row for row, truth in truths.items() if truth], 2):
        if example.overlaps(a, torch.tensor([truths[b]], dtype=torch.float32)) < 0.3:
            yield "apart, in one box", shown[a] and shown[b] and bool(iou(boxes, boxes)[a, b] > 0.7)


def report(examples, scorers):
    """`scorers` are by fold, and each was fitted on the others."""
    tallies = {}
    for example in (example for example in examples if example.fold in scorers):
        for name, mark in marks_of(example, scorers[example.fold]):
            tallies.setdefault(f"{example.kind}, {name}", []).append(mark)
    for name, marks in sorted(tallies.items()):
        print(f"{name}: {100 * fmean(marks):.1f} of {len(marks)}")


def save(scorer, vectors, ids, output):
    weights = torch.nn.ModuleList(scorer.networks).state_dict() | vectors
    description = Description(kind="scorer", settings=scorer.settings.model_dump(), trained_on=ids)
    save_checkpoint(output, description, {name: weight.half() for name, weight in weights.items()})


def train(documents, labels, models, output):
    vision = replace(models.vision, patches=PATCHES, most_zoom=None)
    common = json.loads((LABELS / "vocabulary.json").read_text())
    settings = Settings(detector=vision.detector.name, image_text=vision.image_text.name, **common)
    asked = prompts(settings.names)
    vectors = {"detector": vision.detector.phrases(asked), "image_text": vision.image_text.texts(asked)}
    examples = list(collect(documents, labels, vision, settings.vocabulary(**vectors)))
    save(fitted(examples, settings), vectors, [document.id for document in documents], output)
    report(examples, {k: fitted([own for own in examples if own.fold != k], settings) for k in range(FOLDS)})


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    arguments.add_argument("data", type=Path, nargs="+")
    arguments.add_argument("-o", "--output", type=Path, required=True)
    arguments.add_argument("--cache", type=Path)
    options = arguments.parse_args()
    models = Models(cache=FeatureCache(options.cache), config=read_config())
    labels = {row["frame"]: row for row in map(json.loads, (LABELS / "boxes.jsonl").read_text().splitlines())}
    documents = [d for d in read_dataset(options.data) if any(frame_of(step) in labels for step in d.steps)]
    for document in documents:
        pipeline.run(document, models, {"parse", "resolve"})
    train(documents, labels, models, options.output)
