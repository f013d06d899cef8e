"""A document's pictures as the vision models see them. Recent ones are remembered, so each is encoded once."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from torch import Tensor

from forestep.document import Step
from forestep.readers.pictures import Pictures, Shot
from forestep.vision.change import has_changed, thumbnail
from forestep.vision.detector import Detector, Regions
from forestep.vision.matcher import Matcher

_REMEMBERED = 32


class Views:
    def __init__(self, pictures: Pictures, detector: Detector, matcher: Matcher, patches: int) -> None:
        self.pictures, self.detector, self.matcher, self._patches = pictures, detector, matcher, patches
        self._read = lru_cache(8)(pictures.read)
        self._regions: dict[Shot, Regions] = {}
        self._gist = lru_cache(64)(lambda shot: matcher.picture(self._read(shot), keep=pictures.are_stored))

    def regions(self, shot: Shot) -> Regions:
        return self.all_regions([shot])[0]

    def all_regions(self, shots: Sequence[Shot]) -> list[Regions]:
        """Those that are new are encoded together, which a GPU does sooner than one by one."""
        if new := [shot for shot in dict.fromkeys(shots) if shot not in self._regions]:
            found = self.detector.regions(list(map(self._read, new)), self._patches, keep=self.pictures.are_stored)
            self._regions |= zip(new, found, strict=True)
        wanted = {shot: self._regions.pop(shot) for shot in dict.fromkeys(shots)}
        self._regions = dict([*self._regions.items(), *wanted.items()][-_REMEMBERED:])
        return [wanted[shot] for shot in shots]

    def gist(self, shot: Shot) -> Tensor:
        """The whole picture, in the space of `Matcher.texts`."""
        return self._gist(shot)

    def ever_more(self, step: Step, frames: int) -> Iterator[list[Shot]]:
        """A step's photos and the middle of its film; then again with each further frame that shows something new."""
        shots = [Shot(image=image) for image in step.images or []]
        moments = self.pictures.quick_frames(step, frames)
        shots += moments[:1]
        yield shots
        seen = [thumbnail(self._read(shot)) for shot in moments[:1]]
        for shot in moments[1:]:
            small = thumbnail(self._read(shot))
            if all(has_changed(earlier, small) for earlier in seen):
                shots, seen = [*shots, shot], [*seen, small]
                yield shots
