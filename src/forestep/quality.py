"""The three trades of time against accuracy. docs/measurements.md has what each costs."""

from dataclasses import dataclass
from typing import Literal

from forestep.errors import InputError

Level = Literal["fast", "balanced", "best"]
# The least precision that a caller accepts. The machine may give more.
Precision = Literal["full", "half", "integer"]


@dataclass(frozen=True)
class Quality:
    level: Level
    precision: Precision
    patches: int  # how finely the detector looks
    most_zoom: float | None  # and how far it enlarges a small picture for that
    frames: int  # the most of a step that are looked at, while something is unseen; with 1, nothing is tracked
    look_gap: float  # and the seconds of a step that earn it one
    frame_gap: float  # seconds between the frames in which steps are looked for
    beams: int  # in hearing speech


QUALITIES = {
    quality.level: quality
    for quality in (
        Quality("fast", "integer", patches=252, most_zoom=1.8, frames=1, look_gap=2, frame_gap=2, beams=1),
        Quality("balanced", "integer", patches=576, most_zoom=1.8, frames=4, look_gap=2, frame_gap=1, beams=2),
        Quality("best", "half", patches=576, most_zoom=None, frames=8, look_gap=0.5, frame_gap=1, beams=5),
    )
}


def quality_of(level: str) -> Quality:
    if level not in QUALITIES:
        raise InputError(f"there is no quality called {level!r}; choose among {', '.join(QUALITIES)}")
    return QUALITIES[level]
