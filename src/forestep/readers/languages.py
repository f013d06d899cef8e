"""The language of a track, or of a file of subtitles, from the tag that it carries."""

import re


def english_rank(tag: str) -> int:
    """0 for English, as in "en-GB", "eng" or "English (auto)"; 1 where none is named; 2 for any other."""
    if re.match(r"(?:en|eng|english)(?![a-z])", tag, re.IGNORECASE):
        return 0
    return 1 if tag.lower() in ("", "und", "unk", "unknown", "mul") else 2
