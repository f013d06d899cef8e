"""Videos, read a frame at a time by timestamp."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any, Self

import av
from av.container import InputContainer
from av.stream import Stream
from av.video.frame import VideoFrame
from PIL import Image

from forestep.document import Step
from forestep.errors import InputError, one_line
from forestep.files import require_file
from forestep.readers.images import LONGEST_SIDE

SOUND_SUFFIXES = {".mp3", ".m4a", ".aac", ".wav", ".flac", ".ogg", ".oga", ".opus", ".mka"}
SUFFIXES = {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".ts", ".mts", ".m2ts", ".flv", ".wmv",
            ".ogv", ".3gp", *SOUND_SUFFIXES}  # fmt: skip
MAX_FRAME_PIXELS = 8192 * 4608
MAX_HOURS = 12
# Playlists are left out: they would make FFmpeg open other files and addresses.
CONTAINERS = "mov,matroska,avi,mpeg,mpegts,flv,asf,ogg,mp3,aac,wav,flac"
# Decoding on is cheaper than seeking for a frame this many seconds ahead.
_NEAR = 3.0
# A frame is quick to decode up to this many seconds after a key frame.
_QUICK = 2.5
# A last cue often outlasts its video by a little.
_OVERRUN = 2.0


def open_container(path: Path) -> InputContainer:
    require_file(path)
    # Opening decodes a little, to learn the streams' formats, so the limit on a frame's size must hold there too.
    options = {"format_whitelist": CONTAINERS, "max_pixels": str(2 * MAX_FRAME_PIXELS)}
    try:
        return av.open(str(path.absolute()), options=options, metadata_errors="replace")
    except (av.FFmpegError, OSError) as error:
        cause = one_line(error) if isinstance(error, OSError) else "it is cut off, damaged or another kind of file"
        raise InputError(f"{path}: not a video that can be read: {cause}") from error


def packets(container: InputContainer, streams: Sequence[Stream] = ()) -> Iterator[Any]:
    """Up to where the file is cut off, if it is."""
    try:
        yield from container.demux(*streams)
    except (av.InvalidDataError, av.EOFError):
        return


def decoded(container: InputContainer, streams: Sequence[Stream]) -> Iterator[Any]:
    """The frames that a player would show: it passes over a broken packet, such as the last of a cut-off file."""
    for packet in packets(container, streams):
        try:
            yield from packet.decode()
        except (av.InvalidDataError, av.EOFError):
            continue


def upright_size(frame: VideoFrame, aspect: Fraction | None) -> tuple[int, int]:
    """`aspect` is the shape of the stream's pixels."""
    stretched = (round(frame.width * (aspect or 1)), frame.height)
    return stretched[::-1] if round(frame.rotation / 90) % 2 else stretched


def upright(frame: VideoFrame, size: tuple[int, int], turn: int, longest: int = LONGEST_SIDE) -> Image.Image:
    """The frame as a viewer shows it. `size` is its upright size, and `turn` counts quarter turns."""
    shrink = min(1, longest / max(size))
    sides = [max(1, round(side * shrink)) for side in size]
    width, height = sides[::-1] if turn % 2 else sides
    image = Image.fromarray(frame.to_ndarray(format="rgb24", width=width, height=height, interpolation="AREA"))
    return image.rotate(90 * turn, expand=True) if turn % 4 else image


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
        self.has_picture, self.has_sound = bool(pictures), any(stream.codec_context for stream in streams.audio[:1])
        if not (pictures[0].codec_context if pictures else self.has_sound):
            raise InputError(f"{self.path}: it has no picture or sound that can be decoded; it may be cut off")
        usable: list[Any] = [*pictures, *streams.audio]
        self._stream = usable[0]
        if pictures and self._stream.width * self._stream.height > MAX_FRAME_PIXELS:
            raise InputError(f"{self.path}: its frames are larger than the limit of 8192 by 4608 pixels")
        self._stream.thread_type = "AUTO"
        first = next(decoded(self._container, [self._stream]), None)
        if first is None or first.time is None:
            raise InputError(f"{self.path}: the video has no frame that can be decoded")
        self.origin: float = first.time
        self.picture_index: int = self._stream.index
        self.turn = round(first.rotation / 90) % 4 if pictures else 0
        self.width, self.height = upright_size(first, self._stream.sample_aspect_ratio) if pictures else (0, 0)
        self.rate = float((pictures and (self._stream.average_rate or self._stream.guessed_rate)) or 25)  # a second
        self.duration, self.promised = self._measure()
        if self.duration > MAX_HOURS * 3600:
            raise InputError(f"{self.path}: longer than the limit of {MAX_HOURS} hours")
        self._frames: Iterator[VideoFrame] = iter(())
        self._current: VideoFrame | None = None
        self._following: VideoFrame | None = None

    def _measure(self) -> tuple[float, float | None]:
        """The time that it really lasts, from the packets at the end, and the header's if the video is cut off."""
        stated = (self._container.duration or 0) / av.time_base
        ends: dict[int, float] = {}
        for start in (max(0.0, stated - 10), 0):
            if self._stream.index not in ends:
                self._seek(start)
                ends = self._packet_ends()
        # These formats have no length of their own: FFmpeg estimates one.
        is_stated = self._container.format.name not in ("mp3", "aac")
        is_cut_off = max(ends.values(), default=0.0) - min(self.origin, 0) < stated - max(1.0, 0.01 * stated)
        duration = round(ends.get(self._stream.index, self.origin) - self.origin, 3)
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
        self._container.seek(math.floor((time + self.origin) / float(self._stream.time_base or 1)), stream=self._stream)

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
        if self._current is None or not 0 <= time - self._time_of(self._current) <= _NEAR:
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
