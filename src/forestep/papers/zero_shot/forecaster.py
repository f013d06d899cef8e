"""Forecasts with the network of Sener & Yao 2019, from sentences, from frames, or from both."""

from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor

from forestep.backbones import hub
from forestep.backbones.frames import FrameEncoder
from forestep.cache import FeatureCache
from forestep.checkpoints import Checkpoint
from forestep.document import Document, Forecast, Step
from forestep.horizon import Horizon
from forestep.papers.zero_shot.model import Settings, ZeroShot
from forestep.stages.forecast.plan import Guess, plan
from forestep.stages.forecast.prompt import item_name
from forestep.text.words import sentences
from forestep.vision.encoded import EncodedPictures


class ZeroShotForecaster:
    vision = None
    only_cooking = False

    def __init__(self, checkpoint: Checkpoint, device: str, cache: FeatureCache | None = None) -> None:
        self.name, self._cache = checkpoint.name, cache
        self.network = ZeroShot(checkpoint.settings(Settings)).eval()
        checkpoint.load_into(self.network)
        self.network.to(hub.choose_device(device))

    @cached_property
    def _frames(self) -> FrameEncoder:
        return FrameEncoder(self.network.settings.backbone, str(self.network.device), self._cache)

    def looks_at(self, step: Step) -> bool:
        settings = self.network.settings
        return settings.frame_width > 0 and (settings.joint or not sentences(step.text))

    @torch.inference_mode()
    def forecast(self, document: Document, encoded: EncodedPictures | None, horizon: Horizon) -> Forecast:
        network = self.network
        opening = network.opening([[item_name(line) for line in document.ingredients or []]])
        observed = self._observe(document, encoded)

        def guess(planned: Sequence[str]) -> Guess:
            # Section 3.4: further steps come from feeding back the predicted vector, and not its sentence.
            steps = [*observed, *[None] * len(planned)]
            vectors = torch.cat([opening[:0], *(opening if step is None else step for step in steps)])
            known = torch.tensor([[step is not None for step in steps]], dtype=torch.bool, device=network.device)
            text, probability, ended = network.describe(network.predictions(opening, vectors[None], known)[0, -1])
            return Guess([Step(text=text, score=round(probability, 3))], ended, ended)

        return plan(guess, horizon)

    def _observe(self, document: Document, encoded: EncodedPictures | None) -> list[Tensor | None]:
        """A vector, [1, width], for each sentence, segment or window; None for a step that left no trace."""
        network, window = self.network, self.network.settings.window
        ends = [step.end for step in document.steps if step.end is not None]
        if encoded and window and encoded.pictures.video and ends and not any(step.text for step in document.steps):
            return [network.watch([frames]) for frames in self._frames.windows(encoded.pictures, max(ends), window)]
        observed: list[Tensor | None] = []
        for step in document.steps:
            frames = self._frames.segment(encoded.pictures, step) if encoded and self.looks_at(step) else None
            texts = [network.tokens(sentence) for sentence in sentences(step.text)]
            if frames is not None and texts:
                observed.append(
                    network.joined(network.read([network.tokens(step.text or "")]), network.watch([frames]))
                )
            elif frames is not None:
                observed.append(network.watch([frames]))
            else:
                observed += network.read(texts).split(1) if texts else [None]
        return observed
