"""Cross-validate the default resolver and parser, on the Finding "It" graphs: five folds, by video.

    scripts/reproduce cross_validate train DATA_DIR WORK_DIR     # after train_parser_and_resolver, with its WORK_DIR
    scripts/reproduce cross_validate references DATA_DIR WORK_DIR
    score.py graph references.jsonl --command "scripts/reproduce cross_validate held-out WORK_DIR"

`held-out` stands in for `forestep`: it answers the n-th document with the models that were trained without it.
"""

import sys
from pathlib import Path

from forestep import api
from forestep.checkpoints import FILE_NAME, read_checkpoint
from forestep.evaluation.entrants import OwnModels
from forestep.evaluation.figures import percentage
from forestep.evaluation.references import edge_tally, previous_action_tally, unanswered
from forestep.models import Models
from forestep.readers.datasets import read_dataset
from forestep.training.loop import Run
from forestep.training.parser import train_parser
from forestep.training.resolver import train_resolver

FOLDS = 5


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


def references(data, work):
    gold = read_dataset([data / "graphs/finding-it.jsonl"])
    print("latest mention", percentage([previous_action_tally(document) for document in gold]))
    held_out = [OwnModels(Models(fold_models(work, fold))) for fold in range(FOLDS)]
    print(
        "default", percentage([edge_tally(d, held_out[k % FOLDS].resolve(unanswered(d))) for k, d in enumerate(gold)])
    )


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
