"""The functions that programs call. `forestep` exports them."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

from forestep import backbones
from forestep.anticipation.plan import Horizon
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
    until_done: bool = False,
    done: Iterable[int] | None = None,
    model: FilePath | Iterable[FilePath] = (),
    device: str = "auto",
    progress: Progress | None = None,
) -> Document:
    """Everything that the input allows: the action graph, boxes where there are pictures, and a forecast.

    The result is a new document. `model` names trained models to use in place of the defaults. `progress` is called
    with a task's name, how much of it is done, and how much there is. `next` explains the forecast's options.
    """
    skipped = {skip} if isinstance(skip, str) else set(skip)
    if unknown := sorted(skipped - set(get_args(Stage))):
        raise InputError(f"there is no stage called {unknown[0]!r}; the stages are {', '.join(get_args(Stage))}")
    horizon = Horizon(ahead, until_done, None if done is None else tuple(sorted(set(done))))
    document = load(source, steps=steps)
    from forestep.pipeline import run  # PyTorch takes seconds to import, and a bad input should not wait for it

    run(document, loaded_models(model, device), set(get_args(Stage)) - skipped, horizon, progress or silent)
    return document


def graph(source: Source, *, model: FilePath | Iterable[FilePath] = (), device: str = "auto") -> Document:
    """Actions, entities and references, from the text alone."""
    return analyze(source, skip=("ground", "forecast"), model=model, device=device)


def next(
    source: Source,
    *,
    ahead: int = 1,
    until_done: bool = False,
    done: Iterable[int] | None = None,
    model: FilePath | Iterable[FilePath] = (),
    device: str = "auto",
) -> Document:
    """The document with a forecast of up to `ahead` steps after its last, or of all the rest.

    With `done`, the document is a whole recipe of which those steps, counted from 1, are finished. The forecast is
    then the recipe's own steps, and the graph is worked out too.
    """
    skip: list[Stage] = ["parse", "resolve", "ground"] if done is None else ["ground"]
    return analyze(source, skip=skip, ahead=ahead, until_done=until_done, done=done, model=model, device=device)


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
