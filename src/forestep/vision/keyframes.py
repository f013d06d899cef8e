"""A video as a row of keyframes: one vector for each stretch in which the picture stays much the same."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from forestep.backbones.image_text import SIDE, ImageTextEncoder
from forestep.progress import Progress
from forestep.readers.video import VideoReader
from forestep.vision.change import Thumbnail, has_changed, is_cut, thumbnail
from forestep.vision.trellis import Floats

# A longer video is sampled more thinly.
MOST_SAMPLES = 1_200
# A picture that only drifts is looked at again after this many samples, and one that jumps at once.
_PATIENCE = 3
_SAME = 0.96


@dataclass
class Keyframe:
    start: float
    end: float
    picture: Floats


class KeyframeSelector:
    """Takes frames in order, and runs the image_text only on those that may show something new."""

    def __init__(self, image_text: ImageTextEncoder, *, keep: bool) -> None:
        self._image_text, self._keep = image_text, keep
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
        picture = self._image_text.picture(image, keep=self._keep).double().numpy()
        is_new = self._last is None or picture @ self._last[1] < _SAME
        self._last, self._waited = (small, picture if is_new or not self._last else self._last[1]), 0
        return picture if is_new else None


def keyframes_of(
    video: VideoReader, start: float, end: float, gap: float, image_text: ImageTextEncoder, progress: Progress
) -> list[Keyframe]:
    if not video.has_picture:
        return []
    gap = max(gap, video.duration / MOST_SAMPLES)
    watcher, keyframes = KeyframeSelector(image_text, keep=True), list[Keyframe]()
    for time in np.arange(start, max(end - gap / 2, start + 1e-3), gap).tolist():
        progress("Looking through the video", int(time), int(video.duration))
        picture = watcher.new_picture(video.frame_at((time + min(time + gap, end)) / 2, 3 * SIDE))
        if picture is not None:
            if keyframes:
                keyframes[-1].end = round(time, 3)
            keyframes.append(Keyframe(round(time, 3), round(end, 3), picture))
    return keyframes
