"""Nothing in the folder of -o is lost, whatever is there and whatever happens during a run."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from videos import STEADY, write_video

import forestep
from forestep.request import Request

QUICK = ["--skip=parse", "--skip=resolve", "--skip=ground", "--skip=forecast", "--skip=transcribe"]
EXPORTS = ["--export=recipe", "--export=chapters", "--export=video"]
AS_STORED = ["-o", "out", *EXPORTS, "--skip=ground", "--skip=forecast"]
FILES = ["a.html", "a.recipe.json", "a.recipe-stills/step-1.jpg", "a.chapters.vtt", "a.annotated.mp4"]
RECIPE = {"@type": "Recipe", "name": "Pasta", "recipeIngredient": ["pasta"], "recipeInstructions": ["Boil the pasta."]}
FORESTEP = [sys.executable, "-m", "forestep"]
LONG = "How to make the very best slow-cooked Sunday ragout at home really - Part "


@pytest.fixture
def analyze(command):
    return lambda *arguments, to="out": command("analyze", *arguments, "-o", to, *QUICK)


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def video(name, sentence="Stir the corn.", frames=10):
    write(Path(name).with_suffix(".vtt"), f"WEBVTT\n\n00:00.000 --> 00:00.300\n{sentence}\n")
    write_video(name, STEADY[:frames])


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def held(folder="out"):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def sentences():
    return sorted(
        forestep.load(path).steps[0].text for path in Path("out").glob("*.json") if ".recipe" not in path.name
    )


@pytest.fixture
def first_release(command, tmp_path, monkeypatch):
    """What its `analyze films -o out` with every export, and `graph soup.md -o out`, left behind."""
    (tmp_path / "usual.toml").write_text("# the defaults, as that release had no settings\n")
    monkeypatch.setenv("FORESTEP_CONFIG", str(tmp_path / "usual.toml"))
    monkeypatch.chdir(shutil.copytree(Path(__file__).parents[1] / "stored/output-1", tmp_path / "output-1"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("pasta.html", '<script type="application/ld+json">{}</script>'),
        ("pasta.json", "{}"),
        ("pasta.recipe.json", "{}"),
    ],
)
def test_an_input_is_never_replaced_by_what_is_made_of_it(analyze, name, content):
    write(name, content := content.format(json.dumps({"@context": "https://schema.org"} | RECIPE)))
    assert analyze(name, "--export=recipe", to=".").code == 0
    first = held(".")
    assert analyze(name, "--export=recipe", to=".").code == 0
    assert (Path(name).read_text(), held(".")) == (content, first)
    assert any(b"Forestep report" in data for data in first.values())


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("was_ours", [False, True])
def test_a_persons_file_or_edit_stays_and_the_export_takes_another_name(analyze, name, was_ours):
    video("a.mp4")
    if was_ours:
        analyze("a.mp4", *EXPORTS)
    Path("out", name).parent.mkdir(parents=True, exist_ok=True)
    Path("out", name).write_bytes(mine := held().get(name, b"") + b"mine")
    for _ in range(2):
        outcome = analyze("a.mp4", *EXPORTS)
        assert (outcome.code, held()[name], outcome.err.count("left alone")) == (0, mine, 1)
    assert name.replace("a.", "a.2.", 1) in held()
    assert not any(".3." in other for other in held())


def test_exports_follow_one_correction_after_another(analyze):
    video("a.mp4")
    analyze("a.mp4", *EXPORTS)
    for old, new in (("corn", "peas"), ("peas", "rice")):
        edit("out/a.json", old, new)
        assert "warning" not in analyze("out/a.json", *EXPORTS).err
    assert sorted(held()) == sorted([*FILES, "a.json"])
    assert b"rice" in held()["a.recipe.json"]


@pytest.mark.parametrize("given", ["soup.md", "out/soup.json"])
def test_an_edit_made_during_the_work_is_kept(analyze, monkeypatch, given):
    write("soup.md", "1. Chop the leeks.")
    analyze("soup.md")
    monkeypatch.setattr(Request, "fulfil", lambda _, document, __: edit("out/soup.json", "leeks", "kale") or document)
    outcome = analyze(given)
    assert (outcome.code, sentences()) == (1, ["Chop the kale."])
    assert "changed during the work" in outcome.err


def test_videos_of_one_name_keep_their_own_results_and_corrections(analyze):
    video("2023/films/a.mp4", "Stir the corn.")
    video("2024/films/a.mp4", "Wash the rice.")
    analyze("2023/films")
    edit("out/a.json", "corn", "peas")
    assert "1 analysed" in analyze("2024/films").err
    assert analyze("2024/films/a.mp4").code == 0
    assert sentences() == ["Stir the peas.", "Wash the rice."]
    edit("out/a-2.json", "rice", "kale")
    Path("out/a.json").unlink()
    Path("2024").rename("moved")
    assert analyze("moved/films", "--json").documents[0]["steps"][0]["text"] == "Wash the kale."


def test_recipes_of_one_name_keep_their_own_results(analyze):
    for year, text in [(2023, "Chop the leeks."), (2024, "Wash the rice."), (2023, "Chop the kale.")]:
        write(f"{year}/recipes/soup.md", text)
        analyze(f"{year}/recipes/soup.md")
    assert sentences() == ["Chop the kale.", "Wash the rice."]


def test_long_names_that_begin_alike_keep_their_own_results(analyze):
    video(f"films/{LONG}2.mp4", "Wash the rice.")
    analyze("films")
    edit(f"out/{LONG[:60]}.json", "rice", "kale")
    video(f"films/{LONG}1.mp4")
    assert analyze("films").err.endswith("1 analysed, 1 done before, 0 failed\n")
    edit(second := f"out/{LONG[:60]}-2.json", "corn", "peas")
    assert analyze(second).code == 0
    assert sentences() == ["Stir the peas.", "Wash the kale."]


def test_the_lines_of_a_batch_keep_their_own_results_in_any_order(analyze):
    lines = [json.dumps({"id": f"{LONG}{part}", "steps": [f"Stir {part} times."]}) for part in (1, 2)]
    for order in (lines[1:], lines[:1], lines):
        write("all.jsonl", "\n".join(order))
        analyze("all.jsonl")
        assert "Stir 2 times." in sentences()
    assert len(sentences()) == 2


def test_the_first_releases_results_are_known_and_its_exports_replaced(analyze, command, first_release):
    before = held()
    assert "1 done before" in command("analyze", "films", *AS_STORED).err
    assert "warning" not in analyze("soup.md").err
    edit("out/a.json", '"text": "Stir the corn."', '"text": "Stir the peas."')
    write_video("films/a.mp4", [2 + time for time in STEADY[:10]], first=-2)  # so that the still differs too
    assert "warning" not in analyze("out/a.json", *EXPORTS).err
    assert held().keys() == before.keys() | {"soup.html"}
    assert [name for name in FILES if held()[name] == before[name]] == []


@pytest.mark.parametrize(
    ("name", "old", "new"), [("a.recipe.json", "Stir the", "Fry the"), ("a.chapters.vtt", "00.000", "00.100")]
)
def test_an_edited_export_of_the_first_release_stays(analyze, first_release, name, old, new):
    edit(f"out/{name}", old, new)
    analyze("films/a.mp4", *EXPORTS)
    assert new.encode() in held()[name]


def test_the_first_releases_result_is_not_taken_for_that_of_a_namesake(command, first_release):
    edit("out/a.json", "corn", "peas")
    video("new/films/a.mp4", "Wash the rice.", frames=20)
    Path("films").rename("moved")
    command("analyze", "new/films", "moved", *AS_STORED)
    assert sentences() == ["Chop the leeks.", "Stir the peas.", "Wash the rice."]


def test_a_correction_that_the_first_release_left_unsealed_stays_its_videos(analyze, first_release):
    fields = json.loads(Path("out/a.json").read_text())
    write("out/a.json", json.dumps(fields | {"inferred": {}, "title": "Mine"}))
    assert analyze("out/a.json").code == 0
    assert analyze("films", "--json").documents[0]["title"] == "Mine"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_name_that_is_not_utf8_ends_no_batch(analyze):
    odd = os.fsdecode(b"caf\xe9")
    write(f"{odd}/{odd}.md", "Chop the leeks.")
    video("films/z.mp4")
    shutil.copy("films/z.mp4", f"films/{odd}.mp4")
    for _ in range(2):
        text, refused, last = analyze(f"{odd}/{odd}.md", "films", "--json").documents
        assert (text["id"], last["id"], len(sentences())) == ("caf\\xe9", "z", 2)
        assert refused["error"].startswith("films/caf\\xe9.mp4: its path is not UTF-8")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("arguments", [["schema"], ["graph", "gone.md", "--json"]])
def test_a_full_standard_output_is_one_line(arguments, tmp_path):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*FORESTEP, *arguments], cwd=tmp_path, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert done.stderr.endswith("error: the output cannot be written: No space left on device\n")


def test_the_next_run_removes_what_a_killed_writer_left_and_not_what_a_live_one_has(analyze):
    write("soup.md", "Chop the leeks.")
    writer = "with files.replacing(pathlib.Path('out/a.mp4')): print(flush=True); input()"
    arguments = [sys.executable, "-c", f"import pathlib; from forestep import files\n{writer}"]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        (part,) = held()
        analyze("soup.md")
        assert part in held()
        process.kill()
    write("out/.forestep-0123456789ab.parts/a.html/a.html", "half")
    analyze("soup.md")
    assert sorted(path.name for path in Path("out").iterdir()) == ["soup.html", "soup.json"]


@pytest.mark.parametrize("arguments", [["graph", "soup.md"], ["eval", "rating-sheet", "soup.md"]])
def test_a_read_only_folder_is_refused_before_a_model_is_loaded(arguments, tmp_path):
    powerless = ["unshare", "--user"] * (os.geteuid() == 0)  # root may write anywhere
    if powerless and not (shutil.which("unshare") and subprocess.run([*powerless, "true"]).returncode == 0):
        pytest.skip("needs a user other than root, or user namespaces")
    write(tmp_path / "soup.md", "Chop the leeks.")
    (tmp_path / "out").mkdir(0o555)
    arguments = [*powerless, *FORESTEP, *arguments, "--model=missing", "-o", "out/new"]
    done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True)
    assert done.stderr.endswith("out/new: cannot be written: Permission denied\n")


@pytest.mark.parametrize("style", ["--format=dot", "--json"])
def test_no_style_passes_a_command_to_the_terminal(command, style):
    action = {"verb": "stir\x1b[2J", "entities": [{"text": "the\x9b2J\x07 corn", "reference": {"action": None}}]}
    write("a.json", json.dumps({"steps": [{"text": "Stir.", "actions": [action]}]}))
    out = command("graph", "a.json", style).out
    assert "corn" in out
    assert out.replace("\n", "").isprintable()
