"""The models that a user enters: checkpoints, classes of their own, and files of another system's answers."""

import warnings
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from forestep import pipeline, plugins
from forestep.document import Document
from forestep.errors import ForestepWarning, InputError, ModelError
from forestep.files import read_text
from forestep.horizon import MAX_AHEAD, Horizon
from forestep.models import Models
from forestep.protocols import Forecaster, Grounder, Resolver
from forestep.readers.datasets import read_dataset
from forestep.readers.documents import MAX_DOCUMENT_BYTES
from forestep.stages.base import Context
from forestep.stages.resolve.stage import Resolve

Role = Literal["forecaster", "resolver", "grounder"]
_PROTOCOLS = {
    "forecaster": (Forecaster, "forecast"),
    "resolver": (Resolver, "resolve"),
    "grounder": (Grounder, "ground"),
}


@dataclass
class OwnModels:
    """Forestep's, through the same protocols as anyone's."""

    models: Models

    def forecast(self, document: Document, ahead: int) -> list[str]:
        pipeline.run(document, self.models, {"forecast"}, Horizon(min(ahead, MAX_AHEAD)))
        return [step.text or "" for step in document.forecast.steps] if document.forecast else []

    def resolve(self, document: Document) -> list[int | None]:
        with closing(Context(document, {"resolve", "ground"})) as context:
            Resolve(self.models.resolver).link(document, context)
        return [entity.origin for entity in document.entities]

    def ground(self, document: Document) -> list[Sequence[float] | None]:
        pipeline.run(document, self.models, {"resolve", "ground"})
        return [entity.grounding.box if entity.grounding else None for entity in document.entities]

    def training_ids(self, role: Role) -> dict[str, Collection[str]]:
        """A grounder also leans on the resolver."""
        roles = (
            ["resolver", *(["grounder"] * ("grounder" in self.models.checkpoints))] if role == "grounder" else [role]
        )
        return {used: self.models.checkpoint(used).description.trained_on for used in roles}


class _Answer(BaseModel):
    id: str | int
    seen: int
    steps: list[str]


class Predictions:
    """What is missing from the file counts as wrong."""

    def __init__(self, path: Path, role: Role) -> None:
        self._path, self._has_warned = path, False
        self._forecasts: dict[tuple[str, int], list[str]] = {}
        self._documents = {str(d.id): d for d in read_dataset([path])} if role != "forecaster" else {}
        for number, line in enumerate(read_text(path, MAX_DOCUMENT_BYTES).split("\n") * (role == "forecaster"), 1):
            try:
                if line.strip():
                    answer = _Answer.model_validate_json(line)
                    self._forecasts[str(answer.id), answer.seen] = answer.steps
            except ValidationError:
                form = '{"id": "omelette", "seen": 2, "steps": ["Beat them."]}'
                raise InputError(f"{path}:{number}: a forecast is a line such as {form}") from None

    def forecast(self, document: Document, ahead: int) -> list[str]:
        found = self._forecasts.get((str(document.id), len(document.steps)))
        return self._missing(document, []) if found is None else found

    def resolve(self, document: Document) -> list[int | None]:
        if (answer := self._documents.get(str(document.id))) is None:
            return self._missing(document, [None] * len(document.entities))
        return [entity.origin for entity in answer.entities]

    def ground(self, document: Document) -> list[Sequence[float] | None]:
        if (answer := self._documents.get(str(document.id))) is None:
            return self._missing(document, [None] * len(document.entities))
        return [entity.grounding.box if entity.grounding else None for entity in answer.entities]

    def _missing(self, document: Document, nothing: Any) -> Any:
        if not self._has_warned:
            message = f"{self._path}: answers are missing, first for {document.id!r}; they count as wrong"
            warnings.warn(message, ForestepWarning, stacklevel=2)
        self._has_warned = True
        return nothing


def enter(name: str, role: Role, load: Callable[[Sequence[Path]], Models]) -> Any:
    """`name` is `default`, a checkpoint's folder, or `package.module:Class`."""
    if not plugins.is_class_name(Path(name)):
        models = load([] if name == "default" else [Path(name)])
        if name != "default" and role not in models.checkpoints:
            raise ModelError(f"{name}: this model is not a {role}")
        return OwnModels(models)
    model = plugins.instantiate(name)
    protocol, method = _PROTOCOLS[role]
    if not isinstance(model, protocol):
        raise ModelError(f"{name}: this model is not a {role}: it has no method called {method}")
    return model


def overlaps(name: str, model: Any, role: Role, tested: Iterable[Document]) -> list[str]:
    ids = {str(document.id) for document in tested}
    own = model.training_ids(role) if isinstance(model, OwnModels) else {role: getattr(model, "trained_on", ())}
    return [
        f"{name}: its {used} was trained on {len(seen)} of these documents, which flatters its figure"
        for used, trained_on in own.items()
        if (seen := ids.intersection(map(str, trained_on)))
    ]
