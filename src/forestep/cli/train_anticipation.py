"""`forestep train anticipation`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from forestep.cli.console import complain, progress_bars
from forestep.cli.options import ConfigFile, Device, Set, config_of
from forestep.cli.train import Cache, Exclude, Output, Seed, Start, Videos


class Method(StrEnum):
    default = "default"
    paper = "paper"


class Size(StrEnum):
    small = "small"
    large = "large"
    paper = "paper"


def _count(text: str, least: int = 0) -> typer.models.OptionInfo:
    return typer.Option(min=least, metavar="N", help=text)


def anticipation(
    data: Annotated[
        list[Path],
        typer.Argument(help="Documents, batches, folders of them, or Recipe1M, Tasty or YouCook2 as released."),
    ],
    output: Output,
    method: Annotated[Method, typer.Option(help="paper is the model of Sener & Yao 2019.")] = Method.default,
    start: Start = None,
    size: Annotated[
        Size, typer.Option(help="Of a new model. large is the default's; paper is the paper's.")
    ] = Size.small,
    epochs: Annotated[int | None, _count("Passes over DATA's text. [default: 4, or the paper's 50]")] = None,
    text: Annotated[
        list[Path] | None,
        typer.Option(metavar="DATA", help="Background text: its procedure is learned, not its wording."),
    ] = None,
    text_epochs: Annotated[int, _count("Passes over the background.", 1)] = 1,
    videos: Videos = None,
    exclude: Exclude = None,
    validation: Annotated[
        list[Path] | None, typer.Option(metavar="DATA", help="default: other documents, to calibrate the scores on.")
    ] = None,
    video_epochs: Annotated[int, _count("paper: passes for the video encoder.")] = 25,
    no_ingredients: Annotated[bool, typer.Option("--no-ingredients", help="paper: ignore ingredient lists.")] = False,
    joint: Annotated[bool, typer.Option("--joint", help="paper: read a step's text and frames together.")] = False,
    window: Annotated[int | None, _count("paper: forecast from windows of N frames, not true segments.", 1)] = None,
    backbone: Annotated[
        str | None, typer.Option(metavar="NAME", help="paper: the model for frames' features, in place of ResNet-50.")
    ] = None,
    cache: Cache = None,
    seed: Seed = 0,
    device: Device = "auto",
    config: ConfigFile = None,
    settings: Set = None,
) -> None:
    """A forecaster: Forestep's own, or that of Sener & Yao 2019."""
    is_paper = method == Method.paper
    others = (
        {"--validation": validation, "--size large": size == Size.large, "--from default": start == "default"}
        if is_paper
        else {
            "--size paper": size == Size.paper,
            "--video-epochs": video_epochs != 25,
            "--no-ingredients": no_ingredients,
            "--joint": joint,
            "--window": window,
            "--backbone": backbone,
        }
    )
    if given := [name for name, value in others.items() if value]:
        raise typer.BadParameter(f"{given[0]} is for --method {Method.default if is_paper else Method.paper}")
    if start and (size != Size.small or no_ingredients):
        raise typer.BadParameter("--size and --no-ingredients shape a new model, and --from continues one")
    with progress_bars() as progress:
        from forestep.config import FRAME_ENCODER
        from forestep.training.anticipation import Options, train_forecaster, train_zero_shot
        from forestep.training.jobs import Job

        passes = (50 if is_paper else 4) if epochs is None else epochs
        job = Job(data, output, passes, exclude or [], device, progress, config_of(config, settings))
        options = Options(
            start=start,
            size=size.value,
            text=text or [],
            text_epochs=text_epochs,
            videos=videos,
            cache=cache,
            seed=seed,
            validation=validation or [],
            video_epochs=video_epochs,
            ingredients=not no_ingredients,
            joint=joint,
            window=window,
            backbone=backbone or FRAME_ENCODER,
        )
        path = (train_zero_shot if is_paper else train_forecaster)(job, options)
    complain("wrote", f"{path}; use it with --model {path.parent}")
