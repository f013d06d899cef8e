"""Many documents, for training: from files, from folders of them, or from a paper's own release."""

import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

from forestep.document import Document, Video
from forestep.errors import ForestepWarning, InputError
from forestep.readers import finding_it, releases
from forestep.readers.documents import is_batch, read_batch
from forestep.readers.inputs import is_video, read_input
from forestep.readers.sidecars import subtitles_beside


def read_dataset(paths: Iterable[Path], videos: Path | None = None, part: releases.Part = "train") -> list[Document]:
    """A document without a video gets the one in `videos` that is named after its id. Bad lines are left out."""
    if videos is not None and not videos.is_dir():
        raise InputError(f"{videos}: no such folder")
    documents = []
    for path in paths:
        found = list(stream_dataset(path, part))
        if not found:
            raise InputError(f"{path}: holds no documents, and no videos with subtitles")
        folder = videos or (path if finding_it.is_release(path) else None)
        files = [video for video in sorted(folder.rglob("*")) if is_video(video)] if folder else []
        # Tasty keeps each video in its recipe's folder, under one name.
        named = {video.parent.name: video for video in files} | {video.stem: video for video in files}
        for document in found:
            if document.video is None and str(document.id) in named:
                document.video = Video(path=str(named[str(document.id)].absolute()))
        documents += found
    return documents


def stream_dataset(path: Path, part: releases.Part = "train") -> Iterator[Document]:
    """One at a time, for data that need not be in memory together."""
    if finding_it.is_release(path):
        yield from finding_it.read_release(path)
    elif release := releases.read_release(path, part):
        yield from release
    elif path.is_dir():
        files = sorted(path.iterdir())
        documents = [
            found
            for file in files
            if is_batch(file) or file.suffix.lower() in (".json", ".md", ".txt")
            if not file.name.endswith((".info.json", ".recipe.json", ".recipe.md"))
            if file.stem.lower() not in ("readme", "license", "licence", "notice")
            for found in stream_dataset(file)
        ]
        described = {Path(document.video.path).resolve() for document in documents if document.video}
        yield from documents
        for file in files:
            if is_video(file) and file.resolve() not in described and subtitles_beside(file):
                yield read_input(file)
    elif is_batch(path):
        for _, result in read_batch(path):
            if isinstance(result, InputError):
                warnings.warn(f"{result}; left out", ForestepWarning, stacklevel=2)
            else:
                yield result
    else:
        yield read_input(path)
