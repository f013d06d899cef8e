"""The cues of WebVTT, SRT and ASS files, and of a track inside a video."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import av
import pysubs2
import webvtt

from forestep.errors import InputError, one_line
from forestep.files import read_text
from forestep.readers.containers import open_container, packets
from forestep.readers.video import VideoReader

SUFFIXES = (".vtt", ".srt", ".ass", ".ssa")
MAX_CUES = 50_000
MAX_LINE_CHARACTERS = 20_000
_TIME = r"(?:\d{1,2}:)?[0-5]?\d:[0-5]\d[.,]\d{1,3}"
_TIMING = re.compile(rf"\s*{_TIME}\s*-->\s*{_TIME}(?!\d)")
_WORD_TIME = re.compile(rf"<{_TIME}>")
# Anything else in angle brackets is somebody's text.
_TAG = re.compile(rf"</?(?:[cibuvs]|em|strong|lang|font|span|ruby|rt)(?:[ .][^<>]{{0,200}})?>|<{_TIME}>", re.IGNORECASE)
_STYLING = re.compile(r"\{\\[^{}]{0,200}\}")
_TEXT_CODECS = {"subrip", "srt", "ass", "ssa", "mov_text", "webvtt", "text"}


class Cue(NamedTuple):
    start: float
    end: float
    text: str
    has_word_times: bool = False


def _cue(start: float, end: float, marked_up: str) -> Cue:
    return Cue(start, end, _STYLING.sub("", _TAG.sub("", marked_up)), bool(_WORD_TIME.search(marked_up)))


def read_cues(path: Path) -> list[Cue]:
    text = read_text(path).strip()
    if text.count("\n") > 6 * MAX_CUES or text.count("-->") > MAX_CUES:
        raise InputError(f"{path}: past the limit of {MAX_CUES:,} cues")
    if max(map(len, text.split("\n"))) > MAX_LINE_CHARACTERS:
        raise InputError(f"{path}: past the limit of {MAX_LINE_CHARACTERS:,} characters a line")
    if path.suffix.lower() in (".ass", ".ssa"):
        return _ass_cues(text, path)
    # Automatic captions may open with a line of one space, which does not end the cue.
    text = re.sub(r"(-->.{0,200}\n) +\n(?=.+(?:\n(?!.*-->)|$))", r"\1", text)
    lines = [line.rstrip() for line in text.split("\n")]
    timings = 0
    for number, line in enumerate(lines, 1):
        # The library passes over a cue that it cannot read, and a lost step would go unnoticed.
        if "-->" in line and re.match(r"\s*-?\d+:", line):
            if not _TIMING.match(line):
                raise InputError(f"{path}: the cue's times cannot be read, near line {number}: {line[:60]!r}")
            timings += 1
    if not timings:
        raise InputError(f"{path}: not subtitles: it has no line such as 00:00:01.000 --> 00:00:04.000")
    return _webvtt_cues(lines if path.suffix.lower() == ".vtt" else _without_counters(lines))


def _without_counters(lines: list[str]) -> list[str]:
    """What is left of SRT is WebVTT. A number counts only just above a cue's times: anywhere else, it is text."""
    is_timing = [bool(_TIMING.match(line)) for line in lines]
    counters = {at - 1 for at in range(1, len(lines)) if is_timing[at] and lines[at - 1].strip().isdecimal()}
    return [line for at, line in enumerate(lines) if line and (at not in counters or (at and is_timing[at - 1]))]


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
    return [_cue(_seconds(caption.start_time), _seconds(caption.end_time), caption.raw_text) for caption in captions]


def _seconds(stamp: Any) -> float:
    return round(stamp.hours * 3600 + stamp.minutes * 60 + stamp.seconds + stamp.milliseconds / 1000, 3)


def _ass_cues(text: str, path: Path) -> list[Cue]:
    try:
        events = pysubs2.SSAFile.from_string(text, format_="ass")
    except (pysubs2.exceptions.Pysubs2Error, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: the subtitles cannot be read: {one_line(error)}") from error
    return [_cue(event.start / 1000, event.end / 1000, event.plaintext) for event in events if event.is_text]


def cues_inside(path: Path) -> list[Cue]:
    """Those of a video's English track of text, or else of one that names no language."""
    with VideoReader(path) as video, open_container(path) as container:
        tracks = [
            track
            for track in container.streams.subtitles
            if track.codec_context and track.codec_context.name in _TEXT_CODECS
            if not track.disposition & av.stream.Disposition.forced  # that has only the foreign lines
        ]
        english = [track for track in tracks if re.match(r"eng?\b", track.language or "")]
        chosen = [*english, *(track for track in tracks if track.language in (None, "und"))][:1]
        cues: list[Cue] = []
        for packet in packets(container, chosen) if chosen else ():
            if len(cues) > MAX_CUES:
                raise InputError(f"{path}: its subtitles are past the limit of {MAX_CUES:,} cues")
            if packet.pts is not None:
                start, length = (float(ticks * packet.time_base) for ticks in (packet.pts, packet.duration or 0))
                start, end = (round(max(0.0, time - video.origin), 3) for time in (start, start + length))
                cues.append(_cue(start, end, _words_of(packet)))
        return cues


def _words_of(packet: Any) -> str:
    """FFmpeg gives every kind of text track as lines of ASS."""
    try:
        lines = [subtitle.ass.decode(errors="replace").split(",", 8)[-1] for subtitle in packet.decode()]
    except av.FFmpegError:
        return ""
    return pysubs2.SSAEvent(text="\\N".join(lines)[:MAX_LINE_CHARACTERS]).plaintext
