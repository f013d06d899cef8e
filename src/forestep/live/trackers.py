"""Which step is going on: one of a recipe's, or else a guess. Each takes the same memory however long it runs."""

from collections import deque

import numpy as np

from forestep import pipeline
from forestep.document import Document, Forecast, Step
from forestep.horizon import Horizon
from forestep.models import Models
from forestep.stages.align.by_pictures import Fit
from forestep.stages.forecast.known import from_recipe
from forestep.stages.steps.guesser import SCENE_COSTS
from forestep.vision.trellis import LONGEST_SCENE, Costs, Floats, Trellis

# The best path may change its mind, so a step is called skipped only once it has looked so for this many seconds.
_SURE_AFTER = 4.0
# And only if a second search, which is slower to pass over a step, passes over it too.
_DOUBTING = Costs(skip=1.6)
_REMEMBERED_STEPS = 12


class RecipeTracker:
    guesses = False

    def __init__(self, recipe: Document, models: Models) -> None:
        self.document, self.image_text = recipe, models.image_text
        self._fit = Fit([step.text or "a step" for step in recipe.steps], self.image_text, models.usual_picture)
        self._trellis = Trellis(len(recipe.steps), Costs(), remembers=False)
        self._doubter = Trellis(len(recipe.steps), _DOUBTING, remembers=False)
        self._total, self._weight = np.zeros_like(self._fit.usual), 0.0
        self._previous: Floats | None = None
        self._state = 0
        self._missing_since: dict[int, float] = {}
        self._called: set[int] = set()
        self._never_current = set(range(len(recipe.steps)))

    @property
    def number(self) -> int | None:
        return self._state // 2 + 1 if self._state % 2 else None

    @property
    def place(self) -> int | None:
        """The current step's index in `document`."""
        return self.number and self.number - 1

    def see(self, picture: Floats) -> None:
        evidence = self._fit.evidence(picture, self._total, self._weight)
        self._trellis.add(evidence, picture)
        self._doubter.add(evidence, picture)
        self._state = int(self._trellis.scores.argmax())
        self._never_current -= {self.place}
        # A new scene counts once in the mean so far, and more of the same one for little.
        novelty = 1.0 if self._previous is None else min(1.0, 4 * (1 - float(picture @ self._previous)))
        self._total, self._weight, self._previous = self._total + novelty * picture, self._weight + novelty, picture

    def skipped(self, time: float, patience: float = _SURE_AFTER) -> list[int]:
        """The indices of the steps that have just come to seem so."""
        unnoticed = {step for step in self._never_current if step < self._state // 2}
        missing = (unnoticed & self._doubter.passed_over(int(self._doubter.scores.argmax()))) - self._called
        self._missing_since = {step: self._missing_since.get(step, time) for step in missing}
        sure = sorted(step for step, since in self._missing_since.items() if time - since >= patience)
        self._called.update(sure)
        return sure

    def ahead(self) -> tuple[Document, Forecast | None]:
        """The steps so far, and what follows them."""
        done = (self._state + 1) // 2
        forecast = from_recipe(self.document, Horizon(done=tuple(range(1, done + 1))))
        for step in forecast.steps:
            step.actions = self.document.steps[done].model_copy(deep=True).actions
        return self.document.model_copy(update={"steps": self.document.steps[:done]}), forecast


class GuessingTracker:
    guesses = True

    def __init__(self, known: Document, models: Models) -> None:
        """`known` has no steps, but may have a title and ingredients."""
        self.document, self._models, self.image_text = known, models, models.guesser.image_text
        self.number: int | None = None
        self._trellis = Trellis(0, SCENE_COSTS, remembers=False)
        self._pictures: deque[Floats] = deque(maxlen=LONGEST_SCENE)
        self._count = self._age = 0

    @property
    def place(self) -> int | None:
        return self.number and len(self.document.steps) - 1

    def see(self, picture: Floats) -> None:
        self._trellis.add(np.zeros(1), picture)
        self._pictures.append(picture)
        self._age += 1
        if self._trellis.scene_length >= self._age and self.number:
            return
        self._age = min(self._age, self._trellis.scene_length)
        text, steps = self._models.guesser.describe(list(self._pictures)[-self._age :]), self.document.steps
        if text and (not steps or text != steps[-1].text):
            if len(steps) >= _REMEMBERED_STEPS:
                steps[:] = [Step(text=step.text) for step in steps[_REMEMBERED_STEPS // 2 :]]
            steps.append(Step(text=text))
            self._count += 1
        self.number = self._count if text else None

    def skipped(self, time: float, patience: float = 0) -> list[int]:
        return []

    def ahead(self) -> tuple[Document, Forecast | None]:
        if self.number is None:
            return self.document, None
        pipeline.run(self.document, self._models, {"parse", "resolve", "forecast"})
        return self.document, self.document.forecast and self.document.forecast.model_copy(deep=True)
