"""Subtitles as steps: one for each cue, or for each sentence that runs over several."""

import math
import re
from itertools import pairwise
from pathlib import Path
from typing import Any

from forestep.document import MAX_STEPS
from forestep.errors import InputError, warn
from forestep.readers.captioning import only_speech, unrolled, without_repeats
from forestep.readers.cues import MAX_CUES, Cue, cues_inside, read_cues
from forestep.readers.sidecars import subtitles_beside
from forestep.text.lines import ends_in_the_air, opens_a_sentence
from forestep.text.words import DETERMINERS, PREPOSITIONS

# Talkers say these all the time, and written steps hardly ever.
_PERSONAL = r"i|we|my|me|our|us|let['’]s|gonna|wanna|okay|um|uh|guys|hello|hi|welcome|thanks|today|now|here"
_TALK = re.compile(
    rf"\b(?:({_PERSONAL})|going|ok|so|just|really|actually|yeah|alright|got|kind|because|what|this|like|nice|want|know"
    r"|(?:you|it|that|there|they)['’]\w+)\b",
    re.IGNORECASE,
)
_ENGLISH = (DETERMINERS | PREPOSITIONS | {"and", "it", "them", "is", "you", "add"}) - {"a", "in", "an", "for", "of"}
_SLOWEST_WORD = 1.0
# No sentence runs on over a longer pause, in seconds, or past this many characters.
_LONGEST_PAUSE, _LONGEST_SENTENCE = 3.0, 400

Fields = dict[str, Any]


def read_subtitles(path: Path, cues: list[Cue] | None = None) -> Fields:
    """The fields of a document. Where the cues are somebody talking, and not steps, it has a `narration` too."""
    if fields := _fields(read_cues(path) if cues is None else cues, path):
        return fields
    raise InputError(f"{path}: the subtitles hold no cue with any words")


def of_video(video: Path) -> tuple[Fields, Path] | None:
    """From the first subtitles beside it that have any words, or else from a track inside it; with their file."""
    for path in subtitles_beside(video):
        if path.stat().st_size and (fields := _fields(read_cues(path), path)):
            return fields, path
    fields = _fields(cues_inside(video), video)
    return (fields, video) if fields else None


def _fields(cues: list[Cue], path: Path) -> Fields | None:
    if len(cues) > MAX_CUES:
        raise InputError(f"{path}: past the limit of {MAX_CUES:,} cues")
    cues = without_repeats(sorted((cue for cue in cues if cue.text.strip()), key=lambda cue: cue.start))
    fresh = list(unrolled(cues))
    lines = [{"text": cue.text, "start": cue.start, "end": cue.end} for cue in only_speech(fresh)]
    if not lines:
        return None
    words = [word for cue in fresh for word in re.findall(r"\w+", cue.text.lower())]
    if len(words) >= 30 and sum(word in _ENGLISH for word in words) < 0.03 * len(words):
        warn(f"{path}: the subtitles do not look like English, so expect errors")
    carried = sum(
        bool(new.text) and len(new.text) < len(old.text.strip()) - 1 for old, new in zip(cues, fresh, strict=True)
    )
    is_automatic = carried >= max(1, len(cues) / 4) or any(cue.has_word_times for cue in cues)
    steps = _whole_sentences(lines)
    if not (is_automatic or len(steps) > MAX_STEPS or _is_talk(lines)):
        return {"steps": steps}
    # These steps only stand in for those that will be found in the narration, so several may share one.
    size = math.ceil(len(steps) / MAX_STEPS)
    groups = [steps[at : at + size] for at in range(0, len(steps), size)]
    steps = [own[0] | {"text": " ".join(step["text"] for step in own), "end": own[-1]["end"]} for own in groups]
    return {"steps": steps, "narration": {"words": spoken_words(lines)}}


def _is_talk(cues: list[Fields]) -> bool:
    """Free talk shows in its words. A scripted voice has few of those, but keeps a speaker's pace."""
    texts = [cue["text"] for cue in cues]
    count, marks = sum(len(text.split()) for text in texts), _TALK.findall(" ".join(texts))
    if len(marks) >= max(3, 0.04 * count) and (count >= 40 or sum(map(bool, marks)) >= 2):
        return True
    if count < 50 or count < max(cue["end"] for cue in cues) - cues[0]["start"]:  # under a word a second
        return False
    has_stops = sum(text[-1] in ".!?" for text in texts) >= 0.1 * len(texts)
    is_cut_by_length = not has_stops and sum(map(ends_in_the_air, texts)) >= max(2, 0.1 * len(texts))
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


def _whole_sentences(steps: list[Fields]) -> list[Fields]:
    joined: list[Fields] = []
    has_stops = sum(step["text"][-1] in ".!?" for step in steps) >= 0.1 * len(steps)
    for step in steps:
        if joined and _runs_on(joined[-1], step, has_stops):
            opening, rest = joined[-1]["text"].rstrip(".… "), step["text"].lstrip(".… ")
            joined[-1] = joined[-1] | {"text": f"{opening} {rest}", "end": max(step["end"], joined[-1]["end"])}
        else:
            joined.append(step)
    return joined


def _runs_on(first: Fields, second: Fields, has_stops: bool) -> bool:
    """Without capitals or full stops, each cue is a step, unless it ends on a word that cannot end one."""
    text, following = first["text"], second["text"].lstrip(".… ")
    if second["start"] - first["end"] > _LONGEST_PAUSE or len(text) > _LONGEST_SENTENCE or not following:
        return False
    if text.endswith(("...", "…")):
        return not following[0].isupper()
    if ends_in_the_air(text):
        return True
    if not (text[-1].isalnum() and following[0].isalnum()) or text.isdecimal():
        return False
    if following[0].isupper():
        return has_stops and not opens_a_sentence(following) and not re.search(r"\d$", text)
    return following.endswith(".") or (text[0].isupper() and not re.match(r"I\b", text))
