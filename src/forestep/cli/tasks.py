"""One input's work, from reading to writing. It runs alike in this process and in a Ray actor."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from forestep import api
from forestep.cli.exports import Exports
from forestep.cli.outputs import Target
from forestep.document import Document, with_paths
from forestep.errors import ForestepError, InputError, ModelError, one_line
from forestep.files import legible, scratch_folder, write_atomically
from forestep.progress import Progress
from forestep.request import Request
from forestep.text.scaling import Scale

EXPORTS = {
    "recipe": ".recipe.json",
    "markdown": ".recipe.md",
    "cooklang": ".cook",
    "chapters": ".chapters.vtt",
    "video": ".annotated.mp4",
}


@dataclass(frozen=True)
class Job:
    request: Request
    style: str  # text, problems, json, dot or mermaid
    output: Path | None
    steps: Path | None = None
    report: bool = False
    exports: tuple[str, ...] = ()
    ray: str | None = None
    scale: Scale = field(default_factory=Scale)  # of the exported recipes


@dataclass(frozen=True)
class Task:
    source: Path | Document
    job: Job
    target: Target | None
    is_one_of_many: bool = False


@dataclass
class Outcome:
    document: Document | None = None
    written: list[Path] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # only those that could not be shown as they arose
    was_done: bool = False


def perform(task: Task, progress: Progress) -> Outcome:
    """A model that cannot be loaded is raised, since every other input would fail alike."""
    outcome, job = Outcome(), task.job
    try:
        document = job.request.fulfil(_load(task), progress)
        if task.target:
            progress("Writing", 0, 1)
            _write(document, job, task.target, outcome, progress)
        outcome.document = document
    except ModelError:
        raise
    except ForestepError as error:
        outcome.errors = [str(error)]
    except Exception as error:  # one strange video must not end a night's work
        if not task.is_one_of_many:
            raise
        outcome.errors = [f"failed unexpectedly: {type(error).__name__}: {one_line(error)}"]
    return outcome


def _load(task: Task) -> Document:
    def storable(path: str) -> str:
        if legible(path) != path:
            raise InputError(f"{path}: its path is not UTF-8, and so cannot go in a result; rename it")
        return path

    document = with_paths(api.load(task.source, steps=task.job.steps), storable)
    if isinstance(document.id, str):
        document.id = legible(document.id)
    return document


def _write(document: Document, job: Job, target: Target, outcome: Outcome, progress: Progress) -> None:
    from forestep import write_chapters, write_cooklang, write_markdown, write_recipe, write_video
    from forestep.outputs.report.page import render_report

    def write(kind: str, path: Path) -> None:
        if kind == "report":
            with_pictures = "ground" not in job.request.skip
            write_atomically(path, render_report(document, with_pictures=with_pictures, folder=target.path.parent))
        elif kind == "video":
            write_video(document, path, progress=progress)
        elif kind == "chapters":
            write_chapters(document, path)
        else:
            recipes = {"recipe": write_recipe, "markdown": write_markdown, "cooklang": write_cooklang}
            recipes[kind](job.scale.of(document), path)

    suffixes = ({"report": ".html"} if job.report else {}) | {kind: EXPORTS[kind] for kind in job.exports}
    written = [target.path]
    with scratch_folder(target.path.parent) as scratch:
        exports = Exports(document, target, scratch)
        for kind, suffix in suffixes.items():
            usual = target.path.with_suffix(suffix)
            try:
                written.append(path := exports.add(suffix, partial(write, kind)))
                if path != usual:
                    outcome.warnings.append(f"{usual}: left alone, as it may hold your work; see {path.name}")
            except InputError as error:
                if kind == "report":
                    raise
                outcome.warnings.append(f"{usual.name} is not written: {error}")
        exports.finish()
    outcome.written = written
