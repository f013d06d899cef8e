"""A procedure as recipe-lm reads it: `<bos> <title> Omelette <item> eggs <step> Crack the eggs. <seen> <step>`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from tokenizers import Tokenizer

from forestep.text.ingredients import ingredient_name
from forestep.text.words import sentences
from forestep.vision.word_evidence import WordEvidence

MARKERS = ("<pad>", "<bos>", "<title>", "<item>", "<step>", "<seen>", "<end>")
PAD, BOS, TITLE, ITEM, STEP, SEEN, END = range(len(MARKERS))
LONGEST_HEAD = 200

Tokens = list[int]
# One sentence, or what a step's pictures show, or None for a step that is only known to have happened.
Piece = Tokens | WordEvidence | None


@dataclass
class Prompt:
    tokens: Tokens
    head: int = 0  # how many tokens come before the first step
    listed: list[tuple[int, int]] = field(default_factory=list)  # each token of the list, with its ingredient's index
    seen_steps: dict[int, WordEvidence] = field(default_factory=dict)  # by the position of their <seen>
    own_voice: bool = True  # false for background text, whose wording the model is not to imitate


def assemble(title: Tokens, items: Sequence[Tokens], pieces: Sequence[Piece], room: int) -> Prompt:
    """At most `room` tokens. The oldest steps give way first."""
    prompt = Prompt([BOS, TITLE, *title] if title else [BOS])
    for index, item in enumerate(items):
        if item and len(prompt.tokens) + 1 + len(item) <= LONGEST_HEAD:
            prompt.tokens += [ITEM, *item]
            prompt.listed += [(token, index) for token in item]
    prompt.head = len(prompt.tokens)
    first, left = len(pieces), room - prompt.head
    while first and (size := 1 + len(piece) if isinstance(piece := pieces[first - 1], list) else 1) <= left:
        first, left = first - 1, left - size
    for piece in pieces[first:] or pieces[-1:]:
        if isinstance(piece, WordEvidence):
            prompt.seen_steps[len(prompt.tokens)] = piece
        prompt.tokens += [STEP, *piece] if isinstance(piece, list) else [SEEN]
    del prompt.tokens[room:]
    return prompt


@lru_cache(100_000)
def item_name(line: str) -> str:
    return ingredient_name(line).lower()


class Prompter:
    def __init__(self, tokenizer: str) -> None:
        """`tokenizer` is its JSON."""
        self._tokenizer = Tokenizer.from_str(tokenizer)
        self._tokenizer.encode_special_tokens = True  # a user's "<end>" is text

    def prompt(
        self, title: str | None, ingredients: Sequence[str], steps: Sequence[str | WordEvidence | None], room: int
    ) -> Prompt:
        """It ends where the next step's words begin."""
        pieces: list[Piece] = []
        for step in steps[-room:]:
            pieces += [step] if isinstance(step, WordEvidence) else self.encode(sentences(step)) or [None]
        prompt = assemble(self.title(title), self.items(ingredients), pieces, room - 1)
        prompt.tokens.append(STEP)
        return prompt

    def title(self, title: str | None) -> Tokens:
        return self.encode([title])[0][:24] if title else []

    def items(self, ingredients: Sequence[str]) -> list[Tokens]:
        return [tokens[:16] for tokens in self.encode([item_name(line) for line in ingredients])]

    def encode(self, texts: list[str]) -> list[Tokens]:
        return [found.ids for found in self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)]

    def decode(self, tokens: Tokens) -> str:
        return self._tokenizer.decode(tokens).strip()
