import json
import subprocess
import sys
from pathlib import Path

import pytest

from forestep.cli.commands import DEMO
from forestep.evaluation.figures import percentage
from forestep.evaluation.references import edge_tally
from forestep.training.markup import example_procedures


def test_f1_counts_a_wrong_origin_against_both_precision_and_recall():
    gold = example_procedures()[0]
    origins = [entity.origin for entity in gold.entities]
    assert sorted(origin for origin in origins if origin is not None) == [0, 1, 2]
    origins[origins.index(2)] = 0
    assert edge_tally(gold, origins) == (2 * 2, 3 + 3)


def test_intervals_resample_whole_documents():
    together, apart = percentage([(50, 50), (0, 50)]), percentage([(1, 1), (0, 1)] * 50)
    assert (together.value, together.low, together.high) == (50, 0, 100)
    assert (apart.low, apart.high) == pytest.approx((40, 60), abs=1.5)


def test_the_grounding_baselines_bracket_the_default(command):
    corn = {"text": "a bowl of corn", "kind": "material", "grounding": {"box": [0.47, 0.08, 0.67, 0.42]}}
    step = {"text": "Stir a bowl of corn.", "start": 7, "end": 7, "actions": [{"verb": "stir", "entities": [corn]}]}
    Path("gold.json").write_text(json.dumps({"video": {"path": str(DEMO.with_suffix(".mp4"))}, "steps": [step]}))
    figures = {
        name: row["value"] for name, row in command("eval", "grounding", "gold.json", "--json").documents[0].items()
    }
    assert (figures["centre box"], figures["default"], figures["proposal upper bound"]) == (0, 100, 100)
    assert 0 < figures["random proposal"] < 30


def test_reference_f1_agrees_with_the_outside_scorer(command, shared_data):
    gold = shared_data / "gold/references.jsonl"
    scorer = [sys.executable, shared_data.parent / "tools/score.py", "references", gold]
    theirs = subprocess.run([*scorer, "--command", f"'{sys.executable}' -m forestep"], capture_output=True, check=True)
    ours = command("eval", "references", gold, "--json").documents[0]
    assert ours["default"]["value"] == json.loads(theirs.stdout)["f1"] > ours["latest mention"]["value"]
