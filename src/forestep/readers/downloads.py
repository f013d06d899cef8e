"""What yt-dlp leaves beside a video: `video.info.json`, with its title, description and chapters."""

import re
import warnings
from pathlib import Path
from typing import Any

from forestep.document import Document, Step
from forestep.errors import ForestepWarning, InputError
from forestep.files import read_text
from forestep.readers.blocks import split_blocks
from forestep.readers.documents import parse_json, validate
from forestep.readers.recipes import parse_recipe

ENDING = ".info.json"
_NO_WORK = re.compile(
    r"\W*(?:intro(?:duction)?|outro|welcome|ingredients?|sponsor\w*|ad|credits|end(?:ing| screen)?|bloopers"
    r"|tast(?:e test|ing)|(?:final )?(?:results?|thoughts)|subscribe|untitled chapter \d+)\W*",
    re.IGNORECASE,
)
_PROMOTION = re.compile(r"https?://|www\.|^\W*[#@]\w|^\W*\d+:\d\d\b|\b(?:subscribe|follow me)\b", re.IGNORECASE)


def beside(video: Path) -> Path | None:
    path = video.with_suffix(ENDING)
    return path if path.is_file() else None


def add_details(document: Document, video: Path) -> None:
    """Only those that the document lacks. The video is worth having without them, so a bad file is a warning."""
    if (path := beside(video)) is None:
        return
    try:
        details = validate(_fields(parse_json(read_text(path), str(path)), path), str(path), path.parent)
    except InputError as error:
        warnings.warn(f"{error}; it is not used", ForestepWarning, stacklevel=2)
        return
    for field in ("title", "ingredients", "description", "chapters"):
        if field not in document.model_fields_set and getattr(details, field):
            setattr(document, field, getattr(details, field))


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
    return fields | {"ingredients": _ingredients(description[:20_000], str(path)), "steps": []}


def _ingredients(description: str, where: str) -> list[str]:
    """The list under a line that says so. It ends with the first paragraph that has no amount in it."""
    lines = description.split("\n")
    is_heading = [any(block.section == "ingredients" for block in split_blocks(line, where)) for line in lines]
    if not any(is_heading):
        return []
    kept: list[str] = []
    for paragraph in re.split(r"\n\s*\n", "\n".join(lines[is_heading.index(True) :])):
        own = [line for line in paragraph.split("\n") if not _PROMOTION.search(line)]
        if len(kept) > 1 and not any(character.isnumeric() for character in "".join(own)):
            break
        kept += own
    return parse_recipe("\n".join(kept), where).get("ingredients", [])
