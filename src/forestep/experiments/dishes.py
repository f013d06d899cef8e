"""Dishes that were never seen against dishes that were, on YouCook2's four folds."""

import random
from collections.abc import Iterator, Sequence
from itertools import chain

from forestep.document import Document
from forestep.errors import InputError
from forestep.experiments import systems
from forestep.experiments.bench import Bench
from forestep.experiments.forecasts import LAST_STEP
from forestep.experiments.lab import Lab, have_pictures
from forestep.experiments.systems import System, after_pictures, every_step, scored

# The last dish of each of the paper's first three folds.
_LAST_DISHES = (125, 222, 316)
_WINDOW = 70

Dishes = dict[str, list[Document]]


def split_by_dish(documents: Sequence[Document], seed: int) -> list[Dishes]:
    """Four folds. Each dish's videos are in a random order: the first half is the test, and the rest may be taught."""
    dishes: Dishes = {}
    for document in documents:
        if (dish := (document.model_extra or {}).get("dish")) is None:
            raise InputError(f'{document.id!r} has no "dish", by which the folds are made')
        dishes.setdefault(str(dish), []).append(document)
    is_youcook2 = all(name.isdecimal() and 101 <= int(name) <= 425 for name in dishes)
    folds: list[Dishes] = [{} for _ in range(4)]
    for at, (name, own) in enumerate(sorted(dishes.items())):
        fold = sum(int(name) > last for last in _LAST_DISHES) if is_youcook2 else at % 4
        folds[fold][name] = random.Random(f"{seed} {name}").sample(own, len(own))
    if sum(map(bool, folds)) < 2:
        raise InputError("the data has too few dishes to make folds of")
    return [fold for fold in folds if fold]


def _halves(folds: Sequence[Dishes], held: Dishes, taught: int | None) -> tuple[list[Document], list[Document]]:
    """The training videos, with up to `taught` of each held-out dish, and the test's."""
    others = [video for fold in folds if fold is not held for own in fold.values() for video in own]
    cuts = [(own, (len(own) + 1) // 2) for own in held.values()]
    return others + [v for own, cut in cuts for v in own[cut:][:taught]], [v for own, cut in cuts for v in own[:cut]]


def _everything(bench: Bench) -> list[Dishes]:
    bench.scores.note("The folds are made from DATA and --train together.")
    return split_by_dish([*bench.train, *bench.test], bench.scores.seed)


def folds(bench: Bench) -> None:
    lab, divided = Lab(bench), _everything(bench)
    for kind in ("text", "video"):
        bench.scores.contrasts += [(f"supervised {kind}", f"zero-shot {kind}")]
        bench.scores.contrasts += [(f"supervised {kind}", f"supervised {kind}, no pretraining")]
    for held in divided:
        unseen, test = _halves(divided, held, 0)
        seen, _ = _halves(divided, held, None)
        watches = have_pictures(test) and have_pictures(unseen)
        rows = [_rows(lab, "zero-shot", unseen, test, 1), _rows(lab, "supervised", seen, test, 1)]
        rows += [_rows(lab, "supervised", seen, test, 0)] if bench.text else []
        for name, system in chain([(LAST_STEP, systems.last_step)], *rows):
            asks = after_pictures if watches and "video" in name else every_step
            systems.add_row(bench, name, system, test, asks)
    bench.scores.note("Rows of text are scored on every step, and rows of video on those that follow a pictured one.")


def _rows(
    lab: Lab, setting: str, train: Sequence[Document], test: Sequence[Document], share: float
) -> Iterator[tuple[str, System]]:
    ending = "" if share else ", no pretraining"
    yield f"{setting} text{ending}", systems.reading(lab.text_model(train, share=share))
    if have_pictures(train) and have_pictures(test):
        yield f"{setting} video{ending}", systems.watching(lab, network := lab.video_model(train, share=share))
        if any(document.video for document in test):
            yield f"{setting} video in windows{ending}", systems.windowed(lab, network, _WINDOW)


def videos_per_dish(bench: Bench) -> None:
    """On the first fold, as in the paper."""
    lab, divided = Lab(bench), _everything(bench)
    most = max(len(own) // 2 for own in divided[0].values())
    for taught in sorted({round(most * share) for share in (0, 0.25, 0.5, 1)}):
        train, test = _halves(divided, divided[0], taught)
        for name, system in _rows(lab, "from", train, test, 1):
            for case in scored(bench, name, system, test, after_pictures if "video" in name else every_step):
                bench.scores.add(name, str(case.document.id), case.tallies, "videos of the dish, at most", taught)
