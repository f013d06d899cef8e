"""The commands that use the models."""

import json
import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from forestep.cli.console import complain
from forestep.cli.options import (
    Ahead,
    ConfigFile,
    Device,
    Json,
    Level,
    Model,
    Output,
    Quality,
    Set,
    UntilDone,
    config_of,
)
from forestep.errors import InputError
from forestep.stages import StageName

DEMO = Path(__file__).parent.parent / "demo" / "kitchen.json"
_TEXTS = "Recipes (.md, .txt), subtitles (.vtt, .srt), documents (.json) or batches of them (.jsonl)."
Texts = Annotated[list[Path], typer.Argument(metavar="FILE...", help=_TEXTS)]


class Format(StrEnum):
    text = "text"
    dot = "dot"
    mermaid = "mermaid"


class Export(StrEnum):
    recipe = "recipe"
    markdown = "markdown"
    cooklang = "cooklang"
    chapters = "chapters"
    video = "video"


class Units(StrEnum):
    metric = "metric"
    us = "us"


def analyze(
    inputs: Annotated[list[str], typer.Argument(metavar="INPUT...", help=f"Videos, their URLs, or folders. {_TEXTS}")],
    steps: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The video's steps: a recipe, subtitles or a document.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="Write JSON and an HTML report to this folder.")
    ] = None,
    as_json: Json = False,
    export: Annotated[list[Export] | None, typer.Option(help="Write this too, with -o. Repeatable.")] = None,
    skip: Annotated[list[StageName] | None, typer.Option(help="Leave a stage out. Repeatable.")] = None,
    quality: Quality = Level.balanced,
    ahead: Ahead = 1,
    until_done: UntilDone = False,
    each_step: Annotated[bool, typer.Option("--each-step", help="Forecast after every step too.")] = False,
    model: Model = None,
    device: Device = "auto",
    config: ConfigFile = None,
    settings: Set = None,
    ray: Annotated[
        str | None, typer.Option(metavar="[ADDRESS]", help="Share the work out on Ray: a cluster's, or a local one.")
    ] = None,
    servings: Annotated[float | None, typer.Option(metavar="N", help="Scale exported recipes to serve N.")] = None,
    factor: Annotated[float | None, typer.Option(metavar="X", help="Multiply exported recipes by X.")] = None,
    units: Annotated[Units | None, typer.Option(help="Give exported recipes in these units.")] = None,
) -> None:
    """Find the steps, build the action graph, box each thing, and forecast."""
    from forestep.cli.batch import run_batch
    from forestep.cli.tasks import Job
    from forestep.horizon import Horizon
    from forestep.request import Request
    from forestep.text.scaling import Scale

    skipped, exports = (tuple(sorted({choice.value for choice in chosen or []})) for chosen in (skip, export))
    scale = Scale(factor, servings, units.value if units else None)
    if scale != Scale() and not {"recipe", "markdown", "cooklang"} & set(exports):
        raise typer.BadParameter("--servings, --factor and --units need --export recipe, markdown or cooklang")
    horizon, each_step = Horizon(ahead, until_done), each_step or "video" in exports
    request = Request(
        skipped,
        horizon,
        tuple(model or ()),
        device,
        quality.value,
        each_step=each_step,
        config=config_of(config, settings),
    )
    run_batch(inputs, Job(request, "json" if as_json else "text", output, steps, True, exports, ray, scale))


def graph(
    inputs: Texts,
    output: Output = None,
    as_json: Json = False,
    style: Annotated[
        Format, typer.Option("--format", help="Print for a person, for Graphviz or for Mermaid.")
    ] = Format.text,
    model: Model = None,
    device: Device = "auto",
    config: ConfigFile = None,
    settings: Set = None,
) -> None:
    """Find actions, entities and references in text."""
    from forestep.cli.batch import run_batch
    from forestep.cli.tasks import Job
    from forestep.request import NOT_IN_GRAPH, Request

    if as_json and style != Format.text:
        raise typer.BadParameter("give either --json or --format")
    request = Request(NOT_IN_GRAPH, models=tuple(model or ()), device=device, config=config_of(config, settings))
    run_batch(inputs, Job(request, "json" if as_json else style.value, output))


def check(
    inputs: Texts,
    output: Output = None,
    as_json: Json = False,
    model: Model = None,
    device: Device = "auto",
    config: ConfigFile = None,
    settings: Set = None,
) -> None:
    """Look for what a recipe leaves unused, unlisted, unjoined, unheated or raw."""
    from forestep.cli.batch import run_batch
    from forestep.cli.tasks import Job
    from forestep.request import NOT_IN_CHECK, Request

    request = Request(NOT_IN_CHECK, models=tuple(model or ()), device=device, config=config_of(config, settings))
    run_batch(inputs, Job(request, "json" if as_json else "problems", output))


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
    config: ConfigFile = None,
    settings: Set = None,
) -> None:
    """Forecast what follows the steps given."""
    from forestep.cli.batch import run_batch
    from forestep.cli.tasks import Job
    from forestep.horizon import Horizon
    from forestep.request import Request

    horizon = Horizon(ahead, until_done, None if done is None else _step_numbers(done))
    request = Request(models=tuple(model or ()), device=device, config=config_of(config, settings))
    run_batch(inputs, Job(request.for_next(horizon), "json" if as_json else "text", output))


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
    config: ConfigFile = None,
    settings: Set = None,
) -> None:
    """Run the whole job on a short kitchen video, with a synthetic voice."""
    from forestep.cli.demo import demo_input

    output = output or (None if as_json else Path("forestep-out"))
    analyze([str(demo_input())], output=output, as_json=as_json, device=device, config=config, settings=settings)


def download(config: ConfigFile = None, settings: Set = None) -> None:
    """Fetch the pretrained backbones for offline use (3.8 GB)."""
    from forestep.backbones import hub

    for name in hub.needed(config_of(config, settings)):
        hub.fetch(name)
        complain("ready", f"{name} at {revision[:8]}" if (revision := hub.revision(name)) else name)


def cache(clear: Annotated[bool, typer.Option("--clear", help="Delete all that it holds.")] = False) -> None:
    """Show where the feature cache is and how large, or clear it."""
    from forestep import storage

    folder = storage.cache_folder()
    if clear:
        storage.prune(folder, -1)
    used = sum(size for _, size, _ in storage.entries(folder))
    typer.echo(f"{folder}: {used / 10**6:,.0f} MB of at most {storage.cache_limit() // 10**6:,}")


def schema() -> None:
    """Print the JSON Schema of the document."""
    from forestep.document import Document

    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    typer.echo(json.dumps(dialect | Document.model_json_schema(), indent=1))
