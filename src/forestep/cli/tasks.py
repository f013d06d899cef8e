"""One input's work, from reading to writing. It runs alike in this process and in a Ray actor."""

from dataclasses import dataclass, field
from pathlib import Path

from forestep import api
from forestep.cli.outputs import Target
from forestep.document import Document
from forestep.errors import ForestepError, InputError, ModelError, one_line
from forestep.files import write_atomically
from forestep.progress import Progress
from forestep.request import Request

EXPORTS = {"recipe": ".recipe.json", "chapters": ".chapters.vtt", "video": ".annotated.mp4"}


@dataclass(frozen=True)
class Job:
    request: Request
    style: str  # text, json, dot or mermaid
    output: Path | None
    steps: Path | None = None
    report: bool = False
    exports: tuple[str, ...] = ()
    ray: str | None = None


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
        document = job.request.fulfil(api.load(task.source, steps=job.steps), progress)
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


def _write(document: Document, job: Job, target: Target, outcome: Outcome, progress: Progress) -> None:
    """The document goes last: once it is there, the work counts as done."""
    from forestep import write_chapters, write_recipe, write_video
    from forestep.outputs.report.page import render_report

    if job.report:
        path = target.path.with_suffix(".html")
        write_atomically(path, render_report(document, with_pictures="ground" not in job.request.skip))
        outcome.written.append(path)
    for kind in job.exports:
        path = target.path.with_suffix(EXPORTS[kind])
        try:
            if kind == "video":
                write_video(document, path, progress=progress)
            else:
                (write_recipe if kind == "recipe" else write_chapters)(document, path)
            outcome.written.append(path)
        except InputError as error:
            outcome.warnings.append(f"{path.name} is not written: {error}")
    target.write(document)
    outcome.written.insert(0, target.path)
