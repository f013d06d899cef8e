"""What things tend to become, counted from unlabelled procedures: "dough" is seldom on an ingredient list, and first
turns up soon after "flour" and "yeast". It is only a hint to the resolver, and is silent on unknown words."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import torch
from torch import nn

from forestep.document import Document
from forestep.text.words import content_stems

WIDTH = 32
_MOST_WORDS, _MOST_PRODUCTS = 3000, 500
_STEPS_BEFORE = 3


class Lexicon(nn.Module):
    def __init__(self, stems: Sequence[str] = ()) -> None:
        super().__init__()
        self.stems = list(stems)
        self._rows = {root: row for row, root in enumerate(stems)}
        self.made = nn.Buffer(torch.zeros(len(stems)))
        self.as_product = nn.Buffer(torch.zeros(len(stems), WIDTH))
        self.as_source = nn.Buffer(torch.zeros(len(stems), WIDTH))

    def unlisted(self, root: str) -> float:
        """The log-odds that a word in the steps is absent from the ingredient list."""
        return float(self.made[self._rows[root]]) if root in self._rows else 0.0

    def sources_of(self, stems: Iterable[str]) -> "Sources":
        rows = [self._rows[root] for root in stems if root in self._rows]
        return Sources(self._rows, (self.as_source @ self.as_product[rows].sum(0)).tolist() if rows else [])


class Sources:
    """How much likelier each word is just before the first mention of one product: pointwise mutual information."""

    def __init__(self, rows: dict[str, int], information: list[float]) -> None:
        self._rows, self._information = rows if information else {}, information

    def among(self, stems: Iterable[str]) -> tuple[float, float]:
        """The mean and the highest."""
        values = sorted(self._information[self._rows[root]] for root in stems if root in self._rows) or [0.0]
        return sum(values) / len(values), values[-1]


def count_lexicon(documents: Iterable[Document]) -> Lexicon:
    """From documents with ingredient lists. Any others are passed over."""
    used, unlisted, products = Counter[str](), Counter[str](), Counter[str]()
    preceding: dict[str, Counter[str]] = {}
    for document in documents:
        listed = set(content_stems(" ".join(document.ingredients or [])))
        steps = [(step.text or "").lower() for step in document.steps] if listed else []
        stems, seen = [set(content_stems(text)) for text in steps], set(listed)
        for number, text in enumerate(steps):
            for product in set(content_stems(" ".join(re.findall(r"\bthe (\w+)", text)))) - seen:
                products[product] += 1
                recent = set[str]().union(*stems[max(0, number - _STEPS_BEFORE) : number])
                preceding.setdefault(product, Counter()).update(recent)
            seen |= stems[number]
        used.update(set[str]().union(*stems))
        unlisted.update(seen - listed)
    lexicon = Lexicon(_commonest(used, _MOST_WORDS))
    common = [root for root in _commonest(products, _MOST_PRODUCTS) if root in lexicon.stems]
    if common:
        made = torch.tensor([(unlisted[root] + 1) / (used[root] + 2) for root in lexicon.stems])
        lexicon.made.copy_(made.logit())
        counts = torch.tensor([[preceding[product][root] for root in lexicon.stems] for product in common]).float()
        expected = counts.sum(1, keepdim=True) * counts.sum(0) / counts.sum().clamp(min=1)
        left, strength, right = torch.linalg.svd(((counts + 2) / (expected + 2)).log(), full_matrices=False)
        width = min(WIDTH, len(strength))
        lexicon.as_product[[lexicon.stems.index(root) for root in common], :width] = (left * strength)[:, :width]
        lexicon.as_source[:, :width] = right[:width].T
    return lexicon


def _commonest(counts: Counter[str], most: int) -> list[str]:
    return sorted(counts, key=lambda root: (-counts[root], root))[:most]
