"""How long work reports on itself, without knowing who is watching. A watcher stops the work by raising."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import TypeVar

# Called with what is being done, how much of it is finished, and how much there is.
Progress = Callable[[str, int, int], None]

_SECONDS_BETWEEN_PULSES = 0.25
_Answer = TypeVar("_Answer")
_last_report: ContextVar[Callable[[], None] | None] = ContextVar("last report", default=None)


def silent(task: str, done: int, total: int) -> None:
    """The default watcher: nobody."""


def pulse() -> None:
    """Repeat the last report, so that the watcher can stop the work, or lend the models to another thread.

    Any loop that can run for over a second calls this, at a point where no model is part-way through a pass.
    """
    if report := _last_report.get():
        report()


def aside(call: Callable[[], _Answer]) -> _Answer:
    """Make a long native call on another thread, and pulse until it returns. If stopped, it ends unheeded."""
    thread = ThreadPoolExecutor(1)
    answer = thread.submit(call)
    thread.shutdown(wait=False)
    while not wait([answer], _SECONDS_BETWEEN_PULSES).done:
        pulse()
    return answer.result()


@contextmanager
def pulsing(progress: Progress) -> Iterator[Progress]:
    """The same watcher, which within this also hears each `pulse`."""

    def report(task: str, done: int, total: int) -> None:
        _last_report.set(partial(progress, task, done, total))
        progress(task, done, total)

    token = _last_report.set(partial(progress, "Starting", 0, 1))
    try:
        yield report
    finally:
        _last_report.reset(token)
