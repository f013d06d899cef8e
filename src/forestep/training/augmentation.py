"""The ways in which recipe-lm is told one recipe. Any part of a prompt may be missing in use, so it varies here."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from forestep.document import Document
from forestep.stages.forecast.prompt import END, Piece, Prompt, Prompter, Tokens, assemble, item_name
from forestep.text.words import content_stems, sentences, stem
from forestep.vision.word_evidence import ITEM_PRIOR, Cue, WordEvidence, updated


@dataclass(frozen=True, slots=True)
class Recipe:
    title: Tokens
    names: list[str]
    items: list[Tokens]
    texts: list[str]
    steps: list[Tokens]
    pictured: bool  # its steps are the kind that pictures stand in for


def encode_recipe(document: Document, prompter: Prompter) -> Recipe:
    lines = document.ingredients or []
    texts = [sentence for step in document.steps for sentence in sentences(step.text)]
    return Recipe(
        prompter.title(document.title),
        [item_name(line) for line in lines],
        prompter.items(lines),
        texts,
        prompter.encode(texts),
        any(step.images or step.start is not None for step in document.steps),
    )


def named_items(names: Sequence[str], text: str) -> NDArray[np.bool_]:
    """Which of the ingredients the text names, going by each one's last word."""
    stems = set(content_stems(text))
    return np.array([not stems.isdisjoint(content_stems(name)[-1:]) for name in names], bool)


def named_cues(cues: Sequence[Cue], text: str) -> NDArray[np.bool_]:
    stems = set(content_stems(text))
    return np.array([stem(cue.word) in stems for cue in cues], bool)


@dataclass(frozen=True, slots=True)
class Variant:
    """Only the choices, so that a whole run's variants fit in memory."""

    recipe: Recipe
    own_voice: bool
    titled: bool
    order: list[int]  # of the ingredients
    seen: list[range]  # runs of steps that each become one <seen>
    first: int  # a recipe that is too long is taken up from this step
    seed: int

    @property
    def length(self) -> int:
        """In tokens, before any cut."""
        recipe = self.recipe
        head = 1 + self.titled * (1 + len(recipe.title)) + sum(1 + len(recipe.items[item]) for item in self.order)
        hidden = sum(sum(1 + len(recipe.steps[step]) for step in run) - 1 for run in self.seen)
        return head + sum(1 + len(step) for step in recipe.steps[self.first :]) - hidden + 1

    def prompt(self, cues: Sequence[Cue], context: int) -> Prompt:
        recipe = self.recipe
        pieces: list[Piece] = list(recipe.steps)
        chance = np.random.default_rng(self.seed)
        # How well the pictures tell a word that is in the step from one that is not, in standard deviations.
        sharpness, pictured = chance.uniform(0.5, 2.5), chance.choice([0, 0.4, 1], p=[0.2, 0.2, 0.6])
        priors = np.array([cue.prior for cue in cues]) if self.seen else np.empty(0)

        def glimpse(truth: NDArray[np.bool_], prior: float | NDArray[np.float64]) -> NDArray[np.float64]:
            return updated(prior, sharpness * (chance.normal(sharpness * truth) - sharpness / 2))

        for run in reversed(self.seen):
            text, word_evidence = " ".join(recipe.texts[run.start : run.stop]), None
            if pictured and (run == self.seen[-1] or chance.random() < pictured):
                items = named_items([recipe.names[item] for item in self.order], text)
                word_evidence = WordEvidence(glimpse(items, ITEM_PRIOR), glimpse(named_cues(cues, text), priors))
            pieces[run.start : run.stop] = [word_evidence]
        listed = [recipe.items[item] for item in self.order]
        prompt = assemble(recipe.title * self.titled, listed, pieces[self.first :], room=10**9)
        prompt.tokens = [*prompt.tokens, END][:context]
        prompt.seen_steps = {
            place: word_evidence for place, word_evidence in prompt.seen_steps.items() if place < context
        }
        prompt.own_voice = self.own_voice
        return prompt


def tell(recipe: Recipe, chance: random.Random, context: int, *, own_voice: bool) -> Variant:
    order = [] if chance.random() < 0.06 else list(range(len(recipe.items)))
    if (luck := chance.random()) < 0.5:
        order.sort(key=recipe.names.__getitem__)
    elif luck < 0.65:
        chance.shuffle(order)
    seen, count = [], len(recipe.steps)
    if count > 1 and chance.random() < (0.75 if recipe.pictured else 0.2):
        last, share = chance.randint(1, count - 1), chance.choice([0.5, 1, 1, 1])
        size = chance.choice([1, 1, 2, 4]) if count > 10 and not recipe.pictured else 1  # a photo often sums up several
        seen = [range(at, min(at + size, last)) for at in range(0, last, size) if chance.random() < share]
    too_long = not seen and sum(map(len, recipe.steps)) > context
    first = chance.randrange(count) if too_long and chance.random() < 0.5 else 0
    titled = chance.random() < (0.35 if order else 0.7)
    return Variant(recipe, own_voice, titled, order, seen, first, chance.getrandbits(32))
