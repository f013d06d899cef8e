"""The words that a video's speaker is likely to say, from what is written about it and in it."""

import re

from forestep.document import Document
from forestep.provenance import is_given

_WORD = re.compile(r"[^\W\d_]{4,20}")
_ADDRESS = re.compile(r"\S*[/@#]\S*")
_MOST = 100


def hints_for(document: Document) -> list[str]:
    """The likeliest first. There are no numbers among them, so an amount can only have been heard."""
    title = document.title if is_given(document, "title") else None
    listed = document.ingredients if is_given(document, "ingredients") else None
    shown = [item.text for item in document.screen_text or []]
    hints: list[str] = []
    for texts in ([title or ""], listed or [], shown, [(document.description or "")[:1000]]):
        words = _WORD.findall(_ADDRESS.sub(" ", " ".join(texts)).lower())
        hints += sorted(words, key=len, reverse=True)  # where few fit, the long words are the rare ones
    return list(dict.fromkeys(hints))[:_MOST]
