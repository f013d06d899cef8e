"""Fit the head that chooses boxes and judges `visible`, and cross-validate it by dish.

    scripts/reproduce train_scorer youcook2/frames-val.jsonl -o src/forestep/weights/scorer --cache runs/features

labels/boxes.jsonl has, for some frames, a model-labelled box for each thing that the step names, or null where the
frame lacks it, and boxes of some tools that it does not name. Each step is also shown a frame of another dish.
"""

import argparse
import json
import random
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from statistics import fmean

import torch

from forestep import pipeline
from forestep.cache import FeatureCache
from forestep.checkpoints import Description, save_checkpoint
from forestep.config import read_config
from forestep.document import Document
from forestep.evaluation.grounding import CENTRE_BOX
from forestep.models import Models
from forestep.readers.datasets import read_dataset
from forestep.readers.pictures import Pictures, Still
from forestep.stages.ground.cues import Candidates, cues_in
from forestep.stages.ground.looks import looks_of, prompts
from forestep.stages.ground.queries import GROUPS, Query, walk
from forestep.stages.ground.scorer import BOX_CUES, VISIBILITY_CUES, Scorer, Settings, stacked
from forestep.text.state import Mention
from forestep.vision.boxes import iou
from forestep.vision.encoded import EncodedPictures

LABELS = Path(__file__).parent / "labels"
PATCHES, FOLDS = 360, 5
# How much each example counts for `visible`. Absences are few, and another dish's frame may have the thing after all.
ABSENT, OTHER_DISH, WRONG_BOX = 2.0, 0.3, 0.3


@dataclass
class Example:
    fold: int
    is_own: bool  # the frame is its step's
    queries: list[Query]
    candidates: Candidates
    truths: dict[int, list[float] | None]  # by the query's place

    def overlaps(self, row, boxes):
        return iou(torch.tensor([self.truths[row]], dtype=torch.float32), boxes)[0]


def frame_of(step):
    return "/".join(Path(step.images[0]).parts[-2:]) if step.images else None


def collect(documents, labels, vision, vocabulary):
    folds = {dish: index % FOLDS for index, dish in enumerate(sorted({d.dish for d in documents}))}
    steps = [(d, s, q) for d in documents for s, q in zip(d.steps, walk(d), strict=True) if frame_of(s) in labels]
    encoded, chance = EncodedPictures(Pictures(Document(steps=[])), vision), random.Random(0)
    for document, step, queries in steps:
        label = labels[frame_of(step)]
        things = [(entity.text, query) for entity, query in zip(step.entities, queries, strict=True) if query.is_thing]
        truths = {row: label["things"][text] for row, (text, _) in enumerate(things) if text in label["things"]}
        queries = [query for _, query in things]
        for name, box in label.get("tools", {}).items():
            truths[len(queries)] = box
            queries.append(Query(name, (), (), None, Mention(name, None, None, None).is_vessel, False, True, None))
        if queries:
            looks = looks_of(document, step.text, queries, encoded, vocabulary)
            other = chance.choice([s for d, s, _ in steps if d.dish != document.dish])
            for shown, answers in ((step, truths), (other, dict.fromkeys(range(len(queries))))):
                candidates = cues_in(Still(image=shown.images[0]), looks, encoded, vocabulary)
                yield Example(folds[document.dish], shown is step, queries, candidates, answers)


def fit(cues, groups, newton, ridge, freedom):
    """A linear model whose weights for each group may depart a little from those that all share."""
    deviation, mean = torch.std_mean(cues, 0)
    deviation[-1], mean[-1] = 1 / 3, 0  # the bias
    standard = ((cues - mean) / deviation).double()
    member = torch.cat([torch.ones(len(cues), 1), freedom * torch.eye(len(GROUPS))[groups]], 1)
    rows = (member[:, :, None] * standard[:, None]).flatten(1)
    weights = torch.zeros(rows.shape[1]).double()
    for pace in (0.6, 0.6, 1, 1, 1, 1, 1):
        slope, curvature = newton(rows, rows @ weights)
        weights += pace * torch.linalg.solve(curvature + ridge * torch.eye(len(weights)), slope - ridge * weights)
    shared, own = weights.float().view(-1, len(mean)).tensor_split([1])
    plain = (shared + freedom * own) / deviation
    plain[:, -1] -= plain @ mean
    return plain


def fit_boxes(examples):
    """A softmax over each thing's candidates, toward those that overlap its box."""
    cues, groups, targets = [], [], []
    for example in examples:
        for row in (row for row, box in example.truths.items() if box):
            if (overlaps := example.overlaps(row, example.candidates.boxes)).max() > 0.5:
                cues.append(stacked(example.candidates, BOX_CUES)[row])
                groups += [example.queries[row].group] * len(overlaps)
                targets.append((overlaps - 0.4).relu() / (overlaps - 0.4).relu().sum())
    counts = [len(target) for target in targets]

    def newton(rows, scores):
        chances = torch.cat([own.softmax(0) for own in scores.split(counts)])
        means = torch.stack([own.sum(0) for own in (rows * chances[:, None]).split(counts)])
        return rows.T @ (torch.cat(targets) - chances), (rows.T * chances) @ rows - means.T @ means

    return fit(torch.cat(cues), groups, newton, ridge=10, freedom=0.7)


def fit_visibility(examples, box_weights):
    """Logistic regression, at each thing's best box."""
    cues, groups, present, shares = [], [], [], []
    for example in examples:
        for_boxes, for_visibility = (stacked(example.candidates, names) for names in (BOX_CUES, VISIBILITY_CUES))
        for row, truth in example.truths.items():
            groups.append(group := example.queries[row].group)
            best = (for_boxes[row] @ box_weights[group]).argmax()
            cues.append(for_visibility[row, best])
            present.append(float(truth is not None))
            if truth:
                shares.append(1.0 if example.overlaps(row, example.candidates.boxes)[best] > 0.3 else WRONG_BOX)
            else:
                shares.append(ABSENT if example.is_own else OTHER_DISH)
    present, shares = torch.tensor(present), torch.tensor(shares)

    def newton(rows, scores):
        chances = scores.sigmoid()
        return rows.T @ (shares * (present - chances)), (rows.T * (shares * chances * (1 - chances))) @ rows

    return fit(torch.stack(cues), groups, newton, ridge=8, freedom=0.5)


def fitted(examples, settings):
    box_weights = fit_boxes(examples)
    return Scorer("", settings, {"box": box_weights, "visibility": fit_visibility(examples, box_weights)})


def cross_validate(examples, settings):
    tallies = {}
    scorers = [fitted([example for example in examples if example.fold != fold], settings) for fold in range(FOLDS)]
    for example in examples:
        boxes, odds = scorers[example.fold].judge(example.queries, example.candidates)
        shown, marks = (odds >= 0).tolist(), []
        for row, truth in example.truths.items():
            if truth:
                is_right = bool(example.overlaps(row, boxes)[row] > 0.5)
                marks += [("top-1", is_right), ("right and shown", is_right and shown[row])]
                marks += [("centre box", bool(example.overlaps(row, torch.tensor([CENTRE_BOX])) > 0.5))]
            else:
                marks += [("absent and hidden" if example.is_own else "hidden in another dish", not shown[row])]
        for a, b in combinations([row for row, truth in example.truths.items() if truth], 2):
            if example.overlaps(a, torch.tensor([example.truths[b]], dtype=torch.float32)) < 0.3:
                marks += [("apart, in one box", shown[a] and shown[b] and bool(iou(boxes, boxes)[a, b] > 0.7))]
        for name, mark in marks:
            tallies.setdefault(name, []).append(mark)
    for name, marks in tallies.items():
        print(f"{name}: {100 * fmean(marks):.1f} of {len(marks)}")


@torch.no_grad()
def train(documents, labels, models, output):
    vision = replace(models.vision, patches=PATCHES, most_zoom=None)
    common = json.loads((LABELS / "vocabulary.json").read_text())
    settings = Settings(detector=vision.detector.name, image_text=vision.image_text.name, **common)
    asked = prompts(settings.names)
    vectors = {"detector": vision.detector.phrases(asked), "image_text": vision.image_text.texts(asked)}
    examples = list(collect(documents, labels, vision, settings.vocabulary(**vectors)))
    description = Description(kind="scorer", settings=settings.model_dump(), trained_on=[d.id for d in documents])
    save_checkpoint(output, description, fitted(examples, settings).weights | {k: v.half() for k, v in vectors.items()})
    cross_validate(examples, settings)


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    arguments.add_argument("data", type=Path)
    arguments.add_argument("-o", "--output", type=Path, required=True)
    arguments.add_argument("--cache", type=Path)
    options = arguments.parse_args()
    models = Models(cache=FeatureCache(options.cache), config=read_config())
    labels = {row["frame"]: row for row in map(json.loads, (LABELS / "boxes.jsonl").read_text().splitlines())}
    documents = [d for d in read_dataset([options.data]) if any(frame_of(step) in labels for step in d.steps)]
    for document in documents:
        pipeline.run(document, models, {"parse", "resolve"})
    train(documents, labels, models, options.output)
