"""SigLIP: how well a whole picture matches some words."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from forestep import backbones
from forestep.vision.cache import FeatureCache, Features
from forestep.vision.pixels import normalised


class Matcher:
    def __init__(self, name: str = backbones.MATCHER, device: str = "cpu", cache: Path | None = None) -> None:
        self.name = name
        self.device = backbones.choose_device(device)
        self._cache = FeatureCache(cache)
        self._identity = f"{name}@{backbones.PINNED.get(name)}"
        self._text = lru_cache(4096)(self._encode_text)

    @cached_property
    def _model(self) -> Any:
        from transformers import SiglipModel

        return backbones.load(SiglipModel, self.name).to(self.device).eval()

    @cached_property
    def _tokenizer(self) -> Any:
        tokenizer = backbones.load_tokenizer(self.name)
        # It was trained on texts padded to full length with the end mark, and reads its answer at the last place.
        tokenizer.enable_truncation(64)
        tokenizer.enable_padding(length=64, pad_id=tokenizer.token_to_id("</s>"))
        return tokenizer

    def picture(self, image: Image.Image) -> Tensor:
        """A unit vector."""
        scaled = image.resize((224, 224), Image.Resampling.BICUBIC)

        @torch.no_grad()
        def encode() -> Features:
            pixels = normalised(scaled, (0.5,) * 3, (0.5,) * 3).to(self.device)
            return {"vector": self._model.vision_model(pixel_values=pixels).pooler_output[0].cpu()}

        return functional.normalize(self._cache.get(self._identity, scaled.tobytes(), encode)["vector"], dim=0)

    def texts(self, texts: Sequence[str]) -> Tensor:
        """Unit vectors, [len(texts), d], in the space of `picture`."""
        return torch.stack([self._text(text.lower()) for text in texts])

    def _encode_text(self, text: str) -> Tensor:
        @torch.no_grad()
        def encode() -> Features:
            tokens = torch.tensor([self._tokenizer.encode(text).ids], device=self.device)
            return {"vector": self._model.text_model(input_ids=tokens).pooler_output[0].cpu()}

        return functional.normalize(self._cache.get(f"{self._identity} text", text.encode(), encode)["vector"], dim=0)
