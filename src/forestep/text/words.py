"""Words and sentences, with their places in the text."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

# Longer runs are cut: the parser has not seen their like, and its cost grows with their square.
MAX_SENTENCE_WORDS = 90

PREPOSITIONS = frozenset(
    "about above across against along alongside among around at atop behind below beneath beside between by for "
    "from in inside into near of off on onto outside over through throughout to toward towards under underneath "
    "until upon using via with within without".split()
)
DETERMINERS = frozenset("a an the some any each every all both this that these those your its their more".split())
PRONOUNS = frozenset({"", "it", "them", "this", "that", "these", "those", "everything", "they", "one", "each", "all"})

_WORD = re.compile(r"\d+(?:[./]\d+)+|\w+(?:['’‐‑-]\w+)*|\S")
_ABBREVIATIONS = frozenset(
    "approx c ca dia doz e eg etc f fl g gal i ie in lb lbs lg med min mins ml no oz pkg pt qt sec secs sm sq st t "
    "tb tbl tbs tbsp tbsps temp tsp tsps vs".split()
)
# These may also end a sentence, so the next word decides.
_MAY_END = frozenset({"c", "etc", "f", "g", "in", "min", "mins", "ml", "sec", "secs", "temp"})


class Word(NamedTuple):
    text: str
    start: int
    end: int


def split_words(text: str) -> list[Word]:
    return [Word(match[0], *match.span()) for match in _WORD.finditer(text)]


def split_sentences(text: str) -> list[list[Word]]:
    words = split_words(text)
    sentences: list[list[Word]] = [[]]
    for index, word in enumerate(words):
        sentences[-1].append(word)
        if index + 1 < len(words) and _ends_sentence(words, index):
            sentences.append([])
    return [sentence for sentence in sentences if sentence]


def _ends_sentence(words: list[Word], index: int) -> bool:
    word, following = words[index], words[index + 1]
    before = words[index - 1].text.lower() if index else ""
    if word.text in ")\"”’'":
        return before in (".", "!", "?") and following.text[0].isupper()
    if word.text not in ".!?" or not (following.text[0].isalnum() or following.start > word.end):
        return False
    if word.text == "." and (before in _ABBREVIATIONS or before.lstrip("0123456789") in _ABBREVIATIONS):
        return before.lstrip("0123456789") in _MAY_END and following.text[0].isupper()
    return following.start > word.end or following.text.istitle()


def sentences(text: str | None) -> list[str]:
    """Each with a capital and a full stop, as the models were trained to read them."""
    text = " ".join((text or "").split())
    found = [text[words[0].start : words[-1].end] for words in split_sentences(text)]
    return [s[0].upper() + (s[1:].lower() if s.isupper() else s[1:]) + "." * s[-1].isalnum() for s in found]


def passages(text: str) -> Iterator[list[Word]]:
    """Sentences, with any that is too long cut before a joining word."""
    for sentence in split_sentences(text):
        while len(sentence) > MAX_SENTENCE_WORDS:
            places = range(MAX_SENTENCE_WORDS, MAX_SENTENCE_WORDS // 2, -1)
            joints = [at for marks in ((";", "then"), ("and", ",")) for at in places if sentence[at].text in marks]
            cut = joints[0] if joints else MAX_SENTENCE_WORDS
            yield sentence[:cut]
            sentence = sentence[cut:]
        yield sentence


@lru_cache(100_000)
def stem(word: str) -> str:
    """A crude root that "slices", "sliced" and "slicing" share."""
    root = word.lower()
    for ending, replacement in (
        ("ies", "i"),
        ("ied", "i"),
        ("ves", "f"),
        ("ing", ""),
        ("ed", ""),
        ("es", ""),
        ("s", ""),
    ):
        if root.endswith(ending) and len(root) - len(ending) >= (2 if replacement else 3) and not root.endswith("ss"):
            root = root[: -len(ending)] + replacement
            break
    root = re.sub(r"(?<=...)e$", "", re.sub(r"y$", "i", root))
    return re.sub(r"v$", "f", re.sub(r"(.)\1$", r"\1", root))


_EMPTY_WORDS = PREPOSITIONS | DETERMINERS | PRONOUNS | {"and", "or", "little", "few", "bit", "up", "out"}


def content_stems(text: str) -> list[str]:
    """The roots of the words that name something, in order."""
    return [stem(word) for word in re.findall(r"[^\W\d_]+", text.lower()) if word not in _EMPTY_WORDS]


def preposition_before(text: str, start: int) -> str | None:
    """The preposition that governs the phrase at `start`, looking past its determiner."""
    for word in reversed(text[max(0, start - 40) : start].lower().split()):
        if word in PREPOSITIONS and word != "about":
            return word
        if word not in DETERMINERS and word != "about":
            break
    return None
