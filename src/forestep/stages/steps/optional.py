"""Keeps a food optional where the video calls it so, which the writer tends to leave out."""

import re

from forestep.stages.steps.source import Source
from forestep.text.words import sentences

_OFFERED = r"(?<!not )\boptional(?:ly)?\b|\bif (?:you|you'd) (?:like|want|wish|prefer|fancy)(?=[,.!\]]|$)|\bif desired"
_MARKED = re.compile(r"\b(?:if|optional(?:ly)?|or|not)\b", re.IGNORECASE)


def with_options(commands: str, said: str) -> str:
    """Only a command whose every food was offered, since it is the whole command that is made optional."""
    parts = re.split(r"(?<=[.!?\]]) | (?=\[)|, (?!if |optional)| and then ", said.lower())
    offered = Source(" ".join(part for part in parts if re.search(_OFFERED, part)))
    found = []
    for command in sentences(commands):
        foods = Source(command).foods()
        is_offered = foods and all(map(offered.has, foods)) and not _MARKED.search(command)
        found.append(f"{command.removesuffix('.')}, if you like." if is_offered else command)
    return " ".join(found)
