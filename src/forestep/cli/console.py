"""Standard error: progress, warnings and errors."""

import logging
import os
import re
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from forestep.errors import ForestepWarning
from forestep.files import legible
from forestep.progress import Progress

_SECONDS_BETWEEN_LOG_LINES = 15


def printable(text: str) -> str:
    """One line, with nothing that a terminal would take as a command."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", legible(text))


def complain(level: str, message: str) -> None:
    print(f"{level}: {printable(message)}", file=sys.stderr)


@contextmanager
def plain_warnings() -> Iterator[None]:
    """Our warnings as one line each. Those of libraries, and their retries, are not for the user."""
    logging.getLogger("huggingface_hub").addHandler(logging.NullHandler())
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    with warnings.catch_warnings(action="ignore"):
        warnings.simplefilter("always", ForestepWarning)
        # Only a repeat of the last one is left out.
        once = lru_cache(1)(lambda text: complain("warning", text))
        warnings.showwarning = lambda message, *_, **__: once(str(message))
        yield


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Bars in a terminal. Elsewhere, as in a log, a line now and then."""
    if not sys.stderr.isatty():
        logged = time.monotonic()

        def log(task: str, done: int, total: int) -> None:
            nonlocal logged
            if time.monotonic() - logged > _SECONDS_BETWEEN_LOG_LINES and total > 1:
                logged = time.monotonic()
                print(f"{task}: {done} of {total}", file=sys.stderr, flush=True)

        yield log
        return
    from rich.console import Console
    from rich.progress import Progress as Bars
    from rich.progress import SpinnerColumn

    columns = (SpinnerColumn(), *Bars.get_default_columns())
    with Bars(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        bar = bars.add_task("Starting", total=None)

        def show(task: str, done: int, total: int) -> None:
            if task != bars.tasks[0].description:
                bars.reset(bar, description=task)
            bars.update(bar, completed=done, total=total)

        yield show
