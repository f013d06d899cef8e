"""Turns uploaded files into a document that points at nothing but them."""

import os
import re
import shutil
import unicodedata
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from forestep.document import Document, all_steps
from forestep.errors import ForestepWarning, InputError
from forestep.provenance import clear
from forestep.readers import cues, downloads, images
from forestep.readers.inputs import is_video, read_input

MAX_FILES = 200
# Pasted text is kept as a file with this name.
PASTED = "recipe"


def plain_name(name: str) -> str:
    """The last part of a path, with nothing in it that any file system would object to."""
    last = re.split(r"[/\\]", unicodedata.normalize("NFC", name))[-1]
    tidy = re.sub(r'[\x00-\x1f<>:"|?*]', "-", last).strip(" .")
    return tidy.encode(errors="replace")[-200:].decode(errors="ignore") or "file"


def receive(uploads: Sequence[tuple[str, BinaryIO]], folder: Path) -> Document:
    if not 0 < len(uploads) <= MAX_FILES:
        raise InputError(f"give a video, a recipe or both, in at most {MAX_FILES} files")
    paths = [folder / plain_name(name) for name, _ in uploads]
    if len({path.name.lower() for path in paths}) < len(paths):
        raise InputError("two of the files have the same name")
    video = _only("video", [path for path in paths if is_video(path)])
    captions = _only("file of subtitles", [path for path in paths if path.suffix.lower() in cues.SUFFIXES])
    details = _only("description", [path for path in paths if path.name.lower().endswith(downloads.ENDING)])
    photos = [path for path in paths if path.suffix.lower() in images.SUFFIXES]
    recipe = _only("recipe", [path for path in paths if path not in (video, captions, details, *photos)])
    for path, (_, stream) in zip(paths, uploads, strict=True):
        if video and path in (captions, details):  # under these names, they are read with the video
            path = video.with_suffix(path.suffix.lower() if path == captions else downloads.ENDING)
        with path.open("xb") as file:
            shutil.copyfileobj(stream, file)
            file.flush()
            os.fsync(file.fileno())
    document = read_input(video, recipe) if video else read_input(recipe or captions or paths[0])
    confine(document, video, photos)
    return document


def _only(kind: str, paths: Sequence[Path]) -> Path | None:
    if len(paths) > 1:
        raise InputError(f"give one {kind} at a time, and not both {paths[0].name} and {paths[1].name}")
    return paths[0] if paths else None


def confine(document: Document, video: Path | None, photos: Sequence[Path]) -> None:
    """A path in a client's document only ever names one of its uploads. Any other is dropped, and never opened."""
    known, missing = {photo.name: str(photo) for photo in photos}, list[str]()
    if document.video and video is None:
        missing.append(plain_name(document.video.path))
        clear(document, "video")
    for step in all_steps(document.steps, document.forecast):
        if step.images:
            names = list(map(plain_name, step.images))
            step.images, missing = (
                [known[n] for n in names if n in known],
                missing + [n for n in names if n not in known],
            )
        for entity in step.entities:
            if entity.grounding and entity.grounding.image is not None:
                entity.grounding.image = known.get(plain_name(entity.grounding.image))
                if entity.grounding.image is None:
                    clear(entity, "grounding")
    if missing:
        message = f"left out, as they were not uploaded: {', '.join(list(dict.fromkeys(missing))[:5])}"
        warnings.warn(message, ForestepWarning, stacklevel=2)
