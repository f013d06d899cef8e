"""wordEmbd of the paper's equations, from the source that a setting names."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from forestep.backbones.text import TextEncoder
from forestep.errors import InputError, one_line
from forestep.files import require_file

ENCODER, LEARNED = "encoder", "learned"
LEARNED_WIDTH = 128
# About the length of a GloVe vector, so that one margin suits every source.
_LENGTH = 6.0
_COMMON_WORDS = 20_000


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", text.lower())


class WordEmbedding(nn.Module):
    """A phrase's vector from the frozen text backbone, or else the mean of its words' rows in a table.

    An implicit entity, and a phrase with no known word, is the zero vector.
    """

    def __init__(self, encoder: TextEncoder | None, vocabulary: Sequence[str] = (), width: int = 0) -> None:
        super().__init__()
        self._encoder = encoder
        self.width = encoder.width if encoder else width
        self._rows = {word: row for row, word in enumerate(vocabulary)}
        self.table = nn.Parameter(torch.randn(len(vocabulary), self.width) * _LENGTH / self.width**0.5)

    def forward(self, texts: Sequence[str]) -> Tensor:
        if self._encoder:
            present = torch.tensor([bool(text) for text in texts])[:, None]
            return (self._encoder.phrases(texts) * present * _LENGTH).to(self.table.device)
        rows = [[self._rows[word] for word in words_of(text) if word in self._rows] for text in texts]
        sizes = torch.tensor([len(row) for row in rows], dtype=torch.long, device=self.table.device)
        flat = torch.tensor([index for row in rows for index in row], dtype=torch.long, device=self.table.device)
        return functional.embedding_bag(flat, self.table, sizes.cumsum(0) - sizes)


def read_vectors(path: Path, wanted: Iterable[str]) -> dict[str, Tensor]:
    """From a text file of GloVe's kind: the wanted words, and the first, commonest ones for later use."""
    require_file(path)
    needed, vectors = set(wanted), {}
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(file, 1):
                word, *values = line.split() or [""]
                is_header = number == 1 and len(values) == 1  # word2vec's count and width
                if word.isalpha() and not is_header and (number <= _COMMON_WORDS or word in needed):
                    vectors[word] = torch.tensor([float(value) for value in values])
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: not word vectors in GloVe's text format: {one_line(error)}") from error
    widths = {len(vector) for vector in vectors.values()}
    if len(widths) != 1 or 0 in widths:
        raise InputError(f"{path}: not word vectors in GloVe's text format: each line is a word and as many numbers")
    return vectors
