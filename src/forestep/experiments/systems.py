"""Every kind of forecaster in one form, and the loop that scores one."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from forestep.backbones.frames import STRIDE
from forestep.document import Document, Step
from forestep.errors import ModelError
from forestep.evaluation.figures import Tally
from forestep.evaluation.sentences import ingredient_heads, measure, plain_words
from forestep.experiments.bench import Bench
from forestep.experiments.lab import Lab, is_pictured
from forestep.papers.zero_shot.baselines import S2vt, Tokens, describe_all
from forestep.papers.zero_shot.model import ZeroShot, joined
from forestep.protocols import Forecaster
from forestep.readers.pictures import Pictures
from forestep.stages.forecast.prompt import item_name


class Ask(NamedTuple):
    seen: int
    ahead: int = 1


class Scored(NamedTuple):
    document: Document
    seen: int
    target: int  # the index of the step that was forecast
    guess: str
    tallies: dict[str, Tally]


# For each ask, the sentences that follow; or None where the method has nothing to go on.
System = Callable[[Document, Sequence[Ask]], Sequence[Sequence[str] | None]]
Asks = Callable[[Document], list[Ask]]


def every_step(document: Document, ahead: int = 1) -> list[Ask]:
    return [Ask(seen, min(ahead, len(document.steps) - seen)) for seen in range(len(document.steps))]


def after_pictures(document: Document) -> list[Ask]:
    return [Ask(at + 1) for at, step in enumerate(document.steps[:-1]) if is_pictured(document, step)]


def scored(bench: Bench, name: str, system: System, documents: Sequence[Document], asks: Asks) -> Iterator[Scored]:
    for done, document in enumerate(documents, 1):
        asked = asks(document)
        with torch.no_grad():
            answers = system(document, asked) if asked else []
        cases = [
            (ask.seen, ask.seen + k, answer[k] if k < len(answer) else "")
            for ask, answer in zip(asked, answers, strict=True)
            for k in range(ask.ahead)
            if answer is not None and document.steps[ask.seen + k].text
        ]
        pairs = [(guess, document.steps[target].text or "") for _, target, guess in cases]
        for case, tallies in zip(cases, measure(pairs, ingredient_heads(document), bench.verbs), strict=True):
            yield Scored(document, *case, tallies)
        bench.progress(f"Scoring {name}", done, len(documents))


def add_row(bench: Bench, name: str, system: System, documents: Sequence[Document], asks: Asks) -> None:
    for case in scored(bench, name, system, documents, asks):
        bench.scores.add(name, str(case.document.id), case.tallies)


def entered(bench: Bench, *, with_default: bool = False, pictures: bool = False) -> Iterator[tuple[str, System]]:
    """The user's forecasters. They are given the ingredients, and the earlier steps' text or else their pictures."""
    for name, model in bench.entrants("forecaster", bench.test, with_default=with_default):
        yield name, _asking(name, model, pictures)


def _asking(name: str, model: Forecaster, pictures: bool) -> System:
    def system(document: Document, asks: Sequence[Ask]) -> list[Sequence[str]]:
        shown, answers = {"images", "start", "end"} if pictures else {"text"}, []
        for seen, ahead in asks:
            steps = [Step(**step.model_dump(include=shown, exclude_none=True)) for step in document.steps[:seen]]
            question = Document(id=document.id, ingredients=list(document.ingredients or []), steps=steps)
            question.video = document.video if pictures else None
            answers.append(model.forecast(question, ahead))
            if not isinstance(answers[-1], list | tuple) or not all(isinstance(text, str) for text in answers[-1]):
                raise ModelError(f"{name}: forecast must return a list of sentences, and gave {answers[-1]!r:.60}")
        return answers

    return system


def last_step(document: Document, asks: Sequence[Ask]) -> list[list[str]]:
    return [[document.steps[seen - 1].text or "" if seen else ""] * ahead for seen, ahead in asks]


def unused_ingredient(document: Document, asks: Sequence[Ask]) -> list[list[str]]:
    answers = []
    for seen, ahead in asks:
        done = set(plain_words(" ".join(step.text or "" for step in document.steps[:seen])))
        unused = [
            name for name in map(item_name, document.ingredients or []) if done.isdisjoint(plain_words(name)[-1:])
        ]
        answers.append([*(f"Add the {name}." for name in unused), "Enjoy!"][:ahead])
    return answers


def reading(network: ZeroShot) -> System:
    def system(document: Document, asks: Sequence[Ask]) -> list[list[str]]:
        vectors = list(network.read([network.tokens(step.text or "") for step in document.steps]))
        return _continued(network, document, [vectors[: ask.seen] for ask in asks], asks)

    return system


def watching(lab: Lab, network: ZeroShot) -> System:
    """True segments. The joint model reads their text too."""

    def system(document: Document, asks: Sequence[Ask]) -> list[list[str]]:
        vectors: list[Tensor | None] = []
        for step, frames in zip(document.steps, lab.segments(document), strict=True):
            read = network.read([network.tokens(step.text or "")]) if network.join else None
            seen = None if frames is None else network.watch([frames])
            vector = read if seen is None else seen if read is None else network.joined(read, seen)
            vectors.append(None if vector is None else vector[0])
        return _continued(network, document, [vectors[: ask.seen] for ask in asks], asks)

    return system


def windowed(lab: Lab, network: ZeroShot, window: int) -> System:
    """The video up to the end of the last step seen, cut every `window` frames."""

    def system(document: Document, asks: Sequence[Ask]) -> Sequence[Sequence[str] | None]:
        with Pictures(document) as pictures:
            if pictures.video is None:
                return [None] * len(asks)
            ends, rate = [document.steps[ask.seen - 1].end or 0 for ask in asks], pictures.video.rate
            frames = torch.cat(lab.frames.windows(pictures, max(ends), STRIDE))
        cuts = [frames[: max(1, int(end * rate / STRIDE))].split(max(1, window // STRIDE)) for end in ends]
        return _continued(network, document, [list(network.watch(cut)) for cut in cuts], asks)

    return system


def _continued(
    network: ZeroShot, document: Document, pasts: Sequence[Sequence[Tensor | None]], asks: Sequence[Ask]
) -> list[list[str]]:
    opening = network.opening([[item_name(line) for line in document.ingredients or []]])
    rows = [[*past, *[None] * ask.ahead] for past, ask in zip(pasts, asks, strict=True)]
    steps = pad_sequence([torch.stack([opening[0] if v is None else v for v in row]) for row in rows], True)
    known = pad_sequence([torch.tensor([v is not None for v in row]) for row in rows], True).to(network.device)
    predicted = network.predictions(opening.expand(len(rows), -1), steps, known)
    wanted = [predicted[at, len(past) :][: ask.ahead] for at, (past, ask) in enumerate(zip(pasts, asks, strict=True))]
    said = iter(describe_all(network, torch.cat(wanted)))
    return [[_sentence(network.settings.words, next(said)) for _ in range(ask.ahead)] for ask in asks]


def skip_thought(lab: Lab) -> System:
    """It needs a sentence to start from, and sees further only by reading what it wrote."""
    network, tokens = lab.skip_thought(), ZeroShot(lab.settings).tokens

    def system(document: Document, asks: Sequence[Ask]) -> list[list[str] | None]:
        rounds = [[tokens(document.steps[ask.seen - 1].text or "") for ask in asks]]
        while len(rounds) <= max(ask.ahead for ask in asks):
            rounds.append(network.following(rounds[-1]))
        said = [[_sentence(lab.settings.words, own[at]) for own in rounds[1:]] for at in range(len(asks))]
        return [own if ask.seen else None for own, ask in zip(said, asks, strict=True)]

    return system


def captioning(lab: Lab, network: S2vt, offset: int) -> System:
    """With no offset it sees the very step that it is scored on."""

    def system(document: Document, asks: Sequence[Ask]) -> list[list[str] | None]:
        shown = [lab.segments(document)[ask.seen - offset] if ask.seen >= offset else None for ask in asks]
        known = [frames for frames in shown if frames is not None]
        said = iter(network.caption(known) if known else [])
        return [None if frames is None else [_sentence(lab.settings.words, next(said))] for frames in shown]

    return system


def _sentence(words: Sequence[str], tokens: Tokens) -> str:
    return joined([words[token] for token in tokens])
