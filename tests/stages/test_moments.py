"""Which frames of a step are looked at."""

import numpy as np
from videos import footage, write_scenes

import forestep
from forestep.document import Document
from forestep.stages.ground.moments import moments_of, naming_times
from forestep.stages.ground.queries import queries_for
from forestep.vision.shots import Shot


def shot(start, end):
    times = np.arange(start, end, 0.1).round(1).tolist()
    return Shot(times, [], [0.0] * len(times))


def adding(*names, end=10, evidence=None, **known):
    entities = [{"text": name, "kind": "material", "reference": {"action": None}} for name in names]
    step = {"start": 0, "end": end, "evidence": evidence, "actions": [{"verb": "add", "entities": entities}]}
    return Document.model_validate({"steps": [step], **known})


def times_in(document):
    return naming_times(document, document.steps[0], queries_for(document, 0))


def test_a_thing_is_timed_by_its_word_by_the_screen_or_by_the_evidence():
    words = [{"text": text, "start": at, "end": at + 0.2} for text, at in (("Onions,", 2), ("oil", 30))]
    screen = [{"text": "2 CLOVES GARLIC", "start": 6, "end": 8}]
    document = adding("the onion", "garlic", "oil", narration={"words": words}, screen_text=screen)
    assert times_in(document) == [[2.2], [7], []]
    assert times_in(adding("oil", evidence=[{"source": "speech", "text": "oil next", "start": 4, "end": 6}])) == [[5]]


def test_named_moments_come_first_then_the_longest_shots_and_never_a_flash():
    moments = moments_of([shot(0, 1), shot(1, 1.2), shot(1.2, 3.1), shot(3.1, 4)], [[3.5], [3.6], []])
    assert [(moment.time, moment.named) for moment in moments[:2]] == [(3.5, {0, 1}), (2.1, set())]
    assert [moment.shot.times[0] for moment in moments] == [3.1, 1.2, 0]


def test_a_thing_is_found_in_the_short_shot_where_it_is_named_and_tracked_only_there(tmp_path):
    video = write_scenes(tmp_path / "a.mp4", footage((1, 3), (7, 7.6)))
    words = [{"text": "corn", "start": 1.9, "end": 2.2}]
    document = adding("corn", end=2.6, video={"path": str(video)}, narration={"words": words})
    seen = forestep.analyze(document, skip=["transcribe", "forecast"]).entities[0].grounding
    assert (seen.visible, seen.track[0].time, seen.track[-1].time) == (True, 2.05, 2.55)
