"""The demo's video: the package's silent footage, with a synthetic voice that tells its steps."""

import io
from pathlib import Path

import av

from forestep.files import write_atomically
from forestep.readers.inputs import read_input
from forestep.storage import cache_folder

_PARTS = Path(__file__).parent.parent / "demo"
_CREDIT = (
    "Footage: CaptainCook4D (Peddi et al. 2024), Apache-2.0, cut and re-encoded. "
    "The shots are from separate recordings; the voice is synthetic, and its words are model-written."
)


def demo_input() -> Path:
    """A document that has only the video and its credit, and whose steps are so still to be found."""
    video = _narrated_video()
    document = read_input(video)
    assert document.model_extra is not None
    document.model_extra["credit"] = _CREDIT
    document.save(path := video.with_suffix(".json"))
    return path


def _narrated_video() -> Path:
    """It is kept, because the result refers to it."""
    with (
        av.open(str(_PARTS / "kitchen.mp4")) as pictures,
        av.open(str(_PARTS / "narration.m4a")) as sound,
        av.open(joined := io.BytesIO(), "w", "mp4") as output,
    ):
        copies = [(part, output.add_stream_from_template(part.streams[0])) for part in (pictures, sound)]
        for part, stream in copies:
            for packet in part.demux(part.streams[0]):
                if packet.dts is not None:
                    packet.stream = stream
                    output.mux(packet)
    path = cache_folder() / "demo" / "kitchen.mp4"
    if not path.is_file() or path.read_bytes() != joined.getvalue():
        write_atomically(path, joined.getvalue())
    return path
