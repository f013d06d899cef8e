"""Sound in one format and on one clock, however its track changes on the way."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path

import av
from av.audio.frame import AudioFrame

from forestep.readers.containers import decoded, open_container

# -54 dB: a microphone's hiss is below it, and a distant voice above.
SILENCE = 0.002
# Frames whose times are out by less than this many seconds follow on from each other.
_SLACK = 0.05


class Resampler:
    """Gives planar stereo floats, timed from `origin`. PyAV's own refuses a change of rate or of channels."""

    def __init__(self, rate: int, frame_size: int, origin: float) -> None:
        self._rate, self._frame_size, self._origin = rate, frame_size, origin
        self._own: av.AudioResampler | None = None
        self._form: object = None
        self._due: float | None = None

    def resample(self, frame: AudioFrame) -> Iterator[AudioFrame]:
        time = (self._due or 0) if frame.time is None else frame.time - self._origin
        if self._due is not None and time < self._due + _SLACK:
            if _SLACK < self._due - time < 1:  # one clip's sound overlaps the next
                return
            time = self._due
        self._due = time + frame.samples / frame.sample_rate
        form = (frame.format.name, frame.layout.name, frame.sample_rate)
        if self._own is None or form != self._form:
            yield from self.flush()
            self._own, self._form = av.AudioResampler("fltp", "stereo", self._rate, self._frame_size), form
        frame.time_base = Fraction(1, frame.sample_rate)
        frame.pts = round(time * frame.sample_rate)
        yield from self._own.resample(frame)

    def flush(self) -> list[AudioFrame]:
        """What it still holds. The last frame may be short."""
        own, self._own = self._own, None
        return own.resample(None) if own else []


def sound_frames(path: Path, index: int, resampler: Resampler) -> Iterator[AudioFrame]:
    with open_container(path) as container:
        for frame in decoded(container, [container.streams[index]]):
            yield from resampler.resample(frame)
    yield from resampler.flush()


def first_audible(path: Path, indices: Sequence[int]) -> int:
    """Of those streams; or the first, where all are silent."""
    for index in indices:
        frames = sound_frames(path, index, Resampler(8_000, 800, 0))
        if any(frame.to_ndarray().std(1).max() > SILENCE for frame in frames):
            return index
    return indices[0]
