import json
import re
from pathlib import Path

import pytest

import forestep

ROOT = Path(__file__).parents[1]


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "docs/usage.md"])
def test_the_python_example_runs_and_prints_a_sentence(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (example,) = examples(page, "python")
    exec(example, {})
    assert capsys.readouterr().out.splitlines()[0].endswith(".")


def test_what_the_format_page_gives_is_kept():
    (given,) = map(json.loads, examples("docs/format.md", "json"))
    result = json.loads(forestep.analyze(given, skip="ground").to_json())
    kept = [{field: step[field] for field in own} for step, own in zip(result["steps"], given["steps"], strict=True)]
    assert (kept, result["forecast"]) == (given["steps"], given["forecast"])


def test_every_public_name_exists():
    assert all(getattr(forestep, name).__name__ == name for name in forestep.__all__)
