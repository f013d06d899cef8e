"""The functions that programs call. `forestep` exports them."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from forestep.backbones import hub
from forestep.config import Config, ConfigSource, read_config
from forestep.document import Document
from forestep.errors import InputError
from forestep.horizon import Horizon
from forestep.progress import Progress, silent
from forestep.quality import Level
from forestep.readers.documents import validate
from forestep.readers.inputs import read_input
from forestep.request import NOT_IN_CHECK, NOT_IN_GRAPH, Request

FilePath = str | os.PathLike[str]
# A file, a document, a document's fields, or the steps alone.
Source = FilePath | Document | Mapping[str, Any] | Sequence[str]
# A checkpoint, a name such as "package.module:Class", an object that meets `forestep.protocols`, or several of them.
Chosen = object


def load(source: Source, *, steps: Source | None = None) -> Document:
    """Read an input without running any model. `steps` are a video's, timed or not: a file, a list or a document."""
    if isinstance(source, str | os.PathLike):
        given = None if steps is None else Path(steps) if isinstance(steps, str | os.PathLike) else load(steps)
        return read_input(Path(source), given)
    if steps is not None:
        raise InputError("steps can be given only with the path of a video")
    if isinstance(source, Document):
        # Checked again, because its owner may have changed it since it was made.
        source = source.model_dump(exclude_unset=True, warnings=False)
    fields = dict(source) if isinstance(source, Mapping) else {"steps": source}
    return validate(fields, "the document", Path())


def analyze(
    source: Source,
    *,
    steps: Source | None = None,
    skip: str | Iterable[str] = (),
    ahead: int = 1,
    until_done: bool = False,
    done: Iterable[int] | None = None,
    model: Chosen = (),
    device: str = "auto",
    quality: Level = "balanced",
    each_step: bool = False,
    progress: Progress | None = None,
    config: ConfigSource = None,
) -> Document:
    """Everything that the input allows: the action graph, boxes where there are pictures, and a forecast.

    The result is a new document. `model` replaces default models, and `config` chooses backbones. `progress` is called
    with a task's name, how much of it is done, and how much there is. `next` explains the forecast's options;
    with `each_step`, every step also gets the forecast that could have been made after it.
    """
    skipped = (skip,) if isinstance(skip, str) else tuple(skip)
    request = request_for(model, device, quality, config)
    request = replace(request, skip=skipped, horizon=_horizon(ahead, until_done, done), each_step=each_step)
    return request.fulfil(load(source, steps=steps), progress or silent)


def graph(source: Source, *, model: Chosen = (), device: str = "auto", config: ConfigSource = None) -> Document:
    """Actions, entities and references, from the text alone."""
    return analyze(source, skip=NOT_IN_GRAPH, model=model, device=device, config=config)


def check(source: Source, *, model: Chosen = (), device: str = "auto", config: ConfigSource = None) -> Document:
    """The graph of a whole recipe, and its `problems`, such as an ingredient never used or meat never cooked."""
    return analyze(source, skip=NOT_IN_CHECK, model=model, device=device, config=config)


def next(
    source: Source,
    *,
    ahead: int = 1,
    until_done: bool = False,
    done: Iterable[int] | None = None,
    model: Chosen = (),
    device: str = "auto",
    config: ConfigSource = None,
) -> Document:
    """The document with a forecast of up to `ahead` steps after its last, or of all the rest.

    With `done`, the document is a whole recipe of which those steps, counted from 1, are finished. The forecast is
    then the recipe's own steps.
    """
    return (
        request_for(model, device, "balanced", config).for_next(_horizon(ahead, until_done, done)).fulfil(load(source))
    )


def download(*, config: ConfigSource = None) -> None:
    """Fetch the backbones, so that everything works offline."""
    for name in hub.needed(read_config(config)):
        hub.fetch(name)


def _horizon(ahead: int, until_done: bool, done: Iterable[int] | None) -> Horizon:
    return Horizon(ahead, until_done, None if done is None else tuple(sorted(set(done))))


def request_for(model: Chosen, device: str, quality: str, config: ConfigSource | Config) -> Request:
    several = model if isinstance(model, Iterable) and not isinstance(model, str) else [model]
    models = tuple(Path(one) if isinstance(one, str | os.PathLike) else one for one in several)
    return Request(models=models, device=device, quality=quality, config=read_config(config))
