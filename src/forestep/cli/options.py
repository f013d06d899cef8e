"""The options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Stage(StrEnum):
    transcribe = "transcribe"
    align = "align"
    parse = "parse"
    resolve = "resolve"
    ground = "ground"
    forecast = "forecast"


class Level(StrEnum):
    fast = "fast"
    balanced = "balanced"
    best = "best"


Quality = Annotated[Level, typer.Option(help="How much time to spend on pictures and sound.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document a line, and nothing else.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", metavar="DIR", help="Write the results to this folder.")]
Device = Annotated[str, typer.Option(metavar="NAME", help="auto, cpu, cuda, cuda:N or mps.")]
Ahead = Annotated[int, typer.Option(min=1, max=50, metavar="N", help="Forecast up to this many steps.")]
UntilDone = Annotated[bool, typer.Option("--until-done", help="Forecast all the rest, which may be nothing.")]
Model = Annotated[
    list[Path] | None,
    typer.Option("--model", metavar="DIR", help="A model from `forestep train`, in place of its default. Repeatable."),
]
