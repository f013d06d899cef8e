"""Any one input as a document."""

import re
from pathlib import Path
from typing import Any

from forestep.document import Document, Narration, Video
from forestep.errors import InputError, warn
from forestep.files import read_text, require_file
from forestep.provenance import clear, fill, is_given, is_inferred
from forestep.readers import cues, documents, downloads, images, recipes, subtitles, video, web_recipes
from forestep.readers.sidecars import subtitles_beside


def is_video(path: Path) -> bool:
    return path.suffix.lower() in video.SUFFIXES


def companions(video: Path) -> list[Path]:
    """The files beside a video that are read with it."""
    return [path for path in (*subtitles_beside(video), downloads.beside(video)) if path]


def read_input(path: Path, steps: Path | Document | None = None) -> Document:
    """A video takes its steps from `steps`, or else from its subtitles. With neither, they are still to be found."""
    require_file(path)
    if not is_video(path):
        if steps is not None:
            raise InputError(f"{path}: steps can be given only with a video, and this is not one")
        return _read_steps(path)
    video.VideoReader(path).close()  # a broken video is the first thing to report
    if steps:
        document = steps if isinstance(steps, Document) else _read_steps(steps)
        _hear_subtitles(document, path)
    else:
        found = subtitles.of_video(path)
        document = _from_fields(*found) if found else _unsettled(Document(steps=[]))
    is_named = isinstance(steps, Document) or (steps is not None and steps.suffix.lower() == ".json")
    if not (is_named and "id" in document.model_fields_set):
        document.id = path.stem
    document.video = Video(path=str(path.absolute()), **(document.video.model_extra or {} if document.video else {}))
    downloads.add_details(document, path)
    if is_inferred(document, "steps") and not document.steps:
        document.steps = downloads.makers_steps(document)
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
        if found := subtitles.of_video(video):
            fields, _ = found
            spoken = fields.get("narration") or {"words": subtitles.spoken_words(fields["steps"])}
            clear(document, "narration")
            document.narration = Narration.model_validate(spoken)
    except InputError as error:
        warn(f"{error}; they are not used")


def _read_steps(path: Path) -> Document:
    suffix = path.suffix.lower()
    require_file(path)
    if documents.is_batch(path):
        raise InputError(f"{path}: this is a batch, and one document is wanted here")
    if path.name.lower().endswith(downloads.ENDING):
        raise InputError(f"{path}: this only describes a video; give the video, and it is read too")
    if suffix in (".json", ".jsonld", ".melarecipe"):
        value = documents.parse_json(read_text(path, documents.MAX_DOCUMENT_BYTES), str(path))
        heard = cues.cues_in_json(value)
        fields = subtitles.read_subtitles(path, heard) if heard else web_recipes.from_json(value, path)
        return _from_fields(fields, path) if fields else documents.validate(value, str(path), path.parent)
    if suffix in cues.SUFFIXES:
        return _from_fields(subtitles.read_subtitles(path), path)
    if suffix in recipes.SUFFIXES:
        return _from_fields(_read_any_text(path), path)
    if suffix in web_recipes.SUFFIXES:
        return _from_fields(web_recipes.read_page(path), path)
    if suffix in images.SUFFIXES:
        raise InputError(f"{path}: a photo alone has no steps; show it under its step in a Markdown or JSON guide")
    kinds = "a video, subtitles (.vtt, .srt, .ass), a recipe (.md, .txt, .html) or a document (.json, .jsonl)"
    raise InputError(f"{path}: Forestep does not read {suffix} files; give {kinds}")


def _read_any_text(path: Path) -> dict[str, Any]:
    """Editors and mail programs put .txt on all sorts of things."""
    text = read_text(path, recipes.MAX_RECIPE_BYTES)
    if cues.are_subtitles(text):
        return subtitles.read_subtitles(path)
    if re.match(r"\s*+<(?:!doctype html|html)\b", text, re.IGNORECASE):
        return web_recipes.read_page(path)
    if re.match(r'\s*+(?:\{\\rtf|\[?\s*+\{\s*+")', text):
        cause = "rich text; save it as plain text" if "rtf" in text[:10] else "JSON; give it a name that ends in .json"
        raise InputError(f"{path}: this is {cause}")
    return recipes.read_recipe(text, path)


def _from_fields(fields: dict[str, Any], path: Path) -> Document:
    document = documents.validate({"id": path.stem} | fields, str(path), path.parent)
    return _unsettled(document) if document.narration else document
