"""How long work reports on itself, without knowing who is watching. A watcher stops the work by raising."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from threading import Event
from typing import Self, TypeVar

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
    with Workers(1) as workers:
        return awaited(workers.submit(call))


def awaited(answer: Future[_Answer]) -> _Answer:
    while not wait([answer], _SECONDS_BETWEEN_PULSES).done:
        pulse()
    return answer.result()


class Workers:
    """Threads for native work. Leaving the block waits for none of them: each stops at its next pulse."""

    def __init__(self, count: int) -> None:
        self._threads, self._stopped = ThreadPoolExecutor(count), Event()

    def submit(self, call: Callable[[], _Answer]) -> Future[_Answer]:
        def stop_if_unwanted(task: str, done: int, total: int) -> None:
            if self._stopped.is_set():
                raise CancelledError

        def run() -> _Answer:
            with pulsing(stop_if_unwanted):
                return call()

        return self._threads.submit(run)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        self._threads.shutdown(wait=False, cancel_futures=True)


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
