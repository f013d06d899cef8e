"""Finds the subtitles that belong to a video, by the names that downloaders and media servers give them."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from forestep.readers import cues, video
from forestep.readers.languages import english_rank

_FOLDERS = ("subs", "subtitles", "captions")
_FLAGS = {"default", "sdh", "cc", "auto", "orig", "full", "transcript", "captions", "subs", "subtitles", "whisper"}
# These have only some of the lines.
_PARTIAL = {"forced", "foreign", "signs", "commentary", "chapters"}


def subtitles_beside(path: Path) -> list[Path]:
    """Best first: `video.vtt`, then English ones such as `video.en-US.sdh.srt` and `Subs/video/2_English.srt`."""
    stem, neighbours = _plain(path.stem), _listed(path.parent)
    others = [_plain(other.stem) for other in neighbours if other.suffix.lower() in video.SUFFIXES]
    longer = [other for other in others if other != stem and other.startswith(stem)]
    ranked = []
    for depth, file, name in _candidates(neighbours, stem):
        if file.suffix.lower() in cues.SUFFIXES and name.startswith(stem):
            is_anothers = any(name == other or name.startswith(f"{other}.") for other in longer)
            rank = _rank(name[len(stem) :].removeprefix(path.suffix.lower()))
            if rank is not None and not is_anothers and file.is_file():
                ranked.append((rank, depth, len(name), cues.SUFFIXES.index(file.suffix.lower()), file))
    return [file for *_, file in sorted(ranked)]


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower()


def _listed(folder: Path) -> list[Path]:
    with suppress(OSError):
        return list(folder.iterdir())
    return []


def _candidates(neighbours: list[Path], stem: str) -> Iterator[tuple[int, Path, str]]:
    """Each with its depth, and the name that it would have beside the video."""
    for path in neighbours:
        yield 0, path, _plain(path.stem)
        for inner in _listed(path) if path.name.lower() in _FOLDERS else ():
            yield 1, inner, _plain(inner.stem)
            for own in _listed(inner) if _plain(inner.name) == stem else ():
                yield 2, own, f"{stem}.{_plain(own.stem).lstrip('0123456789_')}"


def _rank(ending: str) -> int | None:
    """From what stands between the video's name and the suffix. None for another language, or another video."""
    if not ending:
        return 0
    if not ending.startswith(
        "."
    ):  # "video_en", "video (English)"; but "video 2" and "video english muffins" are others
        return 1 if re.fullmatch(r"[ _-]+[(\[]?(?:en|eng|english)(?:[-_]\w\w| ?\([\w -]+\))?[)\]]?", ending) else None
    parts = [part for part in ending[1:].split(".") if part not in _FLAGS]
    if _PARTIAL.intersection(re.findall(r"\w+", ending)):
        return None
    ranks = [english_rank(part) for part in parts]
    if 0 in ranks:
        return None if any(re.fullmatch(r"(?:part|cd|ep|v)? ?\d+", part) for part in parts[: ranks.index(0)]) else 1
    return None if 2 in ranks else 2
