"""Videos, read a frame at a time by timestamp."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import av
from av.video.frame import VideoFrame
from PIL import Image

from forestep.document import Step
from forestep.errors import InputError, one_line
from forestep.readers.containers import MAX_FRAME_PIXELS, decoded, joins_of, open_container, packets, sound_tracks
from forestep.readers.display import turn_of, upright, upright_size
from forestep.readers.images import LONGEST_SIDE
from forestep.readers.sound import first_audible

SOUND_SUFFIXES = {".mp3", ".m4a", ".aac", ".wav", ".flac", ".ogg", ".oga", ".opus", ".mka", ".m4b", ".weba", ".wma"}
SUFFIXES = {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".ts", ".mts", ".m2ts", ".flv", ".wmv",
            ".ogv", ".3gp", ".3g2", ".m2t", ".vob", ".qt", ".f4v", ".asf", *SOUND_SUFFIXES}  # fmt: skip
MAX_HOURS = 12
# Decoding on is cheaper than seeking for a frame this many seconds ahead.
_NEAR = 3.0
# A frame is quick to decode up to this many seconds after a key frame.
_QUICK = 2.5
# A last cue often outlasts its video by a little.
_OVERRUN = 2.0
# So does sound, by the encoder's padding. Any longer, and it goes on under the last picture.
_PADDING = 1.0


class VideoReader:
    """Times are seconds from the first frame. Frames are upright, with square pixels. It may be sound only."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._container = open_container(path)
        try:
            self._inspect()
        except av.FFmpegError as error:
            self.close()
            raise InputError(f"{path}: the video is damaged: {one_line(error)}") from error
        except InputError:
            self.close()
            raise

    def _inspect(self) -> None:
        streams = self._container.streams
        pictures = [s for s in streams.video if not s.disposition & av.stream.Disposition.attached_pic]
        self._tracks = sound_tracks(self._container)
        self.has_picture, self.has_sound = bool(pictures), bool(self._tracks)
        self.has_unknown_sound = bool(streams.audio) and not self.has_sound
        if not (pictures[0].codec_context if pictures else self.has_sound):
            raise InputError(f"{self.path}: it has no picture or sound that can be decoded; it may be cut off")
        usable: list[Any] = [*pictures, *self._tracks]
        self._stream = usable[0]
        if pictures and self._stream.width * self._stream.height > MAX_FRAME_PIXELS:
            raise InputError(f"{self.path}: its frames are larger than the limit of 8192 by 4608 pixels")
        self._stream.thread_type = "AUTO"
        first = next(decoded(self._container, [self._stream]), None)
        if first is None or first.time is None:
            raise InputError(f"{self.path}: the video has no frame that can be decoded")
        self.origin: float = first.time
        self.picture_index: int = self._stream.index
        self.turn = turn_of(first) if pictures else None
        self.width, self.height = upright_size(first, self._stream.sample_aspect_ratio) if pictures else (0, 0)
        self.rate = float((pictures and (self._stream.average_rate or self._stream.guessed_rate)) or 25)  # a second
        self.duration, self.promised = self._measure()
        if self.duration > MAX_HOURS * 3600:
            raise InputError(f"{self.path}: longer than the limit of {MAX_HOURS} hours")
        self._frames: Iterator[VideoFrame] = iter(())
        self._current: VideoFrame | None = None
        self._following: VideoFrame | None = None

    @cached_property
    def sound_index(self) -> int | None:
        """The stream to listen to. Recorders often write a silent track beside the real one."""
        indices = [track.index for track in self._tracks]
        return first_audible(self.path, indices) if len(indices) > 1 else next(iter(indices), None)

    def _measure(self) -> tuple[float, float | None]:
        """The time that it really lasts, from the packets at the end, and the header's if the video is cut off."""
        joins = joins_of(self._container)
        stated = joins.clips[-1].start if joins else (self._container.duration or 0) / av.time_base
        ends: dict[int, float] = {}
        for start in (max(0.0, stated - 10), 0):
            if self._stream.index not in ends:
                self._seek(start)
                ends = self._packet_ends()
        # These formats have no length of their own: FFmpeg estimates one.
        is_stated = self._container.format.name not in ("mp3", "aac", "mpegts", "mpeg")
        is_cut_off = max(ends.values(), default=0.0) - min(self.origin, 0) < stated - max(1.0, 0.01 * stated)
        end = ends.get(self._stream.index, self.origin)
        heard = max((ends.get(track.index, 0) for track in self._tracks), default=0)
        duration = round((heard if heard > end + _PADDING else end) - self.origin, 3)
        return duration, stated if is_stated and is_cut_off else None

    def _packet_ends(self) -> dict[int, float]:
        ends: dict[int, float] = {}
        for packet in packets(self._container):
            stamp = packet.dts if packet.pts is None else packet.pts
            if stamp is not None and packet.time_base:
                end = float((stamp + (packet.duration or 0)) * packet.time_base)
                ends[packet.stream.index] = max(end, ends.get(packet.stream.index, 0))
        return ends

    def _seek(self, time: float) -> None:
        if joins := joins_of(self._container):
            self._container.seek(joins.place_of(time + self.origin), unsupported_byte_offset=True)
        else:
            ticks = math.floor((time + self.origin) / float(self._stream.time_base or 1))
            self._container.seek(ticks, stream=self._stream)

    def check_times(self, steps: Sequence[Step]) -> None:
        length = self.promised or self.duration
        for number, step in enumerate(steps, 1):
            if (start := step.start or 0) > length or (step.end or 0) > length + _OVERRUN:
                times = f"{start:g} s" if step.end is None else f"{start:g} to {step.end:g} s"
                raise InputError(
                    f"{self.path}: step {number} is timed at {times}, past the video's end at {length:g} s"
                )

    def quick_moment(self, start: float, end: float) -> float:
        """The time between the two that is nearest their middle, of those that take little decoding to reach."""
        middle, keys = (start + end) / 2, self._key_times(start, end)
        offers = [max(start, min(max(middle, key), key + _QUICK)) for key in keys] or [middle]
        ready = [time for time, key in zip(offers, keys, strict=False) if time - key <= _QUICK + 1e-6]
        return math.ceil(round(1000 * min(ready or offers, key=lambda time: abs(time - middle)), 3)) / 1000

    def _key_times(self, start: float, end: float) -> list[float]:
        """The key frames up to `end`, from the last one before `start`. Nothing is decoded."""
        self._current, keys = None, []
        try:
            self._seek(start)
            for packet in packets(self._container, [self._stream]):
                if packet.pts is None or not packet.time_base:
                    continue
                time = float(packet.pts * packet.time_base) - self.origin
                if time > end:
                    break
                keys += [time] * packet.is_keyframe
        except av.FFmpegError:
            return []  # reading the frame will say what is wrong
        return keys

    def frame_at(self, time: float, longest: int = LONGEST_SIDE) -> Image.Image:
        """The frame that is showing at `time`."""
        try:
            frame = self._find(time + 1e-4)
        except av.FFmpegError as error:
            self._current = None
            raise InputError(f"{self.path}: the video is damaged near {time:.1f} s: {one_line(error)}") from error
        return upright(frame, (self.width, self.height), self.turn, longest)

    def _find(self, time: float) -> VideoFrame:
        reach = math.inf if self._following is None else _NEAR  # the last frame stays, however long the sound is
        if self._current is None or not 0 <= time - self._time_of(self._current) <= reach:
            # Where a container has no index, a seek may land after the frame that was asked for.
            for margin in (0, 2, 20, time + 1):
                self._seek(time - margin if margin < time else -min(1.0, max(self.origin, 0)))
                self._frames = (frame for frame in decoded(self._container, [self._stream]) if frame.time is not None)
                self._current = next(self._frames, None)
                if self._current is not None and self._time_of(self._current) <= time:
                    break
            self._following = next(self._frames, None)
        if self._current is None:
            raise InputError(f"{self.path}: the video has no frame that can be decoded at {time:.1f} s")
        while self._following is not None and self._time_of(self._following) <= time:
            self._current, self._following = self._following, next(self._frames, None)
        return self._current

    def _time_of(self, frame: VideoFrame) -> float:
        return frame.time - self.origin

    def close(self) -> None:
        self._container.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
