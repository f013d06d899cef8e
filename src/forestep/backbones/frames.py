"""One vector for each frame, from an image backbone such as ResNet-50."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor

from forestep.backbones import hub
from forestep.backbones.pixels import normalised
from forestep.cache import FeatureCache, Features
from forestep.config import FRAME_ENCODER
from forestep.document import Step
from forestep.errors import ModelError
from forestep.readers.pictures import Pictures, Still

STRIDE = 5  # every fifth frame, as in Sener & Yao 2019
MOST_FRAMES = 200  # a longer segment is sampled more thinly


class FrameEncoder:
    def __init__(self, name: str = FRAME_ENCODER, device: str = "cpu", cache: FeatureCache | None = None) -> None:
        self.name, self.device, self._cache = name, hub.choose_device(device), cache or FeatureCache()

    @cached_property
    def _network(self) -> Any:
        from transformers import AutoModel

        network = hub.load(AutoModel, self.name)
        return getattr(network, "vision_model", network).to(self.device).eval()

    @cached_property
    def _levels(self) -> tuple[list[float], list[float]]:
        try:
            settings = hub.settings_of(self.name, "preprocessor_config.json")
            return settings["image_mean"], settings["image_std"]
        except (ModelError, KeyError) as error:
            raise ModelError(f"{self.name}: not an image model: it does not say how to prepare a picture") from error

    def segment(self, pictures: Pictures, step: Step) -> Tensor | None:
        """[frames, width] for a step's photos and its stretch of the video; None where it has neither."""
        stills = [Still(image=image) for image in step.images or []]
        if pictures.video and step.start is not None:
            stills += _every_fifth(step.start, step.start if step.end is None else step.end, pictures.video.rate)
        return self._encode(pictures, stills) if stills else None

    def windows(self, pictures: Pictures, end: float, frames: int) -> list[Tensor]:
        """The video up to `end`, cut without regard to its steps."""
        assert pictures.video
        rate = pictures.video.rate
        starts = np.arange(0, max(end, 1 / rate), frames / rate).tolist()
        return [self._encode(pictures, _every_fifth(start, min(start + frames / rate, end), rate)) for start in starts]

    def _encode(self, pictures: Pictures, stills: list[Still]) -> Tensor:
        return torch.stack([self._vector(pictures.read(still)) for still in stills])

    def _vector(self, image: Image.Image) -> Tensor:
        square = ImageOps.fit(image, (224, 224), Image.Resampling.BICUBIC)

        @torch.no_grad()
        def encode() -> Features:
            pixels = normalised(square, *self._levels).to(self.device)
            return {"vector": self._network(pixel_values=pixels).pooler_output.flatten().cpu()}

        return self._cache.get(f"{hub.identity(self.name)} frame", square.tobytes(), encode)["vector"]


def _every_fifth(start: float, end: float, rate: float) -> list[Still]:
    gap = max(STRIDE / rate, (end - start) / MOST_FRAMES)
    return [Still(time=start + gap * k) for k in range(max(1, round((end - start) / gap)))]
