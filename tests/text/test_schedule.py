import random
from itertools import pairwise

import pytest
from pages import examples

import forestep
from forestep.outputs.report.page import render_report


def step(verb, minutes, after, text=None):
    duration = None if minutes is None else [60 * end for end in (minutes if type(minutes) is tuple else [minutes] * 2)]
    return {"text": text or verb, "after": after, "actions": [{"verb": verb, "duration": duration, "entities": []}]}


def plan(*steps):
    return forestep.schedule(forestep.load(list(steps)))


def test_work_fills_a_wait_but_not_other_work():
    found = plan(step("bake", 30, []), step("whisk", 5, []), step("knead", 12, []), step("spread", 1, [0, 1, 2]))
    assert [periods[0].start / 60 for periods in found.steps] == [0, 0, 5, 30]
    assert (found.total / 60, found.hands_on / 60, found.one_by_one / 60) == (31, 18, 48)


def test_without_after_nothing_overlaps():
    assert plan(step("bake", 30, None), step("whisk", 5, None)).total == 35 * 60


@pytest.mark.parametrize(
    ("given", "minutes", "hands_on", "stated"),
    [
        (step("simmer", (10, 20), []), 15, False, True),
        (step("simmer", 15, [], "Simmer, stirring constantly."), 15, True, True),
        (step("sear", 3, [], "Sear for 3 minutes per side."), 6, True, True),
        (step("chill", (60, 2880), [], "Chill for 1 hour or up to 2 days."), 90, False, True),
        (step("chill", 2880, [], "Chill for up to 2 days."), 10, False, False),
        (step("chop", None, []), 2, True, False),
    ],
)
def test_how_long_a_step_takes(given, minutes, hands_on, stated):
    ((period,),) = plan(given).steps
    assert (period.end / 60, period.hands_on, period.stated) == (minutes, hands_on, stated)


def test_no_step_starts_early_and_the_cook_does_one_thing_at_a_time():
    chance = random.Random(0)
    steps = [
        step(chance.choice(["bake", "stir"]), chance.randint(1, 9), chance.sample(range(at), min(at, 2)))
        for at in range(200)
    ]
    found = plan(*steps)
    assert all(found.steps[k][-1].end <= found.steps[at][0].start for at, s in enumerate(steps) for k in s["after"])
    busy = sorted((period.start, period.end) for own in found.steps for period in own if period.hands_on)
    assert all(one[1] <= other[0] for one, other in pairwise(busy))
    assert found.hands_on < found.total < found.one_by_one


def test_the_report_draws_it_and_shortens_a_night():
    page = render_report(
        forestep.load([step("soak", 480, [], "<b>Soak"), step("stir", 10, []), step("fry", 20, [0, 1])])
    )
    assert "About 8 h 20 min in all, 30 min of it hands-on" in page
    assert 'style="left: 66.67%; width: 33.33%"' in page
    assert "<b>Soak" not in page
    assert 'id="schedule"' not in render_report(forestep.load(["Soak.", "Fry."]))


def test_the_manuals_example_prints_what_it_says(capsys):
    (example,) = examples("docs/schedule.md", "python")
    exec(example, {})
    assert capsys.readouterr().out.strip() == example.split("# ")[-1].strip()
