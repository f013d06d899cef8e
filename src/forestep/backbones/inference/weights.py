"""A backbone's settings and tensors, read from its folder as they are asked for."""

from safetensors import SafetensorError, safe_open
from torch import Tensor

from forestep.backbones import hub
from forestep.errors import ModelError, one_line


class Weights:
    def __init__(self, name: str) -> None:
        self.name, self.folder = name, hub.fetch(name)
        self.settings = hub.settings_of(name)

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
