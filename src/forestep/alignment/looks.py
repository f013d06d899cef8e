"""A film as a row of looks: one vector for each stretch in which the picture stays much the same."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from forestep.alignment.trellis import Floats
from forestep.progress import Progress
from forestep.readers.video import Film
from forestep.vision.change import Thumbnail, has_changed, is_cut, thumbnail
from forestep.vision.matcher import SIDE, Matcher

# A longer film is sampled more thinly.
MOST_GLANCES = 1_200
# A picture that only drifts is looked at again after this many glances, and one that jumps at once.
_PATIENCE = 3
_SAME = 0.96


@dataclass
class Look:
    start: float
    end: float
    picture: Floats


class Watcher:
    """Takes frames in order, and runs the matcher only on those that may show something new."""

    def __init__(self, matcher: Matcher, *, keep: bool) -> None:
        self._matcher, self._keep = matcher, keep
        self._last: tuple[Thumbnail, Floats] | None = None
        self._previous: Thumbnail | None = None
        self._waited = 0

    def new_picture(self, image: Image.Image) -> Floats | None:
        small, self._waited = thumbnail(image), self._waited + 1
        previous, self._previous = self._previous, small
        if self._last and previous is not None:
            is_due = self._waited >= _PATIENCE or is_cut(previous, small)
            if not (is_due and has_changed(self._last[0], small)):
                return None
        picture = self._matcher.picture(image, keep=self._keep).double().numpy()
        is_new = self._last is None or picture @ self._last[1] < _SAME
        self._last, self._waited = (small, picture if is_new or not self._last else self._last[1]), 0
        return picture if is_new else None


def look_through(film: Film, start: float, end: float, gap: float, matcher: Matcher, progress: Progress) -> list[Look]:
    if not film.has_picture:
        return []
    gap = max(gap, film.duration / MOST_GLANCES)
    watcher, looks = Watcher(matcher, keep=True), list[Look]()
    for time in np.arange(start, max(end - gap / 2, start + 1e-3), gap).tolist():
        progress("Looking through the film", int(time), int(film.duration))
        picture = watcher.new_picture(film.frame_at((time + min(time + gap, end)) / 2, 3 * SIDE))
        if picture is not None:
            if looks:
                looks[-1].end = round(time, 3)
            looks.append(Look(round(time, 3), round(end, 3), picture))
    return looks
