"""A document's pictures as the vision models see them. Recent ones are remembered, so each is encoded once."""

from functools import lru_cache

from torch import Tensor

from forestep.readers.pictures import Pictures, Shot
from forestep.vision.detector import Detector, Regions
from forestep.vision.matcher import Matcher


class Views:
    def __init__(self, pictures: Pictures, detector: Detector, matcher: Matcher, patches: int) -> None:
        self.pictures, self.detector, self.matcher = pictures, detector, matcher
        self._read = lru_cache(8)(pictures.read)
        self._regions = lru_cache(32)(lambda shot: detector.regions(self._read(shot), patches))
        self._gist = lru_cache(64)(lambda shot: matcher.picture(self._read(shot)))

    def regions(self, shot: Shot) -> Regions:
        return self._regions(shot)

    def gist(self, shot: Shot) -> Tensor:
        """The whole picture, in the space of `Matcher.texts`."""
        return self._gist(shot)
