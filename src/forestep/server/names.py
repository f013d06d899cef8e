"""What a job is called, in the list and in the files that are downloaded from it."""

import re
from textwrap import shorten
from urllib.parse import quote

from forestep.document import Document
from forestep.server.uploads import PASTED, plain_name

# What cameras and people call a file without saying what is in it: IMG_0042, PXL_20260101_1200, video (2).
_NAMELESS = re.compile(r"(?:[A-Z]{1,4}(?=[\W_]*\d)|(?i:recipe|video|untitled))?[\W\d_]*")


def job_name(document: Document) -> str:
    """Its title, or its file's name. Where that says nothing, its first step does."""
    if document.title and document.title.strip():
        return document.title
    name = str(document.id or "")
    opening = shorten(next((step.text for step in document.steps if step.text), ""), 60, placeholder="…").rstrip(".")
    if not (_NAMELESS.fullmatch(name) and opening.strip("…")):
        return name or "Untitled"
    return opening if name in ("", PASTED) else f"{opening} ({name})"


def as_download(name: str, ending: str, *, at_once: bool = True) -> dict[str, str]:
    """The header that has a browser save an answer under a job's name."""
    stem = plain_name(re.sub(r"[/\\]", "-", name).encode()[:150].decode(errors="ignore"))
    plain = re.sub(r"[^ -~]|[%;]", "_", stem)  # for clients, such as curl, that read no other
    names = f"filename=\"{plain}{ending}\"; filename*=UTF-8''{quote(stem + ending)}"
    return {"Content-Disposition": f"{'attachment' if at_once else 'inline'}; {names}"}
