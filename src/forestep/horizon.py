"""How far a forecast looks."""

from dataclasses import dataclass

from forestep.errors import InputError

MAX_AHEAD = 50


@dataclass(frozen=True)
class Horizon:
    ahead: int = 1
    until_done: bool = False
    done: tuple[int, ...] | None = None  # the finished steps, from 1, where the document is the whole recipe

    def __post_init__(self) -> None:
        if not 1 <= self.ahead <= MAX_AHEAD:
            raise InputError(f"ahead must be from 1 to {MAX_AHEAD}, not {self.ahead}")
        if self.until_done and self.ahead > 1:
            raise InputError("ask either for a number of steps ahead, or for all of them until done")
