"""The thread that works through the queue, and takes turns at the models with requests that cannot wait for it."""

import logging
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from functools import partial
from typing import Any, TypeVar

from forestep.errors import ForestepError, ForestepWarning, OutputError, one_line
from forestep.request import Request
from forestep.server.store import Activity, Busy, Job, Store

# Each waits in one of the web server's threads, and some must be left to say how the jobs are going.
_MOST_WAITING = 24
_Answer = TypeVar("_Answer")
_heard: ContextVar[list[str] | None] = ContextVar("warnings", default=None)


@contextmanager
def routed_warnings() -> Iterator[None]:
    """While this is open, `own_warnings` works. Python's `catch_warnings` would mix the threads' warnings up."""
    with warnings.catch_warnings(action="always", category=ForestepWarning):
        show = warnings.showwarning

        def route(message: Any, category: Any, *where: Any, **more: Any) -> None:
            if (heard := _heard.get()) is not None and category is ForestepWarning:
                heard.append(str(message))
            else:
                show(message, category, *where, **more)

        warnings.showwarning = route
        yield


@contextmanager
def own_warnings() -> Iterator[list[str]]:
    heard: list[str] = []
    token = _heard.set(heard)
    try:
        yield heard
    finally:
        _heard.reset(token)


class Turns:
    """The models serve one thread at a time. Whoever waits at the gate goes before the holder's next turn."""

    def __init__(self) -> None:
        self._gate, self._models = threading.Lock(), threading.Lock()
        self._places = threading.BoundedSemaphore(_MOST_WAITING)
        # Each thread that has run a model keeps some 30 MB, in its own heap, so all requests share one.
        self._requests = ThreadPoolExecutor(1, "requests")

    def __enter__(self) -> None:
        with self._gate:
            self._models.acquire()

    def __exit__(self, *_: object) -> None:
        self._models.release()

    def give_way(self) -> None:
        self.__exit__()
        self.__enter__()

    def run(self, work: Callable[[], _Answer]) -> _Answer:
        """A request's work with the models, in its turn."""
        if not self._places.acquire(blocking=False):
            raise Busy("too many requests are waiting for the models; try again in a moment")
        try:
            with self:
                return self._requests.submit(copy_context().run, work).result()
        finally:
            self._places.release()


class _Unwanted(BaseException):
    """Unwinds a job from its progress report. No handler of errors on the way may take it for one."""


class Worker(threading.Thread):
    def __init__(self, store: Store, request: Request, turns: Turns) -> None:
        super().__init__(daemon=True)
        self._store, self._request, self._turns, self._is_stopping = store, request, turns, False

    def stop(self) -> None:
        """The job in hand goes back in the queue."""
        self._is_stopping = True
        self._store.has_work.set()
        self.join(30)

    def run(self) -> None:
        while not self._is_stopping:
            with suppress(OutputError):  # the list of jobs cannot be written, so the queue waits for room
                if job := self._store.take():
                    self._work(job)
                    continue
            self._store.has_work.wait(1)

    def _work(self, job: Job) -> None:
        store = self._store
        try:
            with own_warnings() as heard, self._turns:
                self._progress(job, "Loading the models", 0, 1)
                document = self._request.fulfil(store.document(job.id), partial(self._progress, job))
            store.finish(job, document, list(map(store.without_paths, heard)))
        except _Unwanted:
            store.put_back(job)
        except ForestepError as error:
            store.fail(job, str(error))
        except Exception as error:  # one strange video must not stop the queue
            logging.getLogger(__name__).exception("job %s failed", job.id)
            store.fail(job, f"failed unexpectedly: {one_line(error)}")

    def _progress(self, job: Job, name: str, done: int, total: int) -> None:
        if self._is_stopping or not self._store.is_wanted(job):
            raise _Unwanted
        self._store.report(job, Activity(name=name, done=done, total=total))
        self._turns.give_way()
