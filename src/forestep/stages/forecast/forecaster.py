"""The default forecast: samples many next steps from recipe-lm, and keeps the usable one that they agree on."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import torch
from pydantic import BaseModel
from torch import nn

from forestep.backbones import hub
from forestep.checkpoints import Checkpoint
from forestep.config import IMAGE_TEXT_ENCODER
from forestep.document import Document, Forecast, Step
from forestep.horizon import Horizon
from forestep.stages.forecast.consensus import RECALL_WEIGHT, agreement, overlap, repeats, support
from forestep.stages.forecast.judge import Judge
from forestep.stages.forecast.model import LanguageModel, Shape
from forestep.stages.forecast.plan import Guess, is_closing_remark, plan
from forestep.stages.forecast.prompt import END, STEP, Prompt, Prompter, item_name
from forestep.stages.forecast.sampling import LONGEST_SENTENCE, Sampling, sample
from forestep.stages.forecast.search import URGE, Candidate, Drawn, search
from forestep.stages.forecast.weaving import Place
from forestep.text.words import content_stems, sentences
from forestep.vision.adapter import Adapter, pooled
from forestep.vision.encoded import EncodedPictures, Vision
from forestep.vision.word_evidence import WordEvidence

# Raise it when the decoding changes, so that stored forecasts are made again.
DECODER_VERSION = 4
FOR_THE_NEXT_STEP = Sampling(count=128, temperature=0.9)
FOR_A_PLAN = Sampling(count=24, temperature=0.8, stragglers=4, guidance=0.75)
# A plan has later steps for what one leaves out. And the sentence that has a little of every other is often garbled.
PLAN_RECALL_WEIGHT, FOR_FLUENCY = 2.0, 0.08
FOR_ALTERNATIVES = 64
ALTERNATIVES = 3
MOST_ASKED = 16
# Older steps do not fit in the model's context.
REMEMBERED_STEPS = 100

Observed = str | WordEvidence | None


class Curve(BaseModel):
    """Platt's calibration: a straight line from log-odds to log-odds."""

    slope: float = 1
    bias: float = 0

    def __call__(self, share: float) -> float:
        return 1 / (1 + math.exp(-self.slope * log_odds(share) - self.bias))


def log_odds(share: float) -> float:
    return math.log((share + 0.002) / (1.002 - share))


class Settings(BaseModel):
    shape: Shape
    ingredient_words: list[str] = []  # stems that a step seldom has unless its list does
    picture_width: int = 0  # of the adapter's input; 0 where there is no adapter
    image_text: str = IMAGE_TEXT_ENCODER  # what the adapter was trained over
    finished: Curve = Curve()
    score: Curve = Curve()


class Networks(nn.Module):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.language = LanguageModel(settings.shape)
        self.adapter = Adapter(len(settings.shape.cues), settings.picture_width) if settings.picture_width else None


@dataclass(frozen=True)
class Draw:
    sentences: list[str]
    cut_short: set[str]
    silent: float
    fluency: dict[str, float] = field(default_factory=dict)  # the mean log probability of a sentence's tokens


class DefaultForecaster:
    def __init__(
        self,
        name: str,
        settings: Settings,
        networks: Networks,
        vision: Vision | None = None,
        only_cooking: bool = False,
    ) -> None:
        self.name, self.settings, self.networks = f"{name}.{DECODER_VERSION}", settings, networks
        self.vision, self.only_cooking = vision, only_cooking
        self._prompter = Prompter(settings.shape.tokenizer)
        self._ingredient_words = frozenset(settings.ingredient_words)

    @classmethod
    def load(
        cls, checkpoint: Checkpoint, device: str, vision: Vision | None = None, *, only_cooking: bool = False
    ) -> "DefaultForecaster":
        settings = checkpoint.settings(Settings)
        networks = Networks(settings).eval()
        checkpoint.load_into(networks)
        networks.language.to(hub.choose_device(device))
        return cls(checkpoint.name, settings, networks, vision, only_cooking)

    @cached_property
    def _language(self) -> LanguageModel:
        return self.networks.language.for_decoding()

    def looks_at(self, step: Step) -> bool:
        return self.networks.adapter is not None and not sentences(step.text)

    def forecast(self, document: Document, encoded: EncodedPictures | None, horizon: Horizon) -> Forecast:
        """Each planned step is fed back to give the next. The same input always gives the same forecast."""
        observed = self.observe(document, encoded)
        return plan(lambda planned: self.guess(document, [*observed, *planned]), horizon)

    def search(self, document: Document, encoded: EncodedPictures | None, horizon: Horizon, judge: Judge) -> Forecast:
        """As `forecast`, but among the steps that the judge allows."""
        observed = self.observe(document, encoded)
        is_a_plan = horizon.until_done or horizon.ahead > 1
        # After terse steps, the shipped model's own voice is that of video captions, which give no times or heat.
        how = replace(FOR_A_PLAN, own_voice=not (self.only_cooking and _is_terse(document)))
        draw = self.draw(document, observed, replace(how, count=FOR_ALTERNATIVES) if is_a_plan else FOR_THE_NEXT_STEP)
        first = self.choose(document, observed, draw, judge.forbids)
        forecast = Forecast(steps=first.steps[:1], alternatives=first.steps[1:], finished=round(first.finished, 3))
        if is_a_plan:
            writer = _Writer(self, document, observed, how, draw)
            steps, unfinished = search(writer, judge, None if horizon.until_done else horizon.ahead)
            if steps or horizon.until_done:
                others = [own for own in first.steps if steps and overlap(own.text or "", steps[0].text or "") < 0.5]
                forecast.steps, forecast.alternatives = steps, others[:ALTERNATIVES]
            if unfinished:
                forecast.problems = unfinished
        return forecast

    def observe(self, document: Document, encoded: EncodedPictures | None) -> list[Observed]:
        observed: list[Observed] = []
        names = [item_name(line) for line in document.ingredients or []]
        for step in document.steps[-REMEMBERED_STEPS:]:
            if encoded and self.networks.adapter and self.looks_at(step) and (stills := encoded.pictures.of(step)):
                picture = pooled([encoded.embedding(still) for still in stills])
                vectors = encoded.image_text.texts(names) if names else picture.new_zeros(0, len(picture))
                observed.append(self.networks.adapter.word_evidence(picture, vectors, self.settings.shape.cues))
            else:
                observed.append(step.text)
        return observed

    def guess(self, document: Document, observed: Sequence[Observed]) -> Guess:
        return self.choose(document, observed, self.draw(document, observed))

    def _prompt(self, document: Document, observed: Sequence[Observed], opening: str = "") -> Prompt:
        words = self._prompter.encode([opening])[0][:LONGEST_SENTENCE] if opening else []
        room = self.settings.shape.context - LONGEST_SENTENCE - len(words)
        prompt = self._prompter.prompt(document.title, document.ingredients or [], observed, room)
        prompt.tokens += words
        return prompt

    @torch.inference_mode()
    def draw(
        self,
        document: Document,
        observed: Sequence[Observed],
        how: Sampling = FOR_THE_NEXT_STEP,
        opening: str = "",
        urges: Mapping[int, float] | None = None,
    ) -> Draw:
        prompt = self._prompt(document, observed, opening)
        prompt.own_voice = how.own_voice
        logits, context = self._language.read(prompt)
        lifts = [(urges or {}).get(line, 0.0) for _, line in prompt.listed]
        lifts += [0.0] * (context.listed.shape[1] - len(lifts))
        untitled = None
        if how.guidance and document.title:
            bare = self._prompt(document.model_copy(update={"title": None}), observed, opening)
            bare_logits, bare_context = self._language.read(replace(bare, own_voice=how.own_voice))
            untitled = bare_logits[1:], bare_context
        drawn, cut, likelihoods = sample(
            self._language, logits[1], context, how, logits.new_tensor(lifts) if urges else None, untitled
        )
        begun = self._prompter.encode([opening])[0] if opening else []
        texts = [self._prompter.decode(begun + tokens) for tokens in drawn]
        silent = float(logits[0, [END, STEP]].softmax(0)[0]) if observed and not opening else 0.0
        fluency = {text: own / (len(tokens) + 1) for text, own, tokens in zip(texts, likelihoods, drawn, strict=True)}
        return Draw(texts, {texts[at] for at in cut}, silent, fluency)

    @torch.inference_mode()
    def chances(
        self, document: Document, observed: Sequence[Observed], planned: Sequence[str], places: Sequence[Place]
    ) -> list[dict[int, float]]:
        """For each place in the planned steps, how likely each line of the list was to be named there."""
        prompt = self._prompt(document, [*observed, *planned])
        lengths = [sum(1 + len(own) for own in self._prompter.encode(sentences(text))) for text in planned]
        openings = self._prompter.encode([planned[place.step][: place.start].rstrip() for place in places])
        # Counted from the end, because the oldest steps may have given way.
        before = [len(own) - sum(lengths[place.step :]) - 1 for place, own in zip(places, openings, strict=True)]
        batch = self._language.batch([prompt])
        positions = (batch.tokens.new_tensor(before) + len(prompt.tokens)).clamp(min=0)
        rows = self._language(batch, positions).softmax(-1)[:, [token for token, _ in prompt.listed]].tolist()
        shared = Counter(token for token, _ in prompt.listed)
        found: list[dict[int, float]] = [{} for _ in places]
        for own, row in zip(found, rows, strict=True):
            for (token, line), chance in zip(prompt.listed, row, strict=True):
                own[line] = max(own.get(line, 0), chance / shared[token] ** 2)
        return found

    @torch.inference_mode()
    def fluency(self, document: Document, observed: Sequence[Observed], planned: Sequence[str], how: Sampling) -> float:
        """The mean log probability of the planned steps' tokens."""
        prompt = replace(self._prompt(document, [*observed, *planned]), own_voice=how.own_voice)
        length = sum(1 + len(own) for text in planned for own in self._prompter.encode(sentences(text)))
        batch = self._language.batch([prompt])
        places = torch.arange(len(prompt.tokens) - 1, device=batch.tokens.device)[-length:]
        return -float(nn.functional.cross_entropy(self._language(batch, places), batch.tokens[0, places + 1]))

    def candidates(
        self, document: Document, observed: Sequence[Observed], draw: Draw, recall_weight: float = RECALL_WEIGHT
    ) -> tuple[list[Candidate], int]:
        """The most agreed on first, but the usable ones before the rest; and how many those are."""
        names = [item_name(line) for line in document.ingredients or []]
        last = observed[-1] if observed else None
        hints = last.hints(self.settings.shape.cues) if isinstance(last, WordEvidence) else None
        agreed = dict(zip(draw.sentences, agreement(draw.sentences, names, hints, recall_weight), strict=True))
        supported = dict(zip(draw.sentences, support(draw.sentences), strict=True))
        done = [sentence for step in observed if isinstance(step, str) for sentence in sentences(step)]
        given = " ".join([document.title or "", *(document.ingredients or []), *done])
        absent = self._ingredient_words.difference(content_stems(given)) if document.ingredients else frozenset()
        usable = {
            text
            for text in agreed
            if text not in draw.cut_short and absent.isdisjoint(content_stems(text)) and not repeats(text, done[-40:])
        }
        ranked = sorted(agreed, key=lambda text: (text not in usable, -agreed[text]))
        scores = {text: self.settings.score((1 - draw.silent) * share) for text, share in supported.items()}
        return [Candidate(text, agreed[text], scores[text]) for text in ranked], len(usable)

    def finished(self, observed: Sequence[Observed], draw: Draw) -> float:
        closing = sum(map(is_closing_remark, draw.sentences)) / len(draw.sentences)
        return self.settings.finished(draw.silent + (1 - draw.silent) * closing) if observed else 0.0

    def choose(
        self,
        document: Document,
        observed: Sequence[Observed],
        draw: Draw,
        forbids: Callable[[str], bool] = lambda _: False,
    ) -> Guess:
        ranked, count = self.candidates(document, observed, draw)
        # Asking may cost a parse, so only the likeliest are asked about, and only until one is allowed.
        first = next((at for at, own in enumerate(ranked[:MOST_ASKED]) if not forbids(own.text)), 0)
        chosen = [ranked[first]]
        # The least agreed on are more often nonsense than another way.
        for other in sorted(ranked[first + 1 : min(count, count * 3 // 4 + 1)], key=lambda own: -own.score):
            is_different = all(overlap(other.text, own.text) < 0.5 for own in chosen)
            if len(chosen) <= ALTERNATIVES and is_different and not forbids(other.text):
                chosen.append(other)
        steps = [Step(text=own.text, score=round(own.score, 3)) for own in chosen]
        return Guess(steps, self.finished(observed, draw), draw.silent)


def _is_terse(document: Document) -> bool:
    lengths = [len(text.split()) for step in document.steps for text in sentences(step.text)]
    return len(lengths) < 2 or sum(lengths) < 9 * len(lengths)


@dataclass
class _Writer:
    """The forecaster as the search sees it, for one document."""

    forecaster: DefaultForecaster
    document: Document
    observed: list[Observed]
    how: Sampling
    first: Draw

    def draw(self, planned: Sequence[str], opening: str, urges: Mapping[int, float], seed: int) -> Drawn:
        so_far, draw = [*self.observed, *planned], self.first
        if planned or opening or seed or max(urges.values(), default=0) > URGE:
            draw = self.forecaster.draw(self.document, so_far, replace(self.how, seed=seed), opening, urges)
        ranked, count = self.forecaster.candidates(self.document, so_far, draw, PLAN_RECALL_WEIGHT)
        usable = [
            replace(own, agreement=own.agreement + FOR_FLUENCY * draw.fluency[own.text]) for own in ranked[:count]
        ]
        return Drawn(usable, self.forecaster.finished(so_far, draw))

    def chances(self, planned: Sequence[str], places: Sequence[Place]) -> list[dict[int, float]]:
        return self.forecaster.chances(self.document, self.observed, planned, places)

    def fluency(self, planned: Sequence[str]) -> float:
        return self.forecaster.fluency(self.document, self.observed, planned, self.how)
