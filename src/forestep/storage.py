"""Where the feature cache lives, how large it may grow, and how it is emptied."""

import os
import re
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from forestep.errors import InputError

_USUAL_LIMIT_MB = 2_000
# Nothing else is ever deleted, wherever the folder has been pointed. A ".part" is what a killed writer left.
_OURS = re.compile(r"[0-9a-f]{32}\.safetensors|\.forestep-[0-9a-f]{12}\.part")


def cache_folder() -> Path:
    return Path(os.environ.get("FORESTEP_CACHE") or user_cache_path("forestep") / "features")


def cache_limit() -> int:
    """In bytes. Zero turns the cache off."""
    megabytes = os.environ.get("FORESTEP_CACHE_MB") or str(_USUAL_LIMIT_MB)
    if not megabytes.isdecimal():
        raise InputError(f"FORESTEP_CACHE_MB must be a whole number of megabytes, not {megabytes!r}")
    return int(megabytes) * 10**6


def entries(folder: Path) -> list[tuple[float, int, Path]]:
    """When each was last used, its size and its path, with the latest first."""
    found = []
    for path in folder.glob("[0-9a-f][0-9a-f]/*"):
        with suppress(OSError):  # another process may be pruning too
            if _OURS.fullmatch(path.name):
                status = path.stat()
                found.append((status.st_mtime, status.st_size, path))
    return sorted(found, reverse=True)


def prune(folder: Path, limit: int) -> None:
    for _, size, path in entries(folder):
        limit -= size
        if limit < 0:
            with suppress(OSError):
                path.unlink()
