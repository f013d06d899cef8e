"""The files that -o asks for."""

import json
import re
import warnings
from dataclasses import dataclass
from pathlib import Path, PurePath

from forestep.document import Document, with_paths
from forestep.errors import ForestepWarning, InputError, OutputError, one_line
from forestep.files import write_atomically
from forestep.provenance import Stamp, fingerprint
from forestep.readers.documents import read_document

# A stamp on the whole of a result. While it matches, the file holds nothing that its input could not give again.
_SEAL = "result"


@dataclass(frozen=True)
class Target:
    path: Path
    source: str | None  # a fingerprint of the input's name; None where the file will hold a person's work

    def write(self, document: Document, report: str | None) -> list[Path]:
        """The report is made before anything is written, so an unreadable picture leaves no half of a result."""
        stamps = {field: stamp for field, stamp in document.inferred.items() if field != _SEAL}
        if self.source:
            stamps[_SEAL] = Stamp(by="forestep", value=_contents(document), basis=self.source)
        document.model_copy(update={"inferred": stamps}).save(self.path)
        if report is None:
            return [self.path]
        write_atomically(self.path.with_suffix(".html"), report)
        return [self.path, self.path.with_suffix(".html")]


class OutputFolder:
    def __init__(self, folder: Path) -> None:
        if not next(path for path in (folder, *folder.absolute().parents) if path.exists()).is_dir():
            raise OutputError(f"{folder}: not a folder; -o names the folder for the results")
        self._folder = folder
        self._used: set[str] = set()

    def claim(self, name: str, inputs: list[Path]) -> Target:
        """The path for a result, asked for before the work is done. An earlier result there may be replaced, but a
        person's file or corrections may not, unless that file is what is being read."""
        stem = base = re.sub(r"[^\w .()+-]+", "-", name).strip(" .")[:60] or "document"
        copies = 1
        while stem.lower() in self._used:
            copies += 1
            stem = f"{base}-{copies}"
        self._used.add(stem.lower())
        path = self._folder / f"{stem}.json"
        source = fingerprint(inputs[0].parent.resolve().name, inputs[0].name)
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
