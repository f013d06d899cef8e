"""A video's sound track, as Whisper takes it: mono, at 16 kHz, and without its silences."""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import av
import numpy as np
from numpy.typing import NDArray

from forestep.errors import InputError, one_line
from forestep.readers.sound import SILENCE, Resampler, sound_frames
from forestep.readers.video import VideoReader

RATE = 16_000
TICK = 0.1
# The longest passage that Whisper hears at once, in ticks.
_LONGEST = 295
# This many quiet ticks stay on each side of a sound, so that words keep their soft ends and sentences their pauses.
_PADDING = 4


@dataclass(frozen=True)
class _Tick:
    time: float
    samples: NDArray[np.float32]
    level: float


@dataclass(frozen=True)
class Passage:
    samples: NDArray[np.float32]
    times: list[float]  # where in the video each tick begins
    loud: list[int]  # the ticks that are not silent

    def time_of(self, seconds: float, *, is_end: bool) -> float:
        """From a time in the passage to one in the video. A start in silence moves on to the sound; an end, back."""
        tick = int(seconds / TICK)
        nearest = bisect_right(self.loud, tick) - 1 if is_end else bisect_left(self.loud, tick)
        tick = self.loud[min(max(nearest, 0), len(self.loud) - 1)]
        return round(max(0.0, self.times[tick] + min(max(seconds - tick * TICK, 0), TICK)), 2)


def passages(video: VideoReader) -> Iterator[Passage]:
    """Each ends at a quiet moment, so that no word is cut in two. Only one is in memory at a time."""
    held: list[_Tick] = []
    for tick in _without_silence(_ticks(video)):
        held.append(tick)
        if len(held) == _LONGEST:
            levels = np.convolve([tick.level for tick in held], np.ones(5), "same")
            cut = _LONGEST - 3 - int(levels[-3 : _LONGEST // 2 : -1].argmin())
            yield _passage(held[:cut])
            held = held[cut:]
    if any(tick.level > SILENCE for tick in held):
        yield _passage(held)


def _passage(ticks: list[_Tick]) -> Passage:
    loud = [at for at, tick in enumerate(ticks) if tick.level > SILENCE]
    return Passage(np.concatenate([tick.samples for tick in ticks]), [tick.time for tick in ticks], loud)


def _without_silence(ticks: Iterator[_Tick]) -> Iterator[_Tick]:
    waiting: deque[_Tick] = deque(maxlen=_PADDING)
    owed = 0
    for tick in ticks:
        if tick.level > SILENCE:
            yield from (*waiting, tick)
            waiting.clear()
            owed = _PADDING
        elif owed:
            owed -= 1
            yield tick
        else:
            waiting.append(tick)


def _ticks(video: VideoReader) -> Iterator[_Tick]:
    size, time = round(RATE * TICK), 0.0
    try:
        if video.sound_index is None:
            return
        for frame in sound_frames(video.path, video.sound_index, Resampler(RATE, size, video.origin)):
            left, right = np.pad(frame.to_ndarray(), ((0, 0), (0, size - frame.samples)))
            # A microphone that is wired the wrong way round gives channels that cancel.
            mixed = left - right if (left - right).std() > 3 * (left + right).std() else left + right
            time, samples = frame.time or 0.0, (mixed * 0.5**0.5).astype(np.float32)
            yield _Tick(time, samples, float(samples.std()))
    except av.FFmpegError as error:
        raise InputError(f"{video.path}: the sound is damaged near {time:.1f} s: {one_line(error)}") from error
