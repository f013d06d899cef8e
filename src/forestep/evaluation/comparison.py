"""Baselines, the default and any trained models, side by side on the same labelled documents."""

import warnings
from collections.abc import Sequence
from pathlib import Path

from forestep.checkpoints import Checkpoint
from forestep.errors import ForestepWarning, InputError, ModelError
from forestep.evaluation import grounding, references
from forestep.evaluation.figures import Figure, Tally, percentage
from forestep.models import Models
from forestep.progress import Progress
from forestep.readers.datasets import read_dataset
from forestep.vision.cache import FeatureCache


def compare(
    task: str, data: Sequence[Path], trained: Sequence[Path], device: str, cache: Path | None, progress: Progress
) -> dict[str, Figure]:
    """`task` is "grounding" or "references"."""
    is_grounding = task == "grounding"
    gold = [d for d in read_dataset(data) if any(e.grounding if is_grounding else e.origins for e in d.entities)]
    if not gold:
        raise InputError(f"{data[0]}: no entity has a {'box' if is_grounding else 'reference'} to score against")
    job = "grounder" if is_grounding else "resolver"
    rows: dict[str, list[Tally]] = {}
    for path in (None, *trained):
        name = str(path or "default")
        models = Models([path] if path else [], device, FeatureCache(cache))
        if path and job not in models.chosen:
            raise ModelError(f"{path}: this model is not a {job}")
        for used in {job, "resolver"} - ({"grounder"} if path is None else set()):
            _warn_of_overlap(name, used, models.checkpoint(used), {str(document.id) for document in gold})
        for done, document in enumerate(gold, 1):
            tallies: dict[str, Tally] = {}
            if path is None and is_grounding:
                tallies |= grounding.baseline_tallies(document, models)
            elif path is None:
                tallies["latest mention"] = references.previous_action_tally(document)
            tallies[name] = (grounding if is_grounding else references).model_tally(document, models)
            for row, tally in tallies.items():
                rows.setdefault(row, []).append(tally)
            progress(f"Scoring {name}", done, len(gold))
    return {row: percentage(tallies) for row, tallies in rows.items()}


def _warn_of_overlap(name: str, job: str, checkpoint: Checkpoint, ids: set[str]) -> None:
    if seen := ids & set(checkpoint.description.trained_on):
        message = f"{name}: its {job} was trained on {len(seen)} of these documents, which flatters its figure"
        warnings.warn(message, ForestepWarning, stacklevel=2)
