"""The files that -o asks for."""

import re
from pathlib import Path

from forestep.document import Document
from forestep.errors import InputError, OutputError, one_line
from forestep.files import write_atomically
from forestep.provenance import Stamped, fingerprint, is_given
from forestep.readers.documents import read_document


class OutputFolder:
    def __init__(self, folder: Path) -> None:
        if not next(path for path in (folder, *folder.absolute().parents) if path.exists()).is_dir():
            raise OutputError(f"{folder}: not a folder; -o names the folder for the results")
        self._folder = folder
        self._used: set[str] = set()

    def claim(self, name: str, inputs: list[Path]) -> Path:
        """The path for a result, asked for before the work is done. An earlier result there may be replaced, but a
        person's file or corrections may not, unless that file is what is being read."""
        stem = base = re.sub(r"[^\w .()+-]+", "-", name).strip(" .")[:60] or "document"
        copies = 1
        while stem.lower() in self._used:
            copies += 1
            stem = f"{base}-{copies}"
        self._used.add(stem.lower())
        path = self._folder / f"{stem}.json"
        try:
            is_free = not path.exists() or any(path.samefile(source) for source in inputs if source.exists())
        except OSError as error:
            raise OutputError(f"{path}: cannot be written: {one_line(error)}") from error
        if not is_free and (reason := _worth_keeping(path)):
            raise OutputError(f"{path}: not overwritten, as it {reason}; give it as the input, or choose another -o")
        return path


def write_result(document: Document, path: Path, report: str | None) -> list[Path]:
    """The report is made before anything is written, so a picture that cannot be read leaves no half of a result."""
    document.save(path)
    if report is None:
        return [path]
    write_atomically(path.with_suffix(".html"), report)
    return [path, path.with_suffix(".html")]


def _worth_keeping(path: Path) -> str | None:
    try:
        document = read_document(path)
    except InputError:
        return "is not a result of Forestep's"
    records: list[Stamped] = [document, *document.steps, *document.actions, *document.entities]
    stamps = [(record, field) for record in records for field in record.inferred if field in type(record).model_fields]
    if not stamps:
        return "is not a result of Forestep's"
    retyped = any(
        "actions" in step.inferred and step.inferred["actions"].basis != fingerprint(step.text)
        for step in document.steps
    )
    return "holds corrections" if retyped or any(is_given(record, field) for record, field in stamps) else None
