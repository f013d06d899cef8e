"""WebVTT and SRT files. Each cue is a step."""

import glob
import html
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import pysubs2
import webvtt

from forestep.errors import InputError
from forestep.files import read_text

SUFFIXES = (".vtt", ".srt")
_TIME = r"(?:\d{1,2}:)?[0-5]?\d:[0-5]\d[.,]\d{1,3}"
_TIMING = re.compile(rf"\s*{_TIME}\s*-->\s*{_TIME}(?!\d)")
# "[Music]", "♪", ">> CHEF:", and a whole cue in brackets, unless it is like "(Fold in the flour)".
_NOT_SPEECH = re.compile(r"\[[^][]*\]|[♪♫]|>>+(?: [A-Z][A-Z .]{0,30}:)?|^\((?![A-Z][a-z]+ [^)]*\bthe )[^)]*\)$")
_WORD_TIME = re.compile(rf"<{_TIME}>")
# Talkers say these all the time, and written steps hardly ever.
_TALK = re.compile(r"\b(?:i|we|my|our|let['’]s|gonna|wanna|okay|um|uh|guys|you['’]re)\b", re.IGNORECASE)
_SLOWEST_WORD = 1.0

Cue = tuple[float, float, str]


def beside(film: Path) -> Path | None:
    """`film.vtt` or `film.srt`, or else an English one such as `film.en.vtt`."""
    endings = {path.name[len(film.stem) :].lower(): path for path in film.parent.glob(glob.escape(film.stem) + ".*")}
    english = sorted(ending for ending in endings if re.fullmatch(r"\.(?:en(?:[-_]\w+)?|eng)\.(?:vtt|srt)", ending))
    return next((endings[ending] for ending in (*SUFFIXES, *english) if ending in endings), None)


def read_subtitles(path: Path) -> dict[str, Any]:
    """The fields of a document. Where the cues are somebody talking, and not steps, it has a `narration` too."""
    steps: list[dict[str, Any]] = []
    cues = sorted(read_cues(path), key=lambda cue: cue[0])
    for start, end, lines in _unrolled(cues):
        if text := " ".join(_NOT_SPEECH.sub(" ", " ".join(html.unescape(lines).split())).split()):
            steps.append({"text": text, "start": start, "end": end})
    if not steps:
        raise InputError(f"{path}: the subtitles hold no cue with any words")
    lines_of = [[line.strip() for line in text.strip().split("\n")] for _, _, text in cues]
    carried = sum(len(lines) > 1 and lines[0] == before[-1] for before, lines in pairwise(lines_of))
    is_automatic = carried >= max(1, len(cues) / 4) or _WORD_TIME.search(read_text(path))
    is_chatty = len(steps) >= 4 and sum(bool(_TALK.search(step["text"])) for step in steps) >= 0.4 * len(steps)
    return {"steps": steps} | ({"narration": {"words": spoken_words(steps)}} if is_automatic or is_chatty else {})


def spoken_words(cues: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A cue's words share its time evenly, at no slower than a speaker's pace."""
    words = []
    for cue, following in zip(cues, [*cues[1:], None], strict=True):
        texts = cue["text"].split()
        end = min(cue["end"], following["start"]) if following else cue["end"]  # automatic cues overlap
        each = min(max(0, end - cue["start"]) / len(texts), _SLOWEST_WORD)
        times = [round(cue["start"] + each * k, 2) for k in range(len(texts) + 1)]
        words += [{"text": text, "start": a, "end": b} for text, (a, b) in zip(texts, pairwise(times), strict=True)]
    return words


def _unrolled(cues: list[Cue]) -> Iterator[Cue]:
    """Automatic captions scroll: a cue opens with the last line of the one before, or briefly holds only that."""
    last = None
    for start, end, text in cues:
        lines = [line.strip() for line in text.split("\n") if line.strip()]
        is_carried = lines[:1] == [last] and (len(lines) > 1 or end - start < 0.05)
        yield start, end, "\n".join(lines[is_carried:])
        last = lines[-1] if lines else None


def read_cues(path: Path) -> list[Cue]:
    # Automatic captions may open with a line of one space, which does not end the cue.
    text = re.sub(r"(-->.{0,200}\n) +\n(?=.+(?:\n(?!.*-->)|$))", r"\1", read_text(path).strip())
    lines = [line.rstrip() for line in text.split("\n")]
    timings = 0
    for number, line in enumerate(lines, 1):
        # Both libraries pass over a cue that they cannot read, and a lost step would go unnoticed.
        if "-->" in line and re.match(r"\s*-?\d+:", line):
            if not _TIMING.match(line):
                raise InputError(f"{path}: the cue's times cannot be read, near line {number}: {line[:60]!r}")
            timings += 1
    if not timings:
        raise InputError(f"{path}: not subtitles: it has no line such as 00:00:01.000 --> 00:00:04.000")
    return _webvtt_cues(lines) if path.suffix.lower() == ".vtt" else _srt_cues(lines)


def _webvtt_cues(lines: list[str]) -> list[Cue]:
    def tidy(line: str) -> str:
        """The library wants a blank line before each cue, and times in full."""
        if not _TIMING.match(line):
            return line
        times = (re.split(r"[:.,]", time) for time in re.findall(_TIME, line)[:2])
        full = (["0", *parts][-4:] for parts in times)
        return "\n" + " --> ".join(f"{int(h):02}:{int(m):02}:{s}.{part:0<3}" for h, m, s, part in full)

    named = {at - 1 for at, line in enumerate(lines) if at > 1 and _TIMING.match(line) and not lines[at - 2]}
    text = "\n".join(
        ["WEBVTT\n", *(tidy(line) for at, line in enumerate(lines) if at not in named or _TIMING.match(line))]
    )
    captions = webvtt.from_string(text).captions
    return [(_seconds(caption.start_time), _seconds(caption.end_time), caption.text) for caption in captions]


def _seconds(stamp: Any) -> float:
    return round(stamp.hours * 3600 + stamp.minutes * 60 + stamp.seconds + stamp.milliseconds / 1000, 3)


def _srt_cues(lines: list[str]) -> list[Cue]:
    with_hours = (
        re.sub(r"(?<![\d:])(?=\d\d?:\d\d[.,])", "00:", line) if _TIMING.match(line) else line for line in lines
    )
    events = pysubs2.SSAFile.from_string("\n".join(with_hours) + "\n", format_="srt")
    return [(event.start / 1000, event.end / 1000, event.plaintext) for event in events]
