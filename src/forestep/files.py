"""Reading text within a limit, and writing files whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from forestep.errors import InputError, OutputError, one_line

MAX_TEXT_BYTES = 16 * 2**20


def require_file(path: Path) -> int:
    """The size of a file that must exist and hold something."""
    try:
        size = path.stat().st_size
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {one_line(error)}") from error
    if not path.is_file():
        raise InputError(f"{path}: is a folder or a device, not a file")
    if size == 0:
        raise InputError(f"{path}: the file is empty")
    return size


def decode(data: bytes, where: str) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{where}: not UTF-8 text; if it is text, save it as UTF-8") from None
    if "\0" in text:
        raise InputError(f"{where}: not UTF-8 text; if it is text, save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    if require_file(path) > limit:
        raise InputError(f"{path}: larger than the limit of {limit // 2**20} MiB for a text file")
    try:
        return decode(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"{path}: {one_line(error)}") from error


def write_atomically(path: Path, data: str | bytes, *, durable: bool = True) -> None:
    """Readers of `path` see the old content or the new, even if this process dies half-way."""
    with replacing(path, durable=durable) as file:
        file.write(data.encode() if isinstance(data, str) else data)


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole. A `durable` one outlasts a power cut too."""
    partial = path.with_name(f".forestep-{secrets.token_hex(6)}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("xb") as file:
                yield file
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(f"{path}: cannot be written: {one_line(error)}") from error
