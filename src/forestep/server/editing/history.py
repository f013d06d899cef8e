"""Earlier and undone versions of a job's document, in two folders beside it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from forestep.document import Document
from forestep.errors import InputError, OutputError, one_line
from forestep.files import write_atomically

MOST_VERSIONS = 50
Way = Literal["undo", "redo"]


class History:
    """A version's file is named for its place in its pile and for the edit: `0003 Move step 2.json`."""

    def __init__(self, current: Path) -> None:
        self._current = current

    def next_edit(self, way: Way) -> str | None:
        """What would be undone or redone."""
        return next((path.stem.partition(" ")[2] for path in self._pile(way)[-1:]), None)

    def edition(self) -> str:
        """It changes with what people do to the document, and not with what the models do."""
        try:
            return next((f"{path.stem} {path.stat().st_mtime_ns}" for path in self._pile("undo")[-1:]), "")
        except FileNotFoundError:  # it was undone just now
            return self.edition()

    def save(self, document: Document, edit: str) -> None:
        with self._keeping_current("undo", edit):
            document.save(self._current)
        shutil.rmtree(self._current.with_name("redo"), ignore_errors=True)
        for old in self._pile("undo")[:-MOST_VERSIONS]:
            old.unlink()

    def check(self, way: Way) -> str:
        if (edit := self.next_edit(way)) is None:
            raise InputError(f"there is nothing to {way}")
        return edit

    def go(self, way: Way) -> None:
        with self._keeping_current("redo" if way == "undo" else "undo", self.check(way)):
            self._pile(way)[-1].replace(self._current)

    def _pile(self, way: Way) -> list[Path]:
        return sorted(self._current.with_name(way).glob("[0-9]* *.json"), key=_place)

    @contextmanager
    def _keeping_current(self, way: Way, edit: str) -> Iterator[None]:
        kept = self._current.with_name(way) / f"{max(map(_place, self._pile(way)), default=0) + 1:04} {edit}.json"
        try:
            try:
                write_atomically(kept, self._current.read_bytes())
                yield
            except OSError as error:
                raise OutputError(f"the change cannot be stored: {one_line(error)}") from error
        except OutputError:
            kept.unlink(missing_ok=True)
            raise


def _place(version: Path) -> int:
    return int(version.name.partition(" ")[0])
