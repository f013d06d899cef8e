"""SigLIP: how well a whole picture matches some words."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from forestep import backbones
from forestep.inference.arithmetic import Arithmetic
from forestep.inference.siglip import PictureReader, SentenceReader
from forestep.inference.weights import Weights
from forestep.quality import Precision
from forestep.vision.cache import FeatureCache, Features
from forestep.vision.pixels import normalised

SIDE = 224


class Matcher:
    def __init__(
        self,
        name: str = backbones.MATCHER,
        device: str = "cpu",
        cache: FeatureCache | None = None,
        precision: Precision = "full",
    ) -> None:
        self.name = name
        self._arithmetic = Arithmetic.choose(backbones.choose_device(device), precision)
        self._cache = cache or FeatureCache()
        self._identity = f"{backbones.identity(name)} {self._arithmetic}"
        self._texts: dict[str, Tensor] = {}
        self._sentence_reader: SentenceReader | None = None

    @cached_property
    def _picture_reader(self) -> PictureReader:
        return PictureReader(Weights(self.name), self._arithmetic)

    def picture(self, image: Image.Image, *, keep: bool = True) -> Tensor:
        """A unit vector. A camera's frame never comes again, and so is not worth a place in the cache."""
        return self.pictures([image], keep=keep)[0]

    def pictures(self, images: Sequence[Image.Image], *, keep: bool = True) -> Tensor:
        scaled = [image.resize((SIDE, SIDE), Image.Resampling.BICUBIC) for image in images]

        @torch.no_grad()
        def encode(places: list[int]) -> Iterator[Features]:
            for batch in torch.tensor(places).split(2 * self._arithmetic.batch):
                pixels = torch.cat([normalised(scaled[at], (0.5,) * 3, (0.5,) * 3) for at in batch])
                yield from ({"vector": vector} for vector in self._picture_reader(pixels))

        cache = self._cache if keep else FeatureCache()
        found = cache.get_many(self._identity, [image.tobytes() for image in scaled], encode)
        return functional.normalize(torch.stack([entry["vector"] for entry in found]), dim=1)

    def knows(self, texts: Sequence[str]) -> bool:
        return all(text in self._texts for text in texts)

    def texts(self, texts: Sequence[str]) -> Tensor:
        """Unit vectors, [len(texts), d], in the space of `picture`. Ask for many at once."""
        if len(self._texts) > 20_000:
            self._texts.clear()
        missing = sorted(set(texts) - set(self._texts))

        @torch.no_grad()
        def encode(places: list[int]) -> Iterator[Features]:
            reader = self._sentence_reader or SentenceReader(Weights(self.name), self._arithmetic)
            # In float32 it is let go again: beside the other models, it would take the process to 2 GB.
            if self._arithmetic.is_integer or self._arithmetic.dtype != torch.float32:
                self._sentence_reader = reader
            for batch in torch.tensor(places).split(8 * self._arithmetic.batch):
                yield from ({"vector": vector} for vector in reader([missing[at].lower() for at in batch]))

        found = self._cache.get_many(f"{self._identity} text", [text.lower().encode() for text in missing], encode)
        self._texts |= {t: functional.normalize(f["vector"], dim=0) for t, f in zip(missing, found, strict=True)}
        return torch.stack([self._texts[text] for text in texts])
