"""Forecasts from text: overall, by step, by distance, and by how much has been seen."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

from forestep.document import Document
from forestep.errors import InputError
from forestep.evaluation.sentences import BLEU_1, BLEU_4, METEOR, ingredient_heads, measure, plain_words
from forestep.experiments import systems
from forestep.experiments.bench import Bench
from forestep.experiments.lab import Lab
from forestep.experiments.systems import Ask, System, every_step, scored
from forestep.training.zero_shot import OWN_PREDICTION

PAPER, NO_INGREDIENTS, SKIP_THOUGHT = "the paper's model", "without ingredients", "skip-thought"
LAST_STEP = "repeat the last step"
SAMPLED, TEACHER_FORCED = "with scheduled sampling", "as long without it"
_OWN_PREDICTIONS = {TEACHER_FORCED: 0.0, SAMPLED: OWN_PREDICTION}
_STEPS, _AHEAD = 12, 4


def next(bench: Bench) -> None:
    plain: list[tuple[str, System]] = [
        (LAST_STEP, systems.last_step),
        ("add an unused ingredient", systems.unused_ingredient),
    ]
    for name, system in chain(plain, systems.entered(bench, with_default=True)):
        systems.add_row(bench, name, system, bench.test, every_step)


def compared(bench: Bench, *, ablations: bool = True) -> Iterator[tuple[str, System]]:
    """The paper's models are left out where there is nothing to train them on, and the user has entered their own."""
    yield LAST_STEP, systems.last_step
    if bench.text or bench.train or not (bench.models or bench.predictions):
        lab = Lab(bench)
        yield PAPER, systems.reading(lab.corpus_model())
        if ablations:
            yield NO_INGREDIENTS, systems.reading(lab.corpus_model(ingredients=False))
            yield SKIP_THOUGHT, systems.skip_thought(lab)
    yield from systems.entered(bench)


def by_step(bench: Bench) -> None:
    _curves(bench, bench.test)


def nine_steps(bench: Bench) -> None:
    _curves(bench, _of_nine_steps(bench))


def sampling(bench: Bench) -> None:
    bench.scores.contrasts.append((SAMPLED, TEACHER_FORCED))
    lab, train = Lab(bench), bench.need_training_data()
    trained = [(name, systems.reading(lab.longer_model(train, own))) for name, own in _OWN_PREDICTIONS.items()]
    for name, system in chain([(LAST_STEP, systems.last_step)], trained, systems.entered(bench)):
        for case in scored(bench, name, system, bench.test, partial(every_step, ahead=_AHEAD)):
            bench.scores.add(name, str(case.document.id), case.tallies, "steps ahead", case.target - case.seen + 1)
            if case.target == case.seen:
                bench.scores.add(name, str(case.document.id), case.tallies)


def _of_nine_steps(bench: Bench) -> list[Document]:
    documents = [document for document in bench.test if len(document.steps) == 9]
    if not documents:
        raise InputError(f"{bench.data[0]}: no recipe in it has exactly nine steps")
    bench.scores.note(f"{len(documents)} recipes have nine steps.")
    return documents


def _curves(bench: Bench, documents: Sequence[Document]) -> None:
    scores = bench.scores
    scores.contrasts += [(PAPER, NO_INGREDIENTS), (PAPER, SKIP_THOUGHT)]
    scores.note("The table leaves out each recipe's first step, which skip-thought cannot forecast.")
    for name, system in compared(bench):
        for case in scored(bench, name, system, documents, partial(every_step, ahead=_AHEAD)):
            document, heads = str(case.document.id), ingredient_heads(case.document)
            if case.seen:
                scores.add(name, document, case.tallies, "steps ahead", case.target - case.seen + 1)
            if case.seen and case.target == case.seen:
                scores.add(name, document, case.tallies)
            if case.target == case.seen < _STEPS:
                named = {"ingredients named, in 100 steps": (len(heads.intersection(plain_words(case.guess))), 1)}
                scores.add(name, document, case.tallies | named, "step", case.target + 1)
    for recipe in documents:
        for number, step in enumerate(recipe.steps[:_STEPS], 1):
            count = len(ingredient_heads(recipe).intersection(plain_words(step.text or "")))
            scores.add("the truth", str(recipe.id), {"ingredients named, in 100 steps": (count, 1)}, "step", number)


def best_match(bench: Bench) -> None:
    documents = _of_nine_steps(bench)
    for name, system in compared(bench, ablations=False):
        for case in scored(bench, name, system, documents, every_step):
            coming = measure([(case.guess, step.text or "") for step in case.document.steps[case.target :][:4]], (), ())
            columns = [column for column in (BLEU_1, BLEU_4, METEOR) if column in case.tallies]
            for row, among in ((name, [case.tallies]), (f"{name}, best of four", coming)):
                best = {column: max(tallies[column] for tallies in among) for column in columns}
                bench.scores.add(row, str(case.document.id), best)
                bench.scores.add(row, str(case.document.id), best, "step", case.target + 1)


def encoders(bench: Bench) -> None:
    """All the rest of a recipe is forecast, from none, a quarter, half or three quarters of it."""
    lab, other = Lab(bench), "with skip-thought vectors"
    networks = {
        PAPER: lab.corpus_model(),
        other: lab.on_skip_thoughts(),
        NO_INGREDIENTS: lab.corpus_model(ingredients=False),
    }
    bench.scores.contrasts += [(PAPER, other), (PAPER, NO_INGREDIENTS)]
    for name, system in chain(
        ((n, systems.reading(network)) for n, network in networks.items()), systems.entered(bench)
    ):
        for percent in (0, 25, 50, 75):
            for case in scored(bench, name, system, bench.test, partial(_the_rest, percent=percent)):
                bench.scores.add(name, str(case.document.id), case.tallies)
                bench.scores.add(name, str(case.document.id), case.tallies, "% of steps seen", percent)


def _the_rest(document: Document, percent: int) -> list[Ask]:
    seen = len(document.steps) * percent // 100
    return [Ask(seen, len(document.steps) - seen)] if document.steps else []
