"""Drawing many next sentences from one reading of the prompt."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from forestep.progress import pulse
from forestep.stages.forecast.model import Context, LanguageModel
from forestep.stages.forecast.prompt import END, Tokens

LONGEST_SENTENCE = 48


@dataclass(frozen=True)
class Sampling:
    count: int
    temperature: float
    faintest: float = 0.02  # a token this much less likely than the best is never drawn: it would make up words
    stragglers: int = 0  # the last few sentences are not waited for
    seed: int = 0
    guidance: float = 0  # how far the title's effect is exaggerated
    own_voice: bool = True  # or else that of the background text


def _guided(logits: Tensor, untitled: Tensor, how: Sampling) -> Tensor:
    """Classifier-free guidance (Sanchez et al. 2023), among the tokens that were plausible without it."""
    is_faint = logits < logits.amax(-1, keepdim=True) + math.log(how.faintest)
    return (logits + how.guidance * (logits - untitled)).masked_fill(is_faint, -torch.inf)


def sample(
    model: LanguageModel,
    logits: Tensor,
    context: Context,
    how: Sampling,
    urges: Tensor | None = None,
    untitled: tuple[Tensor, Context] | None = None,
) -> tuple[list[Tokens], set[int], list[float]]:
    """The greedy sentence and then drawn ones, always the same; which were cut short; and their log probabilities.

    Any marker ends a sentence. `urges` are added to the logits of the list's tokens, until the sentence has each.
    """
    pulse()
    chance, count = torch.Generator().manual_seed(how.seed), how.count
    drawn: list[Tokens] = [[] for _ in range(count)]
    # Samples that have said the same so far share one row of the network's input.
    samples, rows = torch.arange(count), torch.zeros(count, dtype=torch.long)
    logits = logits.index_fill(0, torch.arange(END + 1, device=logits.device), -torch.inf)[None]
    urges = None if urges is None else urges[None]
    likelihoods = torch.zeros(count)
    for _ in range(LONGEST_SENTENCE):
        if untitled:
            logits = _guided(logits, untitled[0], how)
        if urges is not None:
            logits = logits.scatter_add(1, context.listed.expand(len(logits), -1), urges)
        best, greedy = logits.max(-1, keepdim=True)
        odds = ((logits - best) / how.temperature).exp()
        bounds = (odds * (odds > how.faintest)).cumsum(-1).cpu()[rows]
        tokens = torch.searchsorted(bounds, (1 - torch.rand(len(rows), 1, generator=chance)) * bounds[:, -1:])[:, 0]
        if samples[0] == 0:
            tokens[0] = int(greedy[rows[0]])
        likelihoods[samples] += logits.log_softmax(-1).cpu()[rows, tokens]
        going = tokens > END
        samples, rows, tokens = samples[going], rows[going], tokens[going]
        if len(samples) <= how.stragglers:
            break
        for index, token in zip(samples.tolist(), tokens.tolist(), strict=True):
            drawn[index].append(token)
        size = model.shape.vocabulary
        distinct, rows = (rows * size + tokens).unique(return_inverse=True)
        distinct = distinct.to(logits.device)
        if urges is not None:
            urges = urges[distinct // size] * (context.listed != (distinct % size)[:, None])
        logits, context = model.advance(distinct % size, context.of(distinct // size))
        untitled = untitled and model.advance(distinct % size, untitled[1].of(distinct // size))
    return drawn, set(samples.tolist()), likelihoods.tolist()
