"""Dishes in progress: one file each in the data folder, written whole at every change."""

import re
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from forestep.cooking.dish import Dish
from forestep.errors import InputError, OutputError, one_line
from forestep.server.store import Busy, NoSuchJob

MAX_DISHES = 100


class Dishes:
    def __init__(self, folder: Path) -> None:
        self._folder, self.lock = folder, threading.RLock()
        self._open: dict[str, Dish] = {}

    def names(self) -> list[str]:
        """The one that was changed last comes first."""
        with self.lock:
            paths = self._folder.glob(f"{'[0-9a-f]' * 16}.json")
            return [path.stem for path in sorted(paths, key=lambda path: -path.stat().st_mtime)]

    def add(self, dish: Dish) -> str:
        """At the limit, the oldest that is finished gives way."""
        with self.lock:
            if len(names := self.names()) >= MAX_DISHES:
                if (oldest := next(filter(self._is_finished, reversed(names)), None)) is None:
                    raise Busy(f"{MAX_DISHES} dishes are already in progress; finish or delete one")
                self.delete(oldest)
            name = secrets.token_hex(8)
            dish.save(self._folder / f"{name}.json")
            self._open[name] = dish
            return name

    @contextmanager
    def reading(self, name: str) -> Iterator[Dish]:
        with self.lock:
            if name not in self._open:
                self._open[name] = Dish.open(self._path(name))
            yield self._open[name]

    @contextmanager
    def changing(self, name: str) -> Iterator[Dish]:
        """A change is stored whole, or not at all."""
        with self.reading(name) as dish:
            del self._open[name]
            yield dish
            dish.save(self._path(name))
            self._open[name] = dish

    def delete(self, name: str) -> None:
        with self.lock:
            try:
                self._path(name).unlink()
            except OSError as error:
                raise OutputError(f"the dish cannot be deleted: {one_line(error)}") from error
            self._open.pop(name, None)

    def _is_finished(self, name: str) -> bool:
        with suppress(InputError), self.reading(name) as dish:
            return dish.view().finished
        return False

    def _path(self, name: str) -> Path:
        if re.fullmatch("[0-9a-f]{16}", name) and (path := self._folder / f"{name}.json").exists():
            return path
        raise NoSuchJob("there is no such dish")
