"""The recipe in Markdown, to read, print or keep in a notebook. Forestep reads it back."""

import os
import re
from pathlib import Path

from forestep.document import Document
from forestep.files import write_atomically
from forestep.text.card import NO_AMOUNT, Card, has_amount, marked_text, time_in_words


def write_markdown(document: Document, path: str | os.PathLike[str]) -> None:
    """Write the title, the servings, the total time, the ingredients and the steps."""
    write_atomically(Path(path), render_markdown(document))


def render_markdown(document: Document) -> str:
    card = Card.to_export(document)
    listed = [f"- {_plain(line)}" + f" ({NO_AMOUNT})" * (not has_amount(line)) for line in card.ingredients]
    steps = [f"{number}. {_plain(marked_text(step))}" for number, (_, step) in enumerate(card.steps, 1)]
    blocks = [
        f"# {_plain(card.title)}",
        card.servings and f"Makes: {_plain(card.servings)}",
        card.total_time and f"Total time: {time_in_words(card.total_time)}",
        listed and "## Ingredients\n\n" + "\n".join(listed),
        "## Steps\n\n" + "\n".join(steps),
    ]
    return "\n\n".join(block for block in blocks if isinstance(block, str)) + "\n"


def _plain(text: str) -> str:
    """With nothing in it that Markdown would take for markup."""
    text = re.sub(r"[\\`*_\[\]<#~]|&(?=#?\w+;)|^[-+>]", r"\\\g<0>", text)
    return re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", text)
