"""Runs an experiment by name, once for each seed."""

from collections.abc import Sequence
from dataclasses import asdict
from importlib import import_module

import forestep
from forestep.errors import InputError
from forestep.evaluation.results import Result
from forestep.experiments.bench import Bench
from forestep.experiments.catalogue import EXPERIMENTS

# They train on their own folds, or score no forecast at all.
_CLOSED = ("folds", "videos-per-dish", "embeddings", "statistics", "ratings")


def run_experiment(name: str, bench: Bench, seeds: Sequence[int]) -> Result:
    if name in _CLOSED and (bench.models or bench.predictions):
        raise InputError(f"{name} takes no --model or --predictions")
    module, title = EXPERIMENTS[name]
    experiment = getattr(import_module(f"forestep.experiments.{module}"), name.replace("-", "_"))
    seeds = seeds[:1] if module == "study" else seeds
    bench.first_seed = seeds[0]
    for seed in seeds:
        bench.scores.seed = seed
        experiment(bench)
    files = {"data": bench.data, "train": bench.train_data, "text": bench.text}
    settings = {kind: [path.name for path in paths] for kind, paths in files.items()} | {
        "budget": asdict(bench.budget) | {"sizes": bench.budget.sizes.model_dump()},
        "seeds": list(seeds),
        "limit": bench.limit,
        "quality": bench.quality,
        "version": forestep.__version__,
    }
    return Result(name, title, settings, bench.scores)
