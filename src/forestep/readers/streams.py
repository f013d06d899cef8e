"""Cameras, streams and files played at their own speed. A slow reader gets the latest frame, and misses the rest."""

import re
import sys
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
from av.container import InputContainer
from av.video.frame import VideoFrame
from PIL import Image

from forestep.errors import InputError, one_line
from forestep.readers.containers import MAX_FRAME_PIXELS, SECONDS_TO_WAIT, decoded, open_container
from forestep.readers.display import turn_of, upright, upright_size
from forestep.readers.video import VideoReader

LONGEST_SIDE = 1024
# PyAV's wheels lack srt, though a build from source may have it.
_PROTOCOLS = "http,https,tcp,tls,udp,rtp,rtsp,rtsps,rtmp,rtmps,srt,crypto"


@dataclass(frozen=True)
class Frame:
    image: Image.Image
    time: float  # seconds from the first frame
    arrived: float  # by `time.monotonic`


def sampled_frames(path: Path, gap: float) -> Iterator[Frame]:
    """A frame of a file every `gap` seconds, as fast as they are taken."""
    with VideoReader(path) as video:
        for count in range(int(video.duration / gap) + 1 if video.has_picture else 0):
            yield Frame(video.frame_at(count * gap, LONGEST_SIDE), count * gap, time.monotonic())


def is_file(source: str) -> bool:
    return not re.match(r"\d+$|/dev/video\d+$|camera:|-$|\w{2,}://", source)


def latest_frames(source: str, gap: float) -> Iterator[Frame]:
    """At most one every `gap` seconds. `source` is a camera's number or `camera:NAME`, an address, `-` or a file."""
    reader = _Reader(_open(source), source, gap)
    reader.start()
    try:
        while frame := reader.take():
            yield frame
    finally:
        reader.stopped.set()


def _open(source: str) -> InputContainer:
    if is_file(source):
        return open_container(Path(source))
    try:
        if source == "-":
            return av.open("pipe:0", options={"protocol_whitelist": "pipe"})
        if "://" in source:
            return av.open(source, options={"protocol_whitelist": _PROTOCOLS}, timeout=SECONDS_TO_WAIT)
        name = source.removeprefix("camera:")
        if sys.platform == "darwin":
            return av.open(f"{name}:none", format="avfoundation", options={"framerate": "30"})
        if sys.platform == "win32":
            return av.open(f"video={_windows_camera(name)}", format="dshow")
        return av.open(f"/dev/video{name}" if name.isdecimal() else name, format="v4l2")
    except (av.FFmpegError, OSError, ValueError) as error:
        if isinstance(error, av.ProtocolNotFoundError):
            lack = f"PyAV was built without {source.partition('://')[0]}://"
            advice = "pipe it in: ffmpeg -i ADDRESS -c copy -f mpegts - | forestep follow -"
            raise InputError(f"{_without_password(source)}: {lack}; {advice}") from error
        kind = "camera" if "://" not in source and source != "-" else "stream"
        raise InputError(f"{_without_password(source)}: this {kind} cannot be opened: {one_line(error)}") from error


def _windows_camera(name: str) -> str:
    """DirectShow knows cameras only by their names."""
    if not name.isdecimal():
        return name
    cameras = [device for device in av.enumerate_input_devices("dshow") if "video" in device.media_types]
    if int(name) >= len(cameras):
        listed = ", ".join(f"{number} is {camera.description}" for number, camera in enumerate(cameras))
        raise InputError(f"{name}: there is no such camera; {listed or 'none is connected'}")
    return cameras[int(name)].name


def _without_password(source: str) -> str:
    return re.sub(r"(?<=://)[^/]*@", "", source)


class _Reader(threading.Thread):
    def __init__(self, container: InputContainer, source: str, gap: float) -> None:
        super().__init__(daemon=True)
        self._container, self._name, self._gap = container, _without_password(source), gap
        self._changed, self.stopped = threading.Condition(), threading.Event()
        self._latest: tuple[VideoFrame, float, float] | None = None
        self._is_over = False
        self._failure: InputError | None = None
        self._aspect = container.streams.video[0].sample_aspect_ratio if container.streams.video else None

    def run(self) -> None:
        try:
            with self._container:
                self._read()
        except InputError as error:
            self._failure = error
        except (av.FFmpegError, OSError) as error:
            self._failure = InputError(f"{self._name}: it broke off: {one_line(error)}")
        finally:
            with self._changed:
                self._is_over = True
                self._changed.notify()

    def _read(self) -> None:
        if not self._container.streams.video:
            raise InputError(f"{self._name}: it has no picture")
        began, origin, moment, due = 0.0, None, 0.0, 0.0
        for frame in decoded(self._container, self._container.streams.video[:1]):
            if frame.width * frame.height > MAX_FRAME_PIXELS:
                raise InputError(f"{self._name}: its frames are larger than the limit of 8192 by 4608 pixels")
            began = began or time.monotonic()
            stamp = time.monotonic() if frame.time is None else frame.time
            if origin is None or not -1 < stamp - origin - moment < 60:  # a stream's clock may start again
                origin = stamp - moment
            moment = max(moment, stamp - origin)
            # A file is played, and not rushed through. A camera's frames are never early, so it does not wait.
            if self.stopped.wait(max(0, began + moment - time.monotonic())):
                return
            if moment >= due - 1e-3:
                due = (moment + 1e-3) // self._gap * self._gap + self._gap
                with self._changed:
                    self._latest = frame, round(moment, 3), time.monotonic()
                    self._changed.notify()

    def take(self) -> Frame | None:
        with self._changed:
            self._changed.wait_for(lambda: self._latest or self._is_over)
            latest, self._latest = self._latest, None
        if latest is None:
            if self._failure:
                raise self._failure
            return None
        frame, moment, arrived = latest
        size, turn = upright_size(frame, self._aspect), turn_of(frame)
        return Frame(upright(frame, size, turn, LONGEST_SIDE), moment, arrived)
