"""Drawing many next sentences from one reading of the prompt."""

import torch
from torch import Tensor

from forestep.progress import pulse
from forestep.stages.forecast.model import Context, LanguageModel
from forestep.stages.forecast.prompt import END, Tokens

LONGEST_SENTENCE = 48


def sample(
    model: LanguageModel, logits: Tensor, context: Context, count: int, temperature: float, faintest: float
) -> list[Tokens]:
    """The greedy sentence, and then drawn ones, always the same. A sentence ends at any marker.

    A token `faintest` times as likely as the best is never drawn: the tail is where words get made up.
    """
    pulse()
    chance = torch.Generator().manual_seed(0)
    drawn: list[Tokens] = [[] for _ in range(count)]
    # Samples that have said the same so far share one row of the network's input.
    samples, rows = torch.arange(count), torch.zeros(count, dtype=torch.long)
    logits = logits.index_fill(0, torch.arange(END + 1, device=logits.device), -torch.inf)[None]
    for _ in range(LONGEST_SENTENCE):
        best, greedy = logits.max(-1, keepdim=True)
        odds = ((logits - best) / temperature).exp()
        bounds = (odds * (odds > faintest)).cumsum(-1).cpu()[rows]
        tokens = torch.searchsorted(bounds, (1 - torch.rand(len(rows), 1, generator=chance)) * bounds[:, -1:])[:, 0]
        if samples[0] == 0:
            tokens[0] = int(greedy[rows[0]])
        going = tokens > END
        samples, rows, tokens = samples[going], rows[going], tokens[going]
        if len(samples) == 0:
            break
        for index, token in zip(samples.tolist(), tokens.tolist(), strict=True):
            drawn[index].append(token)
        size = model.shape.vocabulary
        distinct, rows = (rows * size + tokens).unique(return_inverse=True)
        distinct = distinct.to(logits.device)
        logits, context = model.advance(distinct % size, context.of(distinct // size))
    return drawn
