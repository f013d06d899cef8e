"""A backbone's settings and tensors, read from its folder as they are asked for."""

import json
from typing import Any

from safetensors import SafetensorError, safe_open
from torch import Tensor

from forestep import backbones
from forestep.errors import ModelError, one_line


class Weights:
    def __init__(self, name: str) -> None:
        self.name, self.folder = name, backbones.fetch(name)
        try:
            self.settings: dict[str, Any] = json.loads((self.folder / "config.json").read_bytes())
        except (OSError, ValueError) as error:
            raise ModelError(f"{name}: cannot be loaded: {one_line(error)}") from error

    def under(self, prefix: str) -> dict[str, Tensor]:
        """The tensors whose names begin so, by the rest of their names.

        They are mapped and not copied, so their memory is given back once all of them have been let go.
        """
        found: dict[str, Tensor] = {}
        try:
            for path in sorted(self.folder.glob("model*.safetensors")):
                with safe_open(path, "pt") as file:
                    names = [name for name in file.keys() if name.startswith(prefix)]  # noqa: SIM118
                    found |= {name.removeprefix(prefix): file.get_tensor(name).float() for name in names}
        except (OSError, SafetensorError) as error:
            raise ModelError(f"{self.name}: cannot be loaded: {one_line(error)}") from error
        if not found:
            raise ModelError(f"{self.name}: not the kind of model that is needed here: it has no {prefix.rstrip('.')}")
        return found
