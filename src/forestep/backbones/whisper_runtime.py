"""Whisper's weights on CTranslate2, in 8 bits."""

from pathlib import Path
from typing import Any

import torch

from forestep.backbones import converted, hub


def load_whisper(name: str, device: torch.device, at_once: int = 1) -> Any:
    """The cores are shared out among `at_once` calls."""
    import ctranslate2

    threads = torch.get_num_threads()
    options = {"device": device.type, "device_index": device.index or 0, "compute_type": "int8"}
    options |= {"inter_threads": at_once, "intra_threads": max(1, threads // at_once)}

    def runtime(folder: str) -> Any:
        try:
            return ctranslate2.models.Whisper(folder, **options)
        finally:
            torch.set_num_threads(threads)  # the two share OpenMP, and CTranslate2 has just set its count

    return converted.load("whisper-int7", name, _convert, runtime)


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
