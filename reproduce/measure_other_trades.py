"""The next step of other trades, by the default and by an instruction model: one step from each of some tasks.

scripts/reproduce measure_other_trades SCORE_PY HOW_TO LANGUAGE_MODEL COUNT
"""

import random
import runpy
import sys
import time
from pathlib import Path

from forestep import api, pipeline
from forestep.config import Config
from forestep.models import Models
from forestep.readers.datasets import read_dataset


def next_step(title, done, models):
    document = api.load({"title": title, "steps": done})
    pipeline.run(document, models, {"forecast"})
    return document.forecast.steps[0].text


if __name__ == "__main__":
    score, data, language_model, count = runpy.run_path(sys.argv[1]), *sys.argv[2:]
    default, instructed = Models(), Models(config=Config(language_model=language_model))
    tasks = random.Random(0).sample(tasks := read_dataset([Path(data)]), len(tasks))
    tasks = [task for task in tasks if len(task.steps) > 3 and default.cooking.is_another_trade(task)][: int(count)]
    cases = [(task.title, [step.text for step in task.steps[: len(task.steps) // 2 + 1]]) for task in tasks]
    for name, models in (("repeat the last step", None), ("default", default), (language_model, instructed)):
        start = time.process_time()
        rows = [(next_step(title, own[:-1], models) if models else own[-2], own[-1], []) for title, own in cases]
        print(name, score["sentence_scores"](rows), f"{(time.process_time() - start) / len(rows):.1f} s", rows[:6])
