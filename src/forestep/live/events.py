"""What a follower says."""

from typing import Literal

from forestep.document import Forecast, Grounding
from forestep.provenance import Record


class Needed(Grounding):
    """A thing that the next step needs. Its `time` is the event's if it is in view, or else when it last was."""

    name: str


class Event(Record):
    event: Literal["step", "forecast", "skipped", "end"]
    time: float
    """Seconds into the video, of the frame that gave rise to it."""
    delay: float = 0
    """Seconds from that frame's arrival to this event."""
    step: int | None = None
    """The step that is going on, or that was skipped, counted from 1. Null between steps."""
    text: str | None = None
    guessed: bool | None = None
    forecast: Forecast | None = None
    boxes: list[Needed] | None = None

    def to_json(self) -> str:
        return self.model_dump_json(exclude_unset=True)
