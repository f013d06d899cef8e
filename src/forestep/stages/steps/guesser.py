"""Says what a silent scene probably shows: whether it is cooking at all, and then an action, a food and a vessel."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import torch
from PIL.Image import Image
from pydantic import BaseModel
from torch import nn

from forestep.backbones import hub
from forestep.backbones.image_text import ImageTextEncoder
from forestep.checkpoints import Checkpoint
from forestep.config import IMAGE_TEXT_ENCODER
from forestep.vision.adapter import Adapter
from forestep.vision.keyframes import Keyframe
from forestep.vision.trellis import Costs, Floats, Trellis

# With no steps to go by, only the pictures open a scene, so it takes less.
SCENE_COSTS = Costs(scene=0.7)
# A video is cooking where this share of its time is: the rest may be talk and titles.
_ENOUGH_COOKING = 0.3
# How much it counts that a word is common. In full, every guess would be to add salt.
_HABIT = 0.5
_CLEARLY = 0.7
HOT_VESSELS = ("pan", "pot")
_FLAT = {"cutting board", "plate", "baking sheet", "grill"}
_TOWARD = {"add": "to", "pour": "into", "crack": "into"}


class Settings(BaseModel):
    foods: list[str]
    verbs: list[str]
    vessels: list[str]
    width: int
    kitchens: int  # how many of the settings are cooking; they come first
    settings: int
    image_text: str = IMAGE_TEXT_ENCODER


class Head(nn.Module):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        words = len(settings.foods) + len(settings.verbs) + len(settings.vessels)
        self.adapter = Adapter(words, settings.width)
        self.log_priors = nn.Parameter(torch.zeros(words))
        # Pointwise mutual information of each verb with each food, and then with each vessel.
        self.pairs = nn.Parameter(torch.zeros(len(settings.verbs), len(settings.foods) + len(settings.vessels)))
        self.settings = nn.Parameter(torch.zeros(settings.settings, settings.width))


@dataclass
class Scene:
    text: str
    start: float
    end: float


@dataclass(frozen=True)
class Guess:
    verb: str
    food: str
    vessel: str | None

    @property
    def is_hot(self) -> bool:
        return self.vessel in HOT_VESSELS

    def __str__(self) -> str:
        preposition = _TOWARD.get(self.verb, "on" if self.vessel in _FLAT else "in")
        return f"{self.verb.capitalize()} the {self.food}{f' {preposition} the {self.vessel}' * bool(self.vessel)}."


class Guesser:
    def __init__(self, checkpoint: Checkpoint, image_text: ImageTextEncoder) -> None:
        self.name, self._settings = hub.stamped(checkpoint.name, image_text.name), checkpoint.settings(Settings)
        self.image_text = image_text
        self._head = Head(self._settings)
        checkpoint.load_into(self._head)
        self._head.requires_grad_(False)
        self.usual_picture: Floats = self._head.adapter.usual_picture.double().numpy()

    def is_cooking(self, picture: Floats) -> bool:
        return int((self._head.settings @ torch.from_numpy(picture).float()).argmax()) < self._settings.kitchens

    def shows_cooking(self, keyframes: Sequence[Keyframe]) -> bool:
        lengths = [max(keyframe.end - keyframe.start, 1e-3) for keyframe in keyframes]
        return bool(
            np.average([self.is_cooking(keyframe.picture) for keyframe in keyframes], weights=lengths)
            >= _ENOUGH_COOKING
        )

    def enough_cooking(self, frames: Iterable[Image], count: int) -> bool:
        """The same, from `count` evenly spaced frames, of which no more are read than it takes."""
        verdicts = (self.is_cooking(self.image_text.picture(frame).double().numpy()) for frame in frames)
        return any(total >= _ENOUGH_COOKING * count for total in accumulate(map(int, verdicts)))

    def scenes(self, keyframes: Sequence[Keyframe]) -> list[Scene]:
        """Those that show cooking. Neighbours that get the same words are one."""
        trellis = Trellis(0, SCENE_COSTS)
        for keyframe in keyframes:
            trellis.add(np.zeros(1), keyframe.picture)
        found: list[Scene] = []
        for first, after, _ in trellis.scenes():
            text = self.describe([keyframe.picture for keyframe in keyframes[first:after]])
            if found and text == found[-1].text:
                found[-1].end = keyframes[after - 1].end
            elif text:
                found.append(Scene(text, keyframes[first].start, keyframes[after - 1].end))
        return found

    def vessel(self, frame: Image) -> str | None:
        """Where one clearly shows. A plate only holds a thing up to the camera, and any dark frame is an oven."""
        names = self._settings.vessels
        evidence = self._head.adapter.cue_evidence(self.image_text.pictures([frame])[0].float())[-len(names) :]
        best = int((evidence + _HABIT * self._head.log_priors[-len(names) :] - 100 * (evidence <= _CLEARLY)).argmax())
        return names[best] if evidence[best] > _CLEARLY and names[best] not in ("plate", "oven") else None

    def describe(self, pictures: Sequence[Floats]) -> str | None:
        return str(guess) if (guess := self.guess(pictures)) else None

    def guess(self, pictures: Sequence[Floats]) -> Guess | None:
        """None where they do not show cooking."""
        mean = np.sum(pictures, 0) / np.linalg.norm(np.sum(pictures, 0))
        if not self.is_cooking(mean):
            return None
        words = self._settings
        evidence = self._head.adapter.cue_evidence(torch.from_numpy(mean).float())
        sizes = [len(words.foods), len(words.verbs), len(words.vessels)]
        foods, verbs, vessels = (evidence + _HABIT * self._head.log_priors).split(sizes)
        with_foods, with_vessels = self._head.pairs.split(sizes[::2], 1)
        food, vessel = int(foods.argmax()), int(vessels.argmax())
        is_held = bool(evidence[-sizes[2] :][vessel] > _CLEARLY)
        verb = words.verbs[int((verbs + with_foods[:, food] + is_held * with_vessels[:, vessel]).argmax())]
        return Guess(verb, words.foods[food], words.vessels[vessel] if is_held else None)
