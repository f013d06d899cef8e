"""Which pretrained model does each job. docs/models.md describes it for users."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path

from platformdirs import user_config_path
from pydantic import BaseModel, ConfigDict, ValidationError

from forestep.errors import InputError, one_line
from forestep.files import read_text

SPEECH = "openai/whisper-small"
FAST_SPEECH = "openai/whisper-base"
DETECTOR = "google/owlvit-base-patch32"
IMAGE_TEXT_ENCODER = "google/siglip-base-patch16-224"
TEXT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
WRITER_BACKBONE = "google/flan-t5-base"
LANGUAGE_MODEL = "ibm-granite/granite-3.3-2b-instruct"
FRAME_ENCODER = "microsoft/resnet-50"  # only the model of Sener & Yao uses it

# A TOML file, or its keys and values.
ConfigSource = str | os.PathLike[str] | Mapping[str, str] | None


class Config(BaseModel):
    """A model is a Hugging Face name or a folder."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_min_length=1, str_strip_whitespace=True)

    speech: str | None = None  # it then depends on the quality
    detector: str = DETECTOR
    image_text: str = IMAGE_TEXT_ENCODER
    text: str = TEXT_ENCODER
    language_model: str | None = None  # with a server, the name that it has there
    server: str | None = None  # the address of an OpenAI-compatible one


def read_config(*sources: ConfigSource | Config) -> Config:
    """The user's own file, and then each of `sources` over it."""
    usual = user_config_path("forestep") / "config.toml"
    values: dict[str, object] = {}
    for source in (os.environ.get("FORESTEP_CONFIG") or (usual if usual.exists() else None), *sources):
        if isinstance(source, Config):
            values |= source.model_dump()
        elif source is not None:
            values |= _checked(source, "") if isinstance(source, Mapping) else _read_file(Path(source))
    return Config.model_validate(values)


def _read_file(path: Path) -> dict[str, object]:
    """A folder in it is relative to the file."""
    try:
        values = _checked(tomllib.loads(read_text(path, 2**20)), f"{path}: ")
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not TOML: {one_line(error)}") from error
    folders = {key: path.parent / os.path.expanduser(str(value)) for key, value in values.items()}  # noqa: PTH111
    return values | {key: str(folder) for key, folder in folders.items() if os.path.isdir(folder)}  # noqa: PTH112


def _checked(values: Mapping[str, object], where: str) -> dict[str, object]:
    named = {str(k).replace("-", "_"): os.fspath(v) if isinstance(v, Path) else v for k, v in values.items()}
    if unknown := sorted(set(named) - set(Config.model_fields)):
        raise InputError(
            f"{where}there is no setting called {unknown[0]!r}; there are {', '.join(Config.model_fields)}"
        )
    try:
        return Config.model_validate(named).model_dump(exclude_unset=True)
    except ValidationError as error:
        raise InputError(f"{where}the setting {error.errors()[0]['loc'][0]} needs a name, as text") from None
