"""The manual's examples, run as they are written."""

import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from pages import ROOT, examples
from servers import running
from typer.main import get_command
from videos import footage, write_scenes

import forestep
from forestep import cli
from forestep.experiments.catalogue import EXPERIMENTS

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def commands(page, program="forestep"):
    lines = [shlex.split(line, comments=True) for block in examples(page, "sh") for line in block.splitlines()]
    return [words[1:] for words in lines if words[0] == program]


@pytest.mark.parametrize(("page", "count"), [("README.md", 1), ("docs/python.md", 2), ("docs/cooking.md", 1)])
def test_each_python_example_runs_and_prints_a_sentence(page, count, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_scenes("video.mp4", footage((7, 8)))
    for at in range(count):
        exec(examples(page, "python")[at], {})
        assert capsys.readouterr().out.splitlines()[-1].endswith(".")


def test_the_tutorial_from_start_to_end(command, capsys):
    Path("pasta.md").write_text(*examples("docs/tutorial.md", "markdown"))
    assert [command(*words).code for words in commands("docs/tutorial.md")] == [0] * 4
    exec(*examples("docs/tutorial.md", "python"), {})
    assert "corn" in capsys.readouterr().out


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl on the PATH")
def test_the_servers_examples_are_answered(tmp_path):
    (tmp_path / "pasta.md").write_text(*examples("docs/tutorial.md", "markdown"))
    with running(tmp_path / "data") as (_, address):
        calls = [["curl", "--noproxy", "*", *words] for words in commands("docs/server.md", "curl")]
        calls = [[word.replace("http://127.0.0.1:8000", address) for word in call] for call in calls]
        job, answer = (json.loads(subprocess.run(call, cwd=tmp_path, capture_output=True).stdout) for call in calls)
    assert (job["name"], len(answer["forecast"]["steps"])) == ("Pesto pasta", 1)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere_and_every_command_is_well_formed(page):
    for name, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", re.sub("`.*?`", "", page.read_text())):
        target = page.parent / name if name else page
        headings = re.findall("^#+ (.*)", target.read_text() if anchor else "", re.MULTILINE)
        assert target.exists()
        assert anchor in ["", *(re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings)]
    for words in commands(page):
        chosen, words = get_command(cli.app), cli._with_ray_address(words)
        while hasattr(chosen, "commands"):
            chosen = chosen.commands[words.pop(0)]
        chosen.make_context("forestep", words)


def test_the_page_on_the_papers_names_every_experiment_and_only_code_that_exists():
    text = (ROOT / "docs/papers.md").read_text()
    assert [name for name in EXPERIMENTS if f"`{name}`" not in text] == []
    assert [
        name for name in re.findall(r"`([\w/]+/\w+\.py)`", text) if not (ROOT / "src/forestep" / name).exists()
    ] == []


def test_what_the_format_page_gives_is_kept():
    (given,) = map(json.loads, examples("docs/format.md", "json"))
    result = json.loads(forestep.analyze(given, skip="ground").to_json())
    kept = [{field: step[field] for field in own} for step, own in zip(result["steps"], given["steps"], strict=True)]
    assert (kept, result["forecast"]) == (given["steps"], given["forecast"])


def test_every_public_name_exists():
    assert all(getattr(forestep, name).__name__ == name for name in forestep.__all__)
