"""Films, read a frame at a time by timestamp."""

import math
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Self

import av
from av.container import InputContainer
from av.video.frame import VideoFrame
from PIL import Image

from forestep.errors import InputError, one_line
from forestep.files import require_file
from forestep.readers.images import LONGEST_SIDE

SUFFIXES = {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".ts", ".mts", ".m2ts", ".flv", ".wmv",
            ".ogv", ".3gp"}  # fmt: skip
MAX_FRAME_PIXELS = 8192 * 4608
# Playlists are left out: they would make FFmpeg open other files and addresses.
CONTAINERS = "mov,matroska,avi,mpeg,mpegts,flv,asf,ogg"
# Decoding on is cheaper than seeking for a frame this many seconds ahead.
_NEAR = 3.0


def open_container(path: Path) -> InputContainer:
    require_file(path)
    try:
        return av.open(str(path.absolute()), options={"format_whitelist": CONTAINERS}, metadata_errors="replace")
    except (av.FFmpegError, OSError) as error:
        cause = one_line(error) if isinstance(error, OSError) else "it is cut off, damaged or another kind of file"
        raise InputError(f"{path}: not a film that can be read: {cause}") from error


def upright_size(frame: VideoFrame, aspect: Fraction | None) -> tuple[int, int]:
    """`aspect` is the shape of the stream's pixels."""
    stretched = (round(frame.width * (aspect or 1)), frame.height)
    return stretched[::-1] if round(frame.rotation / 90) % 2 else stretched


def upright(frame: VideoFrame, size: tuple[int, int], turn: int, longest: int = LONGEST_SIDE) -> Image.Image:
    """The frame as a viewer shows it. `size` is its upright size, and `turn` counts quarter turns."""
    shrink = min(1, longest / max(size))
    sides = [max(1, round(side * shrink)) for side in size]
    width, height = sides[::-1] if turn % 2 else sides
    image = frame.to_image(width=width, height=height, interpolation="AREA")
    return image.rotate(90 * turn, expand=True) if turn % 4 else image


class Film:
    """Times are seconds from the first frame. Sizes and frames are upright, with square pixels."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._container = open_container(path)
        try:
            self._inspect()
        except av.FFmpegError as error:
            self.close()
            raise InputError(f"{path}: the film is damaged: {one_line(error)}") from error
        except InputError:
            self.close()
            raise

    def _inspect(self) -> None:
        streams = [s for s in self._container.streams.video if not s.disposition & av.stream.Disposition.attached_pic]
        if not streams or streams[0].codec_context is None:
            raise InputError(f"{self.path}: the file has no picture that can be decoded")
        self._stream = streams[0]
        if self._stream.width * self._stream.height > MAX_FRAME_PIXELS:
            raise InputError(f"{self.path}: its frames are larger than the limit of 8192 by 4608 pixels")
        first = next(self._container.decode(self._stream), None)
        if first is None or first.time is None:
            raise InputError(f"{self.path}: the film has no frame that can be decoded")
        self.origin = first.time
        self._turn = round(first.rotation / 90) % 4
        self.width, self.height = upright_size(first, self._stream.sample_aspect_ratio)
        self.has_sound = any(stream.codec_context for stream in self._container.streams.audio[:1])
        self.duration = self._measure()
        self.rate = float(self._stream.average_rate or self._stream.guessed_rate or 25)  # frames a second
        self._frames: Iterator[VideoFrame] = iter(())
        self._current: VideoFrame | None = None
        self._following: VideoFrame | None = None

    def _measure(self) -> float:
        """The time that the pictures really last, from the packets at the end: a header can be wrong or absent."""
        stated = (self._container.duration or 0) / av.time_base
        self._seek(max(0.0, stated - 10))
        ends = self._packet_ends()
        if self._stream.index not in ends:
            self._seek(0)
            ends = self._packet_ends()
        whole = max(ends.values(), default=0.0)
        if whole - min(self.origin, 0) < stated - max(1.0, 0.01 * stated):
            raise InputError(f"{self.path}: the film is cut off: it stops at {whole:.1f} s of {stated:.1f} s")
        return round(ends.get(self._stream.index, self.origin) - self.origin, 3)

    def _packet_ends(self) -> dict[int, float]:
        ends: dict[int, float] = {}
        for packet in self._container.demux():
            stamp = packet.dts if packet.pts is None else packet.pts
            if stamp is not None and packet.time_base:
                end = float((stamp + (packet.duration or 0)) * packet.time_base)
                ends[packet.stream.index] = max(end, ends.get(packet.stream.index, 0))
        return ends

    def _seek(self, time: float) -> None:
        self._container.seek(
            math.floor((time + self.origin) / float(self._stream.time_base or 1)), stream=self._stream
        )

    def frame_at(self, time: float, longest: int = LONGEST_SIDE) -> Image.Image:
        """The frame that is showing at `time`."""
        try:
            frame = self._find(time + 1e-4)
        except av.FFmpegError as error:
            self._current = None
            raise InputError(f"{self.path}: the film is damaged near {time:.1f} s: {one_line(error)}") from error
        return upright(frame, (self.width, self.height), self._turn, longest)

    def _find(self, time: float) -> VideoFrame:
        if self._current is None or not 0 <= time - self._time_of(self._current) <= _NEAR:
            # Where a container has no index, a seek may land after the frame that was asked for.
            for margin in (0, 2, 20, time + 1):
                self._seek(time - margin if margin < time else -min(1.0, max(self.origin, 0)))
                self._frames = (frame for frame in self._container.decode(self._stream) if frame.time is not None)
                self._current = next(self._frames, None)
                if self._current is not None and self._time_of(self._current) <= time:
                    break
            self._following = next(self._frames, None)
        if self._current is None:
            raise InputError(f"{self.path}: the film has no frame that can be decoded at {time:.1f} s")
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
