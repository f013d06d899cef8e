"""A video's sound track, as a speech recogniser takes it: mono, at 16 kHz, and only where there is a voice."""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import av
import numpy as np
from numpy.typing import NDArray

from forestep.errors import InputError, one_line
from forestep.readers.sound import SILENCE, Resampler, sound_frames
from forestep.readers.video import VideoReader

RATE = 16_000
TICK = 0.1
# In ticks: the longest passage that Whisper hears at once, and how far from its end a pause is looked for.
_LONGEST, _LEEWAY = 300, 70
# Low, since a voice under music scores little, and the recogniser has doubts of its own.
_VOICE = 0.25
# This many other ticks stay on each side of a voice, so that words keep their soft ends and sentences their pauses.
_PADDING = 4

# The probability of a voice in each of some equal parts of the samples.
VoiceDetector = Callable[[NDArray[np.float32]], NDArray[np.float32]]


@dataclass(frozen=True)
class Tick:
    time: float
    samples: NDArray[np.float32]
    level: float
    voice: float = 0.0

    @property
    def is_voiced(self) -> bool:
        return self.level > SILENCE and self.voice > _VOICE


@dataclass(frozen=True)
class Passage:
    ticks: list[Tick]

    @property
    def samples(self) -> NDArray[np.float32]:
        return np.concatenate([tick.samples for tick in self.ticks])

    @cached_property
    def _voiced(self) -> list[int]:
        return [at for at, tick in enumerate(self.ticks) if tick.is_voiced] or [0]

    def time_of(self, seconds: float, *, is_end: bool) -> float:
        """From a time in the passage to one in the video. A start in a pause moves on to the voice; an end, back."""
        tick = int(seconds / TICK)
        nearest = bisect_right(self._voiced, tick) - 1 if is_end else bisect_left(self._voiced, tick)
        tick = self._voiced[min(max(nearest, 0), len(self._voiced) - 1)]
        return round(max(0.0, self.ticks[tick].time + min(max(seconds - tick * TICK, 0), TICK)), 2)


def passages(video: VideoReader, detector: VoiceDetector) -> Generator[Passage, None, None]:
    """Each ends in a pause, so that no word is cut in two. Only one is in memory at a time."""
    held: list[Tick] = []
    for tick in _near_a_voice(_with_voice(_ticks(video), detector)):
        if len(held) == _LONGEST:
            cut = _pause_in(held)
            yield Passage(held[:cut])
            held = held[cut:]
        held.append(tick)
    if sum(tick.is_voiced for tick in held) > 1:
        yield Passage(held)


def _pause_in(ticks: list[Tick]) -> int:
    """A late one is preferred, since a passage costs much the same however short it is."""
    levels = np.array([tick.level for tick in ticks])
    busy = np.convolve(levels / max(levels.mean(), SILENCE) + [tick.voice for tick in ticks], [0.25, 0.5, 0.25], "same")
    places = np.arange(len(ticks) - _LEEWAY, len(ticks) - 1)
    return int(places[(busy[places] + np.linspace(0.6, 0, len(places))).argmin()]) + 1


def _near_a_voice(ticks: Iterator[Tick]) -> Iterator[Tick]:
    waiting: deque[Tick] = deque(maxlen=_PADDING)
    owed = 0
    for tick in ticks:
        if tick.is_voiced:
            yield from (*waiting, tick)
            waiting.clear()
            owed = _PADDING
        elif owed:
            owed -= 1
            yield tick
        else:
            waiting.append(tick)


def _with_voice(ticks: Iterator[Tick], detector: VoiceDetector) -> Iterator[Tick]:
    while block := list(islice(ticks, _LONGEST)):
        if any(tick.level > SILENCE for tick in block):
            chances = detector(np.concatenate([tick.samples for tick in block]))
            voices = np.maximum.reduceat(chances, np.arange(len(block)) * len(chances) // len(block))
            block = [replace(tick, voice=float(voice)) for tick, voice in zip(block, voices, strict=True)]
        yield from block


def _ticks(video: VideoReader) -> Iterator[Tick]:
    size, time = round(RATE * TICK), 0.0
    try:
        if video.sound_index is None:
            return
        for frame in sound_frames(video.path, video.sound_index, Resampler(RATE, size, video.origin)):
            left, right = np.pad(frame.to_ndarray(), ((0, 0), (0, size - frame.samples)))
            # A microphone that is wired the wrong way round gives channels that cancel.
            mixed = left - right if (left - right).std() > 3 * (left + right).std() else left + right
            time, samples = frame.time or 0.0, (mixed * 0.5**0.5).astype(np.float32)
            yield Tick(time, samples, float(samples.std()))
    except av.FFmpegError as error:
        raise InputError(f"{video.path}: the sound is damaged near {time:.1f} s: {one_line(error)}") from error
