"""Cross-validate every resolver, and the parser, on the Finding "It" graphs: five folds, by video.

    python scripts/cross_validate.py train DATA_DIR WORK_DIR     # after scripts/train_defaults, with its WORK_DIR
    python scripts/cross_validate.py references DATA_DIR WORK_DIR
    score.py graph references.jsonl --command "python scripts/cross_validate.py held-out WORK_DIR"

`held-out` stands in for `forestep`: it answers the n-th document with the models that were trained without it.
"""

import sys
from dataclasses import replace
from pathlib import Path

from forestep import api
from forestep.checkpoints import FILE_NAME, read_checkpoint
from forestep.evaluation.figures import percentage
from forestep.evaluation.references import edge_tally, model_tally, previous_action_tally
from forestep.grounding.finding_it import Settings
from forestep.models import Models
from forestep.progress import silent
from forestep.readers.datasets import read_dataset
from forestep.training.finding_it import keep_labels, train_finding_it
from forestep.training.jobs import prepare_lessons
from forestep.training.loop import Run
from forestep.training.parser import train_parser
from forestep.training.resolver import train_resolver
from forestep.vision.cache import FeatureCache

FOLDS = 5
TEXT_POINTER = Settings(grounding=None, references="pointer")
# The settings, and the share of the training videos whose labels are used.
PAPER_ROWS = {
    "label-free stand-in": (Settings(grounding=None, references="label-free"), 0),
    "pointer network, no labels": (TEXT_POINTER, 0),
    "pointer network, half the labels": (TEXT_POINTER, 0.5),
    "pointer network, all labels": (TEXT_POINTER, 1),
    "pointer network with grounding, all labels": (replace(TEXT_POINTER, grounding="ra-mil"), 1),
}


def rest(items, fold):
    return [item for index, item in enumerate(items) if index % FOLDS != fold]


def fold_models(work, fold):
    return [work / f"parser-{fold}", work / f"resolver-{fold}"]


def train(data, work):
    gold = read_dataset([data / "graphs/finding-it.jsonl"])
    corpora = read_dataset([data / f"graphs/{name}.jsonl" for name in ("risec", "flow-graphs", "mmar")])
    others = [document for document in corpora if document.id not in {video.id for video in gold}]
    for fold in range(FOLDS):
        for kind, trainer, output in zip(
            ("parser", "resolver"), (train_parser, train_resolver), fold_models(work, fold), strict=True
        ):
            if not (output / FILE_NAME).exists():
                start = read_checkpoint(work / f"{kind}-base")
                trainer(others + rest(gold, fold), output, Run(), epochs=4, device="auto", start=start)


def with_frames(gold, data):
    """Give each step the YouCook2 frame that was taken during it, where there is one."""
    pictured = {d.id: d for d in read_dataset([data / f"youcook2/frames-{part}.jsonl" for part in ("train", "val")])}
    for document in gold:
        for framed in (step for step in pictured[document.id].steps if step.images) if document.id in pictured else ():
            middle = (framed.start + framed.end) / 2
            for step in document.steps:
                if step.start <= middle <= step.end:
                    step.images = framed.images
    return gold


def references(data, work):
    gold = with_frames(read_dataset([data / "graphs/finding-it.jsonl"]), data)
    print("steps with a frame:", sum(bool(step.images) for document in gold for step in document.steps))
    print("latest mention", percentage([previous_action_tally(document) for document in gold]))
    held_out = [Models(fold_models(work, fold)) for fold in range(FOLDS)]
    print("default", percentage([model_tally(d, held_out[k % FOLDS]) for k, d in enumerate(gold)]), flush=True)
    models = Models(cache=FeatureCache(work / "features"), quality="best")
    lessons = prepare_lessons(gold, models, Settings(), silent, looks=True)
    for name, (settings, share) in PAPER_ROWS.items():
        tallies = []
        for fold in range(FOLDS):
            taught = keep_labels(rest(lessons, fold), share, seed=0)
            networks = train_finding_it(taught, settings, Run(), models.encoder, epochs=20, rounds=2)
            for document, lesson in zip(gold[fold::FOLDS], lessons[fold::FOLDS], strict=True):
                found = networks.resolve(lesson.clip, fixed=[False] * len(lesson.labelled))
                tallies.append(
                    edge_tally(document, [None if at is None else document.actions[at].id for at, _ in found])
                )
        print(name, percentage(tallies), flush=True)


def held_out(work, questions):
    documents = read_dataset([questions])
    answers = {}
    for index in sorted(range(len(documents)), key=lambda index: index % FOLDS):
        answers[index] = api.graph(documents[index], model=fold_models(work, index % FOLDS))
    print("\n".join(answers[index].to_json() for index in sorted(answers)))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["train", data, work]:
            train(Path(data), Path(work))
        case ["references", data, work]:
            references(Path(data), Path(work))
        case ["held-out", work, "graph", questions, "--json"]:
            held_out(Path(work), Path(questions))
        case _:
            sys.exit(__doc__)
