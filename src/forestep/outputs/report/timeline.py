"""Lays the schedule out as a row of bars for each step."""

from dataclasses import dataclass
from itertools import accumulate, pairwise

from forestep.document import Document
from forestep.text.schedule import Period, Schedule, schedule
from forestep.text.waiting import waits

# A night's rest would squeeze all the work into a hair, so no stretch is drawn longer than this many seconds.
_LONGEST_DRAWN = 30 * 60


@dataclass
class Row:
    number: int
    text: str
    after: list[int]  # numbers, from 1
    start: float
    seconds: float
    stated: bool
    bars: list[tuple[Period, float, float]]  # each with its left edge and its width, as shares of the whole


@dataclass
class Timeline:
    schedule: Schedule
    rows: list[Row]
    is_shortened: bool


def lay_out(document: Document) -> Timeline | None:
    """None unless it is known what waits for what. Guessed steps are too doubtful to plan by."""
    steps = document.steps
    if len(steps) < 2 or all(step.after is None for step in steps) or any(step.guessed for step in steps):
        return None
    plan = schedule(document)
    if not plan.total:
        return None
    moments = sorted({moment for periods in plan.steps for period in periods for moment in (period.start, period.end)})
    edges = list(accumulate((min(b - a, _LONGEST_DRAWN) for a, b in pairwise(moments)), initial=0.0))
    place = {moment: edge / edges[-1] for moment, edge in zip(moments, edges, strict=True)}
    rows = [
        Row(
            number,
            step.text or "",
            [before + 1 for before in needs],
            periods[0].start,
            sum(period.end - period.start for period in periods),
            all(period.stated for period in periods),
            [(period, place[period.start], place[period.end] - place[period.start]) for period in periods],
        )
        for number, (step, needs, periods) in enumerate(zip(steps, waits(document), plan.steps, strict=True), 1)
    ]
    return Timeline(plan, rows, is_shortened=edges[-1] < plan.total - 1)
