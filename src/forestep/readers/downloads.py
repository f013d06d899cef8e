"""What yt-dlp leaves beside a video: `video.info.json`, with its title, description and chapters."""

import re
from pathlib import Path
from typing import Any

from forestep.document import Document, Step
from forestep.errors import InputError, warn
from forestep.files import read_text
from forestep.readers.documents import parse_json, validate
from forestep.readers.recipes import parse_recipe

ENDING = ".info.json"
_NO_WORK = re.compile(
    r"\W*(?:intro(?:duction)?|outro|welcome|ingredients?|sponsor\w*|ad|credits|end(?:ing| screen)?|bloopers"
    r"|tast(?:e test|ing)|(?:final )?(?:results?|thoughts)|subscribe|untitled chapter \d+)\W*",
    re.IGNORECASE,
)
_LONGEST_DESCRIPTION = 20_000


def beside(video: Path) -> Path | None:
    """`--write-description` leaves the description alone."""
    return next((path for path in map(video.with_suffix, (ENDING, ".description")) if path.is_file()), None)


def add_details(document: Document, video: Path) -> None:
    """Only those that the document lacks. The video is worth having without them, so a bad file is a warning."""
    if (path := beside(video)) is None:
        return
    try:
        text = read_text(path)
        info = parse_json(text, str(path)) if path.suffix == ".json" else {"description": text}
        details = validate(_fields(info, path), str(path), path.parent)
    except InputError as error:
        warn(f"{error}; it is not used")
        return
    for field in ("title", "ingredients", "servings", "total_time", "description", "chapters"):
        if field not in document.model_fields_set and getattr(details, field):
            setattr(document, field, getattr(details, field))


def makers_steps(document: Document) -> list[Step]:
    """The method in the video's description, which has no times, or else its chapters."""
    described = document.description if isinstance(document.description, str) else ""
    written = [Step(text=step["text"]) for step in _recipe_in(described)["steps"] if "text" in step]
    return written if len(written) > 1 else chapter_steps(document)


def chapter_steps(document: Document) -> list[Step]:
    chapters = [c for c in document.chapters or [] if c.title.strip() and not _NO_WORK.fullmatch(c.title)]
    return [
        Step(text=chapter.title[:500], start=chapter.start, end=max(chapter.start, chapter.end)) for chapter in chapters
    ]


def _fields(info: Any, path: Path) -> dict[str, Any]:
    if not isinstance(info, dict):
        raise InputError(f"{path}: not a JSON object")
    listed = info["chapters"] if isinstance(info.get("chapters"), list) else []
    chapters = [
        {"title": c.get("title") or "", "start": c.get("start_time"), "end": c.get("end_time") or c.get("start_time")}
        for c in listed
        if isinstance(c, dict)
    ]
    description = info["description"] if isinstance(info.get("description"), str) else ""
    fields = {"title": info.get("title"), "description": description, "chapters": chapters}
    return _recipe_in(description) | fields | {"steps": []}


def _recipe_in(description: str) -> dict[str, Any]:
    """Nothing is warned of: most of a description is no recipe, and the document keeps all of it."""
    return parse_recipe(description[:_LONGEST_DESCRIPTION], "the description", is_description=True, warns=False)
