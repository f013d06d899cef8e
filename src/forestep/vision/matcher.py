"""SigLIP: how well a whole picture matches some words."""

from collections.abc import Sequence
from functools import cache, cached_property, partial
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
        self._texts: dict[str, Tensor] = {}

    @cached_property
    def _vision_tower(self) -> Any:
        from transformers import SiglipVisionModel

        return backbones.load(SiglipVisionModel, self.name).to(self.device).eval()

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
            return {"vector": self._vision_tower(pixel_values=pixels).pooler_output[0].cpu()}

        return functional.normalize(self._cache.get(self._identity, scaled.tobytes(), encode)["vector"], dim=0)

    def knows(self, texts: Sequence[str]) -> bool:
        return all(text in self._texts for text in texts)

    def texts(self, texts: Sequence[str]) -> Tensor:
        """Unit vectors, [len(texts), d], in the space of `picture`.

        Ask for many at once. The text tower is loaded for the new ones and then let go: beside the other models, it
        would take the process to 2 GB.
        """
        from transformers import SiglipTextModel

        tower = cache(lambda: backbones.load(SiglipTextModel, self.name).to(self.device).eval())

        @torch.no_grad()
        def encode(text: str) -> Features:
            tokens = torch.tensor([self._tokenizer.encode(text).ids], device=self.device)
            return {"vector": tower()(input_ids=tokens).pooler_output[0].cpu()}

        if len(self._texts) > 20_000:
            self._texts.clear()
        for text in set(texts) - set(self._texts):
            found = self._cache.get(f"{self._identity} text", text.lower().encode(), partial(encode, text.lower()))
            self._texts[text] = functional.normalize(found["vector"], dim=0)
        return torch.stack([self._texts[text] for text in texts])
