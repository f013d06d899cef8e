"""The options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from forestep.config import Config


class Level(StrEnum):
    fast = "fast"
    balanced = "balanced"
    best = "best"


Quality = Annotated[Level, typer.Option(help="How much time to spend on pictures and sound.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document a line, and nothing else.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", metavar="DIR", help="Write the results to this folder.")]
Device = Annotated[str, typer.Option(metavar="NAME", help="auto, cpu, cuda, cuda:N or mps.")]
Ahead = Annotated[int, typer.Option(min=1, max=50, metavar="N", help="Forecast up to this many steps.")]
UntilDone = Annotated[bool, typer.Option("--until-done", help="Forecast all the rest, which may be nothing.")]
Model = Annotated[
    list[Path] | None,
    typer.Option(
        "--model", metavar="DIR", help="A trained model or package.module:Class, in place of a default. Repeatable."
    ),
]
ConfigFile = Annotated[Path | None, typer.Option("--config", metavar="FILE", help="A TOML file of settings.")]
Set = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A setting, such as speech=openai/whisper-base. Repeatable."),
]


def config_of(file: Path | None, settings: list[str] | None) -> "Config":
    from forestep.config import read_config

    if wrong := [setting for setting in settings or [] if "=" not in setting]:
        raise typer.BadParameter(f"--set takes KEY=VALUE, and not {wrong[0]!r}")
    return read_config(file, {key.strip(): value for key, _, value in (s.partition("=") for s in settings or [])})
