"""Pictures of a whole data set: what it holds, and how a model lays its recipes out."""

from collections import Counter
from collections.abc import Sequence

import torch
from torch.nn import functional

from forestep.document import Document
from forestep.errors import InputError, ModelError
from forestep.experiments.bench import Bench
from forestep.experiments.lab import Lab
from forestep.stages.forecast.prompt import item_name

_CATEGORIES, _MOST_POINTS = 9, 2_000


def _categories(documents: Sequence[Document]) -> list[tuple[Document, str]]:
    """Those of the nine commonest. A recipe's is its `category`, or else the last word of its title."""
    named = [
        (document, str((document.model_extra or {}).get("category") or document.title.lower().split()[-1].rstrip("s")))
        for document in documents
        if document.steps and document.title and document.title.strip()
    ]
    common = dict(Counter(name for _, name in named if len(name) > 2).most_common(_CATEGORIES))
    return [(document, name) for document, name in named if name in common][:_MOST_POINTS]


@torch.no_grad()
def _vectors(lab: Lab, documents: Sequence[Document]) -> dict[str, torch.Tensor]:
    with torch.enable_grad():
        network, thoughts = lab.corpus_model(), lab.skip_thought()
    states, means = [], []
    for document in documents:
        texts = [network.tokens(step.text or "") for step in document.steps]
        opening = network.opening([[item_name(line) for line in document.ingredients or []]])
        known = torch.ones(1, len(texts), dtype=torch.bool, device=network.device)
        states.append(network.predictions(opening, network.read(texts)[None], known)[0, -1])
        means.append(thoughts.read(texts).mean(0))
    return {"the recipe RNN's last state": torch.stack(states).cpu(), "mean skip-thought": torch.stack(means).cpu()}


def embeddings(bench: Bench) -> None:
    """The paper judges its plot by eye. The table says how often a recipe's nearest neighbour is of its category."""
    try:
        from sklearn.manifold import TSNE
    except ImportError:
        raise ModelError("this plot needs scikit-learn; install it with: pip install 'forestep[eval]'") from None
    labelled = _categories(bench.test)
    if len(labelled) < 4:
        raise InputError(f"{bench.data[0]}: too few of its recipes have titles to plot them")
    documents, names = zip(*labelled, strict=True)
    bench.scores.note('A recipe\'s category is its "category", or else the last word of its title.')
    for row, vectors in _vectors(Lab(bench), documents).items():
        unit = functional.normalize(vectors - vectors.mean(0), dim=1)
        for document, name, nearest in zip(documents, names, (unit @ unit.T).fill_diagonal_(-2).argmax(1), strict=True):
            bench.scores.add(row, str(document.id), {"neighbour alike": (name == names[nearest], 1)})
        layout = TSNE(perplexity=min(30, (len(names) - 1) / 3), random_state=bench.scores.seed).fit_transform(
            unit.numpy()
        )
        bench.scores.maps[row] = [(x, y, name) for (x, y), name in zip(layout.tolist(), names, strict=True)]
    for document, name in labelled:
        bench.scores.add("chance", str(document.id), {"neighbour alike": (names.count(name) - 1, len(names) - 1)})


def statistics(bench: Bench) -> None:
    documents = bench.test
    times = [[s.end - s.start for s in d.steps if s.start is not None and s.end is not None] for d in documents]
    lengths = [[max(step.end or 0 for step in d.steps)] if own else [] for d, own in zip(documents, times, strict=True)]
    measured: dict[str, Sequence[Sequence[float]]] = {
        "ingredients": [[len(document.ingredients or [])] for document in documents],
        "steps": [[len(document.steps)] for document in documents],
        "seconds in a step": times,
        "seconds to the last step's end": lengths,
    }
    for axis, values in measured.items():
        ranked = sorted(value for own in values for value in own)
        width = max(1, round(ranked[len(ranked) * 19 // 20] / 12)) if ranked else 1
        for place in range(13 if ranked else 0):
            for document, own in zip(documents, values, strict=True):
                inside = sum(min(12, value // width) == place for value in own)
                bench.scores.add("DATA", str(document.id), {"share": (inside, len(own))}, axis, place * width)
    common = _categories(documents)
    for name in dict.fromkeys(name for _, name in common):
        members = {str(document.id) for document, own in common if own == name}
        for document in documents:
            bench.scores.add(name, str(document.id), {"share of recipes": (str(document.id) in members, 1)})
