"""Input past a limit is refused by a process that has little memory and time, and input within them works."""

import json
import subprocess
import sys

import av
import numpy as np
import pytest
from fuzzing import growth_fault

import forestep

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
import forestep
for path in sys.argv[1:]:
    try:
        forestep.load(path)
        print("read")
    except forestep.InputError as error:
        print(error)
"""
CUE = "00:01.000 --> 00:02.000\n"
TOO_MUCH = {
    "large.txt": ("Stir. " * 200_000, "limit of 1 MiB"),
    "lines.md": ("a\n" * 60_000, "limit of 50000 lines"),
    "steps.json": (json.dumps({"steps": ["Stir."] * 5_001}), "at most 5000"),
    "deep.json": ('{"@type": "Recipe", "x": ' + "[" * 10**6, "recursion limit"),
    "cues.vtt": ("WEBVTT\n\n" + f"{CUE}Stir.\n\n" * 60_000, "limit of 50,000 cues"),
    "line.srt": (CUE + "<" * 10**6, "characters a line"),
    "large.html": (" " * 9 * 2**20, "limit of 8 MiB"),
    "tags.html": ("<div>" * 300_000, "limit of 100,000 elements"),
    "deep.html": ("<div>" * 20_000 + '<script type="application/ld+json">' + "[" * 10**5 + "</script>", "no recipe"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
def test_too_much_is_refused_under_a_cap(tmp_path):
    for name, (text, _) in TOO_MUCH.items():
        (tmp_path / name).write_text(text)
    with av.open(str(tmp_path / "long.mkv"), "w") as long, av.open(str(tmp_path / "wide.mkv"), "w") as wide:
        for container, width, height, times in ((long, 16, 16, (0, 13 * 3600)), (wide, 9_000, 4_800, (0,))):
            stream = container.add_stream("ffv1", rate=1, width=width, height=height, pix_fmt="gray")
            for time in times:
                frame = av.VideoFrame.from_ndarray(np.zeros((height, width), np.uint8), "gray")
                frame.pts = time
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
    causes = {name: cause for name, (_, cause) in TOO_MUCH.items()} | {
        "long.mkv": "12 hours",
        "wide.mkv": "8192 by 4608",
    }
    done = subprocess.run([sys.executable, "-c", CAPPED, *causes], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for cause, line in zip(causes.values(), done.stdout.splitlines(), strict=True):
        assert cause in line


def test_three_hundred_steps_one_of_them_longer_than_any_models_context():
    long = "Whisk the crème 🥚 " + "and add more milk " * 200 + "and strain the sauce."
    document = forestep.next(["Chop an onion.", "Fry it."] * 149 + [long, "Pour it over the onion 🧅."])
    assert document.steps[297].entities[0].origin == document.steps[296].actions[0].id
    assert [document.steps[298].actions[at].verb for at in (0, -1)] == ["whisk", "strain"]
    assert document.forecast.steps[0].text


@pytest.mark.parametrize(
    ("name", "opening", "unit"),
    [
        *(("a.md", "Stir ", unit) for unit in ("(", "[", "![a](", "<!--")),
        ("a.md", "", "Steps: "),
        ("a.ass", "[Script Info]\n[Events]\nDialogue: 0,0:00:01.00,0:00:02.00,Default,,0,0,0,,Stir ", "{"),
    ],
)
@pytest.mark.filterwarnings("ignore::forestep.ForestepWarning")
def test_a_long_run_of_marks_neither_crashes_nor_grows_with_its_square(tmp_path, name, opening, unit):
    def load(text):
        (tmp_path / name).write_text(text)
        forestep.load(tmp_path / name)

    assert growth_fault(load, opening, unit, "") is None
