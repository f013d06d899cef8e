"""One vector for each frame, from an image backbone such as ResNet-50."""

import json
from functools import cached_property
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor

from forestep import backbones
from forestep.document import Step
from forestep.errors import ModelError
from forestep.readers.pictures import Pictures, Shot
from forestep.vision.cache import FeatureCache, Features
from forestep.vision.pixels import normalised

STRIDE = 5  # every fifth frame, as in Sener & Yao 2019
MOST_FRAMES = 200  # a longer segment is sampled more thinly


class FrameEncoder:
    def __init__(
        self, name: str = backbones.FRAME_ENCODER, device: str = "cpu", cache: FeatureCache | None = None
    ) -> None:
        self.name, self.device, self._cache = name, backbones.choose_device(device), cache or FeatureCache()

    @cached_property
    def _network(self) -> Any:
        from transformers import AutoModel

        network = backbones.load(AutoModel, self.name)
        return getattr(network, "vision_model", network).to(self.device).eval()

    @cached_property
    def _levels(self) -> tuple[list[float], list[float]]:
        try:
            settings = json.loads((backbones.fetch(self.name) / "preprocessor_config.json").read_bytes())
            return settings["image_mean"], settings["image_std"]
        except (OSError, KeyError, ValueError) as error:
            raise ModelError(f"{self.name}: not an image model: it does not say how to prepare a picture") from error

    def segment(self, pictures: Pictures, step: Step) -> Tensor | None:
        """[frames, width] for a step's photos and its stretch of the film; None where it has neither."""
        shots = [Shot(image=image) for image in step.images or []]
        if pictures.film and step.start is not None:
            shots += _every_fifth(step.start, step.start if step.end is None else step.end, pictures.film.rate)
        return self._encode(pictures, shots) if shots else None

    def windows(self, pictures: Pictures, end: float, frames: int) -> list[Tensor]:
        """The film up to `end`, cut without regard to its steps."""
        assert pictures.film
        rate = pictures.film.rate
        starts = np.arange(0, max(end, 1 / rate), frames / rate).tolist()
        return [self._encode(pictures, _every_fifth(start, min(start + frames / rate, end), rate)) for start in starts]

    def _encode(self, pictures: Pictures, shots: list[Shot]) -> Tensor:
        return torch.stack([self._vector(pictures.read(shot)) for shot in shots])

    def _vector(self, image: Image.Image) -> Tensor:
        square = ImageOps.fit(image, (224, 224), Image.Resampling.BICUBIC)

        @torch.no_grad()
        def encode() -> Features:
            pixels = normalised(square, *self._levels).to(self.device)
            return {"vector": self._network(pixel_values=pixels).pooler_output.flatten().cpu()}

        return self._cache.get(f"{backbones.identity(self.name)} frame", square.tobytes(), encode)["vector"]


def _every_fifth(start: float, end: float, rate: float) -> list[Shot]:
    gap = max(STRIDE / rate, (end - start) / MOST_FRAMES)
    return [Shot(time=start + gap * k) for k in range(max(1, round((end - start) / gap)))]
