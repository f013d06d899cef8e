"""Any one input as a document."""

import warnings
from pathlib import Path

from forestep.document import Document, Narration, Video
from forestep.errors import ForestepWarning, InputError
from forestep.files import require_file
from forestep.provenance import clear, fill, is_given
from forestep.readers import documents, images, recipes, subtitles, video


def is_film(path: Path) -> bool:
    return path.suffix.lower() in video.SUFFIXES


def companions(film: Path) -> list[Path]:
    """The files beside a film that are read with it."""
    return [path for path in (subtitles.beside(film), film.with_suffix(".info.json")) if path and path.is_file()]


def read_input(path: Path, steps: Path | None = None) -> Document:
    """A film takes its steps from `steps`, or else from the subtitles beside it. With neither, they are to be found."""
    require_file(path)
    if not is_film(path):
        if steps is not None:
            raise InputError(f"{path}: steps can be given only with a film, and this is not one")
        return _read_steps(path)
    video.Film(path).close()  # a broken film is the first thing to report
    captions = subtitles.beside(path)
    source = steps or captions
    document = _read_steps(source) if source else _unsettled(Document(steps=[]))
    if "id" not in document.model_fields_set or source is None or source.suffix.lower() != ".json":
        document.id = path.stem
    document.video = Video(path=str(path.absolute()), **(document.video.model_extra or {} if document.video else {}))
    is_untimed = any(step.start is None and step.end is None for step in document.steps)
    if captions and is_untimed and not is_given(document, "narration"):
        _hear_captions(document, captions)
    return document


def _unsettled(document: Document) -> Document:
    """Its steps only stand in, until the `transcribe` stage has found the real ones."""
    fill(document, "steps", document.steps, "reader", "")
    return document


def _hear_captions(document: Document, captions: Path) -> None:
    """They tell when each step is said, sooner and better than Whisper would."""
    try:
        words = subtitles.spoken_words(subtitles.read_subtitles(captions)["steps"])
    except InputError as error:
        warnings.warn(f"{error}; they are not used", ForestepWarning, stacklevel=2)
        return
    clear(document, "narration")
    document.narration = Narration.model_validate({"words": words})


def _read_steps(path: Path) -> Document:
    suffix = path.suffix.lower()
    require_file(path)
    if suffix == ".json":
        return documents.read_document(path)
    if documents.is_batch(path):
        raise InputError(f"{path}: this is a batch, and one document is wanted here")
    if suffix in subtitles.SUFFIXES:
        fields = subtitles.read_subtitles(path)
    elif suffix in recipes.SUFFIXES:
        fields = recipes.read_recipe(path)
    elif suffix in images.SUFFIXES:
        raise InputError(f"{path}: a photo alone has no steps; show it under its step in a Markdown or JSON guide")
    else:
        kinds = "a film, subtitles (.vtt, .srt), a recipe (.md, .txt) or a document (.json, .jsonl)"
        raise InputError(f"{path}: Forestep does not read {suffix} files; give {kinds}")
    document = documents.validate({"id": path.stem} | fields, str(path), path.parent)
    return _unsettled(document) if document.narration else document
