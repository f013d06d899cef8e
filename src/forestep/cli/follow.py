"""`forestep follow`."""

from pathlib import Path
from typing import Annotated

import typer

from forestep.cli.console import complain
from forestep.cli.options import ConfigFile, Device, Level, Model, Quality, Set, config_of


def follow(
    source: Annotated[
        str, typer.Argument(help="A camera's number, such as 0; a stream's address; a video; or - for standard input.")
    ],
    steps: Annotated[Path | None, typer.Option(metavar="RECIPE", help="The recipe that is being cooked.")] = None,
    real_time: Annotated[bool, typer.Option(help="Play a video at its own speed, and drop frames to keep up.")] = True,
    as_json: Annotated[bool, typer.Option("--json", hidden=True)] = True,
    quality: Quality = Level.balanced,
    model: Model = None,
    device: Device = "auto",
    config: ConfigFile = None,
    settings: Set = None,
) -> None:
    """Follow a cook live, and print one JSON event a line."""
    from forestep import api
    from forestep.cli.batch import emit
    from forestep.readers.streams import is_file
    from forestep.readers.video import VideoReader

    recipe = api.load([] if steps is None else steps)
    if is_file(source):
        VideoReader(Path(source)).close()  # a bad input should not wait for the models
    from forestep.live.follower import Follower

    follower = Follower(
        recipe, model=model or (), device=device, quality=quality.value, config=config_of(config, settings)
    )
    complain("following", "stop with Ctrl+C")
    try:
        for event in follower.follow(source, real_time=real_time):
            emit(event.to_json() + "\n")
    except KeyboardInterrupt:
        return
