"""The packets and frames of a media file or stream, read as a player reads them."""

import time
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import av
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Disposition, Stream

from forestep.errors import InputError, one_line
from forestep.files import require_file
from forestep.progress import pulse
from forestep.readers.joins import FORMATS, Joins, find_joins
from forestep.readers.languages import english_rank

MAX_FRAME_PIXELS = 8192 * 4608
# Playlists are left out: they would make FFmpeg open other files and addresses.
CONTAINERS = "mov,matroska,avi,mpeg,mpegts,flv,asf,ogg,mp3,aac,wav,flac"
SECONDS_TO_WAIT = 10.0
_SIDE_TRACKS = Disposition.comment | Disposition.visual_impaired | Disposition.clean_effects | Disposition.karaoke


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
    """On one clock, and up to where the file is cut off, if it is."""
    joins = joins_of(container)
    return joins.retimed(_demuxed(container, streams)) if joins else _demuxed(container, streams)


def _demuxed(container: InputContainer, streams: Sequence[Stream]) -> Iterator[Any]:
    patience = SECONDS_TO_WAIT
    while True:
        try:
            for count, packet in enumerate(container.demux(*streams), 1):
                if count % 50 == 0:
                    pulse()
                yield packet
                patience = SECONDS_TO_WAIT
            return
        except (av.InvalidDataError, av.EOFError):
            return
        except BlockingIOError:  # a Mac's camera says EAGAIN until its next frame is ready
            if patience <= 0:
                raise
            time.sleep(0.005)
            patience -= 0.005


def decoded(container: InputContainer, streams: Sequence[Stream]) -> Iterator[Any]:
    """The frames that a player would show: it passes over a broken packet, such as the last of a cut-off file."""
    for packet in packets(container, streams):
        try:
            yield from packet.decode()
        except MemoryError:
            raise
        except av.FFmpegError:  # AAC and AC-3 have codes of their own for bad data
            continue


def joins_of(container: InputContainer) -> Joins | None:
    if container.format.name not in FORMATS or not (path := Path(container.name)).is_absolute() or not path.is_file():
        return None
    return _scan(path, path.stat().st_size, path.stat().st_mtime_ns)


@lru_cache(8)
def _scan(path: Path, size: int, changed: int) -> Joins | None:
    """The whole file is read, though not decoded, and a run opens it many times."""
    with open_container(path) as container:
        streams = [*container.streams.video, *container.streams.audio]
        return find_joins(_demuxed(container, ()), streams[0].index) if streams else None


def sound_tracks(container: InputContainer) -> list[AudioStream]:
    """Those that can be decoded, best first: no commentary, then English, then the file's own default."""
    return sorted(
        (track for track in container.streams.audio if track.codec_context),
        key=lambda track: (
            bool(track.disposition & _SIDE_TRACKS),
            english_rank(track.language or "") > 1,
            not track.disposition & Disposition.default,
        ),
    )
