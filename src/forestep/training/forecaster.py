"""The parts of the default forecaster that are fitted around its language model."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice

import torch
from torch import Tensor
from torch.nn import functional

from forestep.document import Document
from forestep.errors import InputError
from forestep.progress import Progress
from forestep.stages.forecast.consensus import SAME, likeness
from forestep.stages.forecast.forecaster import Curve, DefaultForecaster, log_odds
from forestep.stages.forecast.plan import is_closing_remark
from forestep.stages.forecast.prompt import item_name
from forestep.text.words import content_stems, sentences

# A predicted probability, and whether the thing came true.
Outcome = tuple[float, bool]
MOST_CALIBRATION_STEPS = 800


def ingredient_words(documents: Iterable[Document], known: Iterable[str] = ()) -> list[str]:
    """Stems that name an ingredient, and that the list has four times in five when a step does.

    `known` ones stay unless the data objects.
    """
    used, listed, named = Counter[str](), Counter[str](), Counter[str]()
    for document in islice((document for document in documents if document.ingredients), 40_000):
        stems = {stem for step in document.steps for stem in content_stems(step.text or "")}
        used.update(stems)
        lines = document.ingredients or []
        listed.update(stems.intersection(content_stems(" ".join(lines))))
        named.update(stems.intersection(head for line in lines for head in content_stems(item_name(line))[-1:]))
    judged = {stem for stem, count in used.items() if count >= 8}
    # "Fresh" and "cup" are nearly always listed too, but seldom end a name.
    found = {s for s in judged if len(s) > 1 and listed[s] >= 0.8 * used[s] and named[s] >= 0.1 * used[s]}
    return sorted(found | set(known) - judged)


def outcomes(
    forecaster: DefaultForecaster, documents: Sequence[Document], progress: Progress
) -> tuple[list[Outcome], list[Outcome]]:
    """How `finished`, and how the steps' scores, turn out after each sentence of some whole procedures."""
    texts = [[sentence for step in document.steps for sentence in sentences(step.text)] for document in documents]
    cases = [(d, own[:at], own[at:]) for d, own in zip(documents, texts, strict=True) for at in range(len(own) + 1)]
    finished: list[Outcome] = []
    scores: list[Outcome] = []
    for done, (document, before, after) in enumerate(cases := cases[:MOST_CALIBRATION_STEPS], 1):
        guess = forecaster.guess(document, before)
        finished += [(guess.finished, all(map(is_closing_remark, after)))] if before else []
        scores += [(s.score or 0, bool(after) and likeness(s.text or "", after[0]) >= SAME) for s in guess.steps]
        progress("Calibrating", done, len(cases))
    return finished, scores


def calibrate(forecaster: DefaultForecaster, documents: Sequence[Document], progress: Progress) -> None:
    settings = forecaster.settings
    settings.finished = settings.score = Curve()
    finished, scores = outcomes(forecaster, documents, progress)
    if not finished:
        raise InputError("no step in the validation data has any text")
    settings.finished, settings.score = fit_curve(finished), fit_curve(scores)


def fit_curve(seen: Sequence[Outcome]) -> Curve:
    """Logistic regression, drawn a little toward no change so that a few outcomes cannot make it certain."""
    inputs, truths = torch.tensor([(log_odds(chance), float(truth)) for chance, truth in seen]).T
    change = torch.zeros(2, requires_grad=True)
    optimizer = torch.optim.LBFGS([change], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        logits = (1 + change[0]) * inputs + change[1]
        value = functional.binary_cross_entropy_with_logits(logits, truths, reduction="sum") + change.square().sum()
        value.backward()
        return value

    optimizer.step(loss)
    slope, bias = change.tolist()
    return Curve(slope=round(1 + slope, 3), bias=round(bias, 3))
