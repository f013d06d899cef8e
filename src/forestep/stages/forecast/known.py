"""What comes next where the whole recipe is known: its own steps, as the graph allows them."""

from forestep.document import Document, Forecast, Step
from forestep.errors import InputError
from forestep.horizon import Horizon

NAME = "recipe-order-1"


def prerequisites(document: Document) -> list[set[int]]:
    """For each step, the earlier ones that it waits for, counted from 0."""
    step_of = {action.id: at for at, step in enumerate(document.steps) for action in step.actions or []}
    last_user: dict[int, int] = {}
    needs = []
    for at, step in enumerate(document.steps):
        origins = {origin for entity in step.entities for origin in entity.origins}
        # Two steps that work on one thing keep their order.
        needed = {step_of[origin] for origin in origins} | {last_user[o] for o in origins if o in last_user}
        if not any(entity.text for entity in step.entities) and not needed:
            needed = set(range(at))  # "Enjoy!" names nothing that would let it go earlier
        last_user |= dict.fromkeys(origins, at)
        needs.append(needed - {at})
    return needs


def from_recipe(document: Document, horizon: Horizon) -> Forecast:
    """The steps that are left, in the recipe's order. The alternatives are all the others that could start now."""
    count = len(document.steps)
    if wrong := [number for number in horizon.done or () if not 1 <= number <= count]:
        raise InputError(f"step {wrong[0]} cannot be done: the recipe has {count} steps, counted from 1")
    done = {number - 1 for number in horizon.done or ()}
    left, needs = [at for at in range(count) if at not in done], prerequisites(document)

    def copy(at: int) -> Step:
        return Step(**document.steps[at].model_dump(include={"text", "images"}, exclude_none=True), from_recipe=at + 1)

    return Forecast(
        steps=[copy(at) for at in (left if horizon.until_done else left[: horizon.ahead])],
        alternatives=[copy(at) for at in left[1:] if needs[at] <= done],
        finished=float(not left),
    )
