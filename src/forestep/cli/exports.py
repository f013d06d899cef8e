"""Puts the files that go beside a result in their places, and never in the place of a person's."""

import os
from collections.abc import Callable
from itertools import count
from pathlib import Path

from forestep.cli.first_exports import is_plainly_ours
from forestep.cli.outputs import Result, Target, is_among
from forestep.document import Document
from forestep.errors import OutputError, one_line
from forestep.files import digest


class Exports:
    """Each is made in a scratch folder, with any files that it brings along. All move in together, with the result
    that lists them, so that a kill during a long one leaves none unlisted."""

    def __init__(self, document: Document, target: Target, scratch: Path) -> None:
        self._document, self._target, self._scratch, self._folder = document, target, scratch, target.path.parent
        earlier = target.check()
        self._listed = dict((earlier and earlier.seal and earlier.seal.exports) or {})
        self._earlier = earlier or Result(document, None)
        self._made: dict[str, Path] = {}

    def add(self, suffix: str, write: Callable[[Path], None]) -> Path:
        """Its place will be NAME and the suffix, or NAME.2 and so on where that is a person's."""
        stem, files = self._target.path.stem, dict[str, Path]()
        for copy in count(1):
            name = f"{stem}.{copy}{suffix}" if copy > 1 else stem + suffix
            if len(files) == 1:  # it names no other file, so a new name changes nothing in it
                files = dict.fromkeys([name], *files.values())
            else:
                try:
                    write((folder := self._scratch / name) / name)
                except OutputError as error:  # its message names the scratch folder
                    cause = one_line(error.__cause__ or error)
                    raise OutputError(f"{self._folder / name}: cannot be written: {cause}") from error
                files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
            if all(self._is_free(own, file) for own, file in files.items()):
                break
        self._made |= files
        return self._folder / name

    def finish(self) -> None:
        """The result goes last: once it is there, the work counts as done."""
        listed = self._listed | {name: digest(file) or "" for name, file in self._made.items()}
        for name, file in self._made.items():
            if not self._is_free(name, file):
                raise OutputError(f"{self._folder / name}: not overwritten, as it was changed during the work")
        self._target.check()
        for name, file in self._made.items():
            (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
            file.replace(self._folder / name)
        self._target.write(self._document, listed)

    def _is_free(self, name: str, new: Path) -> bool:
        path = self._folder / name
        if not os.path.lexists(path):
            return path.parent.is_dir() or not os.path.lexists(path.parent)
        if is_among(path, self._target.inputs) or (found := digest(path)) is None:
            return False
        if found in (self._listed.get(name), digest(new)):
            return True
        suffix = name.removeprefix(self._target.path.stem)
        return name not in self._listed and is_plainly_ours(path, suffix, self._earlier)
