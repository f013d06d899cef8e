"""`forestep benchmark`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from forestep.cli.commands import DEMO
from forestep.cli.console import complain
from forestep.cli.options import Level


def benchmark(
    video: Annotated[
        Path | None, typer.Argument(help="A video, with or without subtitles. [default: the demo]")
    ] = None,
    quality: Annotated[
        list[Level] | None,
        typer.Option(help="Repeatable; the first is also run cached, and longer. [default: balanced, fast]"),
    ] = None,
    frames: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="How many the stock script looks at. [default: one a second]")
    ] = None,
    scale: Annotated[int, typer.Option(min=1, max=100, metavar="N", help="How much longer the long video is.")] = 10,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as one JSON object.")] = False,
) -> None:
    """Time Forestep beside a stock script of Whisper and OWL-ViT, and beside decoding alone."""
    from forestep.benchmark.suite import as_table, measure

    qualities, rows = [level.value for level in quality or (Level.balanced, Level.fast)], {}
    for name, row in measure(video or DEMO, list(dict.fromkeys(qualities)), frames, scale):
        complain("timed", f"{name}: {row['seconds']:.1f} s")
        rows[name] = row
    typer.echo(json.dumps(rows) if as_json else as_table(rows))
