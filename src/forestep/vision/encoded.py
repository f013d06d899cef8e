"""A document's pictures as the vision models see them. Recent ones are remembered, so each is encoded once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from torch import Tensor

from forestep.backbones.detector import Detector, Regions
from forestep.backbones.image_text import ImageTextEncoder
from forestep.document import Step
from forestep.readers.pictures import FRAMES_A_STEP, Pictures, Still
from forestep.vision.change import has_changed, thumbnail

_REMEMBERED = 32


@dataclass(frozen=True)
class Vision:
    """How a model looks at pictures."""

    detector: Detector
    image_text: ImageTextEncoder
    patches: int
    frames: int = FRAMES_A_STEP

    def with_encoder(self, image_text: ImageTextEncoder) -> "Vision":
        return replace(self, image_text=image_text)


class EncodedPictures:
    def __init__(self, pictures: Pictures, vision: Vision) -> None:
        self.pictures, self._patches = pictures, vision.patches
        self.detector, self.image_text = vision.detector, vision.image_text
        self._read = lru_cache(8)(pictures.read)
        self._regions: dict[Still, Regions] = {}
        self._embedding = lru_cache(64)(
            lambda still: self.image_text.picture(self._read(still), keep=pictures.are_stored)
        )

    def regions(self, still: Still) -> Regions:
        return self.all_regions([still])[0]

    def all_regions(self, stills: Sequence[Still]) -> list[Regions]:
        """Those that are new are encoded together, which a GPU does sooner than one by one."""
        if new := [still for still in dict.fromkeys(stills) if still not in self._regions]:
            found = self.detector.regions(list(map(self._read, new)), self._patches, keep=self.pictures.are_stored)
            self._regions |= zip(new, found, strict=True)
        wanted = {still: self._regions.pop(still) for still in dict.fromkeys(stills)}
        self._regions = dict([*self._regions.items(), *wanted.items()][-_REMEMBERED:])
        return [wanted[still] for still in stills]

    def embedding(self, still: Still) -> Tensor:
        """The whole picture, in the space of `ImageTextEncoder.texts`."""
        return self._embedding(still)

    def ever_more(self, step: Step, frames: int) -> Iterator[list[Still]]:
        """A step's photos and the middle of its video; then again with each further frame that shows something new."""
        stills = [Still(image=image) for image in step.images or []]
        moments = self.pictures.quick_frames(step, frames)
        stills += moments[:1]
        yield stills
        seen = [thumbnail(self._read(still)) for still in moments[:1]]
        for still in moments[1:]:
            small = thumbnail(self._read(still))
            if all(has_changed(earlier, small) for earlier in seen):
                stills, seen = [*stills, still], [*seen, small]
                yield stills
