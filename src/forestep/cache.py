"""Features kept on disk by content, so that each picture, phrase or stretch of sound is encoded once.

An entry is a file that appears whole or not at all, so processes may share a folder, and be killed, without locks.
It carries a checksum, since a power cut may leave a file of the right size and the wrong data.
"""

import hashlib
import json
import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from forestep.errors import OutputError
from forestep.files import write_atomically
from forestep.progress import pulse
from forestep.storage import prune

Features = dict[str, Tensor]


class FeatureCache:
    def __init__(self, folder: Path | None = None, limit: int | None = None) -> None:
        """With no folder, nothing is kept. Past `limit` bytes, the entries that were used longest ago go."""
        self.folder, self._limit = folder, limit
        self._room = 0  # how much may be written before the folder is measured again

    def get(self, model: str, content: bytes, compute: Callable[[], Features]) -> Features:
        """`model` names the backbone and every setting that changes its output."""
        return self.get_many(model, [content], lambda _: iter([compute()]))[0]

    def has(self, model: str, content: bytes) -> bool:
        return (path := self._path(model, content)) is not None and os.access(path, os.R_OK)

    def get_json(self, model: str, content: bytes, compute: Callable[[], Any]) -> Any:
        """The same, for a result that is plain data."""

        def packed() -> Features:
            return {"json": torch.frombuffer(bytearray(json.dumps(compute()).encode()), dtype=torch.uint8)}

        return json.loads(self.get(model, content, packed)["json"].numpy().tobytes())

    def get_many(
        self, model: str, contents: Sequence[bytes], compute: Callable[[list[int]], Iterator[Features]]
    ) -> list[Features]:
        """`compute` is given the places of those that are missing, if any are."""
        paths = [self._path(model, content) for content in contents]
        found = {at: entry for at, path in enumerate(paths) if path and (entry := _read(path))}
        if missing := [at for at in range(len(contents)) if at not in found]:
            for at, features in zip(missing, compute(missing), strict=True):
                found[at] = {name: value.cpu().contiguous() for name, value in features.items()}
                self._write(paths[at], found[at])
                pulse()
        return [found[at] for at in range(len(contents))]

    def _path(self, model: str, content: bytes) -> Path | None:
        if self.folder is None:
            return None
        key = hashlib.sha256(model.encode() + b"\0" + content).hexdigest()[:32]
        return self.folder / key[:2] / f"{key}.safetensors"

    def _write(self, path: Path | None, features: Features) -> None:
        if path is None or self.folder is None:
            return
        data = _with_checksum(features)
        with suppress(OutputError):  # a full or read-only disk costs time, and not the result
            write_atomically(path, data, durable=False)
        self._room -= len(data)
        if self._limit is not None and self._room < 0:
            self._room = self._limit // 10
            prune(self.folder, self._limit - self._room)


def _with_checksum(features: Features) -> bytes:
    return save(features, {"crc32": str(zlib.crc32(save(features)))})


def _read(path: Path) -> Features | None:
    try:
        features = load(data := path.read_bytes())
    except (OSError, SafetensorError):
        return None
    if data != _with_checksum(features):
        return None
    with suppress(OSError):
        os.utime(path)
    return features
