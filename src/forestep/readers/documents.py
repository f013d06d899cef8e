"""Documents in JSON, one to a file or one to a line."""

import codecs
import io
import lzma
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from forestep.document import Document, with_paths
from forestep.errors import InputError, one_line
from forestep.files import MAX_TEXT_BYTES, decode, read_text, require_file

# A result is far larger than the text that it came from, and must open again.
MAX_DOCUMENT_BYTES = 8 * MAX_TEXT_BYTES


def is_batch(path: Path) -> bool:
    return path.name.lower().endswith((".jsonl", ".jsonl.xz", ".ndjson"))


def validate(value: Any, where: str, folder: Path) -> Document:
    """A document from plain values, with its paths made absolute from `folder`."""
    if not isinstance(value, dict):
        raise InputError(f'{where}: a document is a JSON object with "steps"; put several in a .jsonl file')
    try:
        document = Document.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in first["loc"]).lstrip(".")
        cause = first["msg"].removeprefix("Value error, ")
        raise InputError(": ".join(filter(None, [where, field, cause[0].lower() + cause[1:]]))) from None
    return with_paths(document, lambda name: str(folder.absolute() / name))


def parse_json(text: str, where: str) -> Any:
    try:
        return from_json(text, allow_inf_nan=False)
    except ValueError as error:
        raise InputError(f"{where}: not valid JSON: {one_line(error)}") from None


def read_document(path: Path) -> Document:
    return validate(parse_json(read_text(path, MAX_DOCUMENT_BYTES), str(path)), str(path), path.parent)


def read_batch(path: Path) -> Iterator[tuple[str, Document | InputError]]:
    """Each line's place and its document, or what is wrong with it. Lines are read as they are asked for."""
    require_file(path)
    try:
        with lzma.open(path) if path.suffix.lower() == ".xz" else path.open("rb") as stored:
            # Latin-1 passes the bytes through, so that any line ending is known, and one bad line spoils no other.
            is_wide = stored.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)  # as PowerShell writes
            file = io.TextIOWrapper(stored, "utf-16" if is_wide else "latin-1", "replace")
            for number, raw in enumerate(iter(lambda: file.readline(MAX_DOCUMENT_BYTES + 1), ""), 1):
                where, line = f"{path}:{number}", raw.encode("utf-8" if is_wide else "latin-1")
                if len(line) > MAX_DOCUMENT_BYTES:
                    raise InputError(f"{where}: longer than the limit of {MAX_DOCUMENT_BYTES // 2**20} MiB for a line")
                if number == 1:
                    decode(line, str(path))  # the wrong kind of file is one error, not one for each line
                try:
                    if text := decode(line, where).strip():
                        yield where, validate(parse_json(text, where), where, path.parent)
                except InputError as error:
                    yield where, error
    except (OSError, EOFError, lzma.LZMAError) as error:
        raise InputError(f"{path}: {one_line(error)}") from error
