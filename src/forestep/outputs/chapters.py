"""WebVTT chapters, one for each timed step."""

import html
import os
from pathlib import Path

from forestep.document import Document
from forestep.errors import InputError
from forestep.files import write_atomically
from forestep.text.card import guess_mark


def write_chapters(document: Document, path: str | os.PathLike[str]) -> None:
    """Each chapter lasts until the next begins, as players want them."""
    write_atomically(Path(path), render_chapters(document))


def render_chapters(document: Document) -> str:
    timed = sorted((step.start, n, step) for n, step in enumerate(document.steps, 1) if step.start is not None)
    if not timed:
        raise InputError("there are no chapters, because no step has a time")
    last = max((document.video and document.video.duration) or 0, timed[-1][2].end or timed[-1][0] + 1)
    ends = [start for start, _, _ in timed[1:]] + [last]
    cues, titles = [], []
    for (start, number, step), end in zip(timed, ends, strict=True):
        titles.append(" ".join((step.text or "").split()) or f"Step {number}")
        titles[-1] += guess_mark(step)
        if end - start >= 0.001:  # steps that start together share a chapter
            cues.append(f"step-{number}\n{_stamp(start)} --> {_stamp(end)}\n{html.escape(' '.join(titles), False)}\n")
            titles = []
    return "\n".join(["WEBVTT\n", *cues])


def _stamp(seconds: float) -> str:
    minutes, thousandths = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{thousandths / 1000:06.3f}"
