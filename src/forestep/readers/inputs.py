"""Any one input as a document."""

import warnings
from pathlib import Path
from typing import Any

from forestep.document import Document, Narration, Video
from forestep.errors import ForestepWarning, InputError
from forestep.files import read_text, require_file
from forestep.provenance import clear, fill, is_given, is_inferred
from forestep.readers import cues, documents, downloads, images, recipes, subtitles, video, web_recipes


def is_video(path: Path) -> bool:
    return path.suffix.lower() in video.SUFFIXES


def companions(video: Path) -> list[Path]:
    """The files beside a video that are read with it."""
    return [path for path in (subtitles.beside(video), downloads.beside(video)) if path]


def read_input(path: Path, steps: Path | None = None) -> Document:
    """A video takes its steps from `steps`, or else from its subtitles. With neither, they are still to be found."""
    require_file(path)
    if not is_video(path):
        if steps is not None:
            raise InputError(f"{path}: steps can be given only with a video, and this is not one")
        return _read_steps(path)
    video.VideoReader(path).close()  # a broken video is the first thing to report
    if steps:
        document = _read_steps(steps)
        _hear_subtitles(document, path)
    else:
        fields = subtitles.of_video(path)
        document = _from_fields(fields, subtitles.beside(path) or path) if fields else _unsettled(Document(steps=[]))
    if "id" not in document.model_fields_set or steps is None or steps.suffix.lower() != ".json":
        document.id = path.stem
    document.video = Video(path=str(path.absolute()), **(document.video.model_extra or {} if document.video else {}))
    downloads.add_details(document, path)
    if is_inferred(document, "steps") and not document.steps:
        document.steps = downloads.chapter_steps(document)
        _unsettled(document)
    return document


def _unsettled(document: Document) -> Document:
    """Its steps only stand in, until the `transcribe` stage has found the real ones."""
    fill(document, "steps", document.steps, "reader", "")
    return document


def _hear_subtitles(document: Document, video: Path) -> None:
    """They tell when each untimed step is said, sooner and better than Whisper would."""
    if is_given(document, "narration") or all((s.start, s.end) != (None, None) for s in document.steps):
        return
    try:
        if fields := subtitles.of_video(video):
            spoken = fields.get("narration") or {"words": subtitles.spoken_words(fields["steps"])}
            clear(document, "narration")
            document.narration = Narration.model_validate(spoken)
    except InputError as error:
        warnings.warn(f"{error}; they are not used", ForestepWarning, stacklevel=2)


def _read_steps(path: Path) -> Document:
    suffix = path.suffix.lower()
    require_file(path)
    if documents.is_batch(path):
        raise InputError(f"{path}: this is a batch, and one document is wanted here")
    if path.name.lower().endswith(downloads.ENDING):
        raise InputError(f"{path}: this only describes a video; give the video, and it is read too")
    if suffix in (".json", ".jsonld"):
        value = documents.parse_json(read_text(path, documents.MAX_DOCUMENT_BYTES), str(path))
        if not web_recipes.is_linked_data(value):
            return documents.validate(value, str(path), path.parent)
        return _from_fields(web_recipes.from_linked_data(value, path), path)
    if suffix in cues.SUFFIXES:
        return _from_fields(subtitles.read_subtitles(path), path)
    if suffix in recipes.SUFFIXES:
        return _from_fields(recipes.read_recipe(path), path)
    if suffix in web_recipes.SUFFIXES:
        return _from_fields(web_recipes.read_page(path), path)
    if suffix in images.SUFFIXES:
        raise InputError(f"{path}: a photo alone has no steps; show it under its step in a Markdown or JSON guide")
    kinds = "a video, subtitles (.vtt, .srt, .ass), a recipe (.md, .txt, .html) or a document (.json, .jsonl)"
    raise InputError(f"{path}: Forestep does not read {suffix} files; give {kinds}")


def _from_fields(fields: dict[str, Any], path: Path) -> Document:
    document = documents.validate({"id": path.stem} | fields, str(path), path.parent)
    return _unsettled(document) if document.narration else document
