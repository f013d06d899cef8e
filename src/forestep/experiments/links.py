"""Reference F1: of anyone's resolver, and of the pointer network as it is given more labels."""

import random
from collections.abc import Sequence
from dataclasses import replace

from forestep.document import Document
from forestep.errors import InputError
from forestep.evaluation.references import edge_tally, previous_action_tally, unanswered
from forestep.experiments.bench import Bench
from forestep.papers.finding_it.model import Settings
from forestep.plugins import one_each
from forestep.training.finding_it import keep_labels, train_finding_it
from forestep.training.jobs import prepare_examples
from forestep.training.loop import Run

F1 = "F1"
LABEL_FREE, POINTER, GROUNDED = "label-free resolver", "pointer network", "pointer network with grounding"
_SHARES = (0, 0.25, 0.5, 0.75, 1)


def _linked(bench: Bench) -> list[Document]:
    gold = [document for document in bench.test if any(entity.origins for entity in document.entities)]
    if not gold:
        raise InputError(f"{bench.data[0]}: no entity has a reference to score against")
    return gold


def references(bench: Bench) -> None:
    _score_whole(bench, _linked(bench), with_default=True)


def _score_whole(bench: Bench, gold: Sequence[Document], *, with_default: bool) -> None:
    for document in gold:
        bench.scores.add("latest mention", str(document.id), {F1: previous_action_tally(document)})
    for name, model in bench.entrants("resolver", gold, with_default=with_default):
        for done, document in enumerate(gold, 1):
            origins = one_each(name, model.resolve(unanswered(document)), document)
            bench.scores.add(name, str(document.id), {F1: edge_tally(document, origins)})
            bench.progress(f"Scoring {name}", done, len(gold))


def label_curve(bench: Bench) -> None:
    gold, budget, models, scores = _linked(bench), bench.budget, bench.load(), bench.scores
    if len(gold) < 3:
        raise InputError(f"{bench.data[0]}: it takes three labelled documents to split them two to one")
    _borrow_photos(gold, bench.offered)
    _score_whole(bench, gold, with_default=False)
    examples = prepare_examples(gold, models, Settings(), bench.progress, looks=True)
    scores.contrasts += [(GROUNDED, POINTER), (POINTER, LABEL_FREE)]
    scores.note(f"{budget.splits} random splits, two to one. The table has the pointer networks with all the labels.")
    scores.note(
        f"{sum(len(x.graph.proposals) for x in examples)} of {sum(len(d.steps) for d in gold)} steps have pictures."
    )
    for split in range(budget.splits):
        seed = scores.seed * budget.splits + split
        order = random.Random(seed).sample(range(len(gold)), len(gold))
        test, taught = order[: len(gold) // 3], [examples[at] for at in order[len(gold) // 3 :]]
        text_alone = Settings(grounding=None, references="pointer")
        rows = {LABEL_FREE: replace(text_alone, references="label-free"), POINTER: text_alone}
        if sum(len(example.graph.proposals) for example in taught) >= 2:
            rows[GROUNDED] = replace(text_alone, grounding="ra-mil")
        for name, settings in rows.items():
            for share in (0,) if name == LABEL_FREE else _SHARES:
                networks = train_finding_it(
                    keep_labels(taught, share, seed),
                    settings,
                    Run(progress=bench.progress),
                    models.text_encoder_of,
                    epochs=budget.graph_epochs,
                    rounds=budget.rounds,
                    seed=seed,
                    device=models.device,
                )
                for at in test:
                    found = networks.resolve(examples[at].graph, [False] * len(examples[at].labelled))
                    ids = [None if place is None else gold[at].actions[place].id for place, _ in found]
                    tallies = {F1: edge_tally(gold[at], ids)}
                    for x in _SHARES if name == LABEL_FREE else (share,):
                        scores.add(name, str(gold[at].id), tallies, "share of the labels", x)
                    if name == LABEL_FREE or share == 1:
                        scores.add(name, str(gold[at].id), tallies)


def _borrow_photos(gold: Sequence[Document], others: Sequence[Document]) -> None:
    """Where --train has the same video, its timed photos go to the steps that they were taken in."""
    same = {str(document.id): document for document in others}
    for document in gold:
        for lender in same[str(document.id)].steps if str(document.id) in same else ():
            middle = ((lender.start or 0) + (lender.end or 0)) / 2
            for step in document.steps if lender.images and lender.start is not None else ():
                if step.start is not None and step.start <= middle <= (step.end or 0) and not step.images:
                    step.images = lender.images
