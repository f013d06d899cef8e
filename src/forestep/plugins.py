"""A user's own models, which meet `forestep.protocols`, in the form that the stages take."""

import importlib
import inspect
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from forestep import protocols
from forestep.document import Document, Forecast, Grounding, Reference, Step
from forestep.errors import ForestepError, ModelError, one_line
from forestep.horizon import MAX_AHEAD, Horizon
from forestep.provenance import fingerprint
from forestep.stages.ground.queries import Query
from forestep.vision.encoded import EncodedPictures, Vision

PROTOCOLS = {"forecaster": protocols.Forecaster, "resolver": protocols.Resolver, "grounder": protocols.Grounder}


def is_class_name(name: Path) -> bool:
    return bool(re.fullmatch(r"[\w.]+:[\w.]+", str(name))) and not name.exists()


def instantiate(name: str) -> object:
    """`name` is `package.module:Class`. The module may be in the current folder."""
    module, _, attribute = name.partition(":")
    sys.path += [str(Path.cwd())] * (str(Path.cwd()) not in sys.path)
    with _blaming(f"{name}: cannot be made"):
        return getattr(importlib.import_module(module), attribute)()


def jobs_of(model: object) -> list[str]:
    if jobs := [job for job, protocol in PROTOCOLS.items() if isinstance(model, protocol)]:
        return jobs
    raise ModelError(f"{type(model).__name__}: not a model: it meets none of the protocols in forestep.protocols")


def one_each(name: str, answers: Iterable[Any], document: Document) -> list[Any]:
    found = list(answers)
    if len(found) != len(document.entities):
        raise ModelError(f"{name}: {len(found)} answers for the {len(document.entities)} entities of {document.id!r}")
    return found


@contextmanager
def _blaming(subject: str) -> Iterator[None]:
    try:
        yield
    except ForestepError:
        raise
    except Exception as error:  # it is the user's own code
        raise ModelError(f"{subject}: {type(error).__name__}: {one_line(error)}") from error


class _Own:
    """The model is given copies, so that it cannot change a document behind the stamps."""

    def __init__(self, model: Any) -> None:
        self._model, source = model, ""
        with suppress(OSError, TypeError):  # a class that was typed at a prompt has no source
            source = inspect.getsource(type(model))
        self.name = f"{type(model).__name__}-{fingerprint(source, str(getattr(model, 'version', '')))}"
        self._label = type(model).__name__


class OwnResolver(_Own):
    vision = None

    def resolve(self, document: Document, encoded: EncodedPictures | None = None) -> list[Reference]:
        with _blaming(f"{self._label}: failed"):
            origins = iter(one_each(self._label, self._model.resolve(document.model_copy(deep=True)), document))
            references, earlier = [], set[int | None]({None})
            for action in document.actions:
                for _, origin in zip(action.entities or [], origins, strict=False):
                    if origin not in earlier:
                        raise ModelError(f"{self._label}: {origin!r} is not the id of an action before {action.id}")
                    references.append(Reference(action=origin))
                earlier.add(action.id)
            return references


class OwnGrounder(_Own):
    def __init__(self, model: Any, vision: Vision) -> None:
        super().__init__(model)
        self.vision = vision
        self._last: tuple[EncodedPictures, list[Any]] | None = None  # it answers for a whole document at once

    def ground(
        self, document: Document, step: int, queries: Sequence[Query], encoded: EncodedPictures
    ) -> list[Grounding | None]:
        """The boxes are taken to be on the step's middle picture."""
        with _blaming(f"{self._label}: failed"):
            if self._last is None or self._last[0] is not encoded:
                self._last = (
                    encoded,
                    one_each(self._label, self._model.ground(document.model_copy(deep=True)), document),
                )
            first = sum(len(earlier.entities) for earlier in document.steps[:step])
            stills = encoded.pictures.of(document.steps[step])
            place = {key: value for key, value in stills[len(stills) // 2]._asdict().items() if value is not None}
            return [
                None if box is None else Grounding.model_validate({"box": tuple(map(float, box)), **place})
                for box in self._last[1][first : first + len(queries)]
            ]


class OwnForecaster(_Own):
    vision = None
    only_cooking = False

    def looks_at(self, step: Step) -> bool:
        return False

    def forecast(self, document: Document, encoded: EncodedPictures | None, horizon: Horizon) -> Forecast:
        ahead = MAX_AHEAD if horizon.until_done else horizon.ahead
        with _blaming(f"{self._label}: failed"):
            texts = self._model.forecast(document.model_copy(deep=True), ahead)
            if isinstance(texts, str):
                raise ModelError(f"{self._label}: a forecast is a list of sentences, and not one string")
            return Forecast(steps=[Step(text=text) for text in list(texts)[:ahead]], alternatives=[])
