"""From a model's single next step to a whole forecast."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from forestep.document import Document, Forecast, Step
from forestep.errors import InputError

if TYPE_CHECKING:  # the API checks a horizon before it imports PyTorch
    from forestep.vision.views import Views

MAX_AHEAD = 50


@dataclass(frozen=True)
class Horizon:
    """How far to look."""

    ahead: int = 1
    until_done: bool = False
    done: tuple[int, ...] | None = None  # the finished steps, from 1, where the document is the whole recipe

    def __post_init__(self) -> None:
        if not 1 <= self.ahead <= MAX_AHEAD:
            raise InputError(f"ahead must be from 1 to {MAX_AHEAD}, not {self.ahead}")
        if self.until_done and self.ahead > 1:
            raise InputError("ask either for a number of steps ahead, or for all of them until done")


@dataclass(frozen=True)
class Guess:
    steps: list[Step]  # the likeliest first, and then others that differ from it
    finished: float  # the probability that no work is left
    silent: float  # the probability that nothing at all follows, not even a closing remark


class Anticipator(Protocol):
    name: str

    def looks_at(self, step: Step) -> bool:
        """Whether it would use the step's pictures."""

    def forecast(self, document: Document, views: "Views | None", horizon: Horizon) -> Forecast: ...


def is_closing_remark(text: str | None) -> bool:
    return bool(re.fullmatch(r"(?:enjoy|bon app[eé]tit|all done|that['’]s it)\W*", (text or "").strip().lower()))


def plan(guess: Callable[[Sequence[str]], Guess], horizon: Horizon) -> Forecast:
    """`guess` gives the step that follows the planned ones. The plan stops where the procedure does."""
    first = guess([])
    forecast = Forecast(steps=first.steps[:1], alternatives=first.steps[1:], finished=round(first.finished, 3))
    if horizon.until_done and first.finished > 0.5:
        forecast.steps, forecast.alternatives = [], []
    while 0 < len(forecast.steps) < (MAX_AHEAD if horizon.until_done else horizon.ahead):
        planned = [step.text or "" for step in forecast.steps]
        if is_closing_remark(planned[-1]):
            break
        following = guess(planned)
        if following.silent > 0.5 or following.steps[0].text in planned:
            break
        forecast.steps.append(following.steps[0])
    return forecast
