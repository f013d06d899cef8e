"""What a writer is given and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from forestep.progress import Progress

CONTEXT_WORDS = 16


@dataclass(frozen=True)
class Passage:
    """A few clauses of evidence, with the screen's words in [brackets] and a guessed vessel as (picture: pan)."""

    text: str
    before: str = ""
    after: str = ""  # only for the check: a joke is taken back in the next breath
    is_said_once: bool = False  # as in a short video, so it is worth more time
    banned: tuple[str, ...] = ()  # words of an earlier draft that the check refused
    wanted: tuple[str, ...] = ()  # words that it should have, since an earlier draft lacked some


@dataclass
class Draft:
    """Not yet checked against the evidence."""

    commands: str = ""
    ingredients: list[str] = field(default_factory=list)
    dish: str = ""
    serves: str = ""

    @classmethod
    def parse(cls, line: str) -> "Draft":
        """From `commands | ingredient; ingredient | dish: name | serves: number`, of which any part may be empty."""
        commands, *others = (part.strip() for part in line.split("|"))
        named = {key: value.strip() for key, _, value in (part.partition(":") for part in others)}
        listed = others[0] if others and not others[0].startswith(("dish:", "serves:")) else ""
        ingredients = [item.strip() for item in listed.split(";") if item.strip()]
        return cls(commands, ingredients, named.get("dish", ""), named.get("serves", ""))

    @classmethod
    def joined(cls, drafts: Sequence["Draft"]) -> "Draft":
        return cls(
            " ".join(draft.commands for draft in drafts if draft.commands),
            list(dict.fromkeys(item for draft in drafts for item in draft.ingredients)),
            next((draft.dish for draft in drafts if draft.dish), ""),
            next((draft.serves for draft in drafts if draft.serves), ""),
        )

    def __str__(self) -> str:
        named = [f"{key}: {value}" for key, value in (("dish", self.dish), ("serves", self.serves)) if value]
        return " ".join(" | ".join([self.commands, "; ".join(self.ingredients), *named]).rstrip(" |").split())


class Writer(Protocol):
    name: str

    def write(self, passages: Sequence[Passage], progress: Progress) -> list[Draft]: ...
