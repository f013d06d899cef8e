"""The pretrained models that Forestep builds on: where they come from, and where they run."""

from __future__ import annotations

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from forestep.config import (
    DETECTOR,
    FAST_SPEECH,
    FRAME_ENCODER,
    IMAGE_TEXT_ENCODER,
    LANGUAGE_MODEL,
    SPEECH,
    TEXT_ENCODER,
    WRITER_BACKBONE,
    Config,
)
from forestep.errors import ModelError, one_line, warn
from forestep.provenance import fingerprint

if TYPE_CHECKING:
    import torch

# The shipped heads were trained over exactly these revisions.
PINNED = {
    WRITER_BACKBONE: "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2",
    TEXT_ENCODER: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    DETECTOR: "cbc355fb364588351c5d51c7f74465e8e7ec6f72",
    IMAGE_TEXT_ENCODER: "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    SPEECH: "973afd24965f72e36ca33b3055d56a652f456b4d",
    FAST_SPEECH: "e37978b90ca9030d5170a5c07aadb050351a65bb",
}
# Their weights' SHA-256, by which a copy in a folder is known.
_DIGESTS = {
    TEXT_ENCODER: "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    IMAGE_TEXT_ENCODER: "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
}
_ON_DEMAND = {
    FRAME_ENCODER: "34c2154c194f829b11125337b98c8f5f9965ff19",
    LANGUAGE_MODEL: "707f574c62054322f6b5b04b6d075f0a8f05e0f0",
}
# Gigabytes, told to the user before a download that they may not expect.
_SIZES = {LANGUAGE_MODEL: 5.1}
_WHISPER_FILES = ["config.json", "generation_config.json", "model.safetensors", "tokenizer.json"]
_FILES = {
    SPEECH: _WHISPER_FILES,
    FAST_SPEECH: _WHISPER_FILES,
    FRAME_ENCODER: ["config.json", "model.safetensors", "preprocessor_config.json"],
    TEXT_ENCODER: ["config.json", "model.safetensors", "tokenizer.json"],
    LANGUAGE_MODEL: [
        *("config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json"),
        *("model.safetensors.index.json", "model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"),
    ],
    WRITER_BACKBONE: ["config.json", "model.safetensors", "tokenizer.json"],
    DETECTOR: ["config.json", "model.safetensors", "tokenizer_config.json", "vocab.json", "merges.txt"],
    IMAGE_TEXT_ENCODER: ["config.json", "model.safetensors", "tokenizer.json"],
}
_ANY_MODEL_FILES = ["*.json", "*.txt", "*.model", "model*.safetensors"]


def needed(config: Config) -> list[str]:
    """The chosen backbones, and those that the shipped heads were trained over."""
    speech = [config.speech] if config.speech else [SPEECH, FAST_SPEECH]
    chosen = [config.text, config.detector, config.image_text, *speech, WRITER_BACKBONE]
    chosen += [config.language_model] if config.language_model and not config.server else []
    return chosen + [own for own in _DIGESTS if not any(have_same_weights(name, own) for name in chosen)]


def revision(name: str) -> str | None:
    return PINNED.get(name) or _ON_DEMAND.get(name)


def identity(name: str) -> str:
    """Changes when the weights do, for the keys of the feature cache."""
    if name in PINNED or name in _ON_DEMAND:
        return f"{name}@{revision(name)}"
    files = [(str(path.resolve()), path.stat()) for path in sorted(fetch(name).glob("model*.safetensors"))]
    return str([(path, status.st_size, status.st_mtime_ns) for path, status in files])


def stamped(model: str, *backbones: str) -> str:
    """A model's name for the stamps in documents. Another backbone than a pinned one changes it."""
    others = [identity(name) for name in backbones if name not in PINNED]
    return f"{model}+{fingerprint(others)}" if others else model


def have_same_weights(name: str, other: str) -> bool:
    weights = Path(name, "model.safetensors")
    return name == other or (other in _DIGESTS and weights.is_file() and _digest(weights) == _DIGESTS[other])


@cache
def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def settings_of(name: str, file: str = "config.json") -> dict[str, Any]:
    try:
        return json.loads((fetch(name) / file).read_bytes())
    except (OSError, ValueError) as error:
        raise ModelError(f"{name}: its {file} cannot be loaded: {one_line(error)}") from error


@cache
def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    pinned = revision(name)
    cached = [try_to_load_from_cache(name, file, revision=pinned) for file in _FILES.get(name, [])]
    if cached and all(isinstance(path, str) for path in cached):
        return Path(str(cached[0])).parent
    if name in _SIZES:
        warn(f"{name} is being downloaded, once: {_SIZES[name]} GB, and a third as much again for its copy in 4 bits")
    return Path(snapshot_download(name, revision=pinned, allow_patterns=_FILES.get(name, _ANY_MODEL_FILES)))


def fetch(name: str) -> Path:
    """The folder of a backbone, given as a folder or a Hugging Face name. Uses the network only if it must."""
    if Path(name).is_dir():
        return Path(name)
    try:
        return _download(name)
    except Exception as error:  # the hub client raises its own, its HTTP library's and the system's errors
        advice = "run `forestep download` once with a network connection"
        raise ModelError(
            f"{name}: this model is not on disk and could not be downloaded ({type(error).__name__}); "
            + (advice if revision(name) else f"check that it is a folder or a Hugging Face name, and {advice}")
        ) from error


def load(loader: Any, name: str, **options: Any) -> Any:
    """`loader.from_pretrained`, quietly, and never from a pickle."""
    from transformers import PreTrainedModel
    from transformers.utils import logging

    folder = fetch(name)
    logging.disable_progress_bar()
    logging.set_verbosity_error()
    if issubclass(loader, PreTrainedModel) or loader.__name__.startswith("AutoModel"):
        options["use_safetensors"] = True
    try:
        return loader.from_pretrained(folder, local_files_only=True, **options)
    except Exception as error:  # a damaged folder fails in any of several libraries
        raise ModelError(f"{name}: cannot be loaded: {one_line(error)}") from error


def load_tokenizer(name: str) -> Any:
    from tokenizers import Tokenizer

    folder = fetch(name)
    try:
        return Tokenizer.from_file(str(folder / "tokenizer.json"))
    except Exception as error:  # tokenizers raises plain Exception
        raise ModelError(f"{name}: its tokenizer.json cannot be loaded: {one_line(error)}") from error


def choose_device(name: str) -> torch.device:
    """`auto` is a CUDA GPU if there is one, and otherwise the CPU."""
    import torch

    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        probe = torch.zeros(1, device=name)
        probe.item()  # some devices accept a tensor and cannot compute
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ModelError(f"the device '{name}' is not available here; use cpu, cuda, cuda:N, mps or auto") from error
    return probe.device
