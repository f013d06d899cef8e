"""Runs one job over every input. A bad one is reported in its place, and the rest go on."""

import json
import re
import sys
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

import forestep
from forestep.cli import terminal
from forestep.cli.console import complain, progress_bars
from forestep.cli.outputs import Origin, OutputFolder
from forestep.cli.tasks import EXPORTS, Job, Outcome, Task, perform
from forestep.document import Document
from forestep.errors import ForestepError, InputError
from forestep.files import legible
from forestep.outputs.graph import to_dot, to_mermaid
from forestep.provenance import fingerprint
from forestep.readers.documents import is_batch, read_batch
from forestep.readers.inputs import companions, is_video
from forestep.readers.pictures import file_signature
from forestep.readers.urls import fetch, is_url
from forestep.text.scaling import Scale


@dataclass(frozen=True)
class _Input:
    path: Path
    where: str
    name: str
    source: Path | Document | ForestepError
    is_in_folder: bool = False


def run_batch(inputs: Sequence[Path | str], job: Job) -> None:
    """Videos that are fetched stay with the results, or else last as long as the run."""
    is_passing = not job.output and any(is_url(str(given)) for given in inputs)
    with TemporaryDirectory(ignore_cleanup_errors=True) if is_passing else nullcontext(job.output or "") as folder:
        _run(inputs, job, Path(folder, "videos"))


def _run(inputs: Sequence[Path | str], job: Job, downloads: Path) -> None:
    paths = [Path(given) for given in inputs]
    if job.steps and (len(paths) > 1 or paths[0].is_dir()):
        given = f"{len(paths)} inputs were" if len(paths) > 1 else "a folder was"
        raise InputError(f"{job.steps}: --steps describes one video, and {given} given")
    if job.exports and not job.output:
        raise InputError("--export needs -o, to say which folder the files go to")
    folder, waiting = OutputFolder(job.output) if job.output else None, deque[_Input]()

    def planned() -> Iterator[Task | Outcome]:
        for given in map(str, inputs):
            for item in [_fetched(given, job, downloads)] if is_url(given) else _read(Path(given), job):
                waiting.append(item)
                yield _plan(item, job, folder)

    if job.ray:
        from forestep.cli.cluster import perform_on_ray
    counts = Counter[str]()
    for outcome in perform_on_ray(planned(), job.ray, job.request.device) if job.ray else _perform_here(planned()):
        _report(waiting.popleft(), outcome, job)
        counts["failed" if outcome.errors else "done before" if outcome.was_done else "analysed"] += 1
    if any(path.is_dir() for path in paths):
        complain("videos", ", ".join(f"{counts[kind]} {kind}" for kind in ("analysed", "done before", "failed")))
    if counts["failed"]:
        raise typer.Exit(1)


def _perform_here(tasks: Iterable[Task | Outcome]) -> Iterator[Outcome]:
    for task in tasks:
        with progress_bars() as progress:
            outcome = perform(task, progress) if isinstance(task, Task) else task
        yield outcome


def _read(path: Path, job: Job) -> Iterator[_Input]:
    try:
        if path.is_dir():
            yield from _videos_in(path)
        elif is_batch(path) and not job.steps:
            yield from _lines_of(path)
        else:
            yield _Input(path, str(path), path.stem, path)
    except InputError as error:
        yield _Input(path, str(path), path.stem, error)


def _fetched(url: str, job: Job, downloads: Path) -> _Input:
    """Whisper hears better than a site's automatic captions, so those are only for a user in a hurry."""
    try:
        with progress_bars() as progress:
            video = fetch(url, downloads, progress, automatic_captions=job.request.quality == "fast")
        return _Input(video, url, video.stem, video)
    except ForestepError as error:
        return _Input(downloads, url, url, error)


def _videos_in(folder: Path) -> Iterator[_Input]:
    videos = [
        path
        for path in sorted(folder.rglob("*"))
        if is_video(path) and not path.is_dir() and not path.name.endswith(EXPORTS["video"])
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    if not videos:
        raise InputError(f"{folder}: the folder holds no videos")
    for video in videos:
        yield _Input(video, str(video), "-".join(video.relative_to(folder).with_suffix("").parts), video, True)


def _lines_of(path: Path) -> Iterator[_Input]:
    is_empty = True
    for where, found in read_batch(path):
        is_empty = False
        has_id = isinstance(found, Document) and found.id is not None
        name = str(found.id) if has_id and isinstance(found, Document) else f"{path.stem}-{where.rsplit(':')[-1]}"
        yield _Input(path, where, name, found)
    if is_empty:
        raise InputError(f"{path}: the file is empty")


def _plan(item: _Input, job: Job, folder: OutputFolder | None) -> Task | Outcome:
    """An outcome, where there is nothing to do or nothing can be done."""
    try:
        if isinstance(item.source, ForestepError):
            raise item.source
        if folder is None:
            return Task(item.source, job, None, item.is_in_folder)
        name = legible(item.name)
        origin = Origin(item.path, name, isinstance(item.source, Document), [job.steps] if job.steps else [])
        claimed = folder.claim(origin, _order(item.path, job) if item.is_in_folder else None)
        if isinstance(claimed, Document):
            return Outcome(claimed, was_done=True)
        return Task(item.source, job, claimed, item.is_in_folder)
    except ForestepError as error:
        return Outcome(errors=[str(error)])


def _order(video: Path, job: Job) -> str:
    """A fingerprint of all that a video's result depends on."""
    files = [file_signature(file) for file in (video, *companions(video))]
    request, changed = vars(replace(job.request, device="")), job.request.modification_times()
    # What the first release lacked counts only where it is used, so that its results still match.
    if not job.request.config.model_dump(exclude_defaults=True):
        del request["config"]
    scale = [job.scale] if job.scale != Scale() else []
    return fingerprint(files, request, changed, job.exports, job.report, forestep.__version__, *scale)


def _report(item: _Input, outcome: Outcome, job: Job) -> None:
    for warning in outcome.warnings:
        complain("warning", warning)
    for error in outcome.errors:
        named = error.startswith((item.where, str(item.path), str(job.steps)))
        message = error if named else f"{item.where}: {error}"
        message = message.replace(f"{item.where}: {item.path.absolute()}: ", f"{item.where}: ")
        complain("error", message)
        if job.style == "json":
            emit(json.dumps({"error": legible(message)}) + "\n")
    if (document := outcome.document) is None:
        return
    if job.style == "problems":
        terminal.show_problems(document, item.where)
    elif job.style != "text":
        emit({"json": lambda d: d.to_json() + "\n", "dot": to_dot, "mermaid": to_mermaid}[job.style](document))
    elif not (item.is_in_folder and job.output):
        has_forecast = "forecast" not in job.request.skip
        terminal.show(document, graph=job.report or not has_forecast, forecast=has_forecast)
    if outcome.written:
        complain("wrote", ", ".join(map(str, outcome.written)))


def emit(text: str) -> None:
    """As UTF-8, whatever the terminal's encoding. The control characters that JSON leaves bare are escaped too."""
    sys.stdout.buffer.write(re.sub(r"[\x7f-\x9f]", lambda mark: f"\\u{ord(mark[0]):04x}", text).encode())
    sys.stdout.buffer.flush()
