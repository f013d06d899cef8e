"""What cook mode shows. The Python API, the HTTP API and the page all get these."""

from pydantic import BaseModel, ConfigDict

from forestep.text.units import System


class _Shown(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Ingredient(_Shown):
    text: str
    note: str | None = None
    """Either "amount not given", or "in all" where other steps share that amount."""


class Timer(_Shown):
    id: str
    """The step's number and the timer's within it, such as "3.1"."""
    step: int
    name: str
    seconds: float
    """It rings at the shortest time that the step gives."""
    length: str
    """The time in words, such as "10–12 min"."""
    ends: float | None = None
    """Once started, when it rings, in seconds since 1970."""
    ringing: bool = False
    """It rings until it is stopped."""


class Vessel(_Shown):
    name: str
    holds: list[str]


class DishStep(_Shown):
    number: int
    text: str
    guessed: bool
    start: float | None
    """Seconds into the video."""
    end: float | None
    ingredients: list[Ingredient]
    waits_for: list[int]
    """The numbers of the steps that come before it in any order of work."""


class DishView(_Shown):
    title: str
    servings: str | None
    serving_count: float | None
    total_time: str | None
    factor: float
    units: System | None
    ingredients: list[Ingredient]
    steps: list[DishStep]
    step: int
    """The one in hand, counted from 1."""
    done: list[int]
    finished: bool
    timers: list[Timer]
    meanwhile: str | None
    """While a timer runs, a heading such as "While that simmers"."""
    free: list[int]
    """While a timer runs, the other steps that could start now."""
    vessels: list[Vessel]
    """What is in each bowl and pan before this step. It is worked out from the text, and left out where unsure."""
    now: float
    """The clock that `ends` goes by."""
