"""Tiny models in format 1, which stand for what users have trained. Never regenerate them."""

from pathlib import Path

import pytest

import forestep
from forestep.cli.commands import DEMO

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("kind", ["forecaster", "zero-shot"])
def test_a_stored_forecaster_still_knows_its_guide(kind):
    begun = {"ingredients": ["chain"], "steps": ["Degrease the chain."]}
    forecast = forestep.next(begun, model=STORED / f"{kind}-1.safetensors", ahead=2).forecast
    assert [step.text for step in forecast.steps] == ["Oil each link.", "Wipe the sprocket."]


def test_a_stored_pointer_network_still_resolves_its_guide():
    document = forestep.graph(DEMO, model=STORED / "references-1.safetensors")
    assert [(entity.text, entity.origin) for entity in document.entities if entity.origin is not None] == [("it", 1)]
    assert min(entity.reference.score for entity in document.entities) > 0.99


def test_a_stored_grounder_still_gives_the_box_that_it_gave_when_it_was_stored():
    document = forestep.analyze(DEMO, model=STORED / "grounding-1.safetensors", skip=["forecast"])
    assert document.steps[2].entities[0].grounding.box == pytest.approx((0.42, 0.42, 0.63, 0.63), abs=0.05)
