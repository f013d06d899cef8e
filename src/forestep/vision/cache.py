"""Features kept on disk by content, so that training looks at each picture once."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from forestep.files import write_atomically

Features = dict[str, Tensor]


class FeatureCache:
    def __init__(self, folder: Path | None) -> None:
        """With no folder, nothing is kept."""
        self.folder = folder

    def get(self, model: str, content: bytes, compute: Callable[[], Features]) -> Features:
        """`model` names the backbone and every setting that changes its output."""
        if self.folder is None:
            return compute()
        key = hashlib.sha256(model.encode() + b"\0" + content).hexdigest()[:32]
        path = self.folder / key[:2] / f"{key}.safetensors"
        try:
            return load(path.read_bytes())
        except (FileNotFoundError, SafetensorError):
            features = compute()
            write_atomically(path, save({name: value.contiguous() for name, value in features.items()}))
            return features
