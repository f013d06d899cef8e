"""The default forecast: samples many next steps from recipe-lm, and keeps the usable one that they agree on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from pydantic import BaseModel
from torch import nn

from forestep.backbones import hub
from forestep.checkpoints import Checkpoint
from forestep.config import IMAGE_TEXT_ENCODER
from forestep.document import Document, Forecast, Step
from forestep.horizon import Horizon
from forestep.stages.forecast.consensus import agreement, overlap, repeats, support
from forestep.stages.forecast.model import LanguageModel, Shape
from forestep.stages.forecast.plan import Guess, is_closing_remark, plan
from forestep.stages.forecast.prompt import END, STEP, Prompter, item_name
from forestep.stages.forecast.sampling import LONGEST_SENTENCE, sample
from forestep.text.words import content_stems, sentences
from forestep.vision.adapter import Adapter, pooled
from forestep.vision.encoded import EncodedPictures, Vision
from forestep.vision.word_evidence import WordEvidence

# Raise it when the decoding changes, so that stored forecasts are made again.
DECODER_VERSION = 1
SAMPLES = 128
TEMPERATURE = 0.9
FAINTEST = 0.02
ALTERNATIVES = 3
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

    def looks_at(self, step: Step) -> bool:
        return self.networks.adapter is not None and not sentences(step.text)

    def forecast(self, document: Document, encoded: EncodedPictures | None, horizon: Horizon) -> Forecast:
        """Each planned step is fed back to give the next. The same input always gives the same forecast."""
        observed = self.observe(document, encoded)
        return plan(lambda planned: self.guess(document, [*observed, *planned]), horizon)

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

    @torch.inference_mode()
    def draw(self, document: Document, observed: Sequence[Observed]) -> Draw:
        model = self.networks.language
        room = model.shape.context - LONGEST_SENTENCE
        logits, context = model.read(self._prompter.prompt(document.title, document.ingredients or [], observed, room))
        drawn = sample(model, logits[1], context, SAMPLES, TEMPERATURE, FAINTEST)
        texts = [self._prompter.decode(tokens) for tokens in drawn]
        cut_short = {text for text, tokens in zip(texts, drawn, strict=True) if len(tokens) == LONGEST_SENTENCE}
        return Draw(texts, cut_short, float(logits[0, [END, STEP]].softmax(0)[0]) if observed else 0.0)

    def choose(self, document: Document, observed: Sequence[Observed], draw: Draw) -> Guess:
        names = [item_name(line) for line in document.ingredients or []]
        last = observed[-1] if observed else None
        hints = last.hints(self.settings.shape.cues) if isinstance(last, WordEvidence) else None
        agreed = dict(zip(draw.sentences, agreement(draw.sentences, names, hints), strict=True))
        supported = dict(zip(draw.sentences, support(draw.sentences), strict=True))
        done = [sentence for step in observed if isinstance(step, str) for sentence in sentences(step)]
        given = " ".join([document.title or "", *(document.ingredients or []), *done])
        absent = self._ingredient_words.difference(content_stems(given)) if document.ingredients else frozenset()

        def is_usable(text: str) -> bool:
            return (
                text not in draw.cut_short and absent.isdisjoint(content_stems(text)) and not repeats(text, done[-40:])
            )

        ranked = sorted(agreed, key=lambda text: -agreed[text])
        usable = list(filter(is_usable, ranked))
        chosen = (usable or ranked)[:1]
        # The least agreed on are more often nonsense than another way.
        for text in sorted(usable[1 : len(usable) * 3 // 4 + 1], key=lambda text: -supported[text]):
            if len(chosen) <= ALTERNATIVES and all(overlap(text, other) < 0.5 for other in chosen):
                chosen.append(text)
        closing = sum(map(is_closing_remark, draw.sentences)) / len(draw.sentences)
        finished = self.settings.finished(draw.silent + (1 - draw.silent) * closing) if observed else 0.0
        steps = [Step(text=t, score=round(self.settings.score((1 - draw.silent) * supported[t]), 3)) for t in chosen]
        return Guess(steps, finished, draw.silent)
