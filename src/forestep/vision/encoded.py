"""A document's pictures as the vision models see them. Recent ones are remembered, so each is encoded once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from torch import Tensor

from forestep.backbones.detector import PATCH, Detector, Regions
from forestep.backbones.image_text import ImageTextEncoder
from forestep.checkpoints import SHIPPED
from forestep.readers.pictures import FRAMES_A_STEP, Pictures, Still

_REMEMBERED = 32
_FEWEST_PATCHES = 252


@dataclass(frozen=True)
class Vision:
    """How a model looks at pictures."""

    detector: Detector
    image_text: ImageTextEncoder
    patches: int
    frames: int = FRAMES_A_STEP
    most_zoom: float | None = None  # a small picture gets fewer patches, rather than be enlarged more than this
    scorer: Path = SHIPPED / "scorer"  # the head that judges boxes

    def with_encoder(self, image_text: ImageTextEncoder) -> "Vision":
        return replace(self, image_text=image_text)


class EncodedPictures:
    def __init__(self, pictures: Pictures, vision: Vision) -> None:
        self.pictures, self.vision = pictures, vision
        self.detector, self.image_text = vision.detector, vision.image_text
        self._read = lru_cache(8)(pictures.read)
        self._regions = lru_cache(_REMEMBERED)(self._detect)
        self._embedding = lru_cache(64)(
            lambda still: self.image_text.picture(self._read(still), keep=pictures.are_stored)
        )

    def regions(self, still: Still, phrases: Sequence[str] = ()) -> Regions:
        """`phrases` are those that it will be asked about, which some detectors must know beforehand."""
        return self._regions(still, tuple(phrases) if self.detector.needs_phrases else ())

    def _detect(self, still: Still, phrases: tuple[str, ...]) -> Regions:
        image, patches = self._read(still), self.vision.patches
        if self.vision.most_zoom:
            enlarged = math.ceil(image.width * image.height * (self.vision.most_zoom / PATCH) ** 2)
            patches = min(patches, max(_FEWEST_PATCHES, enlarged))
        return self.detector.regions([image], patches, phrases, keep=self.pictures.are_stored)[0]

    def aspect(self, still: Still) -> float:
        image = self._read(still)
        return image.width / image.height

    def embedding(self, still: Still) -> Tensor:
        """The whole picture, in the space of `ImageTextEncoder.texts`."""
        return self._embedding(still)

    def parts(self, still: Still, boxes: Tensor) -> Tensor:
        """The same, and then each box."""
        return self.image_text.parts(self._read(still), boxes, keep=self.pictures.are_stored)
