"""The video again, as an MP4, with the answers drawn on it."""

import os
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from pathlib import Path

import av
from av.audio.frame import AudioFrame
from av.video.frame import VideoFrame
from av.video.reformatter import ColorRange
from PIL import Image

from forestep.document import Box, Document
from forestep.errors import InputError, OutputError, one_line
from forestep.files import replacing
from forestep.outputs.overlay import overlay
from forestep.outputs.report.steps import Thing, step_views
from forestep.progress import Progress, silent
from forestep.readers.containers import decoded, open_container
from forestep.readers.display import upright
from forestep.readers.sound import Resampler
from forestep.readers.video import VideoReader
from forestep.vision.change import is_cut, thumbnail
from forestep.vision.tracks import box_at

_LONGEST_SIDE = 1280
_CLOCK = Fraction(1, 90_000)
_SAMPLE_RATE = 48_000
_BT709 = 1
# A box with no track is shown for this many seconds around its frame, and longer while the picture stays alike.
_HELD = 1.0


def write_video(document: Document, path: str | os.PathLike[str], *, progress: Progress = silent) -> None:
    """H.264 and AAC, at up to 1280 pixels a side."""
    if document.video is None:
        raise InputError("there is no video to draw on")
    _write(document, Path(document.video.path), Path(path), progress)


def write_plain_video(source: Path, path: Path, *, progress: Progress = silent) -> None:
    """The same with nothing drawn, for a player that cannot decode the source."""
    _write(Document(steps=[]), source, path, progress)


def _write(document: Document, source: Path, path: Path, progress: Progress) -> None:
    if path.resolve() == source.resolve():
        raise OutputError(f"{path}: this is the video itself; choose another name")
    with VideoReader(source) as video:
        if not video.has_picture:
            raise InputError("there is no picture to draw on")
        try:
            with replacing(path) as file, av.open(file, "w", format="mp4") as output:
                _encode(video, _Painter(document, video), output, progress)
        except av.FFmpegError as error:
            raise OutputError(f"{path}: cannot be written: {one_line(error)}") from error


def _encode(video: VideoReader, painter: "_Painter", output: av.container.OutputContainer, progress: Progress) -> None:
    stream = output.add_stream("libx264", round(video.rate) or 1, {"preset": "veryfast", "crf": "23"})
    stream.width, stream.height = painter.size
    stream.pix_fmt, stream.codec_context.time_base = "yuv420p", _CLOCK
    # Players take video without tags for BT.601 or BT.709 by its size.
    tags = stream.codec_context
    tags.colorspace, tags.color_primaries, tags.color_trc, tags.color_range = _BT709, _BT709, _BT709, ColorRange.MPEG
    audio = output.add_stream("aac", _SAMPLE_RATE) if video.has_sound else None
    for time, frame in _frames(video):
        if isinstance(frame, VideoFrame):
            progress("Drawing on the video", int(time), int(video.duration))
            image = upright(frame, painter.size, video.turn, _LONGEST_SIDE)
            drawn = VideoFrame.from_image(painter.paint(image, time))
            drawn = drawn.reformat(format="yuv420p", dst_colorspace="ITU709", dst_color_range="MPEG")
            drawn.pts, drawn.time_base = round(time / _CLOCK), _CLOCK
            output.mux(stream.encode(drawn))
        elif audio and time >= 0:
            output.mux(audio.encode(frame))
    output.mux(stream.encode())
    if audio:
        output.mux(audio.encode())


def _frames(video: VideoReader) -> Iterator[tuple[float, AudioFrame | VideoFrame]]:
    """Each with its time. A picture that stays for long is repeated, so that what is drawn on it can change."""
    resampler = Resampler(_SAMPLE_RATE, 1024, video.origin)
    shown, latest = None, -1.0
    with open_container(video.path) as container:
        streams = [container.streams[at] for at in (video.picture_index, video.sound_index) if at is not None]
        for frame in decoded(container, streams):
            if isinstance(frame, AudioFrame):
                yield from ((piece.time or 0, piece) for piece in resampler.resample(frame))
            elif frame.time is not None and (time := frame.time - video.origin) > max(latest + _CLOCK, -_CLOCK):
                yield from _held(shown, latest, time)
                shown, latest = frame, max(time, 0)
                yield latest, frame
    yield from ((piece.time or 0, piece) for piece in resampler.flush())
    yield from _held(shown, latest, video.duration)


def _held(frame: VideoFrame | None, start: float, end: float) -> list[tuple[float, VideoFrame]]:
    return [(start + k * _HELD / 2, frame) for k in range(1, int(2 * (end - start - 0.1) / _HELD) + 1) if frame]


class _Painter:
    def __init__(self, document: Document, video: VideoReader) -> None:
        shrink = min(1, _LONGEST_SIDE / max(video.width, video.height))
        self.size = (max(2, int(video.width * shrink) // 2 * 2), max(2, int(video.height * shrink) // 2 * 2))
        self._document, self._encoded = document, [v for v in step_views(document, None) if v.step.start is not None]
        self._thumbnail = lru_cache(16)(lambda time: thumbnail(video.frame_at(time)))
        self._layer: tuple[object, Image.Image] | None = None

    def paint(self, image: Image.Image, time: float) -> Image.Image:
        if not self._encoded:
            return image
        begun = [view for view in self._encoded if (view.step.start or 0) <= time]
        view = max(begun[::-1], key=lambda view: view.step.start or 0, default=None)
        forecast = None if not view else self._document.forecast if view is self._encoded[-1] else view.step.forecast
        if view and time > max(view.step.end or 0, (view.step.start or 0) + _HELD):
            view = None
        things = [(thing, box) for thing in (view.things if view else []) if (box := self._box(thing, image, time))]
        key = (view and view.number, [(thing.index, box) for thing, box in things], id(forecast))
        if self._layer is None or self._layer[0] != key:
            self._layer = key, overlay(self.size, view, things, forecast)
        image.paste(self._layer[1], mask=self._layer[1])
        return image

    def _box(self, thing: Thing, image: Image.Image, time: float) -> Box | None:
        seen = thing.entity.grounding
        if not (seen and seen.visible and seen.time is not None):
            return None
        if thing.track:
            return box_at(thing.track, time)
        is_held = abs(time - seen.time) <= _HELD or not is_cut(self._thumbnail(seen.time), thumbnail(image))
        return seen.box if is_held else None
