"""The commands that use the models."""

import json
import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from forestep.cli.console import complain
from forestep.cli.options import Ahead, Device, Json, Model, Output, Stage, UntilDone
from forestep.errors import InputError

DEMO = Path(__file__).parent.parent / "demo" / "kitchen.json"
_TEXTS = "Recipes (.md, .txt), subtitles (.vtt, .srt), documents (.json) or batches of them (.jsonl)."
Texts = Annotated[list[Path], typer.Argument(metavar="FILE...", help=_TEXTS)]


class Format(StrEnum):
    text = "text"
    dot = "dot"
    mermaid = "mermaid"


def analyze(
    inputs: Annotated[
        list[Path], typer.Argument(metavar="INPUT...", help=f"Films with subtitles beside them. {_TEXTS}")
    ],
    steps: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The film's timed steps, in place of those beside it.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="Write JSON and an HTML report to this folder.")
    ] = None,
    as_json: Json = False,
    skip: Annotated[list[Stage] | None, typer.Option(help="Leave a stage out. Repeatable.")] = None,
    ahead: Ahead = 1,
    until_done: UntilDone = False,
    model: Model = None,
    device: Device = "auto",
) -> None:
    """Build the action graph, box each thing, and forecast."""
    from forestep.anticipation.plan import Horizon
    from forestep.cli.batch import Job, run_batch

    skipped = [stage.value for stage in skip or []]
    style = "json" if as_json else "text"
    job = Job(skipped, style, output, device, model or [], Horizon(ahead, until_done), steps, report=True)  # type: ignore[arg-type]
    run_batch(inputs, job)


def graph(
    inputs: Texts,
    output: Output = None,
    as_json: Json = False,
    style: Annotated[
        Format, typer.Option("--format", help="Print for a person, for Graphviz or for Mermaid.")
    ] = Format.text,
    model: Model = None,
    device: Device = "auto",
) -> None:
    """Find actions, entities and references in text."""
    from forestep.cli.batch import Job, run_batch

    if as_json and style != Format.text:
        raise typer.BadParameter("give either --json or --format")
    run_batch(inputs, Job(("ground", "forecast"), "json" if as_json else style.value, output, device, model or []))


def next_step(
    inputs: Texts,
    ahead: Ahead = 1,
    until_done: UntilDone = False,
    done: Annotated[
        str | None,
        typer.Option(metavar="1,2,4", help="FILE is the whole recipe, and these steps are done: 1,2,4 or 1-3 or none."),
    ] = None,
    output: Output = None,
    as_json: Json = False,
    model: Model = None,
    device: Device = "auto",
) -> None:
    """Forecast what follows the steps given."""
    from forestep.anticipation.plan import Horizon
    from forestep.cli.batch import Job, run_batch

    horizon = Horizon(ahead, until_done, None if done is None else _step_numbers(done))
    style = "json" if as_json else "text"
    job = Job(
        ["parse", "resolve", "ground"] if done is None else ["ground"], style, output, device, model or [], horizon
    )
    run_batch(inputs, job)


def _step_numbers(text: str) -> tuple[int, ...]:
    numbers: list[int] = []
    for part in (
        [] if text.strip().lower() in ("none", "0") else re.sub(r" *[-–] *", "-", text).replace(",", " ").split()
    ):
        match = re.fullmatch(r"(\d{1,4})(?:-(\d{1,4}))?", part)
        if not match or int(match[2] or match[1]) < int(match[1]):
            raise InputError(f"--done takes step numbers such as 1,2,4 or 1-3, or none; {part!r} is not one")
        numbers += range(int(match[1]), int(match[2] or match[1]) + 1)
    return tuple(numbers)


def demo(
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="Where to write. [default: forestep-out]")
    ] = None,
    as_json: Json = False,
    device: Device = "auto",
) -> None:
    """Run the whole job on a short kitchen film."""
    analyze([DEMO], output=output or (None if as_json else Path("forestep-out")), as_json=as_json, device=device)


def download() -> None:
    """Fetch the pretrained backbones for offline use (1.5 GB)."""
    from forestep import backbones

    for name, revision in backbones.PINNED.items():
        backbones.fetch(name)
        complain("ready", f"{name} at {revision[:8]}")


def schema() -> None:
    """Print the JSON Schema of the document."""
    from forestep.document import Document

    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    typer.echo(json.dumps(dialect | Document.model_json_schema(), indent=1))
