"""Which file in the folder of -o holds an input's result, and whether it may be replaced."""

import json
import os
import re
import warnings
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path, PurePath

from forestep.document import Document, with_paths
from forestep.errors import ForestepWarning, InputError, OutputError, one_line
from forestep.files import digest, legible, remove_abandoned, require_writable
from forestep.provenance import Stamp, fingerprint
from forestep.readers.documents import read_document
from forestep.readers.inputs import is_video
from forestep.readers.pictures import file_signature
from forestep.readers.video import VideoReader

_SEAL = "result"
_BROKEN = "edited"  # in place of a fingerprint, for a result that holds a person's work


class Seal(Stamp):
    """A stamp on the whole of a result. While its `value` matches, the file holds nothing that its input could not
    give again. Its `basis` is a fingerprint of the names of the input and its folder, which two inputs may share."""

    order: str | None = None  # a fingerprint of the input's content and the options, for a later run to skip it by
    # The first release wrote none of the rest.
    input: str | None = None  # its path from the result's folder
    content: str | None = None  # a fingerprint of the input, to know it by once it has moved
    line: str | None = None  # which of a batch's documents it is
    exports: dict[str, str] | None = None  # the digest of each file that was written beside the result


@dataclass(frozen=True)
class Result:
    document: Document
    seal: Seal | None

    @classmethod
    def read(cls, path: Path) -> "Result | None":
        try:
            document = read_document(path)
            stamp = document.inferred.pop(_SEAL, None)
            return cls(document, Seal.model_validate(stamp.model_dump()) if stamp else None)
        except (InputError, ValueError):
            return None

    @property
    def is_edited(self) -> bool:
        return self.seal is None or self.seal.value != _contents(self.document)


@dataclass(frozen=True)
class Target:
    path: Path
    inputs: list[Path]
    seal: Seal  # but for its value and its exports
    found: str | None  # the digest of what was there before the work

    def check(self) -> Result | None:
        """What is there now, unless somebody has changed it during the work."""
        now = Result.read(self.path)
        is_twin = now and now.seal and not now.is_edited and now.seal.content == self.seal.content  # another run's
        if self.path.exists() and digest(self.path) != self.found and not is_twin:
            raise OutputError(f"{self.path}: not overwritten, as it was changed during the work; give it as the input")
        return now

    def write(self, document: Document, exports: dict[str, str]) -> None:
        seal = self.seal.model_copy(
            update={"value": self.seal.value or _contents(document), "exports": exports or None}
        )
        stamp = Stamp.model_validate(seal.model_dump(exclude_none=True))
        document.model_copy(update={"inferred": document.inferred | {_SEAL: stamp}}).save(self.path)


@dataclass(frozen=True)
class Origin:
    """What a result is made from."""

    path: Path
    name: str
    is_line: bool = False
    others: list[Path] = field(default_factory=list)

    @property
    def inputs(self) -> list[Path]:
        return [self.path, *self.others]

    def includes(self, path: Path) -> bool:
        return is_among(path, self.inputs)

    def seal(self, folder: Path) -> Seal:
        place = self.path.parent.resolve() / self.path.name
        with suppress(ValueError):  # on another drive
            place = Path(os.path.relpath(place, folder.resolve()))
        return Seal(
            by="forestep",
            value="",
            basis=fingerprint(legible(self.path.parent.resolve().name), legible(self.path.name)),
            input=legible(place.as_posix()),
            content=fingerprint(file_signature(self.path)),
            line=fingerprint(self.name) if self.is_line else None,
        )

    def made(self, result: Result, own: Seal, folder: Path) -> bool | None:
        """Whether that is this input's result. None where there is no variant."""
        seal, document = result.seal, result.document
        if seal and seal.input:
            if seal.line != own.line:
                return False
            if seal.input == own.input:
                return True
            earlier = folder / seal.input
            return is_among(earlier, [self.path]) if os.path.lexists(earlier) else seal.content == own.content
        if document.video and is_video(self.path):
            video = Path(document.video.path)
            if os.path.lexists(video):
                return is_among(video, [self.path])
            if seal and seal.order and seal.order == own.order:
                return True
            with VideoReader(self.path) as moved:
                return video.name == self.path.name and abs(moved.duration - (document.video.duration or 0)) < 0.01
        name = self.name if document.id is None else str(document.id)
        if name != self.name and _stem(name).lower() == _stem(self.name).lower():
            return False
        return seal.basis == own.basis if seal and seal.basis else None


class OutputFolder:
    def __init__(self, folder: Path) -> None:
        try:
            if not next(path for path in (folder, *folder.absolute().parents) if path.exists()).is_dir():
                raise OutputError(f"{folder}: not a folder; -o names the folder for the results")
            present = sorted(folder.glob("*.json"))
        except OSError as error:
            raise OutputError(f"{folder}: cannot be written: {one_line(error)}") from error
        remove_abandoned(folder)
        self._folder, self._used = folder, set[str]()
        self._namesakes = defaultdict[str, list[Path]](list)  # "a.json" and "a-2.json" are both under "a"
        for path in present:
            for stem in {path.stem, re.sub(r"-\d+$", "", path.stem)}:
                self._namesakes[stem.lower()].append(path)

    def claim(self, origin: Origin, order: str | None = None) -> Target | Document:
        """Asked for before the work is done. The input's earlier result may be replaced, but a person's file or
        corrections may not, unless that file is what is being read. With an `order`, a result that was made with the
        same one, or that a person has since worked on, is given back as finished."""
        seal = origin.seal(self._folder).model_copy(update={"order": order})
        path = self._earlier(origin, seal) or self._unused(origin)
        self._used.add(path.name.lower())
        found, result = digest(path), Result.read(path)
        if result and origin.includes(path):
            kept = result.seal or Seal(by=seal.by, value="", basis="")  # it is still the result of its first input
            seal = kept.model_copy(update={"value": _BROKEN * result.is_edited, "order": None})
        elif result and order and (result.is_edited or (result.seal and result.seal.order == order)):
            return result.document
        elif result and result.is_edited:
            raise _refusal(path)
        require_writable(self._folder)
        return Target(path, origin.inputs, seal, found)

    def _earlier(self, origin: Origin, seal: Seal) -> Path | None:
        given = self._folder / origin.path.name
        if given.suffix == ".json" and origin.includes(given) and Result.read(given):
            return given
        stem, doubtful = _stem(origin.name), None
        for path in self._namesakes[stem.lower()]:
            if path.name.lower() in self._used:
                continue
            result = Result.read(path)
            if origin.includes(path):
                is_own: bool | None = result is not None  # an input in another program's JSON is never replaced
            else:
                is_own = origin.made(result, seal, self._folder) if result else None
            if is_own:
                return path
            if is_own is None and path.stem == stem:
                doubtful = path
        if doubtful:
            raise _refusal(doubtful)
        return None

    def _unused(self, origin: Origin) -> Path:
        stem = _stem(origin.name)
        paths = (self._folder / (f"{stem}-{copy}.json" if copy > 1 else f"{stem}.json") for copy in count(1))
        path = next(path for path in paths if path.name.lower() not in self._used and not os.path.lexists(path))
        if path.stem != stem:
            message = f"{origin.path}: {stem}.json is taken, so its result is {path.name}"
            warnings.warn(message, ForestepWarning, stacklevel=2)
        return path


def is_among(path: Path, files: list[Path]) -> bool:
    for file in files:
        with suppress(OSError):
            if path.samefile(file):
                return True
    return False


def _refusal(path: Path) -> OutputError:
    cause = "it holds corrections or is not a result of Forestep's"
    return OutputError(f"{path}: not overwritten, as {cause}; give it as the input, or choose another -o")


def _stem(name: str) -> str:
    return re.sub(r"[^\w .()+-]+", "-", name).strip(" .")[:60] or "document"


def _contents(document: Document) -> str:
    """The same after the file is moved, or saved again by an editor."""
    fields = json.loads(with_paths(document, lambda name: PurePath(name).name).to_json(), parse_int=float)
    fields["inferred"] = {field: stamp for field, stamp in fields.get("inferred", {}).items() if field != _SEAL}
    return fingerprint(fields)
