"""A video several times over, with its steps."""

from fractions import Fraction
from pathlib import Path

import av

from forestep.document import Document, Step, Video
from forestep.readers.containers import open_container, packets
from forestep.readers.video import VideoReader


def repeated_video(video: Path, times: int, path: Path) -> Path:
    """Its pictures are copied, and not encoded again."""
    with VideoReader(video) as opened, av.open(str(path), "w") as output:
        stream = None
        for count in range(times):
            with open_container(video) as source:
                own = source.streams[opened.picture_index]
                # Without `opaque`, PyAV looks for an encoder of the decoder's name, and AV1 has none.
                stream = stream or output.add_stream_from_template(own, opaque=True)
                shift = round(count * opened.duration / (own.time_base or Fraction(1)))
                for packet in packets(source, [own]):
                    if packet.pts is not None:
                        packet.pts, packet.dts = packet.pts + shift, None if packet.dts is None else packet.dts + shift
                        packet.stream = stream
                        output.mux(packet)
    return path


def repeated_steps(document: Document, duration: float, times: int, video: Path) -> Document:
    """The same steps again in each showing."""
    steps = [
        Step(text=step.text, start=(step.start or 0) + count * duration, end=(step.end or 0) + count * duration)
        for count in range(times)
        for step in document.steps
        if step.start is not None
    ]
    return Document(title=document.title, ingredients=document.ingredients, video=Video(path=str(video)), steps=steps)
