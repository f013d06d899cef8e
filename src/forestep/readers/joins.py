"""MPEG streams that were joined end to end, as camcorders, recorders and `cat` do. Each clip has its own clock."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

FORMATS = ("mpegts", "mpeg")
# A longer leap forward is a new clock, as FFmpeg's own command has it. In seconds.
_LONGEST_GAP = 10


class _Clip(NamedTuple):
    after: int  # the place in the file of the last picture before it
    place: int  # that of its own first
    start: float  # on the one clock
    shift: float


@dataclass
class Joins:
    clips: list[_Clip] = field(default_factory=list)
    keys: list[tuple[float, int]] = field(default_factory=list)  # the time and the place of key frames

    def place_of(self, time: float) -> int:
        """Where to start reading. FFmpeg's search by time needs times that only grow."""
        at = bisect_right(self.keys, time, key=lambda key: key[0]) - 1
        return self.keys[at][1] if at > 0 else 0

    def retimed(self, packets: Iterable[Any]) -> Iterator[Any]:
        places: dict[int, int] = {}
        for packet in packets:
            if packet.pos is not None:  # only the first of those that were stored together has one
                places[packet.stream.index] = packet.pos
            if packet.dts is not None:
                shift = self._shift(places.get(packet.stream.index, 0), float(packet.dts * packet.time_base))
                ticks = round(shift / packet.time_base)
                packet.pts, packet.dts = _shown(packet) + ticks, packet.dts + ticks
            yield packet

    def _shift(self, place: int, time: float) -> float:
        at = max(0, bisect_right(self.clips, place, key=lambda clip: clip.after) - 1)
        clip = self.clips[at]
        if at == 0 or place > clip.place:
            return clip.shift
        # What lies where two clips meet may belong to either.
        return min(self.clips[at - 1].shift, clip.shift, key=lambda shift: abs(time + shift - clip.start))


def _shown(packet: Any) -> int:
    """FFmpeg may guess the time of a clip's last frame from the next clip's clock."""
    is_likely = packet.pts is not None and 0 <= (packet.pts - packet.dts) * packet.time_base < _LONGEST_GAP
    return packet.pts if is_likely else packet.dts + (packet.duration or 0)


def find_joins(packets: Iterable[Any], leader: int) -> Joins | None:
    """From all of a file's packets, by the clock of the stream whose index is `leader`. None for a single clip."""
    joins, place, last, end, shift = Joins(), 0, 0.0, 0.0, 0.0
    for packet in packets:
        if packet.dts is None or packet.stream.type not in ("video", "audio"):
            continue
        decoded, shown = (float(stamp * packet.time_base) for stamp in (packet.dts, _shown(packet)))
        if packet.stream.index == leader:
            before, place = place, place if packet.pos is None else packet.pos
            if not joins.clips:
                joins.clips.append(_Clip(before, place, shown, shift))
            elif not last <= decoded <= end - shift + _LONGEST_GAP:
                shift = end - shown
                joins.clips.append(_Clip(before, place, end, shift))
            if packet.is_keyframe and (not joins.keys or shown + shift > joins.keys[-1][0] + 0.5):
                joins.keys.append((shown + shift, place))
            last = decoded
        # Sound carries the clock on under a still picture.
        if packet.stream.index == leader or 1 < shown + shift - end < 2:
            end = max(end, shown + shift + float((packet.duration or 0) * packet.time_base))
    return joins if len(joins.clips) > 1 else None
