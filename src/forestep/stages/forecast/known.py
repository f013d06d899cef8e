"""What comes next where the whole recipe is known: its own steps, as their `after` allows them."""

from forestep.document import Document, Forecast, Step
from forestep.errors import InputError
from forestep.horizon import Horizon
from forestep.text.waiting import waits

NAME = "recipe-order-1"


def from_recipe(document: Document, horizon: Horizon) -> Forecast:
    """The steps that are left, in the recipe's order. The alternatives are all the others that could start now."""
    count = len(document.steps)
    if wrong := [number for number in horizon.done or () if not 1 <= number <= count]:
        raise InputError(f"step {wrong[0]} cannot be done: the recipe has {count} steps, counted from 1")
    done = {number - 1 for number in horizon.done or ()}
    left, needs = [at for at in range(count) if at not in done], waits(document)

    def copy(at: int) -> Step:
        return Step(**document.steps[at].model_dump(include={"text", "images"}, exclude_none=True), from_recipe=at + 1)

    return Forecast(
        steps=[copy(at) for at in (left if horizon.until_done else left[: horizon.ahead])],
        alternatives=[copy(at) for at in left[1:] if done.issuperset(needs[at])],
        finished=float(not left),
    )
