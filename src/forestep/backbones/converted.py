"""A backbone on CTranslate2, stored in 8 bits."""

import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import torch

from forestep.backbones import hub
from forestep.errors import ModelError, one_line
from forestep.provenance import fingerprint


def load(
    kind: Literal["Whisper", "Generator"], name: str, device: torch.device, *, in_floats: bool = False, at_once: int = 1
) -> Any:
    """It is converted on first use, and kept beside the download if that place can be written.

    The cores are shared out among `at_once` calls.
    """
    import ctranslate2
    from huggingface_hub import constants

    threads = torch.get_num_threads()

    def runtime(folder: str, **options: Any) -> Any:
        try:
            return (ctranslate2.models.Whisper if kind == "Whisper" else ctranslate2.Generator)(folder, **options)
        finally:
            torch.set_num_threads(threads)  # the two share OpenMP, and CTranslate2 has just set its count

    kept = Path(constants.HF_ASSETS_CACHE, "forestep", f"{kind.lower()}-int7-{fingerprint(hub.identity(name))}")
    options = {"device": device.type, "device_index": device.index or 0, "inter_threads": at_once}
    options["intra_threads"] = max(1, threads // at_once)
    options["compute_type"] = "float32" if in_floats else "int8"
    if kept.is_dir():
        with suppress(RuntimeError, ValueError, MemoryError):  # a damaged copy is made again
            return runtime(str(kept), **options)
    try:
        with _scratch(kept.parent) as scratch:
            _convert(name, made := Path(scratch, "model"))
            with suppress(OSError):
                if kept.is_dir():
                    kept.rename(Path(scratch, "old"))
                made = made.rename(kept)
            return runtime(str(made), **options)
    except (OSError, RuntimeError, ValueError) as error:
        raise ModelError(f"{name}: cannot be converted for CTranslate2: {one_line(error)}") from error


def _scratch(folder: Path) -> tempfile.TemporaryDirectory[str]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        return tempfile.TemporaryDirectory(dir=folder)
    except OSError:
        return tempfile.TemporaryDirectory()


def _convert(name: str, folder: Path) -> None:
    from ctranslate2.converters import TransformersConverter

    class Converter(TransformersConverter):  # type: ignore[misc]
        def load_model(self, model_class: Any, *_: Any, **__: Any) -> Any:
            return hub.load(model_class, name, dtype="auto")

    spec = Converter(str(hub.fetch(name)))._load()
    spec.validate()
    spec.optimize(quantization="int8")
    # Seven bits: AVX2 adds each pair of products in 16, and with eight they can overflow.
    variables = spec.variables()
    for key in variables:
        if f"{key}_scale" in variables and not isinstance(variables[key], str) and variables[key].dtype == "int8":
            levels, scale = variables[key].numpy(), variables[f"{key}_scale"].numpy()
            levels[...], scale[...] = (levels * (63 / 127)).round(), scale * (63 / 127)
    folder.mkdir()
    spec.save(str(folder))
