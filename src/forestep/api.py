"""The functions that programs call. `forestep` exports them."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

from forestep import backbones
from forestep.document import Document
from forestep.errors import InputError
from forestep.progress import Progress, silent
from forestep.readers.documents import validate
from forestep.readers.inputs import read_input

if TYPE_CHECKING:
    from forestep.models import Models

FilePath = str | os.PathLike[str]
# A file, a document, a document's fields, or the steps alone.
Source = FilePath | Document | Mapping[str, Any] | Sequence[str]
Stage = Literal["parse", "resolve", "ground", "forecast"]
MAX_AHEAD = 50


def load(source: Source, *, steps: FilePath | None = None) -> Document:
    """Read an input without running any model. `steps` is a file of timed steps for a film."""
    if isinstance(source, str | os.PathLike):
        return read_input(Path(source), None if steps is None else Path(steps))
    if steps is not None:
        raise InputError("steps can be given only with the path of a film")
    if isinstance(source, Document):
        # Checked again, because its owner may have changed it since it was made.
        source = source.model_dump(exclude_unset=True, warnings=False)
    fields = dict(source) if isinstance(source, Mapping) else {"steps": source}
    return validate(fields, "the document", Path())


def analyze(
    source: Source,
    *,
    steps: FilePath | None = None,
    skip: Stage | Iterable[Stage] = (),
    ahead: int = 1,
    model: FilePath | Iterable[FilePath] = (),
    device: str = "auto",
    progress: Progress | None = None,
) -> Document:
    """Everything that the input allows: the action graph, boxes where there are pictures, and a forecast.

    The result is a new document. `model` names trained models to use in place of the defaults. `progress` is called
    with a task's name, how much of it is done, and how much there is.
    """
    skipped = {skip} if isinstance(skip, str) else set(skip)
    if unknown := sorted(skipped - set(get_args(Stage))):
        raise InputError(f"there is no stage called {unknown[0]!r}; the stages are {', '.join(get_args(Stage))}")
    if not 1 <= ahead <= MAX_AHEAD:
        raise InputError(f"ahead must be from 1 to {MAX_AHEAD}, not {ahead}")
    document = load(source, steps=steps)
    from forestep.pipeline import run  # PyTorch takes seconds to import, and a bad input should not wait for it

    run(document, loaded_models(model, device), set(get_args(Stage)) - skipped, ahead, progress or silent)
    return document


def graph(source: Source, *, model: FilePath | Iterable[FilePath] = (), device: str = "auto") -> Document:
    """Actions, entities and references, from the text alone."""
    return analyze(source, skip=("ground", "forecast"), model=model, device=device)


def next(source: Source, *, ahead: int = 1, device: str = "auto") -> Document:
    """The document with a forecast of the `ahead` steps that follow its last. It needs no download."""
    return analyze(source, skip=("parse", "resolve", "ground"), ahead=ahead, device=device)


def download() -> None:
    """Fetch the backbones, at their pinned revisions, so that everything works offline."""
    for name in backbones.PINNED:
        backbones.fetch(name)


def loaded_models(model: FilePath | Iterable[FilePath], device: str) -> "Models":
    """Models stay in memory between calls, until other ones are asked for or their files change."""
    paths = tuple(Path(path) for path in ([model] if isinstance(model, str | os.PathLike) else model))
    changed = tuple(path.stat().st_mtime_ns if path.exists() else None for path in paths)
    return _loaded_models(paths, changed, device)


@lru_cache(1)
def _loaded_models(paths: tuple[Path, ...], changed: tuple[int | None, ...], device: str) -> "Models":
    from forestep.models import Models

    return Models(paths, device)
