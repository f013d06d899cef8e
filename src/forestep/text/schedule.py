"""When one cook can do each step, filling the waits with other work."""

import heapq
import re
from dataclasses import dataclass

from forestep.document import Action, Document, Step
from forestep.text.measures import find_duration, names_a_thing
from forestep.text.waiting import waits
from forestep.text.words import content_stems, stem

_MINUTE = 60.0
_UNATTENDED = frozenset(
    content_stems(
        "preheat bake roast braise simmer boil bring steam poach microwave chill refrigerate freeze cool rest marinate "
        "soak steep rise proof prove stand sit leave let allow wait thaw"
    )
)
CUTTING = frozenset(content_stems("chop dice mince slice cut peel halve quarter grate shred trim"))
_SLOW_HANDWORK = frozenset(content_stems("cook fry saute sauté sear brown grill toast knead whip shape roll repeat"))
_HANDWORK = frozenset(content_stems("knead beat whip whisk stir mix fry saute sauté"))
_EACH_SIDE = re.compile(r"\b(?:min\w*|seconds?),? (?:per|a|(?:on )?each) side\b", re.IGNORECASE)
_A_SHELF_LIFE = 120 * _MINUTE
_KEEPS = re.compile(r"\b(?:up to|ahead|in advance|store|keeps)\b", re.IGNORECASE)
_CONSTANTLY = re.compile(r"\b(?:constantly|continuously|continually|frequently|often)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Period:
    """A stretch of one step, in seconds from the start of the whole."""

    start: float
    end: float
    hands_on: bool
    """False while the step only waits: it bakes, or rests."""
    stated: bool
    """Whether the text gives its length. If not, that is a guess from the verb."""


@dataclass(frozen=True)
class Schedule:
    """A plan for one cook. Times are in seconds."""

    steps: list[list[Period]]
    """The periods of each of the document's steps."""
    total: float
    hands_on: float
    one_by_one: float
    """The total, were no work to overlap."""


def schedule(document: Document) -> Schedule:
    """The cook always takes the first step that is ready, going by `after`, and so looks ahead only during a wait."""
    tasks, needs = [_tasks(step) for step in document.steps], waits(document)
    followers: list[list[int]] = [[] for _ in tasks]
    for at, earlier in enumerate(needs):
        for before in earlier:
            followers[before].append(at)
    missing = [len(earlier) for earlier in needs]
    periods: list[list[Period]] = [[] for _ in tasks]
    ready = [at for at, count in enumerate(missing) if not count]
    running: list[tuple[float, int]] = []
    now = 0.0
    while ready or running:
        if ready:
            at = heapq.heappop(ready)
            task = tasks[at][len(periods[at])]
            periods[at].append(Period(now, now + task.end, task.hands_on, task.stated))
            heapq.heappush(running, (now + task.end, at))
            now += task.end * task.hands_on
        else:
            now = running[0][0]
        while running and running[0][0] <= now:
            at = heapq.heappop(running)[1]
            if len(periods[at]) < len(tasks[at]):
                heapq.heappush(ready, at)
                continue
            for follower in followers[at]:
                missing[follower] -= 1
                if not missing[follower]:
                    heapq.heappush(ready, follower)
    every = [task for own in tasks for task in own]
    return Schedule(periods, now, sum(task.end for task in every if task.hands_on), sum(task.end for task in every))


def _tasks(step: Step) -> list[Period]:
    """Each as if it started at 0."""
    text = step.text or ""
    if step.actions is None:
        stated = _seconds(find_duration(text), text)
        return [Period(0, stated or _MINUTE, True, bool(stated))]
    timed = [(action, _seconds(action.duration, text)) for action in step.actions if not action.negated]
    is_timed, is_watched = any(seconds for _, seconds in timed), bool(_CONSTANTLY.search(text))
    return [_task(action, seconds, is_timed, is_watched) for action, seconds in timed] or [Period(0, 0, True, False)]


def _seconds(duration: tuple[float, float] | None, text: str) -> float:
    """0 where the text does not say how long the work takes. "Up to two days" says how long it may be left."""
    if duration is None:
        return 0
    low, high = duration
    if low >= _A_SHELF_LIFE and _KEEPS.search(text) and low == high:
        return 0
    return min((low + high) / 2, 1.5 * low or high) * (2 if _EACH_SIDE.search(text) else 1)


def _task(action: Action, seconds: float, is_timed: bool, is_watched: bool) -> Period:
    verb = stem((action.verb.split() or [""])[0])
    if seconds:
        is_long = seconds >= (30 if verb in _HANDWORK or is_watched else 10) * _MINUTE
        return Period(0, seconds, not (is_long or (verb in _UNATTENDED and not is_watched)), True)
    if verb in _UNATTENDED and (not is_timed or verb in ("preheat", "bring")):
        return Period(0, 10 * _MINUTE, is_watched, False)
    if verb in CUTTING:
        things = sum(entity.role == "object" and names_a_thing(entity) for entity in action.entities or [])
        return Period(0, 2 * _MINUTE * max(1, things), True, False)
    is_slow = not is_timed and (verb in _SLOW_HANDWORK or action.until)
    return Period(0, (3 if is_slow else 0.5) * _MINUTE, True, False)
