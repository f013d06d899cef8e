"""Any one input as a document."""

from pathlib import Path

from forestep.document import Document, Video
from forestep.errors import InputError
from forestep.files import require_file
from forestep.readers import documents, images, recipes, subtitles, video


def is_film(path: Path) -> bool:
    return path.suffix.lower() in video.SUFFIXES


def read_input(path: Path, steps: Path | None = None) -> Document:
    """A film takes its steps from `steps`, or else from the subtitles beside it."""
    require_file(path)
    if not is_film(path):
        if steps is not None:
            raise InputError(f"{path}: steps can be given only with a film, and this is not one")
        return _read_steps(path)
    video.Film(path).close()  # a broken film is the first thing to report
    steps = steps or subtitles.beside(path)
    if steps is None:
        raise InputError(f"{path}: no subtitles beside it ({path.stem}.vtt or .srt); give timed steps with --steps")
    document = _read_steps(steps)
    if "id" not in document.model_fields_set or steps.suffix.lower() != ".json":
        document.id = path.stem
    document.video = Video(path=str(path.absolute()), **(document.video.model_extra or {} if document.video else {}))
    return document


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
    return documents.validate({"id": path.stem} | fields, str(path), path.parent)
