"""Counts the checks' words from recipes, and fits the judge of whether a text is about cooking."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from forestep.backbones.text import TextEncoder
from forestep.stages.check.cooking import Settings, topic_vector
from forestep.stages.forecast.prompt import item_name
from forestep.text.words import content_stems, stem

_COMMON = 10


def count_words(recipes: Iterable[tuple[Sequence[str], str]]) -> Settings:
    """Each recipe is its ingredient lines, and the text of its steps."""
    used, listed, heads, closing = (Counter[str]() for _ in range(4))
    for lines, text in recipes:
        said = set(content_stems(text))
        used.update(said)
        listed.update(said.intersection(content_stems(" ".join(lines))))
        heads.update(said.intersection(head for line in lines for head in content_stems(item_name(line))[-1:]))
        closing.update(said.intersection(map(stem, re.findall(r"([^\W\d_]+)(?:[,.]| and\b)", text))))
    common = {word for word, count in used.items() if count >= _COMMON}

    def nouns(in_lists: float, at_ends: float) -> frozenset[str]:
        # "Fresh" and "cup" are nearly always listed too, but seldom end a name or a phrase.
        return frozenset(
            word
            for word in common
            if len(word) > 1 and listed[word] >= in_lists * used[word]
            if heads[word] >= 0.1 * used[word] or closing[word] >= at_ends * used[word]
        )

    return Settings(foods=nouns(0.75, 0.4), plain=frozenset(common - nouns(0.55, 0.12)))


def fit_topic(cooking: Sequence[list[str]], others: Sequence[list[str]], encoder: TextEncoder) -> dict[str, Tensor]:
    """Logistic regression on a few sentences of each procedure. Both classes weigh the same."""
    chance = random.Random(0)

    def examples(procedures: Sequence[list[str]]) -> Tensor:
        picks = [chance.sample(texts, min(size, len(texts))) for texts in procedures for size in (1, 1, 1, 2, 3, 5)]
        encoder.phrases([text.lower().rstrip(".!") for texts in picks for text in texts])  # in large batches
        return torch.stack([topic_vector(texts, encoder) for texts in picks])

    yes, no = examples(cooking), examples(others)
    weight, bias = torch.zeros(yes.shape[1], requires_grad=True), torch.zeros((), requires_grad=True)
    optimizer = torch.optim.LBFGS([weight, bias], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        value = -functional.logsigmoid(yes @ weight + bias).mean() - functional.logsigmoid(-no @ weight - bias).mean()
        value = value + 2e-4 * weight.square().sum()
        value.backward()
        return value

    optimizer.step(loss)
    return {"weight": weight.detach(), "bias": bias.detach()}
