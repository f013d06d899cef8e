"""The cues of a file of subtitles, or of a track inside a video."""

import re
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import av
import pysubs2

from forestep.errors import InputError, one_line
from forestep.files import read_text
from forestep.readers.containers import open_container, packets
from forestep.readers.languages import english_rank
from forestep.readers.video import VideoReader

SUFFIXES = (".vtt", ".srt", ".ass", ".ssa", ".sbv", ".ttml", ".dfxp")
MAX_CUES = 50_000
MAX_LINE_CHARACTERS = 20_000
_TIME = r"-?(?:\d{1,3}:)?\d{1,3}:\d{1,2}(?:[.,] ?\d{1,9}|(?<=\d:\d\d:\d\d):\d{3})?"
# As WebVTT and SRT have it, as Whisper prints it in brackets before the words, and as YouTube's SBV has it.
_TIMING = re.compile(
    rf"\s*+(?:\d+\s+)?({_TIME})\s*+[-–—]{{1,3}} ?>\s*+({_TIME})(?:\s.*)?"
    rf"|\s*+\[({_TIME}) -+> ({_TIME})\](?P<words>.*)|(\d+:\d\d:\d\d\.\d+),(\d+:\d\d:\d\d\.\d+)"
)
_STAMPED = re.compile(r"[(\[]?((?:\d{1,2}:)?\d{1,2}:\d\d(?:\.\d{1,3})?)[)\]]?(?:[ \t:–-]+|(?<=\])|$)(.*)")
_NO_CUE = re.compile(r"WEBVTT\b|NOTE(?:\s|$)|(?:STYLE|REGION)$")
_WORD_TIME = re.compile(rf"<{_TIME}>")
# Anything else in angle brackets is somebody's text.
_TAG = re.compile(rf"</?(?:[cibuvs]|em|strong|lang|font|span|ruby|rt)(?:[ .][^<>]{{0,200}})?>|<{_TIME}>", re.IGNORECASE)
_STYLING = re.compile(r"\{(?:\\[^{}]{0,200}|/?[biu]|[yY]:[biu])\}")
_TEXT_CODECS = {"subrip", "srt", "ass", "ssa", "mov_text", "webvtt", "text"}


class Cue(NamedTuple):
    start: float
    end: float
    text: str
    marked_up: str = ""

    @property
    def has_word_times(self) -> bool:
        return bool(_WORD_TIME.search(self.marked_up))


def _cue(start: float, end: float, marked_up: str) -> Cue:
    text = re.sub(r"(?i:<br ?/?>)|\\N", "\n", _STYLING.sub("", _TAG.sub("", marked_up))).replace("\\h", " ")
    return Cue(max(0, start), max(0, start, end), text, marked_up)


def _ass_cue(start: float, end: float, marked_up: str) -> Cue:
    """The library's own way to plain text takes the square of the number of open braces."""
    is_drawing = re.search(r"\\p[1-9]", marked_up)
    text = "" if is_drawing else re.sub(r"\{[^{}]*\}", "", marked_up).replace("\\n", "\n")
    return _cue(start, end, text)._replace(marked_up=marked_up)


def are_subtitles(text: str) -> bool:
    """For a file whose name does not say so."""
    lines = [line.strip() for line in text[:5_000].split("\n") if line.strip()]
    return any(map(_TIMING.fullmatch, lines[:8])) or lines[:1] in (["WEBVTT"], ["[Script Info]"]) or _are_stamped(lines)


def read_cues(path: Path) -> list[Cue]:
    """The format is told from the content, since downloaders often get the suffix wrong."""
    text = read_text(path).replace("\ufeff", "").strip()
    if text.count("\n") > 6 * MAX_CUES or text.count("-->") > MAX_CUES:
        raise InputError(f"{path}: past the limit of {MAX_CUES:,} cues")
    if text.startswith("<") and re.search(r"<(?:\w+:)?tt\b", text[:2_000]):
        return _library_cues(text, "ttml", path)
    lines = [line.rstrip() for line in text.split("\n")]
    if max(map(len, lines)) > MAX_LINE_CHARACTERS:
        raise InputError(f"{path}: past the limit of {MAX_LINE_CHARACTERS:,} characters a line")
    if "[Script Info]" in lines[:5] or "[Events]" in lines:
        return _library_cues(text, "ass", path)
    cues = _timed_cues(lines, path) or _stamped_cues([line.strip() for line in lines if line.strip()])
    if not cues and text and not text.startswith("WEBVTT"):
        raise InputError(f"{path}: not subtitles: it has no line such as 00:00:01.000 --> 00:00:04.000")
    return cues


def _timed_cues(lines: list[str], path: Path) -> list[Cue]:
    """WebVTT, SRT and their kin. The libraries for them pass over whatever is a little out of form, and lose steps."""
    timings = [_TIMING.fullmatch(line) for line in lines]
    for number, (line, timing) in enumerate(zip(lines, timings, strict=True), 1):
        if not timing and "-->" in line and re.match(r"\s*+-?\d++:\d", line):
            raise InputError(f"{path}: the cue's times cannot be read, near line {number}: {line[:60]!r}")
    starts, cues = [(at, timing) for at, timing in enumerate(timings) if timing], []
    is_webvtt = lines[0].startswith("WEBVTT")
    for (at, timing), (after, _) in pairwise([*starts, (len(lines), None)]):
        assert timing
        own = lines[at + 1 : after]
        own = _without_next_name(own, is_webvtt) if after < len(lines) else own
        words, *others = "\n".join([timing["words"] or "", *own]).strip().split("\n\n")
        kept = [part for part in others if not _NO_CUE.match(part.strip().partition("\n")[0])]
        kept = [words] * (bool(own and own[0]) or not _NO_CUE.match(words)) + kept
        start, end = [time for time in timing.groups() if time][:2]
        cues.append(_cue(_seconds(start), _seconds(end), "\n".join(kept)))
    return cues


def _without_next_name(lines: list[str], is_webvtt: bool) -> list[str]:
    """A cue's last line may be the next one's number or name. A number that is all its words is not."""
    filled = [at for at, line in enumerate(lines) if line]
    if not filled or filled == [0]:
        return lines
    last = filled[-1]
    is_set_off, is_next_to_times = not lines[last - 1], last == len(lines) - 1
    if lines[last].strip().isdecimal():
        is_name = is_next_to_times or (is_set_off and len(filled) > 1)
    else:
        is_name = is_webvtt and is_set_off and is_next_to_times and (len(filled) > 1 or " " not in lines[last])
    return lines[:last] if is_name else lines


def _seconds(time: str) -> float:
    clock, _, fraction = re.sub(r"[.,] ?|(?<=\d:\d\d:\d\d):(?=\d{3})", ".", time).partition(".")
    whole = sum(abs(int(part)) * 60**power for power, part in enumerate(reversed(clock.split(":"))))
    # Some tools round 999.5 milliseconds up, and forget to carry.
    return 0.0 if time[0] == "-" else round(whole + (1 if fraction == "1000" else float(f"0.{fraction}0")), 3)


def _are_stamped(lines: list[str]) -> bool:
    """A transcript as video sites show it, with a time before or above each line. A baker's timetable starts later."""
    times = [_seconds(stamp[1]) for line in lines if (stamp := _STAMPED.fullmatch(line))]
    return len(times) >= max(2, 0.45 * len(lines)) and times[0] < 60 and times == sorted(times)


def _stamped_cues(lines: list[str]) -> list[Cue]:
    found: list[tuple[float, list[str]]] = []
    for line in lines if _are_stamped(lines) else ():
        if stamp := _STAMPED.fullmatch(line):
            found.append((_seconds(stamp[1]), [stamp[2]]))
        elif found:
            found[-1][1].append(line)
    ends = [start for start, _ in found[1:] + found[-1:]]
    return [_cue(start, end, "\n".join(words)) for (start, words), end in zip(found, ends, strict=True)]


def _library_cues(text: str, kind: str, path: Path) -> list[Cue]:
    try:
        events = pysubs2.SSAFile.from_string(text, format_=kind)
    except (
        pysubs2.exceptions.Pysubs2Error,
        ValueError,
        TypeError,
        AttributeError,
        SyntaxError,
        RecursionError,
    ) as error:
        raise InputError(f"{path}: the subtitles cannot be read: {one_line(error)}") from error
    return [_ass_cue(event.start / 1000, event.end / 1000, event.text) for event in events if not event.is_comment]


def cues_in_json(value: Any) -> list[Cue] | None:
    """The segments of Whisper, WhisperX or whisper.cpp. None for any other JSON."""
    if not isinstance(value, dict) or "steps" in value:
        return None
    try:
        if "transcription" in value:
            rows = value["transcription"]
            return [_cue(row["offsets"]["from"] / 1000, row["offsets"]["to"] / 1000, row["text"]) for row in rows]
        return [_cue(float(row["start"]), float(row["end"]), row["text"]) for row in value["segments"]]
    except (KeyError, TypeError, ValueError, OverflowError):
        return None


def cues_inside(path: Path) -> list[Cue]:
    """Those of a video's English track of text, or else of one that names no language. Empty tracks are passed over."""
    with VideoReader(path) as video, open_container(path) as container:
        tracks = [
            track
            for track in container.streams.subtitles
            if track.codec_context and track.codec_context.name in _TEXT_CODECS
            if english_rank(track.language or "") < 2 and not _is_side_track(track)
        ]
        tracks.sort(key=lambda track: english_rank(track.language or ""))
        found: dict[int, list[Cue]] = {track.index: [] for track in tracks}
        for packet in packets(container, tracks) if tracks else ():
            if len(cues := found[packet.stream.index]) > MAX_CUES:
                raise InputError(f"{path}: its subtitles are past the limit of {MAX_CUES:,} cues")
            if packet.pts is not None:
                start, length = (float(ticks * packet.time_base) for ticks in (packet.pts, packet.duration or 0))
                start, end = (round(time - video.origin, 3) for time in (start, start + length))
                cues.append(_ass_cue(start, end, _words_of(packet)))
        return next((cues for cues in found.values() if any(cue.text.strip() for cue in cues)), [])


def _is_side_track(track: Any) -> bool:
    """A forced one has only the foreign lines."""
    marked = track.disposition & (av.stream.Disposition.forced | av.stream.Disposition.comment)
    return bool(marked or re.search(r"forced|signs|commentary", track.metadata.get("title", ""), re.IGNORECASE))


def _words_of(packet: Any) -> str:
    """FFmpeg gives every kind of text track as lines of ASS."""
    try:
        lines = [subtitle.ass.decode(errors="replace").split(",", 8)[-1] for subtitle in packet.decode()]
    except av.FFmpegError:
        return ""
    return "\\N".join(lines)[:MAX_LINE_CHARACTERS]
