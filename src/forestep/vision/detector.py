"""OWL-ViT split in two: a frame is encoded once, and can then be asked about any phrase."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from forestep import backbones
from forestep.vision.cache import FeatureCache, Features
from forestep.vision.pixels import normalised

_CLIP_MEAN = (0.48145466, 0.4578275, 0.40821073)
_CLIP_DEVIATION = (0.26862954, 0.26130258, 0.27577711)
_PATCH = 32


@dataclass(frozen=True)
class Regions:
    """The n boxes that the detector proposes in one picture."""

    boxes: Tensor  # [n, 4]: x0, y0, x1, y1 as fractions of the picture
    features: Tensor  # [n, d], of unit length, in the space of `Detector.phrases`
    shift: Tensor  # [n]
    scale: Tensor  # [n]

    def logits(self, phrases: Tensor) -> Tensor:
        """How much each box looks like each of [q, d] phrases: [q, n]."""
        return (phrases @ self.features.T + self.shift) * self.scale

    def take(self, indices: Tensor) -> "Regions":
        return Regions(self.boxes[indices], self.features[indices], self.shift[indices], self.scale[indices])


class Detector:
    def __init__(self, name: str = backbones.DETECTOR, device: str = "cpu", cache: Path | None = None) -> None:
        self.name = name
        self.device = backbones.choose_device(device)
        self._cache = FeatureCache(cache)
        self._identity = f"{name}@{backbones.PINNED.get(name)}"
        self._phrases: dict[str, Tensor] = {}

    @cached_property
    def _model(self) -> Any:
        from transformers import OwlViTForObjectDetection

        return backbones.load(OwlViTForObjectDetection, self.name).to(self.device).eval()

    @cached_property
    def _tokenizer(self) -> Any:
        from transformers import CLIPTokenizer

        return backbones.load(CLIPTokenizer, self.name)

    def regions(self, image: Image.Image, patches: int) -> Regions:
        """The picture keeps its own shape, at about `patches` squares of 32 pixels: 576 is 1024 by 576."""
        columns = min(patches, max(1, round(math.sqrt(patches * image.width / image.height))))
        rows = max(1, round(patches / columns))
        scaled = image.resize((columns * _PATCH, rows * _PATCH), Image.Resampling.BICUBIC)
        found = self._cache.get(f"{self._identity} {scaled.size}", scaled.tobytes(), lambda: self._encode(scaled))
        return Regions(**{name: value.float() for name, value in found.items()})

    @torch.no_grad()
    def _encode(self, image: Image.Image) -> Features:
        pixels = normalised(image, _CLIP_MEAN, _CLIP_DEVIATION).to(self.device)
        grid, _ = self._model.image_embedder(pixels, interpolate_pos_encoding=True)
        tokens, head = grid.flatten(1, 2), self._model.class_head
        centre, size = self._model.box_predictor(tokens, grid, interpolate_pos_encoding=True)[0].chunk(2, -1)
        return {
            "boxes": torch.cat([centre - size / 2, centre + size / 2], -1).clamp(0, 1).cpu(),
            "features": functional.normalize(head.dense0(tokens[0]), dim=-1).half().cpu(),
            "shift": head.logit_shift(tokens[0])[:, 0].cpu(),
            "scale": (functional.elu(head.logit_scale(tokens[0])[:, 0]) + 1).cpu(),
        }

    @torch.no_grad()
    def phrases(self, texts: Sequence[str]) -> Tensor:
        """Unit vectors, [len(texts), d]."""
        if len(self._phrases) > 20_000:
            self._phrases.clear()
        missing = sorted(set(texts) - set(self._phrases), key=lambda text: (len(text), text))
        for start in range(0, len(missing), 32):
            batch = missing[start : start + 32]
            tokens = self._tokenizer(batch, padding=True, truncation=True, max_length=16, return_tensors="pt")
            pooled = self._model.owlvit.text_model(**tokens.to(self.device)).pooler_output
            vectors = functional.normalize(self._model.owlvit.text_projection(pooled), dim=-1).cpu()
            self._phrases.update(zip(batch, vectors, strict=True))
        return torch.stack([self._phrases[text] for text in texts])
