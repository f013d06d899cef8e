"""A backbone's quantised copy for another runtime: made on first use, and kept beside the download."""

import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from forestep.backbones import hub
from forestep.errors import ModelError, one_line
from forestep.provenance import fingerprint


def load(kind: str, name: str, convert: Callable[[str, Path], None], runtime: Callable[[str], Any]) -> Any:
    """`convert` makes a folder of the model, and `runtime` opens one. Where none can be kept, it is made each time."""
    from huggingface_hub import constants

    kept = Path(constants.HF_ASSETS_CACHE, "forestep", f"{kind}-{fingerprint(hub.identity(name))}")
    if kept.is_dir():
        with suppress(RuntimeError, ValueError, MemoryError):  # a damaged copy is made again
            return runtime(str(kept))
    try:
        with _scratch(kept.parent) as scratch:
            convert(name, made := Path(scratch, "model"))
            with suppress(OSError):
                if kept.is_dir():
                    kept.rename(Path(scratch, "old"))
                made = made.rename(kept)
            return runtime(str(made))
    except (OSError, RuntimeError, ValueError) as error:
        raise ModelError(f"{name}: cannot be converted: {one_line(error)}") from error


def _scratch(folder: Path) -> tempfile.TemporaryDirectory[str]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        return tempfile.TemporaryDirectory(dir=folder)
    except OSError:
        return tempfile.TemporaryDirectory()
