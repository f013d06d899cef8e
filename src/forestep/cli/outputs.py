"""The files that -o asks for."""

import json
import re
import warnings
from dataclasses import dataclass
from pathlib import Path, PurePath

from forestep.document import Document, with_paths
from forestep.errors import ForestepWarning, InputError, OutputError, one_line
from forestep.provenance import Stamp, fingerprint
from forestep.readers.documents import read_document

# A stamp on the whole of a result. While it matches, the file holds nothing that its input could not give again.
_SEAL = "result"


@dataclass(frozen=True)
class Target:
    path: Path
    source: str | None  # a fingerprint of the input's name; None where the file will hold a person's work
    order: str | None = None  # a fingerprint of the input's content and the options, for a later run to skip it by

    def write(self, document: Document) -> None:
        stamps = {field: stamp for field, stamp in document.inferred.items() if field != _SEAL}
        if self.source:
            seal = {"by": "forestep", "value": _contents(document), "basis": self.source, "order": self.order}
            stamps[_SEAL] = Stamp.model_validate({key: value for key, value in seal.items() if value})
        document.model_copy(update={"inferred": stamps}).save(self.path)


def finished_result(path: Path, video: Path, order: str) -> Document | None:
    """The video's result, if it was made with the same order, or a person has since worked on it."""
    try:
        document = read_document(path)
    except InputError:
        return None
    seal = document.inferred.pop(_SEAL, None)
    if seal is None or seal.basis != _name(video):
        is_this_videos = document.video is not None and Path(document.video.path).resolve() == video.resolve()
        return document if seal is None and is_this_videos else None
    is_current = (seal.model_extra or {}).get("order") == order
    return document if is_current or seal.value != _contents(document) else None


def _name(path: Path) -> str:
    return fingerprint(path.parent.resolve().name, path.name)


class OutputFolder:
    def __init__(self, folder: Path) -> None:
        if not next(path for path in (folder, *folder.absolute().parents) if path.exists()).is_dir():
            raise OutputError(f"{folder}: not a folder; -o names the folder for the results")
        self._folder = folder
        self._used: set[str] = set()

    def path_for(self, name: str) -> Path:
        """No two of one run are the same."""
        stem = base = re.sub(r"[^\w .()+-]+", "-", name).strip(" .")[:60] or "document"
        copies = 1
        while stem.lower() in self._used:
            copies += 1
            stem = f"{base}-{copies}"
        self._used.add(stem.lower())
        return self._folder / f"{stem}.json"

    def claim(self, path: Path, inputs: list[Path]) -> Target:
        """Asked for before the work is done. An earlier result there may be replaced, but a person's file or
        corrections may not, unless that file is what is being read."""
        source = _name(inputs[0])
        try:
            if not path.exists():
                return Target(path, source)
            is_input = any(path.samefile(given) for given in inputs if given.exists())
        except OSError as error:
            raise OutputError(f"{path}: cannot be written: {one_line(error)}") from error
        seal = _unbroken_seal(path)
        if is_input:
            return Target(path, seal.basis if seal else None)
        if seal is None:
            cause = "it holds corrections or is not a result of Forestep's"
            raise OutputError(f"{path}: not overwritten, as {cause}; give it as the input, or choose another -o")
        if seal.basis != source:
            warnings.warn(f"{path}: replacing the result of another input", ForestepWarning, stacklevel=2)
        return Target(path, source)


def _unbroken_seal(path: Path) -> Stamp | None:
    try:
        document = read_document(path)
    except InputError:
        return None
    seal = document.inferred.get(_SEAL)
    return seal if seal and seal.value == _contents(document) else None


def _contents(document: Document) -> str:
    """The same after the file is moved, or saved again by an editor."""
    fields = json.loads(with_paths(document, lambda name: PurePath(name).name).to_json(), parse_int=float)
    fields["inferred"] = {field: stamp for field, stamp in fields.get("inferred", {}).items() if field != _SEAL}
    return fingerprint(fields)
