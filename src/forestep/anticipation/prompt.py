"""A procedure as recipe-lm reads it: `<bos> <title> Omelette <item> eggs <step> Crack the eggs. <seen> <step>`."""

from collections.abc import Sequence
from pathlib import Path

from tokenizers import Tokenizer

from forestep.language.ingredients import ingredient_name
from forestep.language.words import split_sentences

PAD, BOS, TITLE, ITEM, STEP, SEEN, END = range(7)
_LONGEST_HEAD = 200


class Prompter:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.encode_special_tokens = True  # a user's "<end>" is text

    def prompt(
        self, title: str | None, ingredients: Sequence[str], steps: Sequence[str | None], room: int
    ) -> list[int]:
        """At most `room` tokens, ending where the next step's words begin. The oldest steps give way first."""
        head = [BOS, TITLE, *self._encode(title)[:24]] if title else [BOS]
        for line in ingredients:
            item = [ITEM, *self._encode(ingredient_name(line))[:16]]
            if len(item) > 1 and len(head) + len(item) <= _LONGEST_HEAD:
                head += item
        body = [STEP]
        for piece in (piece for text in reversed(steps) for piece in reversed(self._pieces(text))):
            left = room - len(head) - len(body)
            if len(piece) > left:
                body = piece[:left] + body if len(body) == 1 else body
                break
            body = piece + body
        return head + body

    def _pieces(self, text: str | None) -> list[list[int]]:
        """The model learnt from one tidy sentence a step, so captions and paragraphs are shown to it as such."""
        text = " ".join((text or "").split())
        sentences = [text[words[0].start : words[-1].end] for words in split_sentences(text)]
        tidy = [s[0].upper() + (s[1:].lower() if s.isupper() else s[1:]) + "." * s[-1].isalnum() for s in sentences]
        return [[STEP, *self._encode(sentence)] for sentence in tidy] or [[SEEN]]

    def _encode(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False).ids

    def decode(self, tokens: list[int]) -> str:
        return self._tokenizer.decode(tokens).strip()
