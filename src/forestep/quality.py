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
    frames: int | None  # the most of a step that are looked at, and only while something is unseen; None for all five
    frame_gap: float  # seconds between the frames in which steps are looked for


QUALITIES = {
    quality.level: quality
    for quality in (
        Quality("fast", "integer", patches=252, frames=1, frame_gap=2),
        Quality("balanced", "integer", patches=576, frames=3, frame_gap=1),
        Quality("best", "half", patches=576, frames=None, frame_gap=1),
    )
}


def quality_of(level: str) -> Quality:
    if level not in QUALITIES:
        raise InputError(f"there is no quality called {level!r}; choose among {', '.join(QUALITIES)}")
    return QUALITIES[level]
