"""Trained weights on disk: one safetensors file, which carries its own description."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from forestep.errors import ModelError, one_line
from forestep.files import write_atomically

SHIPPED = Path(__file__).parent / "weights"
FILE_NAME = "model.safetensors"
FORMAT_VERSION = 1

Settings = TypeVar("Settings", bound=BaseModel)
Network = TypeVar("Network", bound=nn.Module)


class Description(BaseModel):
    format: int = FORMAT_VERSION
    kind: str
    settings: dict[str, Any]
    trained_on: list[str] = []


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    description: Description
    weights: dict[str, Tensor]
    name: str  # the kind and a hash of the file, for the stamps in documents

    def settings(self, layout: type[Settings]) -> Settings:
        try:
            return layout.model_validate(self.description.settings)
        except ValidationError as error:
            raise ModelError(f"{self.folder}: its settings are not those of a {self.description.kind} model") from error

    def load_into(self, module: Network) -> Network:
        """Set every parameter that trains. The frozen backbone has its own weights."""
        try:
            left = module.load_state_dict(self.weights, strict=False)
        except RuntimeError as error:
            raise ModelError(f"{self.folder}: the weights do not fit their settings: {one_line(error)}") from error
        if left.unexpected_keys or set(left.missing_keys) & set(trained_weights(module)):
            raise ModelError(f"{self.folder}: the weights are not those of a whole {self.description.kind} model")
        return module


def trained_weights(module: nn.Module) -> dict[str, Tensor]:
    return {name: weight.detach() for name, weight in module.named_parameters() if weight.requires_grad}


def save_checkpoint(folder: Path, description: Description, weights: dict[str, Tensor]) -> None:
    stored = {name: weight.cpu().contiguous() for name, weight in weights.items()}
    write_atomically(folder / FILE_NAME, save(stored, {"forestep": description.model_dump_json()}))


def read_checkpoint(folder: Path) -> Checkpoint:
    path = folder if folder.is_file() else folder / FILE_NAME
    if not path.is_file():
        raise ModelError(f"{folder}: not a model: it holds no {FILE_NAME}")
    try:
        with safe_open(path, "pt") as file:
            description = Description.model_validate_json((file.metadata() or {}).get("forestep", ""))
            weights = {name: file.get_tensor(name).float() for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, ValidationError, OSError) as error:
        raise ModelError(f"{folder}: damaged, or not a model that `forestep train` wrote") from error
    if description.format > FORMAT_VERSION:
        raise ModelError(f"{folder}: written by a newer Forestep (model format {description.format}); upgrade it")
    with path.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()[:8]
    return Checkpoint(folder, description, weights, f"{description.kind}-{digest}")
