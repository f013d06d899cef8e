"""`forestep eval`."""

import json
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from forestep.cli.console import progress_bars
from forestep.cli.options import Device


class Experiment(StrEnum):
    grounding = "grounding"
    references = "references"


def evaluate(
    experiment: Annotated[Experiment, typer.Argument(help="grounding is top-1 accuracy; references is F1.")],
    data: Annotated[list[Path], typer.Argument(help="Documents with true boxes or true references.")],
    model: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", help="A trained model to add as a row. Repeatable.")
    ] = None,
    cache: Annotated[Path | None, typer.Option(metavar="DIR", help="Where to keep pictures' features.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as one JSON object.")] = False,
    device: Device = "auto",
) -> None:
    """Score the baselines, the default and your models on labelled data."""
    with progress_bars() as progress:
        from forestep.evaluation.comparison import compare

        figures = compare(experiment.value, data, model or [], device, cache, progress)
    if as_json:
        typer.echo(json.dumps({name: asdict(figure) for name, figure in figures.items()}))
        return
    typer.echo(f"| method | {'top-1' if experiment == Experiment.grounding else 'F1'} (95% interval) |\n| --- | --- |")
    for name, figure in figures.items():
        typer.echo(f"| {name} | {figure} |")
