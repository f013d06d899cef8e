"""SigLIP, CLIP or the like: how well a whole picture matches some words."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from forestep.backbones import hub
from forestep.backbones.inference.arithmetic import Arithmetic
from forestep.backbones.inference.siglip import ImageTower, Pooling, TextTower
from forestep.backbones.inference.weights import Weights
from forestep.backbones.pixels import normalised
from forestep.cache import FeatureCache, Features
from forestep.config import IMAGE_TEXT_ENCODER
from forestep.errors import ModelError
from forestep.quality import Precision

SIDE = 224


class _AnyEncoder:
    """A model of another design than SigLIP's at this size, run by transformers."""

    def __init__(self, name: str, device: torch.device) -> None:
        from transformers import AutoModel, AutoTokenizer

        self._model, self._device = hub.load(AutoModel, name).to(device).eval(), device
        if not all(hasattr(self._model, f"get_{kind}_features") for kind in ("image", "text")):
            raise ModelError(f"{name}: not an image-text encoder, such as SigLIP or CLIP")
        self._tokenizer = hub.load(AutoTokenizer, name)
        preparation = hub.settings_of(name, "preprocessor_config.json")
        self._levels = preparation["image_mean"], preparation["image_std"]

    def pictures(self, images: Sequence[Image.Image]) -> Tensor:
        size = (self._model.config.vision_config.image_size,) * 2
        pixels = torch.cat(
            [normalised(image.resize(size, Image.Resampling.BICUBIC), *self._levels) for image in images]
        )
        return self._model.get_image_features(pixel_values=pixels.to(self._device)).pooler_output

    def __call__(self, texts: Sequence[str]) -> Tensor:
        length = self._model.config.text_config.max_position_embeddings
        tokens = self._tokenizer(
            list(texts), padding="max_length", truncation=True, max_length=length, return_tensors="pt"
        )
        return self._model.get_text_features(**tokens.to(self._device)).pooler_output


class ImageTextEncoder:
    def __init__(
        self,
        name: str = IMAGE_TEXT_ENCODER,
        device: str = "cpu",
        cache: FeatureCache | None = None,
        precision: Precision = "full",
    ) -> None:
        self.name = name
        self._arithmetic = Arithmetic.choose(hub.choose_device(device), precision)
        self._cache = cache or FeatureCache()
        self._texts: dict[str, Tensor] = {}
        self._text_tower: TextTower | None = None

    @cached_property
    def _identity(self) -> str:
        return f"{hub.identity(self.name)} {self._arithmetic}"

    @cached_property
    def _other(self) -> _AnyEncoder | None:
        settings = hub.settings_of(self.name)
        is_ours = (
            settings.get("model_type") == "siglip" and settings.get("vision_config", {}).get("image_size", SIDE) == SIDE
        )
        return None if is_ours else _AnyEncoder(self.name, self._arithmetic.device)

    @cached_property
    def _image_tower(self) -> ImageTower:
        return ImageTower(Weights(self.name), self._arithmetic)

    @cached_property
    def _pooling(self) -> Pooling:
        return Pooling(Weights(self.name))

    def load(self) -> None:
        _ = self._other or (self._image_tower, self._pooling, self._arithmetic.is_integer and self._own_text_tower())

    def picture(self, image: Image.Image, *, keep: bool = True) -> Tensor:
        """A unit vector. A camera's frame never comes again, and so is not worth a place in the cache."""
        return self.pictures([image], keep=keep)[0]

    def pictures(self, images: Sequence[Image.Image], *, keep: bool = True) -> Tensor:
        found = self._encoded(images, keep, with_patches=False)
        return functional.normalize(torch.stack([entry["vector"] for entry in found]), dim=1)

    def parts(self, image: Image.Image, boxes: Tensor, *, keep: bool = True) -> Tensor:
        """A unit vector for the whole picture, and then one for each box: [1 + len(boxes), d].

        SigLIP pools just the patches in a box, which costs next to nothing. Any other encoder is shown crops.
        """
        boxes = torch.cat([torch.tensor([[0.0, 0, 1, 1]]), boxes])
        if self._other:
            corners = boxes * torch.tensor(image.size * 2)
            crops = [image.crop((x0, y0, max(x1, x0 + 2), max(y1, y0 + 2))) for x0, y0, x1, y1 in corners.tolist()]
            return self.pictures(crops, keep=keep)
        patches = self._encoded([image], keep, with_patches=True)[0]["patches"].float()
        edges = torch.linspace(0, 1, math.isqrt(len(patches)) + 1)
        across, down = (
            (torch.minimum(boxes[:, k + 2, None], edges[1:]) - torch.maximum(boxes[:, k, None], edges[:-1])).relu()
            for k in (0, 1)
        )
        shares = (down[:, :, None] * across[:, None]).flatten(1) * len(patches)
        return functional.normalize(self._pooling(patches, shares**2), dim=1)

    def _encoded(self, images: Sequence[Image.Image], keep: bool, *, with_patches: bool) -> list[Features]:
        scaled = [image.resize((SIDE, SIDE), Image.Resampling.BICUBIC) for image in images]

        @torch.no_grad()
        def encode(places: list[int]) -> Iterator[Features]:
            for batch in torch.tensor(places).split(2 * self._arithmetic.batch):
                if self._other:
                    yield from ({"vector": vector} for vector in self._other.pictures([images[at] for at in batch]))
                    continue
                pixels = torch.cat([normalised(scaled[at], (0.5,) * 3, (0.5,) * 3) for at in batch])
                for patches in self._image_tower(pixels).cpu():
                    if with_patches:
                        yield {"patches": patches.half()}
                    else:
                        yield {"vector": self._pooling(patches, torch.ones(1, len(patches)))[0]}

        cache = self._cache if keep else FeatureCache()
        return cache.get_many(self._identity + " patches" * with_patches, [s.tobytes() for s in scaled], encode)

    def _own_text_tower(self) -> TextTower:
        tower = self._text_tower or TextTower(Weights(self.name), self._arithmetic)
        # In float32 it is let go again: beside the other models, it would take the process to 2 GB.
        if self._arithmetic.is_integer or self._arithmetic.dtype != torch.float32:
            self._text_tower = tower
        return tower

    def knows(self, texts: Sequence[str]) -> bool:
        return all(text in self._texts for text in texts)

    def texts(self, texts: Sequence[str]) -> Tensor:
        """Unit vectors, [len(texts), d], in the space of `picture`. Ask for many at once."""
        if len(self._texts) > 20_000:
            self._texts.clear()
        missing = sorted(set(texts) - set(self._texts))

        @torch.no_grad()
        def encode(places: list[int]) -> Iterator[Features]:
            reader = self._other or self._own_text_tower()
            for batch in torch.tensor(places).split(8 * self._arithmetic.batch):
                yield from ({"vector": vector} for vector in reader([missing[at].lower() for at in batch]))

        found = self._cache.get_many(f"{self._identity} text", [text.lower().encode() for text in missing], encode)
        self._texts |= {t: functional.normalize(f["vector"], dim=0) for t, f in zip(missing, found, strict=True)}
        return torch.stack([self._texts[text] for text in texts])
