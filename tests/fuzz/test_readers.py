"""Each kind of text file, with odd text put in each of its places."""

import json

import pytest
from fuzzing import faults, growth_fault

import forestep

ASS = "[Events]\nFormat: Layer, Start, End, Text\nDialogue: 0,0:00:01.00,0:00:04.00,"


def linked(**fields):
    return json.dumps({"@type": "Recipe", "recipeInstructions": "Stir.", "@context": "https://schema.org"} | fields)


FILES = {
    "bare.txt": lambda text: text,
    "step.md": lambda text: f"# Soup\n\n## Steps\n1. Chop the leek.\n2. {text}\n",
    "ingredient.txt": lambda text: f"Soup\nIngredients\n1 leek\n{text}\nMethod\nChop the leek.\n",
    "cue.vtt": lambda text: f"WEBVTT\n\n00:01.000 --> 00:04.000\n{text}\n",
    "time.srt": lambda text: f"1\n00:00:01,000 --> {text}\nStir.\n\n2\n00:00:05,000 --> 00:00:06,000\nServe.\n",
    "cue.ass": lambda text: f"{ASS}{text}\n",
    "page.html": lambda text: f'<p>{text}<script type="application/ld+json">{linked()}</script>',
    "instructions.jsonld": lambda text: linked(recipeInstructions=text),
    "details.jsonld": lambda text: linked(name=text, recipeIngredient=[text], recipeYield=text, totalTime=text),
    "document.json": lambda text: f'{{"steps": {text}',
}


def reader(path):
    def read(text):
        path.write_bytes(FILES[path.name](text).encode())
        forestep.load(path)

    return read


@pytest.mark.parametrize("name", FILES)
def test_an_odd_file_is_read_or_refused_and_never_costs_its_square(name, tmp_path):
    assert faults(reader(tmp_path / name), name, short=60, long=10) == []


@pytest.mark.parametrize("unit", ["(", "1"])
def test_what_once_grew_with_its_square(unit, tmp_path):
    assert growth_fault(reader(tmp_path / "bare.txt"), "salt ", unit, "x") is None
