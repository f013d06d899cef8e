"""The pronouns of speech. The models learned from captions and books, which say little but "it" and "them"."""

import re
from collections.abc import Sequence

from forestep.text.words import PREPOSITIONS

_PLAIN = {"this": "it", "that": "it", "these": "them", "those": "them"}
_THE_WHOLE = re.compile(r"(?:the|this|that) (?:whole|entire) (?:thing|lot)")
_STAND_IN = re.compile(r"(?:all (?:of )?)?(it|them|this|that|these|those)(?: guys?| bad boys?| ones?| all)?")
_EVERYTHING = re.compile(
    r"everything(?: else)?(?: all)?|(?:it|them|this|that|these|those) all|all (?:of )?(?:it|them|this|that|these|those)"
    r"|all (?:of )?(?:the |your )?ingredients"
)
# None of these can begin the name of a thing, so "that" before one stands alone.
_AFTER_A_NAME = PREPOSITIONS | frozenset(
    "a an another all and or then but so too again now first well once twice together aside away back up down out "
    "till til overnight nice straight right here there when while if as".split()
)
_BEFORE_A_CLAUSE = frozenset("so such sure ensure check note remember see know mind now".split())
_ALL = re.compile(r" all\b(?! (?:over|a?round|through|the|at|day|night)\b)", re.IGNORECASE)  # not "rub it all over"


def in_plain_words(words: Sequence[str]) -> list[str]:
    """With "it" or "them" for each demonstrative that stands alone: "cook that down", but not "cook that onion"."""
    lower = ["", *(word.lower() for word in words), ".", "."]
    plain = list(words)
    for at, (before, word, following, third) in enumerate(zip(lower, lower[1:], lower[2:], lower[3:], strict=False)):
        is_alone = _ends_a_name(following) or (before == "let" and _ends_a_name(third))  # "let that sit for an hour"
        if word in _PLAIN and is_alone and before not in _BEFORE_A_CLAUSE:
            plain[at] = _PLAIN[word]
    return plain


def _ends_a_name(following: str) -> bool:
    is_adverb = following.endswith("ly") and not following.endswith(("elly", "illy", "ovely", "urly"))
    return following in _AFTER_A_NAME or following in ".,;:!?)" or is_adverb


def plain_pronoun(phrase: str) -> str:
    """ "it" or "them" for a lower-case phrase that only points, such as "the whole thing". Any other is unchanged."""
    if _THE_WHOLE.fullmatch(phrase):
        return "it"
    match = _STAND_IN.fullmatch(phrase)
    return _PLAIN.get(match[1], match[1]) if match else phrase


def means_everything(phrase: str, following: str) -> bool:
    """`following` is the text after the phrase: the entity of "blend it all" is "it"."""
    return bool(_EVERYTHING.fullmatch(phrase.lower() + " all" * bool(_ALL.match(following))))
