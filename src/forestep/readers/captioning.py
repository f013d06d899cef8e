"""What captioners and speech tools add to the words: speakers, sounds, and the same line shown again."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from unicodedata import normalize

from forestep.readers.cues import Cue
from forestep.text.lines import chances

_MARKS = re.compile(
    r"\[(?!\d)[^][]*\]:?|♪[^♪\n.]*♪|[♪♫🎵🎶\u200b\u200e\u200f\u202a-\u202e]|>>+|^\*[^*]{1,40}\*$", re.MULTILINE
)
_DASH = re.compile(r"(?:^|(?<=[.!?] ))[-–—]{1,2} ?(?!\d)|^[-–—] ")
_LABEL = re.compile(
    r"(?:^|(?<=[.!?] ))([A-Z][\w.'’-]{0,20}(?: [A-Z\d#][\w.'’-]{0,20}){0,2})(?: \([^()]{1,30}\))?: +(?=\D)"
)
_SPEAKER = re.compile(r"speaker|narrat|voice|host\b|chef\b|(?:wo)?man\b|presenter|instructor", re.IGNORECASE)
_BRACKETS = re.compile(r"\(([^()]{1,60})\):?")
_SOUND = re.compile(
    r"\b(?:laugh|chuckl|giggl|sigh|cough|music|sizzl|applau|inaudible|indistinct|whirr|beep|clatter|clears throat)",
    re.I,
)
_ADVICE = re.compile(r"\d|\bthe |^(?:or|about|if|not|see|use|optional|to|for)\b|^\w+ly \w+ed$", re.IGNORECASE)
_CREDIT = re.compile(r"(?:subtitle[sd]|caption(?:s|ed|ing)|transcribed|synced)(?: \w+){0,2} by\b", re.IGNORECASE)


def without_repeats(cues: Iterable[Cue]) -> list[Cue]:
    """A line may be shown anew for each word: to light that word up, or to add it."""
    kept: list[Cue] = []
    before = None
    for cue in cues:
        if before and cue.start - before.end < 1 and _shows_again(before, cue):
            marked_up = kept[-1].marked_up if kept[-1].has_word_times else cue.marked_up
            kept[-1] = Cue(kept[-1].start, max(cue.end, kept[-1].end), cue.text, marked_up)
        else:
            kept.append(cue)
        before = cue
    return kept


def _shows_again(before: Cue, cue: Cue) -> bool:
    old, new = before.text.strip(), cue.text.strip()
    if old.split() == new.split():
        return cue.start < before.end or before.marked_up.strip() != cue.marked_up.strip()
    return before.end - before.start < 1.5 and new.startswith(f"{old} ") and not old.endswith((".", "!", "?"))


def unrolled(cues: Iterable[Cue]) -> Iterator[Cue]:
    """Automatic captions scroll: a cue opens with the last lines of the one before, or briefly holds only those."""
    before: list[str] = []
    for cue in cues:
        lines = [line.strip() for line in cue.text.split("\n") if line.strip()]
        most = min(3, len(lines) - (cue.end - cue.start >= 0.05))
        carried = next((count for count in range(most, 0, -1) if lines[:count] == before[-count:]), 0)
        yield cue._replace(text="\n".join(lines[carried:]) if carried else cue.text.strip())
        before = lines


def only_speech(cues: list[Cue]) -> list[Cue]:
    """Each on one line. Those with no words are left out."""
    texts = [_MARKS.sub(" ", normalize("NFC", html.unescape(cue.text))) for cue in cues]
    split = [[_DASH.sub("", " ".join(line.split())) for line in text.split("\n") if line.strip()] for text in texts]
    labels = Counter(label[1] for lines in split if lines and (label := _LABEL.match(lines[0])))
    # A meeting's transcript names the speaker of every cue.
    named = {name for name in labels if not re.search(r"\d", name)} if labels.total() >= max(2, 0.8 * len(cues)) else ()

    def unlabelled(label: re.Match[str]) -> str:
        is_shouted = label[1].isupper() and not (" " in label[1] and chances(label[1]).step > 0.99)
        return "" if is_shouted or label[1] in named or _SPEAKER.match(label[1]) else label[0]

    spoken = (_BRACKETS.sub(_unless_a_sound, " ".join(_LABEL.sub(unlabelled, line) for line in own)) for own in split)
    found = [cue._replace(text=" ".join(text.split())) for cue, text in zip(cues, spoken, strict=True)]
    return [cue for cue in found if re.search(r"\w", cue.text) and not _CREDIT.match(cue.text)]


def _unless_a_sound(brackets: re.Match[str]) -> str:
    """ "(pan sizzles)" goes, but "(about 2 cups)" and "(Fold in the flour)" stay."""
    before = brackets.string[max(0, brackets.start() - 5) : brackets.start()].rstrip()
    stands_alone = not before or before.endswith((".", "!", "?", ")"))
    is_advice = _ADVICE.search(brackets[1]) and not re.match(r"[a-z]+(?:ing|s) ", brackets[1])
    return " " if (stands_alone or _SOUND.search(brackets[1])) and not is_advice else brackets[0]
