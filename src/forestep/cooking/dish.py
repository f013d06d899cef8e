"""A dish in progress. The page's `moves.js` makes the same moves, so that it works with no connection."""

import os
import time
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from forestep import api
from forestep.config import ConfigSource
from forestep.cooking.steps import listed, steps_of
from forestep.cooking.timers import meanwhile, timers_of
from forestep.cooking.vessels import vessels_after
from forestep.cooking.view import DishView, Timer
from forestep.document import Document
from forestep.errors import InputError
from forestep.files import read_text, write_atomically
from forestep.provenance import clear
from forestep.text.card import Card, time_in_words
from forestep.text.scaling import Scale, serving_count
from forestep.text.units import System
from forestep.text.uses import find_uses

MAX_DISH_STEPS = MAX_DISH_INGREDIENTS = 300
LONGEST_TIMER = 366 * 86_400


class Progress(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    step: int = 1
    done: set[int] = set()
    timers: dict[str, float] = {}  # when each of those that were started rings
    factor: float = 1
    units: System | None = None
    seen: int = 0  # the furthest step that a camera has seen


class _Saved(BaseModel):
    dish: Literal[1]  # the version of this format
    recipe: Document
    progress: Progress
    job: str | None = None


class Dish:
    """A recipe that is being cooked: the cook's place, what is done, the timers and the scale.

    `source` is anything that `load` takes. Its text is parsed, unless it already has been; no model runs after that.
    """

    def __init__(
        self,
        source: api.Source,
        *,
        factor: float | None = None,
        servings: float | None = None,
        units: System | None = None,
        model: api.Chosen = (),
        device: str = "auto",
        config: ConfigSource = None,
    ) -> None:
        recipe = cookable(api.load(source))
        progress = Progress(factor=Scale(factor, servings, units).factor_for(recipe), units=units)
        if not is_parsed(recipe):
            recipe = api.graph(recipe, model=model, device=device, config=config)
        self._begin(_Saved(dish=1, recipe=recipe, progress=progress))

    def _begin(self, saved: _Saved) -> None:
        self._recipe, self._progress, self._job = saved.recipe, saved.progress, saved.job
        self._timers = {t.id: t for n, step in enumerate(saved.recipe.steps, 1) for t in timers_of(step, n)}
        self.scale(factor=saved.progress.factor, units=saved.progress.units)
        for number in (saved.progress.step, *saved.progress.done):
            self._check(number)
        for timer in saved.progress.timers:
            self._timer(timer)

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Self:
        """A dish that `save` wrote. Its timers have gone on running."""
        dish, text = cls.__new__(cls), read_text(Path(path))
        try:
            dish._begin(_Saved.model_validate_json(text))
        except (ValidationError, InputError):
            raise InputError(f"{path}: not a saved dish, or one that is damaged or from a newer Forestep") from None
        return dish

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it atomically, with its recipe."""
        progress = Progress.model_validate(self._progress.model_dump())  # so that none of it counts as unset
        saved = _Saved(dish=1, recipe=self._recipe, progress=progress, job=self._job)
        write_atomically(Path(path), saved.model_dump_json(exclude_unset=True))

    @property
    def document(self) -> Document:
        """The recipe as it is scaled, for the exports."""
        return self._scaled.model_copy(deep=True)

    def scale(self, *, factor: float | None = None, servings: float | None = None, units: System | None = None) -> None:
        """Always from the recipe as it was written, so that with no arguments it goes back to that."""
        wanted = Scale(factor, servings, units)
        self._scaled = wanted.of(self._recipe)
        self._progress.factor, self._progress.units = wanted.factor_for(self._recipe), units
        self._card = Card.of(self._scaled)
        self._uses = find_uses(self._scaled, self._card.ingredients)
        self._steps = steps_of(self._scaled, self._card.ingredients, self._uses)

    def go_to(self, step: int) -> None:
        """Steps are counted from 1."""
        self._progress.step = self._check(step)

    def next(self) -> None:
        """Go to the following step. This one counts as done, unless its timer is running."""
        self._leave_for(min(self._progress.step + 1, len(self._steps)))

    def back(self) -> None:
        """Go to the step before, which is then no longer done. On a finished dish, reopen the last step in hand."""
        progress = self._progress
        if len(progress.done) < len(self._steps):
            progress.step = max(progress.step - 1, 1)
        progress.done.discard(progress.step)

    def done(self) -> None:
        """This step is done, and so are all that it waits for. Go to the first that is not."""
        progress = self._progress
        progress.done |= {progress.step} | self._before(progress.step)
        progress.step = next((step.number for step in self._steps if step.number not in progress.done), progress.step)

    def see(self, step: int | None) -> None:
        """Tell it the step that a `Follower` sees. It moves only forward, and only from the step that the camera saw
        last, so a cook who has gone elsewhere is never pulled back."""
        progress = self._progress
        if step is not None and self._check(step) > progress.seen:
            if progress.seen == progress.step:
                self._leave_for(step)
            progress.seen = step

    def start_timer(self, timer: str, seconds: float | None = None) -> None:
        """Start one by its `id`, or start it again. `seconds` replaces its own length."""
        if seconds is not None and not 0 < seconds <= LONGEST_TIMER:
            raise InputError(f"a timer runs for more than 0 seconds and up to a year, and not for {seconds:g}")
        own = self._timer(timer)
        self._progress.timers[timer] = time.time() + (seconds or own.seconds)

    def stop_timer(self, timer: str) -> None:
        """Cancel it, or stop its ringing."""
        self._progress.timers.pop(self._timer(timer).id, None)

    def view(self) -> DishView:
        """All that there is to show now."""
        progress, card, now = self._progress, self._card, time.time()
        waiting, count = self._waiting(), serving_count(self._recipe)
        free = self._free(waiting) if waiting else []
        started = {timer: {"ends": ends, "ringing": ends <= now} for timer, ends in progress.timers.items()}
        is_in_order = progress.step > 1 and max(progress.done, default=0) < progress.step and not self._left_out()
        return DishView(
            title=card.title,
            servings=card.servings,
            serving_count=count and round(count * progress.factor, 2),
            total_time=time_in_words(card.total_time) if card.total_time else None,
            factor=progress.factor,
            units=progress.units,
            ingredients=list(map(listed, card.ingredients)),
            steps=[step.model_copy(deep=True) for step in self._steps],
            step=progress.step,
            done=sorted(progress.done),
            finished=len(progress.done) == len(self._steps),
            timers=[timer.model_copy(update=started.get(timer.id)) for timer in self._timers.values()],
            meanwhile=meanwhile(self._recipe.steps[max(waiting) - 1]) if free else None,
            free=free,
            vessels=vessels_after(self._scaled, progress.step - 2, card.ingredients, self._uses) if is_in_order else [],
            now=now,
        )

    def _set(self, done: dict[int, bool], timers: dict[str, float | None]) -> None:
        """What a client has worked out for itself."""
        for number, is_done in done.items():
            (self._progress.done.add if is_done else self._progress.done.discard)(self._check(number))
        for timer, ends in timers.items():
            self.stop_timer(timer)
            if ends is not None:
                self._progress.timers[timer] = ends

    def _leave_for(self, step: int) -> None:
        if self._progress.step not in self._waiting():
            self._progress.done.add(self._progress.step)
        self._progress.step = step

    def _waiting(self) -> set[int]:
        """The steps whose timers are running."""
        return {self._timers[timer].step for timer, ends in self._progress.timers.items() if ends > time.time()}

    def _left_out(self) -> set[int]:
        """The earlier steps that have not even been begun."""
        progress = self._progress
        return set(range(1, progress.step)) - progress.done - self._waiting() - self._before(progress.step)

    def _free(self, waiting: set[int]) -> list[int]:
        begun = waiting | {self._progress.step}
        over = self._progress.done.union(*map(self._before, begun)) - waiting
        return [s.number for s in self._steps if s.number not in over | begun and self._before(s.number) <= over]

    def _before(self, number: int) -> set[int]:
        """The steps that it waits for, however indirectly."""
        found = set(self._steps[number - 1].waits_for)
        for step in reversed(self._steps[: number - 1]):
            if step.number in found:
                found.update(step.waits_for)
        return found

    def _check(self, step: int) -> int:
        if not 1 <= step <= len(self._steps):
            raise InputError(f"there is no step {step}: the recipe has {len(self._steps)}, counted from 1")
        return step

    def _timer(self, timer: str) -> Timer:
        if timer not in self._timers:
            raise InputError(f"there is no timer {timer!r}; the dish has {', '.join(self._timers) or 'none'}")
        return self._timers[timer]


def is_parsed(recipe: Document) -> bool:
    return all(step.actions is not None for step in recipe.steps if step.text)


def cookable(document: Document) -> Document:
    """That very document, less all that belongs to its video and photos but the steps' times."""
    if not any(step.text for step in document.steps):
        raise InputError("there is nothing to cook from: the recipe has no steps")
    if len(document.steps) > MAX_DISH_STEPS or len(document.ingredients or []) > MAX_DISH_INGREDIENTS:
        raise InputError(f"a dish has at most {MAX_DISH_STEPS} steps and {MAX_DISH_INGREDIENTS} ingredients")
    for field in ("video", "narration", "screen_text", "forecast"):
        clear(document, field)
    for step in document.steps:
        clear(step, "images")
        clear(step, "forecast")
    for entity in document.entities:
        clear(entity, "grounding")
    return document
