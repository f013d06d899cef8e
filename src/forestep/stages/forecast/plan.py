"""From a model's single next step to a whole forecast."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from forestep.document import Forecast, Step
from forestep.horizon import MAX_AHEAD, Horizon


@dataclass(frozen=True)
class Guess:
    steps: list[Step]  # the likeliest first, and then others that differ from it
    finished: float  # the probability that no work is left
    silent: float  # the probability that nothing at all follows, not even a closing remark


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
