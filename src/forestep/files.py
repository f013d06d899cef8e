"""Reading text within a limit, and writing files whole or not at all."""

import hashlib
import os
import re
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

from charset_normalizer import from_bytes

from forestep.errors import InputError, OutputError, one_line

if sys.platform != "win32":
    import fcntl

MAX_TEXT_BYTES = 16 * 2**20
_ENCODINGS = ["cp1252", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]


def legible(text: str) -> str:
    """With each byte of a file's name that is not UTF-8 spelt out, so that the text can be stored and shown."""
    return re.sub("[\ud800-\udfff]", lambda stray: f"\\x{ord(stray[0]) & 0xFF:02x}", text)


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
        text = data.decode("utf-8-sig")  # first, since the library takes some sound UTF-8 for Windows-1252
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        text = str(from_bytes(data, cp_isolation=_ENCODINGS, threshold=1.0, enable_fallback=False).best() or "\0")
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


def digest(path: Path) -> str | None:
    """Of the whole content. None for what is missing, unreadable or no file."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    return None


def require_writable(folder: Path) -> None:
    """Asked before long work. It leaves nothing behind, not even the folder."""
    with _writing(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        with tempfile.TemporaryFile(dir=nearest, buffering=0) as probe:
            probe.write(b"\0")


def write_atomically(path: Path, data: str | bytes, *, durable: bool = True) -> None:
    """Readers of `path` see the old content or the new, even if this process dies half-way."""
    with replacing(path, durable=durable) as file:
        file.write(data.encode() if isinstance(data, str) else data)


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole. A `durable` one outlasts a power cut too."""
    with _writing(path), _part_file(path.parent) as (partial, file):
        yield file
        file.flush()
        if durable:
            os.fsync(file.fileno())
        if sys.platform == "win32":  # where an open file cannot be renamed
            file.close()
        partial.replace(path)


@contextmanager
def scratch_folder(folder: Path) -> Iterator[Path]:
    """A hidden folder inside that one, so that what is made there can be moved in at once."""
    with _writing(folder), _part_file(folder) as (partial, _):
        try:
            yield partial.with_suffix(".parts")
        finally:
            shutil.rmtree(partial.with_suffix(".parts"), ignore_errors=True)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"{path}: cannot be written: {one_line(error)}") from error


@contextmanager
def _part_file(folder: Path) -> Iterator[tuple[Path, BinaryIO]]:
    """It is locked while its writer lives, which tells it from one that was abandoned."""
    folder.mkdir(parents=True, exist_ok=True)
    _remove_abandoned_once(folder.absolute())
    while True:
        partial = folder / f".forestep-{secrets.token_hex(6)}.part"
        try:
            with partial.open("xb") as file:
                if sys.platform != "win32":
                    with suppress(OSError):  # a file system without locks, where nothing counts as abandoned
                        fcntl.flock(file, fcntl.LOCK_EX)
                if partial.exists():  # else it was removed in the moment before the lock
                    yield partial, file
                    return
        finally:
            partial.unlink(missing_ok=True)


def remove_abandoned(folder: Path) -> None:
    """What killed writers have left there."""
    for found in folder.glob(f".forestep-{'[0-9a-f]' * 12}.part*"):
        partial = found.with_suffix(".part")
        with suppress(OSError):
            with suppress(FileNotFoundError):
                if sys.platform == "win32":  # where an open file cannot be deleted
                    partial.unlink()
                else:
                    with partial.open("r+b") as file:
                        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                        partial.unlink()
            shutil.rmtree(found.with_suffix(".parts"))


# A folder may be too large to list for every file that is written to it.
_remove_abandoned_once = lru_cache(1024)(remove_abandoned)
