"""The graph of the step writer's own kind of sentence, against labels/spoken_procedures.txt.

scripts/reproduce measure_spoken_graphs SCORE_PY [MODEL_DIR...]
"""

import runpy
import sys
from pathlib import Path

from forestep import api, pipeline
from forestep.models import Models
from forestep.training.markup import procedures


def run(_, questions):
    documents = list(map(api.load, questions))
    for document in documents:
        pipeline.run(document, models, {"parse", "resolve"})
    return [document.model_dump(exclude_none=True) for document in documents]


if __name__ == "__main__":
    score, models = runpy.run_path(sys.argv[1]), Models(list(map(Path, sys.argv[2:])))
    gold = [d.model_dump(exclude_none=True) for d in procedures(Path(__file__).parent / "labels/spoken_procedures.txt")]
    print(score["score_graph"](gold, run), score["score_references"](gold, run))
