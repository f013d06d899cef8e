"""`forestep eval`."""

import json
import tempfile
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from forestep.cli.console import complain, progress_bars
from forestep.cli.options import ConfigFile, Device, Level, Quality, Set, config_of
from forestep.errors import InputError
from forestep.experiments.catalogue import EXPERIMENTS
from forestep.files import require_writable

LISTING = "\b\nExperiments:\n" + "\n".join(f"  {name:<16} {entry.title}" for name, entry in EXPERIMENTS.items())
# These have one figure for each method, and print it in a short form of their own.
_SHORT = {"grounding": "top-1", "references": "F1"}


class Size(StrEnum):
    tiny = "tiny"
    small = "small"
    paper = "paper"


def _files(text: str, metavar: str = "DATA") -> Any:
    return typer.Option(metavar=metavar, help=text)


def evaluate(
    experiment: Annotated[str, typer.Argument(help="One of those below.")],
    data: Annotated[list[Path], typer.Argument(help="What to test on. Of a data set's release, its test part.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="Write JSON, a table and a plot, and keep models."),
    ] = None,
    model: Annotated[
        list[str] | None,
        _files("A row to add: a trained model, package.module:Class, or default. Repeatable.", "MODEL"),
    ] = None,
    predictions: Annotated[
        list[Path] | None, _files("A row to add: another system's answers. Repeatable.", "FILE")
    ] = None,
    train: Annotated[list[Path] | None, _files("What the papers' models train on. Repeatable.")] = None,
    text: Annotated[list[Path] | None, _files("Text to pretrain on, such as Recipe1M. Repeatable.")] = None,
    videos: Annotated[Path | None, _files("Videos, named after the documents' ids.", "DIR")] = None,
    budget: Annotated[
        Size, typer.Option(help="How large the papers' models are, and how long they train.")
    ] = Size.small,
    seed: Annotated[
        list[int] | None, typer.Option(min=0, metavar="N", help="Repeat it to pool runs. [default: 0]")
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Test on only the first N documents.")] = None,
    verbs: Annotated[Path | None, _files("The verbs that verb recall counts.", "FILE")] = None,
    variations: Annotated[Path | None, _files("The ids that have a variation in training, one a line.", "FILE")] = None,
    backbone: Annotated[str | None, _files("The model for frames' features, in place of ResNet-50.", "NAME")] = None,
    cache: Annotated[Path | None, _files("Where to keep pictures' features.", "DIR")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as one JSON object.")] = False,
    quality: Quality = Level.balanced,
    device: Device = "auto",
    config: ConfigFile = None,
    settings: Set = None,
) -> None:
    """Run one of the papers' experiments, or score any model."""
    if experiment not in EXPERIMENTS:
        raise typer.BadParameter(f"there is no experiment called {experiment!r}; choose among {', '.join(EXPERIMENTS)}")
    if experiment == "rating-sheet" and output is None:
        raise InputError("rating-sheet needs -o, to say where the sheet goes")
    if output:
        require_writable(output)
    with progress_bars() as progress, tempfile.TemporaryDirectory() as scratch:
        from forestep.config import FRAME_ENCODER
        from forestep.experiments.bench import BUDGETS, Bench
        from forestep.experiments.runner import run_experiment

        bench = Bench(
            data,
            output or Path(scratch),
            train_data=train or [],
            text=text or [],
            videos=videos,
            models=model or [],
            predictions=predictions or [],
            budget=BUDGETS[budget],
            limit=limit,
            verb_list=verbs,
            variations=variations,
            cache=cache,
            backbone=backbone or FRAME_ENCODER,
            device=device,
            quality=quality.value,
            progress=progress,
            config=config_of(config, settings),
        )
        result = run_experiment(experiment, bench, list(dict.fromkeys(seed or [0])))
    if experiment not in _SHORT:
        typer.echo(result.to_json() if as_json else result.to_markdown().rstrip())
    elif as_json:
        typer.echo(json.dumps({cell.row: asdict(figure) for cell, figure in result.table.items()}))
    else:
        typer.echo(f"| method | {_SHORT[experiment]} (95% interval) |\n| --- | --- |")
        typer.echo("\n".join(f"| {cell.row} | {figure} |" for cell, figure in result.table.items()))
    if output:
        complain("wrote", ", ".join(map(str, result.write(output))))
