"""Follows a box from frame to frame, by OpenCV's Lucas-Kanade flow, checked both ways (Kalal et al. 2010)."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from forestep.document import Box, TrackPoint

Pixels = NDArray[np.uint8]  # RGB, with a longest side of at most SIDE
SIDE = 256
_GRID = np.stack(np.meshgrid(*[np.linspace(0.12, 0.88, 7)] * 2), -1).reshape(-1, 2)
_FLOW: dict[str, Any] = {"winSize": (15, 15), "maxLevel": 3}
_ROUND_TRIP = 1.5  # pixels by which a point may miss its start, when followed there and back
_FEWEST_POINTS = 8
# The overlap of a box's colours with those that it began with, below which the thing has gone or is covered.
_SAME_COLOURS = 0.55
# A stored track leaves out the points that lie this close to the line between their neighbours.
_TOLERANCE = 0.01


def pixels_of(image: Image.Image) -> Pixels:
    small = image.copy()
    small.thumbnail((SIDE, SIDE))
    return np.asarray(small)


class Tracker:
    def __init__(self, frame: Pixels, box: Box) -> None:
        self._size = np.array(frame.shape[1::-1])
        self._corners = np.reshape(box, (2, 2)) * self._size  # these may leave the frame, and come back
        self._grey, self._colours = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), self._colours_in(frame)

    def update(self, frame: Pixels) -> Box | None:
        """The box in the next frame, or None once the thing is lost."""
        grey = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
        if grey.shape != self._grey.shape:
            return None
        self._move(grey)
        self._grey, seen = grey, self._seen()
        has_left = np.prod(seen[1] - seen[0]) <= 0.3 * np.prod(self._corners[1] - self._corners[0])
        if has_left or np.minimum(self._colours, self._colours_in(frame)).sum() < _SAME_COLOURS:
            return None
        x0, y0, x1, y1 = (seen / self._size).round(4).flatten().tolist()
        return x0, y0, x1, y1

    def _seen(self) -> NDArray[np.float64]:
        return self._corners.clip(0, self._size)

    def _move(self, grey: Any) -> None:
        """What is stirred or poured has few points that last, and then its box stays where it is."""
        low, high = self._seen()
        before = (low + _GRID * (high - low)).astype(np.float32)
        after, found, _ = cv2.calcOpticalFlowPyrLK(self._grey, grey, before, before.copy(), **_FLOW)
        back, found_back, _ = cv2.calcOpticalFlowPyrLK(grey, self._grey, after, after.copy(), **_FLOW)
        kept = ((found * found_back).ravel() > 0) & (np.linalg.norm(back - before, axis=1) < _ROUND_TRIP)
        if kept.sum() < _FEWEST_POINTS:
            return
        old, new = (np.linalg.norm(p[kept, None] - p[None, kept], axis=2) for p in (before, after))
        scale = np.median(new[old > 1] / old[old > 1]).clip(0.85, 1.15) if (old > 1).any() else 1
        centre = (low + high) / 2
        shift = np.median(after[kept] - centre - scale * (before[kept] - centre), axis=0)
        self._corners = centre + shift + scale * (self._corners - centre)

    def _colours_in(self, frame: Pixels) -> Any:
        (x0, y0), (x1, y1) = np.minimum(self._seen(), self._size - 1).astype(int)
        counts = cv2.calcHist([frame[y0 : y1 + 1, x0 : x1 + 1]], [0, 1, 2], None, [5] * 3, [0, 256] * 3)
        return counts / counts.sum()


def track(times: Sequence[float], frames: Sequence[Pixels], start: int, box: Box) -> list[TrackPoint]:
    """The box of frame `start`, followed back and then on, for as long as the thing can be found."""
    halves = []
    for places in (range(start - 1, -1, -1), range(start + 1, len(frames))):
        tracker, points = Tracker(frames[start], box), [TrackPoint(time=times[start], box=box)]
        for place in places:
            if (found := tracker.update(frames[place])) is None:
                break
            points.append(TrackPoint(time=times[place], box=found))
        halves.append(_thinned(points))
    return halves[0][:0:-1] + halves[1]


def _thinned(points: list[TrackPoint]) -> list[TrackPoint]:
    """By Douglas and Peucker's method."""
    if len(points) < 3:
        return points
    times, boxes = np.array([point.time for point in points]), np.array([point.box for point in points])
    line = boxes[0] + ((times - times[0]) / (times[-1] - times[0]))[:, None] * (boxes[-1] - boxes[0])
    errors = np.abs(boxes - line).max(1)
    if errors[worst := int(errors.argmax())] < _TOLERANCE:
        return [points[0], points[-1]]
    return _thinned(points[: worst + 1])[:-1] + _thinned(points[worst:])
