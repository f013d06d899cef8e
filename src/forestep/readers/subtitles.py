"""Subtitles as steps: one for each cue, or for each sentence that runs over several."""

import glob
import html
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from forestep.errors import ForestepWarning, InputError
from forestep.readers.cues import SUFFIXES, Cue, cues_inside, read_cues
from forestep.text.words import DETERMINERS, PREPOSITIONS

# "[Music]", "♪", ">> CHEF:", and a whole cue in brackets, unless it is like "(Fold in the flour)".
_NOT_SPEECH = re.compile(r"\[[^][]*\]|[♪♫]|>>+(?: [A-Z][A-Z .]{0,30}:)?|^\((?![A-Z][a-z]+ [^)]*\bthe )[^)]*\)$")
# Talkers say these all the time, and written steps hardly ever.
_PERSONAL = r"i|we|my|me|our|us|let['’]s|gonna|wanna|okay|um|uh|guys|hello|hi|welcome|thanks|today|now|here"
_TALK = re.compile(
    rf"\b(?:({_PERSONAL})|going|ok|so|just|really|actually|yeah|alright|got|kind|because|what|this|like|nice|want|know"
    r"|(?:you|it|that|there|they)['’]\w+)\b",
    re.IGNORECASE,
)
_DANGLING = re.compile(
    r"(?:[,…]|\.\.\.|\b(?:the|an?|and|or|with|to|into|of|for|until|your|some|at|about))$", re.IGNORECASE
)
_ENGLISH = (DETERMINERS | PREPOSITIONS | {"and", "it", "them", "is", "you", "add"}) - {"a", "in", "an", "for", "of"}
_SLOWEST_WORD = 1.0
# No sentence runs on over a longer pause, in seconds, or past this many characters.
_LONGEST_PAUSE, _LONGEST_SENTENCE = 3.0, 400

Fields = dict[str, Any]


def beside(video: Path) -> Path | None:
    """`video.vtt` or the like, or else an English one such as `video.en.vtt`."""
    endings = {path.name[len(video.stem) :].lower(): path for path in video.parent.glob(glob.escape(video.stem) + ".*")}
    english = [ending for ending in endings if re.fullmatch(r"\.(?:en(?:[-_][\w-]+)?|eng|english)\.\w+", ending)]
    ranked = sorted((ending for ending in english if Path("x" + ending).suffix in SUFFIXES), key=lambda e: (len(e), e))
    return next((endings[ending] for ending in (*SUFFIXES, *ranked) if ending in endings), None)


def read_subtitles(path: Path) -> Fields:
    """The fields of a document. Where the cues are somebody talking, and not steps, it has a `narration` too."""
    if fields := _fields(read_cues(path), path):
        return fields
    raise InputError(f"{path}: the subtitles hold no cue with any words")


def of_video(video: Path) -> Fields | None:
    """From the subtitles beside it, or else from a track inside it. None where neither has any words."""
    path = beside(video)
    return _fields(read_cues(path), path) if path else _fields(cues_inside(video), video)


def _fields(cues: list[Cue], path: Path) -> Fields | None:
    cues = sorted(cues, key=lambda cue: cue.start)
    fresh = list(_unrolled(cues))
    steps: list[Fields] = []
    for cue in fresh:
        text = " ".join(_NOT_SPEECH.sub(" ", " ".join(html.unescape(cue.text).split())).split())
        if steps and text == steps[-1]["text"] and cue.start < steps[-1]["end"]:  # a shadow, or a second style
            steps[-1]["end"] = max(cue.end, steps[-1]["end"])
        elif text:
            steps.append({"text": text, "start": cue.start, "end": cue.end})
    if not steps:
        return None
    words = [word for step in steps for word in re.findall(r"\w+", step["text"].lower())]
    if len(words) >= 30 and sum(word in _ENGLISH for word in words) < 0.03 * len(words):
        warnings.warn(
            f"{path}: the subtitles do not look like English, so expect errors", ForestepWarning, stacklevel=2
        )
    carried = sum(
        bool(new.text) and len(new.text) < len(old.text.strip()) - 1 for old, new in zip(cues, fresh, strict=True)
    )
    is_automatic = carried >= max(1, len(cues) / 4) or any(cue.has_word_times for cue in cues)
    narration = {"narration": {"words": spoken_words(steps)}} if is_automatic or _is_talk(steps) else {}
    return {"steps": _whole_sentences(steps)} | narration


def _is_talk(cues: list[Fields]) -> bool:
    """Free talk shows in its words. A scripted voice has few of those, but keeps a speaker's pace."""
    texts = [cue["text"] for cue in cues]
    count, marks = sum(len(text.split()) for text in texts), _TALK.findall(" ".join(texts))
    if len(marks) >= max(3, 0.04 * count) and (count >= 40 or sum(map(bool, marks)) >= 2):
        return True
    if count < 50 or count < max(cue["end"] for cue in cues) - cues[0]["start"]:  # under a word a second
        return False
    has_stops = sum(text[-1] in ".!?" for text in texts) >= 0.1 * len(texts)
    is_cut_by_length = not has_stops and sum(bool(_DANGLING.search(text)) for text in texts) >= max(2, 0.1 * len(texts))
    return is_cut_by_length or (sum(map(bool, marks)) >= 2 and len(marks) >= 0.012 * count)


def spoken_words(cues: list[Fields]) -> list[Fields]:
    """A cue's words share its time evenly, at no slower than a speaker's pace."""
    words = []
    for cue, following in zip(cues, [*cues[1:], None], strict=True):
        texts = cue["text"].split()
        end = min(cue["end"], following["start"]) if following else cue["end"]  # automatic cues overlap
        each = min(max(0, end - cue["start"]) / len(texts), _SLOWEST_WORD)
        times = [round(cue["start"] + each * k, 2) for k in range(len(texts) + 1)]
        words += [{"text": text, "start": a, "end": b} for text, (a, b) in zip(texts, pairwise(times), strict=True)]
    return words


def _unrolled(cues: Iterable[Cue]) -> Iterator[Cue]:
    """Automatic captions scroll: a cue opens with the last lines of the one before, or briefly holds only those."""
    before: list[str] = []
    for cue in cues:
        lines = [line.strip() for line in cue.text.split("\n") if line.strip()]
        most = min(3, len(lines) - (cue.end - cue.start >= 0.05))
        carried = next((count for count in range(most, 0, -1) if lines[:count] == before[-count:]), 0)
        yield cue._replace(text="\n".join(lines[carried:]) if carried else cue.text.strip())
        before = lines


def _whole_sentences(steps: list[Fields]) -> list[Fields]:
    joined: list[Fields] = []
    for step in steps:
        if joined and _runs_on(joined[-1], step):
            opening, rest = joined[-1]["text"].rstrip(".… "), step["text"].lstrip(".… ")
            joined[-1] = joined[-1] | {"text": f"{opening} {rest}", "end": max(step["end"], joined[-1]["end"])}
        else:
            joined.append(step)
    return joined


def _runs_on(first: Fields, second: Fields) -> bool:
    """Without capitals or full stops, each cue is a step, unless it ends on a word that cannot end one."""
    text, following = first["text"], second["text"].lstrip(".… ")
    if second["start"] - first["end"] > _LONGEST_PAUSE or len(text) > _LONGEST_SENTENCE or not following:
        return False
    if text.endswith(("...", "…")):
        return not following[0].isupper()
    is_open = text[-1].isalnum() and not text.isdecimal() and not following[0].isupper() and following[0].isalnum()
    has_capital = text[0].isupper() and not re.match(r"I\b", text)
    return bool(_DANGLING.search(text)) or (is_open and (has_capital or following.endswith(".")))
