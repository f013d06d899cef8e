"""Top-1 grounding: of anyone's model, and of the three that Huang et al. 2018 compare."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import chain
from typing import Any

from forestep.checkpoints import FILE_NAME
from forestep.document import Document
from forestep.errors import InputError
from forestep.evaluation.entrants import OwnModels
from forestep.evaluation.grounding import baseline_tallies, box_tally
from forestep.evaluation.references import unanswered
from forestep.experiments.bench import Bench
from forestep.papers.finding_it.model import Settings
from forestep.plugins import one_each
from forestep.training.finding_it import Example, save_finding_it, train_finding_it
from forestep.training.jobs import prepare_examples, resolved_by_default

TOP_1 = "top-1"
_METHODS = {
    "DVSA": Settings(grounding="dvsa"),
    "RA-MIL without relaxation": Settings(relaxation=1),
    "RA-MIL": Settings(),
}


def _boxed(bench: Bench) -> list[Document]:
    gold = [document for document in bench.test if any(entity.grounding for entity in document.entities)]
    if not gold:
        raise InputError(f"{bench.data[0]}: no entity has a box to score against")
    return gold


def grounding(bench: Bench) -> None:
    gold = _boxed(bench)
    _score(bench, gold, {}, bench.entrants("grounder", gold, with_default=True))


def difficulty(bench: Bench) -> None:
    gold = sorted(_boxed(bench), key=lambda document: len(document.actions))
    bench.scores.note("Simple, medium and hard are thirds of the videos, by their number of actions: our definition.")
    _compare(bench, gold, {str(d.id): ("simple", "medium", "hard")[3 * at // len(gold)] for at, d in enumerate(gold)})


def second_domain(bench: Bench) -> None:
    """With the same -o and --train, its models are those of `difficulty`."""
    gold = _boxed(bench)
    bench.scores.note('The columns are the documents\' "domain", where they have one.')
    _compare(bench, gold, {str(d.id): str(domain) for d in gold if (domain := (d.model_extra or {}).get("domain"))})


def _compare(bench: Bench, gold: Sequence[Document], subsets: Mapping[str, str]) -> None:
    bench.scores.contrasts += [("RA-MIL", "DVSA"), ("RA-MIL", "RA-MIL without relaxation")]
    trains = bench.train or not (bench.models or bench.predictions)
    entered = bench.entrants("grounder", gold, with_default=True)
    _score(bench, gold, subsets, chain(_trained(bench) if trains else (), entered))


def _score(
    bench: Bench, gold: Sequence[Document], subsets: Mapping[str, str], entrants: Iterator[tuple[str, Any]]
) -> None:
    def add(row: str, document: Document, tally: tuple[float, float]) -> None:
        name = str(document.id)
        bench.scores.add(row, name, dict.fromkeys([TOP_1, *([subsets[name]] if name in subsets else [])], tally))

    models = bench.load()
    for done, document in enumerate(gold, 1):
        for row, tally in baseline_tallies(document, models).items():
            add(row, document, tally)
        bench.progress("Scoring the baselines", done, len(gold))
    del models
    for name, model in entrants:
        for done, document in enumerate(gold, 1):
            add(name, document, box_tally(name, document, one_each(name, model.ground(unanswered(document)), document)))
            bench.progress(f"Scoring {name}", done, len(gold))


def _trained(bench: Bench) -> Iterator[tuple[str, OwnModels]]:
    train, budget, examples = bench.need_training_data(), bench.budget, list[Example]()
    bench.scores.note("The paper's three models take their references from the default resolver, in training and test.")
    data = [[d.id, [[s.text, s.start, s.end, len(s.images or [])] for s in d.steps], bool(d.video)] for d in train]
    for name, settings in _METHODS.items():
        run = bench.run("grounder", asdict(settings), data, bench.quality)
        assert run.folder
        if not (run.folder / FILE_NAME).exists():
            models = bench.load()
            if not examples:
                copies = [document.model_copy(deep=True) for document in train]
                examples = prepare_examples(copies, models, settings, bench.progress, looks=True)
                examples = [resolved_by_default(x, d, models) for x, d in zip(examples, copies, strict=True)]
            networks = train_finding_it(
                examples,
                settings,
                run,
                models.text_encoder_of,
                epochs=budget.graph_epochs,
                rounds=1,
                seed=bench.scores.seed,
                device=models.device,
            )
            save_finding_it(networks, "grounding", examples, run.folder)
        yield name, OwnModels(bench.load([run.folder]))
