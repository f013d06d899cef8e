"""A video's sound track, as Whisper takes it: mono, at 16 kHz, and without its silences."""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import av
import numpy as np
from numpy.typing import NDArray

from forestep.errors import InputError, one_line
from forestep.readers.video import VideoReader, decoded, open_container

RATE = 16_000
TICK = 0.1
# The longest passage that Whisper hears at once, in ticks.
_LONGEST = 295
# -54 dB: a microphone's hiss is below it, and a distant voice above.
_SILENCE = 0.002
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
    if any(tick.level > _SILENCE for tick in held):
        yield _passage(held)


def _passage(ticks: list[_Tick]) -> Passage:
    loud = [at for at, tick in enumerate(ticks) if tick.level > _SILENCE]
    return Passage(np.concatenate([tick.samples for tick in ticks]), [tick.time for tick in ticks], loud)


def _without_silence(ticks: Iterator[_Tick]) -> Iterator[_Tick]:
    waiting: deque[_Tick] = deque(maxlen=_PADDING)
    owed = 0
    for tick in ticks:
        if tick.level > _SILENCE:
            yield from (*waiting, tick)
            waiting.clear()
            owed = _PADDING
        elif owed:
            owed -= 1
            yield tick
        else:
            waiting.append(tick)


def _ticks(video: VideoReader) -> Iterator[_Tick]:
    with open_container(video.path) as container:
        if not video.has_sound:
            return
        resampler = av.AudioResampler("flt", "mono", RATE, frame_size=round(RATE * TICK))
        time = 0.0
        try:
            for frame in decoded(container, container.streams.audio[:1]):
                for piece in resampler.resample(frame):
                    time = time + TICK if piece.time is None else piece.time - video.origin
                    samples = piece.to_ndarray()[0].astype(np.float32)
                    yield _Tick(time, samples, float(samples.std()))
        except (av.FFmpegError, ValueError) as error:
            raise InputError(f"{video.path}: the sound is damaged near {time:.1f} s: {one_line(error)}") from error
