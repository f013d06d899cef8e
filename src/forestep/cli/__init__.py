"""The command line. Its modules import the rest of the package only inside their commands, to keep --help quick."""

import errno
import os
import re
import sys
from itertools import pairwise
from typing import Annotated

import typer

import forestep
from forestep.cli import benchmark, commands, evaluate, follow, serve, train, train_anticipation
from forestep.cli.console import complain, plain_warnings
from forestep.cli.memory import trade_memory_for_speed
from forestep.errors import one_line

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(commands.analyze)
app.command()(commands.graph)
app.command()(commands.check)
app.command("next")(commands.next_step)
app.command()(follow.follow)
app.command()(serve.serve)
app.command()(commands.demo)
app.command()(commands.download)
app.command()(benchmark.benchmark)
app.command()(commands.cache)
app.command()(commands.schema)
app.command("eval", epilog=evaluate.LISTING)(evaluate.evaluate)
train.app.command()(train_anticipation.anticipation)
app.add_typer(train.app, name="train")


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"forestep {forestep.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Understand how-to video: what was done to what, where it is in the frame, and what comes next."""


def _with_ray_address(arguments: list[str]) -> list[str]:
    """`--ray` may stand alone, which Typer has no way to say."""
    return [
        "--ray=local" if word == "--ray" and not re.fullmatch(r"auto|local|\w+://.+|[^/]+:\d+", following) else word
        for word, following in pairwise([*arguments, ""])
    ]


def main() -> None:
    if sys.argv[1:2] in (["analyze"], ["demo"]):  # what runs for days had better give its memory back
        trade_memory_for_speed()
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]  # a terminal may lack a step's characters
    try:
        with plain_warnings():
            app(_with_ray_address(sys.argv[1:]), prog_name="forestep")
    except forestep.ForestepError as error:
        complain("error", str(error))
        raise SystemExit(1) from None
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EAGAIN):
            raise
        complain("error", f"{error.filename or 'the output'} cannot be written: {one_line(error)}")
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python tries again as it exits
        raise SystemExit(1) from None
