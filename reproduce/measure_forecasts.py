"""The forecast's tables in docs/measurements.md. It needs Java, pycocoevalcap and matplotlib.

    scripts/reproduce measure_forecasts text SCORE_PY GOLD [--model DIR] [--plot FILE] [--answers FILE]
    scripts/reproduce measure_forecasts pictures SCORE_PY GOLD [--model DIR] [--cache DIR]

score.py makes the cases and the figures. This adds baselines, intervals and the calibration curve.
"""

import argparse
import copy
import json
import runpy
from collections import defaultdict
from pathlib import Path

import numpy as np
from pycocoevalcap.meteor.meteor import Meteor

from forestep import api, pipeline
from forestep.cache import FeatureCache
from forestep.evaluation.figures import percentage
from forestep.models import Models
from forestep.stages.forecast.consensus import SAME, likeness
from forestep.stages.forecast.plan import is_closing_remark


def forecast(fields, models):
    document = api.load(fields)
    pipeline.run(document, models, {"forecast"})
    return document.forecast.model_dump(exclude_none=True)


def said(text):
    return {"steps": [{"text": text}]}


def last_step(fields):
    return said(fields["steps"][-1]["text"] if fields["steps"] else "")


def unused_ingredient(fields):
    done = " ".join(step["text"] for step in fields["steps"]).lower()
    unused = [name for name in fields["ingredients"] if name.lower().split()[-1] not in done]
    return said(f"Add the {unused[0]}." if unused else "Enjoy!")


def measure(name, task, gold, cases, answer, score):
    """Prints one row. Gives the forecasts, and the METEOR of each."""
    forecasts = []

    def run(_, questions):
        forecasts.extend(map(answer, questions))
        return [{"forecast": found} for found in forecasts]

    figures = score[task](copy.deepcopy(gold), run)
    guesses = [found["steps"][0]["text"] for found in forecasts]
    truths = [gold[d]["steps"][j]["text"] for d, j in cases]
    sides = ({k: [" ".join(score["words"](t)) or "x"] for k, t in enumerate(side)} for side in (truths, guesses))
    meteors = np.array(Meteor().compute_score(*sides)[1])
    print(name, json.dumps(figures), "METEOR", interval(cases, meteors), flush=True)
    return forecasts, meteors


def interval(cases, values):
    by_document = defaultdict(list)
    for (document, _), value in zip(cases, values, strict=True):
        by_document[document].append(value)
    return percentage([(sum(own), len(own)) for own in by_document.values()]).__dict__


def text(options, gold, models, score):
    cases = [(d, j) for d, document in enumerate(gold) for j in range(len(document["steps"]))]
    measure("repeat the last step", "score_next", gold, cases, last_step, score)
    measure("add an unused ingredient", "score_next", gold, cases, unused_ingredient, score)
    forecasts, _ = measure("model", "score_next", gold, cases, lambda fields: forecast(fields, models), score)
    if options.answers:
        options.answers.write_text("\n".join(map(json.dumps, forecasts)))
    if options.plot:
        ends = [forecast({key: d[key] for key in ("ingredients", "steps")}, models) for d in gold]
        finished, scores = [(found["finished"], True) for found in ends], []
        for (d, j), found in zip(cases, forecasts, strict=True):
            left = [step["text"] for step in gold[d]["steps"][j:]]
            finished += [(found["finished"], all(map(is_closing_remark, left)))] if j else []
            scores += [
                (s["score"], likeness(s["text"], left[0]) >= SAME) for s in found["steps"] + found["alternatives"]
            ]
        plot({"finished": finished, "a step's score": scores}, options.plot)


def plot(outcomes, path):
    from matplotlib import pyplot

    figure, panels = pyplot.subplots(1, len(outcomes), figsize=(8, 3.8), layout="constrained")
    for panel, (name, pairs) in zip(panels, outcomes.items(), strict=True):
        stated, true = np.array(pairs, float).T
        bins = np.digitize(stated, [0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9])
        points = [(stated[bins == b].mean(), true[bins == b].mean(), (bins == b).sum()) for b in np.unique(bins)]
        error = sum(abs(x - y) * count for x, y, count in points) / len(stated)
        print(
            name, f"calibration error {error:.3f}, Brier {np.mean((stated - true) ** 2):.3f}, constant {true.var():.3f}"
        )
        panel.plot([0, 1], [0, 1], ":", color="grey")
        panel.plot(*np.array(points).T[:2], "o-")
        for x, y, count in points:
            panel.annotate(count, (x, y), xytext=(6, -7), textcoords="offset points", fontsize=7)
        panel.set(title=name, xlabel="stated probability", ylabel="share that came true")
    figure.savefig(path, dpi=110)


def pictures(options, gold, models, score):
    cases = [
        (d, j) for d, own in enumerate(gold) for j in range(1, len(own["steps"])) if own["steps"][j - 1].get("images")
    ]
    caption = {step["images"][0]: step["text"] for document in gold for step in document["steps"] if step.get("images")}

    def seen(fields):
        return forecast(fields, models)

    def told(fields):
        return seen(fields | {"steps": [caption[step["images"][0]] if step else {} for step in fields["steps"]]})

    rows = {
        "no pictures": ("score_next_blind", seen),
        "wrong pictures": ("score_next_wrong_images", seen),
        "pictures": ("score_next_from_images", seen),
        "true text": ("score_next_from_images", told),
    }
    meteors = {name: measure(name, task, gold, cases, answer, score)[1] for name, (task, answer) in rows.items()}
    for control in ("no pictures", "wrong pictures"):
        print("pictures less", control, interval(cases, meteors["pictures"] - meteors[control]))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", choices=["text", "pictures"])
    for name in ("score_py", "gold", "--model", "--cache", "--plot", "--answers"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    gold = [json.loads(line) for line in options.gold.read_bytes().splitlines()]
    for step in (step for document in gold for step in document["steps"] if step.get("images")):
        step["images"] = [str(options.gold.parent.absolute() / image) for image in step["images"]]
    models = Models([options.model] if options.model else [], cache=FeatureCache(options.cache), quality="best")
    (text if options.table == "text" else pictures)(options, gold, models, runpy.run_path(options.score_py))


if __name__ == "__main__":
    main()
