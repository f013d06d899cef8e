"""Viterbi over steps and background, in its semi-Markov form: it cuts a video into scenes and labels them in order.

State 2k + 1 is step k. State 2k is the background before it, and the last state is the background after them all.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from forestep.progress import pulse

Floats = NDArray[np.float64]
# A scene has at most this many keyframes. A step may go on through any number of scenes.
LONGEST_SCENE = 60


@dataclass(frozen=True)
class Costs:
    """In the units of the evidence. docs/measurements.md says how they were chosen."""

    growth: float = 0.6  # a scene of n keyframes counts as n to this power, since they mostly repeat each other
    scatter: float = 6  # for pictures in one scene that are unlike each other
    scene: float = 1.5  # for each scene
    stay: float = 3  # for a further scene of the same step
    skip: float = 1.3  # for each step that is passed over
    pause: float = 3  # for background between two steps


class Trellis:
    def __init__(self, steps: int, costs: Costs, *, remembers: bool = True) -> None:
        """One that `remembers` can give the whole path. One that does not takes the same memory for ever."""
        self._costs, self._remembers = costs, remembers
        states = np.arange(2 * steps + 1)
        self._before = costs.skip * (states // 2)  # the cost of having passed every step before a state
        self._through = costs.skip * ((states + 1) // 2)
        self._entry = np.where(states % 2, 0, costs.pause) + costs.scene
        self._entry[[0, -1]] = costs.scene
        self._stay = np.where(states % 2, costs.stay, 0) + costs.scene
        self._evidence: deque[Floats] = deque(maxlen=LONGEST_SCENE)
        self._pictures: deque[Floats] = deque(maxlen=LONGEST_SCENE)
        # For each recent keyframe, the best score with which a scene of each state could open there.
        self._openings: deque[Floats] = deque([-self._before - self._entry], maxlen=LONGEST_SCENE)
        self._visits_at_openings = deque([np.zeros(len(states), object)], maxlen=LONGEST_SCENE)
        self._marks = np.array([1 << state for state in range(len(states))], object)
        self._visits = self._marks  # a bit for each state on the best path into each state
        self._lengths: list[NDArray[np.int64]] = []
        self._sources: list[NDArray[np.int64]] = []
        self.scores: Floats = self._openings[0]  # of the best path that is in each state now
        self.scene_length = 0  # in keyframes so far, on the best path of all

    def add(self, evidence: Floats, picture: Floats) -> None:
        """One more keyframe: how well it fits each state, and its unit vector."""
        pulse()
        self._evidence.appendleft(evidence)
        self._pictures.appendleft(picture)
        counts = np.arange(1, len(self._evidence) + 1)[:, None]
        fit = np.cumsum(self._evidence, 0) * counts ** (self._costs.growth - 1)
        scatter = counts - np.square(np.cumsum(self._pictures, 0)).sum(1, keepdims=True) / counts
        totals = np.array(self._openings) + fit - self._costs.scatter * scatter
        self.scores, ages, states = totals.max(0), totals.argmax(0), np.arange(len(evidence))
        self._visits = np.array(self._visits_at_openings)[ages, states] | self._marks
        self.scene_length = int(ages[self.scores.argmax()]) + 1

        leaving = self.scores + self._through
        best_so_far = np.maximum.accumulate(leaving)
        leader = np.maximum.accumulate(np.where(leaving == best_so_far, states, 0))
        moved = np.append(-np.inf, best_so_far[:-1]) - self._before - self._entry
        stayed = self.scores - self._stay
        sources = np.where(moved > stayed, np.append(0, leader[:-1]), states)
        self._openings.appendleft(np.maximum(moved, stayed))
        self._visits_at_openings.appendleft(self._visits[sources])
        if self._remembers:
            self._sources.append(sources)
            self._lengths.append(ages + 1)

    def passed_over(self, state: int) -> set[int]:
        """The steps before a state that the best path into it never showed."""
        return {step for step in range(state // 2) if not self._visits[state] >> (2 * step + 1) & 1}

    def scenes(self) -> list[tuple[int, int, int]]:
        """The best path through the whole video: each scene's first keyframe, the one after it, and its state."""
        state, end, found = int((self.scores + self._through).argmax()), len(self._lengths), []
        while end:
            start = end - int(self._lengths[end - 1][state])
            found.append((start, end, state))
            state, end = int(self._sources[start - 1][state]), start
        return found[::-1]
