"""The labelled frames as the scorer meets them: whole, cut upright like a short video, and under another dish's step.

labels/boxes.jsonl has, for some frames, a model-labelled box for each thing that the step names, or null where the
frame lacks it, and boxes of some other things in it.
"""

import random
import tempfile
from dataclasses import dataclass
from pathlib import Path

import torch
from PIL import Image

from forestep.document import Document
from forestep.readers.pictures import Pictures, Still
from forestep.stages.ground.cues import Candidates, cues_in
from forestep.stages.ground.looks import looks_of
from forestep.stages.ground.queries import Query, walk
from forestep.text.state import Mention
from forestep.text.vocabulary import vocabulary as word_list
from forestep.vision.boxes import iou
from forestep.vision.encoded import EncodedPictures

FOLDS = 5
UPRIGHT_SHARE = 0.45


@dataclass
class Example:
    fold: int
    kind: str  # "whole", "upright" or "another dish"
    queries: list[Query]
    named: int  # how many of them the step names; they come first
    candidates: Candidates
    truths: dict[int, list[float] | None]  # by the query's place

    def overlaps(self, row, boxes):
        return iou(torch.tensor([self.truths[row]], dtype=torch.float32), boxes)[0]


def frame_of(step):
    return "/".join(Path(step.images[0]).parts[-2:]) if step.images else None


def query_for(name):
    is_vessel = Mention(name, None, None, None).is_vessel
    return Query(name, (), (), None, is_vessel, name.split()[-1] in word_list("foods"), True, None)


def upright(frame, boxes, truths, path):
    """Cut round some boxes. What lies outside is then absent, and what is mostly cut off has no truth."""
    image = Image.open(frame)
    width = min(1, image.height / image.width * 9 / 16)
    left = min(max(0, sum(box[0] + box[2] for box in boxes) / 2 / len(boxes) - width / 2), 1 - width)
    image.crop((round(left * image.width), 0, round((left + width) * image.width), image.height)).save(path)
    cut = {}
    for row, box in truths.items():
        x0, x1 = (min(max(0, (x - left) / width), 1) for x in (box or [0] * 4)[::2])
        if x1 == x0:
            cut[row] = None
        elif x1 - x0 > min(0.6, (box[2] - box[0]) / width / 2):
            cut[row] = [x0, box[1], x1, box[3]]
    return cut


def collect(documents, labels, vision, vocabulary):
    folds = {dish: index % FOLDS for index, dish in enumerate(sorted({d.dish for d in documents}))}
    steps = [(d, s, q) for d in documents for s, q in zip(d.steps, walk(d), strict=True) if frame_of(s) in labels]
    encoded, chance = EncodedPictures(Pictures(Document(steps=[])), vision), random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        for number, (document, step, queries) in enumerate(steps):
            label = labels[frame_of(step)]
            things = [(e.text, query) for e, query in zip(step.entities, queries, strict=True) if query.is_thing]
            truths = {row: label["things"][text] for row, (text, _) in enumerate(things) if text in label["things"]}
            boxes, others = [box for box in truths.values() if box], label.get("others", {})
            truths |= dict(enumerate(others.values(), len(things)))
            if not (queries := [query for _, query in things] + list(map(query_for, others))):
                continue
            other = chance.choice([s for d, s, _ in steps if d.dish != document.dish])
            shown = [("whole", step.images[0], truths)]
            shown += [("another dish", other.images[0], dict.fromkeys(range(len(things))))]
            if boxes and chance.random() < UPRIGHT_SHARE:
                path = f"{folder}/{number}.png"
                shown += [("upright", path, upright(step.images[0], boxes, truths, path))]
            looks = looks_of(document, step.text, queries, encoded, vocabulary)
            for kind, image, answers in shown:
                candidates = cues_in(Still(image=image), looks, encoded, vocabulary)
                yield Example(folds[document.dish], kind, queries, len(things), candidates, answers)
