"""The detector, split in two: a frame is encoded once, and can then be asked about any phrase."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from forestep.backbones import hub
from forestep.backbones.inference.arithmetic import Arithmetic
from forestep.backbones.inference.owl_vit import ImageTower, TextTower
from forestep.backbones.inference.weights import Weights
from forestep.backbones.other_detectors import GroundingDino, Owl2
from forestep.backbones.pixels import CLIP_LEVELS, normalised
from forestep.cache import FeatureCache, Features
from forestep.config import DETECTOR
from forestep.errors import ModelError
from forestep.quality import Precision

PATCH = 32
_OTHERS: dict[object, type[Owl2 | GroundingDino]] = {"owlv2": Owl2, "grounding-dino": GroundingDino}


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
    def __init__(
        self,
        name: str = DETECTOR,
        device: str = "cpu",
        cache: FeatureCache | None = None,
        precision: Precision = "full",
    ) -> None:
        self.name = name
        self._arithmetic = Arithmetic.choose(hub.choose_device(device), precision)
        # Phrases are few, and every box is judged by them, so they are never read in 8 bits.
        self._phrase_arithmetic = replace(self._arithmetic, is_integer=False)
        self._cache = cache or FeatureCache()
        self._phrases: dict[str, Tensor] = {}

    @cached_property
    def _image_tower(self) -> ImageTower:
        return ImageTower(Weights(self.name), self._arithmetic)

    @cached_property
    def _text_tower(self) -> TextTower:
        return TextTower(Weights(self.name), self._phrase_arithmetic)

    @cached_property
    def _other(self) -> Owl2 | GroundingDino | None:
        if (kind := hub.settings_of(self.name).get("model_type")) == "owlvit":
            return None
        if kind not in _OTHERS:
            raise ModelError(f"{self.name}: not a detector that Forestep can use: OWL-ViT, OWLv2 or Grounding DINO")
        return _OTHERS[kind](self.name, self._arithmetic.device)

    def load(self) -> None:
        _ = self._other or (self._image_tower, self._text_tower)

    @property
    def needs_phrases(self) -> bool:
        """Whether a picture can be asked only about the phrases that it was encoded with."""
        return isinstance(self._other, GroundingDino)

    def regions(
        self, images: Sequence[Image.Image], patches: int, phrases: Sequence[str] = (), *, keep: bool = True
    ) -> list[Regions]:
        """OWL-ViT sees a picture in its own shape, at about `patches` patches of 32 pixels: 576 is 1024 by 576."""
        other = self._other
        scaled = [i if other else i.resize(_fitted(i.size, patches), Image.Resampling.BICUBIC) for i in images]

        @torch.no_grad()
        def encode(places: list[int]) -> Iterator[Features]:
            if other:
                yield from (other.picture(scaled[at], phrases) for at in places)
                return
            for _, alike in groupby(places, lambda at: scaled[at].size):
                for batch in torch.tensor(list(alike)).split(self._arithmetic.batch):
                    pixels = torch.cat([normalised(scaled[at], *CLIP_LEVELS) for at in batch])
                    found = self._image_tower(pixels)
                    yield from ({name: value[row] for name, value in found.items()} for row in range(len(batch)))

        contents = [f"{image.size}".encode() + image.tobytes() for image in scaled]
        cache = self._cache if keep and not self.needs_phrases else FeatureCache()
        entries = cache.get_many(f"{hub.identity(self.name)} {self._arithmetic}", contents, encode)
        return [Regions(**{name: value.float() for name, value in entry.items()}) for entry in entries]

    def phrases(self, texts: Sequence[str]) -> Tensor:
        """Unit vectors, [len(texts), d]. Many at once cost little more than one."""
        if len(self._phrases) > 20_000:
            self._phrases.clear()
        missing = sorted(set(texts) - set(self._phrases), key=lambda text: (len(text), text))

        @torch.no_grad()
        def encode(places: list[int]) -> Iterator[Features]:
            reader = self._other or self._text_tower
            for batch in torch.tensor(places).split(32):
                yield from ({"vector": vector} for vector in reader([missing[at] for at in batch]))

        if missing:
            identity = f"{hub.identity(self.name)} {self._phrase_arithmetic} text"
            cache = FeatureCache() if self.needs_phrases else self._cache
            found = cache.get_many(identity, [text.encode() for text in missing], encode)
            self._phrases |= {t: functional.normalize(f["vector"], dim=0) for t, f in zip(missing, found, strict=True)}
        return torch.stack([self._phrases[text] for text in texts])


def _fitted(size: tuple[int, int], patches: int) -> tuple[int, int]:
    columns = min(patches, max(1, round(math.sqrt(patches * size[0] / size[1]))))
    return columns * PATCH, max(1, round(patches / columns)) * PATCH
