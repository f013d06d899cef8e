"""What text teaches a model that then watches video: the tables on Tasty and on YouCook2."""

from collections.abc import Iterator, Sequence
from itertools import chain

from forestep.document import Document
from forestep.errors import InputError
from forestep.experiments import systems
from forestep.experiments.bench import Bench
from forestep.experiments.forecasts import LAST_STEP
from forestep.experiments.lab import Lab, have_pictures
from forestep.experiments.systems import Asks, System, after_pictures, every_step, scored
from forestep.files import read_text
from forestep.text.words import content_stems

TEXT, VIDEO = "text", "video, true segments"
# In frames.
_TASTY_WINDOW, _YOUCOOK2_WINDOW, _WINDOWS = 170, 70, range(30, 231, 20)
# Two titles are variations where they share this much of their words, as an F-score.
_ALIKE = 0.6


def tasty(bench: Bench) -> None:
    _table(bench, _TASTY_WINDOW, pretraining=True)


def youcook2(bench: Bench) -> None:
    _table(bench, _YOUCOOK2_WINDOW, pretraining=False)


def asks_for(bench: Bench) -> Asks:
    """All of a table's rows are scored on the same steps."""
    if not (have_pictures(bench.test) and have_pictures(bench.need_training_data())):
        bench.scores.note("The rows that watch video are left out: the data has no pictures.")
        return every_step
    bench.scores.note("Scored on the steps that follow a pictured one.")
    return after_pictures


def _table(bench: Bench, window: int, *, pretraining: bool) -> None:
    lab, asks = Lab(bench), asks_for(bench)
    bench.scores.contrasts += [(TEXT, "text, without ingredients"), (TEXT, VIDEO), (VIDEO, "S2VT, next step")]
    bench.scores.contrasts += [(TEXT, f"text, {share:.0%} of the pretraining") for share in (0.5, 0.25, 0)]
    watched = _video_rows(lab, window) if asks is after_pictures else iter(())
    for name, system in chain(_text_rows(lab, pretraining), watched, systems.entered(bench)):
        for case in scored(bench, name, system, bench.test, every_step if name == "S2VT" else asks):
            bench.scores.add(name, str(case.document.id), case.tallies)
            if (name == TEXT or name.startswith("video")) and case.target < 12:
                bench.scores.add(name, str(case.document.id), case.tallies, "step", case.target + 1)


def _text_rows(lab: Lab, pretraining: bool) -> Iterator[tuple[str, System]]:
    train = lab.bench.need_training_data()
    yield LAST_STEP, systems.last_step
    yield TEXT, systems.reading(lab.text_model(train))
    yield "text, without ingredients", systems.reading(lab.text_model(train, ingredients=False))
    for share in (0.5, 0.25, 0) if pretraining and lab.bench.text else ():
        yield f"text, {share:.0%} of the pretraining", systems.reading(lab.text_model(train, share=share))


def _video_rows(lab: Lab, window: int) -> Iterator[tuple[str, System]]:
    train = lab.bench.train
    yield VIDEO, systems.watching(lab, network := lab.video_model(train))
    if any(document.video for document in lab.bench.test):
        yield f"video, windows of {window} frames", systems.windowed(lab, network, window)
    else:
        lab.bench.scores.note("The row with windows is left out: the data has no videos.")
    yield "video and text together", systems.watching(lab, lab.video_model(train, joint=True))
    lab.bench.scores.note("S2VT captions the pictured step itself, and so is scored on other steps than the rest.")
    yield "S2VT", systems.captioning(lab, lab.s2vt(train, 0), 0)
    yield "S2VT, next step", systems.captioning(lab, lab.s2vt(train, 1), 1)


def windows(bench: Bench) -> None:
    pictured = [document for document in bench.test if document.video]
    if not pictured:
        raise InputError(f"{bench.data[0]}: windows are cut from videos, and no document has one (see --videos)")
    lab = Lab(bench)
    network = lab.video_model(bench.need_training_data())
    for name, system in chain([(VIDEO, systems.watching(lab, network))], systems.entered(bench, pictures=True)):
        systems.add_row(bench, name, system, pictured, after_pictures)
    for window in _WINDOWS:
        for case in scored(
            bench, f"windows of {window}", systems.windowed(lab, network, window), pictured, after_pictures
        ):
            bench.scores.add(f"windows of {window} frames", str(case.document.id), case.tallies)
            bench.scores.add("windows", str(case.document.id), case.tallies, "frames in a window", window)


def variations(bench: Bench) -> None:
    lab, train, asks = Lab(bench), bench.need_training_data(), asks_for(bench)
    varied = _varied(bench, train)
    bench.scores.note(f"{len(varied)} of the {len(bench.test)} recipes have a variation in training.")
    if asks is after_pictures:
        own = VIDEO, systems.watching(lab, lab.video_model(train))
    else:
        own = TEXT, systems.reading(lab.text_model(train))
    for name, system in chain([own], systems.entered(bench)):
        for case in scored(bench, name, system, bench.test, asks):
            document = str(case.document.id)
            bench.scores.add(
                f"{name}: {'with' if document in varied else 'without'} variations", document, case.tallies
            )
            bench.scores.add(f"{name}: all", document, case.tallies)


def _varied(bench: Bench, train: Sequence[Document]) -> set[str]:
    if bench.variations:
        listed = {line.strip() for line in read_text(bench.variations).split("\n")}
        return listed & {str(document.id) for document in bench.test}
    bench.scores.note(
        f"A variation is a title that shares {_ALIKE:.0%} of its words: our rule, and not the paper's list."
    )
    known = [_title(document) for document in train]
    titles = {str(document.id): _title(document) for document in bench.test}
    return {
        name
        for name, own in titles.items()
        if own and any(2 * len(own & other) >= _ALIKE * (len(own) + len(other)) for other in known)
    }


def _title(document: Document) -> set[str]:
    """Tasty's ids are its titles, with hyphens."""
    return set(content_stems(document.title or str(document.id or "").rpartition(":")[2].replace("-", " ")))
