"""A stretch of video as small frames, divided at its cuts."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from forestep.readers.video import VideoReader
from forestep.vision.change import thumbnail
from forestep.vision.tracker import SIDE, Pixels

_GAP = 0.1
# A longer stretch is sampled more thinly, so that it takes no more memory.
_MOST_FRAMES = 400
# In levels out of 255. A cut is a change that stands out from those around it, or any very large one.
_SMALLEST_CUT, _CERTAIN_CUT, _STANDS_OUT = 8.0, 50.0, 2.5


@dataclass(frozen=True)
class Shot:
    times: list[float]
    frames: list[Pixels]
    motion: list[float]  # how much each frame differs from its neighbours in the shot

    def steadiest(self, time: float, within: float) -> float:
        """The frame near `time` that is least blurred by motion."""
        distances = np.abs(np.array(self.times) - time)
        costs = np.where(distances <= distances.min() + within, np.array(self.motion) + distances / within, np.inf)
        return self.times[int(costs.argmin())]


def shots_of(video: VideoReader, start: float, end: float) -> list[Shot]:
    count = min(_MOST_FRAMES, max(1, round((end - start) / _GAP)))
    times = [round(start + (end - start) * (k + 0.5) / count, 3) for k in range(count)]
    frames, thumbnails = [], []
    for time in times:
        image = video.frame_at(time, SIDE)
        frames.append(np.asarray(image))
        thumbnails.append(thumbnail(image))
    changes = [float(np.sqrt(np.square(after - before).mean())) for before, after in pairwise(thumbnails)]
    cuts = [at + 1 for at in range(len(changes)) if _is_cut(changes, at)]
    shots = []
    for first, last in pairwise([0, *cuts, count]):
        inner = changes[first : last - 1] or [0.0]
        motion = [(a + b) / 2 for a, b in pairwise([inner[0], *inner, inner[-1]])][: last - first]
        shots.append(Shot(times[first:last], frames[first:last], motion))
    return shots


def _is_cut(changes: list[float], at: int) -> bool:
    """Against the second largest change nearby, since the largest may be another cut."""
    around = sorted([0.0, 0.0, *changes[max(0, at - 4) : at], *changes[at + 1 : at + 5]])[-2]
    return changes[at] > max(_SMALLEST_CUT, min(_STANDS_OUT * around, max(_CERTAIN_CUT, 1.5 * around)))
