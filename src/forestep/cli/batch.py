"""Runs one job over every input. A bad one is reported in its place, and the rest go on."""

import json
import sys
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

import typer

from forestep import api
from forestep.anticipation.plan import Horizon
from forestep.cli import terminal
from forestep.cli.console import complain, progress_bars
from forestep.cli.outputs import OutputFolder
from forestep.document import Document
from forestep.errors import ForestepError, InputError, ModelError
from forestep.export import to_dot, to_mermaid
from forestep.readers.documents import is_batch, read_batch


@dataclass(frozen=True)
class Job:
    skip: Collection[api.Stage]
    style: str  # text, json, dot or mermaid
    output: Path | None
    device: str
    models: list[Path] = field(default_factory=list)
    horizon: Horizon = field(default_factory=Horizon)
    steps: Path | None = None
    report: bool = False


@dataclass(frozen=True)
class _Input:
    path: Path
    where: str
    name: str
    document: Document | InputError


def run_batch(paths: list[Path], job: Job) -> None:
    if job.steps and len(paths) > 1:
        raise InputError(f"{job.steps}: --steps describes one film, and {len(paths)} inputs were given")
    folder = OutputFolder(job.output) if job.output else None
    failed = False
    for item in (item for path in paths for item in _read(path, job.steps)):
        try:
            _process(item, job, folder)
        except ModelError:
            raise  # every other input would fail alike
        except ForestepError as error:
            named = str(error).startswith((item.where, str(item.path), str(job.steps)))
            message = str(error) if named else f"{item.where}: {error}"
            message = message.replace(f"{item.where}: {item.path.absolute()}: ", f"{item.where}: ")
            complain("error", message)
            if job.style == "json":
                _emit(json.dumps({"error": message}) + "\n")
            failed = True
    if failed:
        raise typer.Exit(1)


def _read(path: Path, steps: Path | None) -> Iterator[_Input]:
    try:
        if not is_batch(path) or steps:
            yield _Input(path, str(path), path.stem, api.load(path, steps=steps))
            return
        is_empty = True
        for where, found in read_batch(path):
            is_empty = False
            has_id = isinstance(found, Document) and found.id is not None
            name = str(found.id) if has_id and isinstance(found, Document) else f"{path.stem}-{where.rsplit(':')[-1]}"
            yield _Input(path, where, name, found)
        if is_empty:
            raise InputError(f"{path}: the file is empty")
    except InputError as error:
        yield _Input(path, str(path), path.stem, error)


def _process(item: _Input, job: Job, folder: OutputFolder | None) -> None:
    if isinstance(item.document, InputError):
        raise item.document
    target = folder and folder.claim(item.name, [item.path, *([job.steps] if job.steps else [])])
    written = []
    with progress_bars() as progress:
        document = api.analyze(
            item.document, skip=job.skip, model=job.models, device=job.device, progress=progress, **asdict(job.horizon)
        )
        if target:
            from forestep.report.page import render_report

            progress("Writing", 0, 1)
            report = render_report(document, with_pictures="ground" not in job.skip) if job.report else None
            written = target.write(document, report)
    if job.style == "text":
        terminal.show(document, graph=job.report or "forecast" in job.skip, forecast="forecast" not in job.skip)
    else:
        _emit({"json": lambda d: d.to_json() + "\n", "dot": to_dot, "mermaid": to_mermaid}[job.style](document))
    if written:
        complain("wrote", ", ".join(map(str, written)))


def _emit(text: str) -> None:
    """As UTF-8, whatever the terminal's encoding."""
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()
