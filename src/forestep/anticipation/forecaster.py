"""The forecast: samples many next steps from recipe-lm, and keeps the one that they agree on."""

from collections.abc import Sequence

import torch
from torch import Tensor

from forestep import backbones
from forestep.anticipation.consensus import agreement, overlap, repeats
from forestep.anticipation.model import LanguageModel, Memory
from forestep.anticipation.prompt import END, SEEN, STEP, Prompter
from forestep.checkpoints import SHIPPED
from forestep.document import Document, Forecast, Step

NAME = "recipe-lm-1"
SAMPLES = 64
TEMPERATURE = 0.9
# A token this much less likely than the best is never drawn: the tail is where words get made up.
FAINTEST = 0.02
LONGEST_SENTENCE = 48
ALTERNATIVES = 3


class Forecaster:
    def __init__(self, device: str = "cpu") -> None:
        self._model = LanguageModel(SHIPPED / "recipe-lm", backbones.choose_device(device))
        self._prompter = Prompter(SHIPPED / "recipe-lm")

    @torch.inference_mode()
    def forecast(self, document: Document, ahead: int = 1) -> Forecast:
        """`ahead` steps, each one fed back to give the next. The same input always gives the same forecast."""
        texts = [step.text for step in document.steps]
        ranked, finished = self._next(document, texts)
        forecast = Forecast(steps=ranked[:1], alternatives=[], finished=round(finished, 3) if texts else 0)
        for step in ranked[1 : SAMPLES * 3 // 4]:  # the least agreed on are more often nonsense than another way
            others = forecast.steps + forecast.alternatives
            if len(others) <= ALTERNATIVES and all(overlap(step.text or "", o.text or "") < 0.5 for o in others):
                forecast.alternatives.append(step)
        while len(forecast.steps) < ahead:
            forecast.steps.append(self._next(document, texts + [step.text for step in forecast.steps])[0][0])
        return forecast

    def _next(self, document: Document, texts: Sequence[str | None]) -> tuple[list[Step], float]:
        """Candidates, best first, and the probability that no step follows."""
        room = self._model.context - LONGEST_SENTENCE
        logits, memory = self._model.read(
            self._prompter.prompt(document.title, document.ingredients or [], texts, room)
        )
        finished = float(logits[0, [END, STEP, SEEN]].softmax(0)[0])
        drawn = self._sample(logits[1], memory)
        sentences = [self._prompter.decode(tokens) for tokens in drawn]
        scores = dict(zip(sentences, agreement(sentences), strict=True))
        unfinished = {text for text, tokens in zip(sentences, drawn, strict=True) if len(tokens) == LONGEST_SENTENCE}
        done = [text for text in texts[-30:] if text]
        order = sorted(scores, key=lambda text: -scores[text])
        usable = [text for text in order if text not in unfinished and not repeats(text, done)]
        return [Step(text=text, score=round(float(scores[text]), 3)) for text in usable or order], finished

    def _sample(self, first_logits: Tensor, prompt: Memory) -> list[list[int]]:
        """The greedy sentence, and then `SAMPLES` drawn ones. A sentence ends at any marker."""
        chance = torch.Generator().manual_seed(0)
        drawn: list[list[int]] = [[] for _ in range(SAMPLES + 1)]
        rows = torch.arange(SAMPLES + 1)
        logits = first_logits.index_fill(0, torch.arange(END + 1, device=first_logits.device), -torch.inf)
        logits = logits.expand(len(rows), -1)
        own: Memory = []
        for _ in range(LONGEST_SENTENCE):
            odds = ((logits - logits.amax(-1, keepdim=True)) / TEMPERATURE).exp()
            bounds = (odds * (odds > FAINTEST)).cumsum(-1).cpu()
            tokens = torch.searchsorted(bounds, torch.rand(len(rows), 1, generator=chance) * bounds[:, -1:])[:, 0]
            if rows[0] == 0:
                tokens[0] = logits[0].argmax()
            going = tokens > END
            if not going.all():
                rows, tokens = rows[going], tokens[going]
                own = [(keys[going], values[going]) for keys, values in own]
            if len(rows) == 0:
                break
            for row, token in zip(rows.tolist(), tokens.tolist(), strict=True):
                drawn[row].append(token)
            logits, own = self._model.advance(tokens.to(self._model.device), prompt, own)
        return drawn
