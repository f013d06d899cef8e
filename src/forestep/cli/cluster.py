"""The same tasks on Ray actors. Each loads the models once, and one that dies is started again."""

import logging
import os
import sys
import threading
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any, TextIO, cast

from forestep.cli.tasks import Outcome, Task, perform
from forestep.errors import ForestepWarning, ModelError, one_line
from forestep.progress import silent

_CORES, _MEMORY = 2, 2 * 2**30  # for each actor
# A task that has killed this many actors is itself the cause.
_TRIES = 3
# Results come out in order, so this many for each actor may wait behind a slow one.
_BACKLOG = 50


class _Worker:
    def __init__(self, proxies: dict[str, str]) -> None:
        if _proxies() == {"http_proxy": "http://"}:
            _set_proxies(proxies)

    def perform(self, task: Task, folder: Path) -> Outcome | ModelError:
        os.chdir(folder)  # the task's paths are as the user gave them
        with warnings.catch_warnings(record=True, action="always", category=ForestepWarning) as caught:
            try:
                outcome = perform(task, silent)
            except ModelError as error:
                return error
        outcome.warnings += [str(found.message) for found in caught or [] if found.category is ForestepWarning]
        return outcome


class _ResultsOnly:
    """Standard output, for this thread alone. Ray's own threads print there when a worker dies."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self._owner = stream, threading.current_thread()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream if threading.current_thread() is self._owner else sys.stderr, name)


def perform_on_ray(tasks: Iterable[Task | Outcome], address: str, device: str) -> Iterator[Outcome]:
    """Every node must see the inputs and the output folder at the same paths. The address `local` starts Ray here."""
    with redirect_stdout(cast(TextIO, _ResultsOnly(sys.stdout))):
        ray = _connect(address)
        try:
            yield from _in_order(ray, _actors(ray, device), tasks)
        finally:
            with redirect_stdout(sys.stderr):
                ray.shutdown()


def _connect(address: str) -> Any:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if address == "local":
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # on any system, this keeps Ray to localhost
    try:
        import ray
    except ImportError:
        raise ModelError("--ray needs Ray; install it with: pip install 'forestep[ray]'") from None
    own: dict[str, Any] = {"include_dashboard": False, "object_store_memory": 2**28} if address == "local" else {}
    try:
        with without_http():
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR, **own)
    except (ConnectionError, ValueError, RuntimeError, ImportError) as error:
        raise ModelError(f"Ray cannot be reached at {address}: {one_line(error)}") from error
    return ray


@contextmanager
def without_http() -> Iterator[None]:
    """As it starts, Ray asks the clouds' metadata services where it is, even with its statistics off. Processes that
    begin in here have a proxy with no host, which stops each such request before it connects."""
    own = _proxies()
    _set_proxies({"http_proxy": "http://"})
    try:
        yield
    finally:
        _set_proxies(own)


def _proxies() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.lower() in ("http_proxy", "no_proxy")}


def _set_proxies(settings: dict[str, str]) -> None:
    for name in _proxies():
        del os.environ[name]
    os.environ.update(settings)


def _actors(ray: Any, device: str) -> list[Any]:
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]
    if not nodes:
        raise ModelError("the Ray cluster has no node that can take work")
    cores = min(_CORES, int(max(node["CPU"] for node in nodes)))
    gpus = int(device != "cpu" and any(node.get("GPU") for node in nodes))
    count = sum(
        int(min(node["CPU"] // cores, max(1, node["memory"] // _MEMORY), node.get("GPU", 0) if gpus else node["CPU"]))
        for node in nodes
    )
    actor = ray.remote(num_cpus=cores, num_gpus=gpus, max_restarts=-1, max_task_retries=_TRIES - 1)(_Worker)
    return [actor.remote(_proxies()) for _ in range(max(1, count))]


def _in_order(ray: Any, idle: list[Any], tasks: Iterable[Task | Outcome]) -> Iterator[Outcome]:
    queue: deque[Any] = deque()  # outcomes, and references to those that are being worked on
    busy: dict[Any, Any] = {}
    longest = _BACKLOG * len(idle)

    def wait() -> None:
        (done,), _ = ray.wait(list(busy))
        idle.append(busy.pop(done))

    def ready() -> Iterator[Outcome]:
        while queue and (isinstance(queue[0], Outcome) or queue[0] not in busy):
            yield queue.popleft() if isinstance(queue[0], Outcome) else _result(ray, queue.popleft())

    for task in tasks:
        while busy and (not idle or len(queue) >= longest):
            wait()
            yield from ready()
        if isinstance(task, Task):
            actor = idle.pop()
            queue.append(actor.perform.remote(replace(task, is_one_of_many=True), Path.cwd()))
            busy[queue[-1]] = actor
        else:
            queue.append(task)
        yield from ready()
    while busy:
        wait()
        yield from ready()


def _result(ray: Any, reference: Any) -> Outcome:
    try:
        result = ray.get(reference)
    except ray.exceptions.RayTaskError as error:
        return Outcome(errors=[f"its worker failed: {one_line(error.cause)}"])
    except ray.exceptions.RayError:
        return Outcome(errors=[f"its worker died, in each of {_TRIES} tries"])
    if isinstance(result, ModelError):
        raise result
    return result
