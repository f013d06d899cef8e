import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from videos import STEADY, write_video

import forestep
from forestep.readers.datasets import read_dataset

STEPS = ["Crack the eggs into a bowl and add 1 tsp. salt.", "Beat them."]


def read(folder, name, text):
    (folder / name).write_bytes(text.encode())
    return forestep.load(folder / name)


@pytest.mark.parametrize(
    "text",
    [
        "# Omelette\n\n## Ingredients\n\n- 2 eggs\n- ½ tsp salt\n\n## Steps\n\n1. {0}\n2. {1}\n",
        "\ufeffOmelette\r\n\r\nINGREDIENTS\r\n2 eggs\r\n½ tsp salt\r\n\r\nMETHOD\r\n1) {0}\r\n2) {1}",
        "Omelette\n========\nServes 2\n\n**Ingredients:**\n* 2 eggs\n* ½ tsp salt\n\n**Directions**\n* {0}\n* {1}\n",
        "Omelette\nIngredients: 2 eggs, ½ tsp salt\nInstructions: {0} {1}\n",
        "Omelette\n\nIngredients\n• 2 eggs\n• ½ tsp salt\n\nStep 1\n{0}\n\nStep 2: {1}\n\nNotes\nEat it at once.\n",
        "# Omelette\nMy favourite.\n- 2 eggs\n- ½ tsp salt\n\n1. Crack the **eggs** into a\n"
        "bowl and add 1 tsp. salt.\n1. {1}",
        "# Omelette\n## Ingredients\n### Base\n- 2 eggs\n### To season\n- ½ tsp salt\n## Method\n"
        "### Step 1: Start\n{0}\n"
        "### Step 2: Finish\n{1}\n",
        "Omelette\n\nIngredients:\n2 eggs\n½ tsp salt\n\nCrack the eggs into a bowl and\nadd 1 tsp. salt. {1}\n",
        "Omelette\nIngredients:\n2 eggs\n½ tsp salt\nMethod:\n1. {0}\nTip:\nUse a big bowl.\n2. {1}\n## Storage\nNone.",
        "# Omelette\n1. 2 eggs\n2. ½ tsp salt\n\n1. {0}\n> Tip: use a big bowl.\n2. {1}\n",
        "---\ntitle: Omelette\n---\n| what | amount |\n|---|--:|\n| eggs | 2 |\n| salt | ½ tsp |\n\n1. {0} 2. {1}",
        "# Omelette\n- 2 eggs\n- ½ tsp salt\n## Step 1: {0}\n## Step 2: {1}\n",
    ],
)
def test_a_recipe_reads_the_same_however_it_is_typed(tmp_path, text):
    document = read(tmp_path, "a.md", text.format(*STEPS))
    assert (document.title, document.ingredients) == ("Omelette", ["2 eggs", "½ tsp salt"])
    assert [step.text for step in document.steps] == STEPS


def test_a_numbered_step_stays_whole(tmp_path):
    document = read(tmp_path, "a.txt", "1. Crack the eggs. Beat them.\n2. Fry.")
    assert [step.text for step in document.steps] == ["Crack the eggs. Beat them.", "Fry."]


def test_a_steps_heading_is_part_of_it(tmp_path):
    document = read(tmp_path, "a.md", "## Step 1: Rinse the rice\nUse cold water.\n\n### 2. Boil it\n")
    assert [step.text for step in document.steps] == ["Rinse the rice. Use cold water.", "Boil it"]


def test_unpunctuated_steps_are_told_from_the_ingredients_above_them(tmp_path):
    text = "Ingredients:\neggs\nbutter for the pan\nsalt\n\ncrack the eggs\nbeat well\nfry for 2 minutes"
    document = read(tmp_path, "a.txt", text)
    assert (document.ingredients, len(document.steps)) == (["eggs", "butter for the pan", "salt"], 3)


def test_a_second_part_has_its_own_ingredients(tmp_path):
    text = "# Cake\n## Sponge\n- 2 eggs\n- 1 cup flour\n1. Bake it.\n## Icing\n- 1 cup sugar\n- lemon\n1. Mix them."
    document = read(tmp_path, "a.md", text)
    assert (document.ingredients[2:], len(document.steps)) == (["1 cup sugar", "lemon"], 2)


def test_a_recipe_without_steps_is_remarked_on(tmp_path):
    with pytest.warns(forestep.ForestepWarning, match="no steps were found"):
        assert read(tmp_path, "a.txt", "Ingredients:\neggs\nsalt").steps == []


def test_bare_lines_are_all_steps(tmp_path):
    document = read(tmp_path, "a.txt", "crack the eggs\nbeat them\nfry them")
    assert (document.title, len(document.steps)) == (None, 3)


def test_markdown_photos_belong_to_their_step_and_addresses_are_not_fetched(tmp_path):
    text = "1. Chop.\n\n![](my%20photos/1.jpg)\n\n2. Fry. ![x](https://example.com/2.jpg)\n"
    steps = read(tmp_path, "a.md", text).steps
    assert [(s.text, s.images) for s in steps] == [("Chop.", [str(tmp_path / "my photos/1.jpg")]), ("Fry.", None)]


sentences = st.lists(st.sampled_from(["stir", "the", "½", "cup", "crème", "350°F", "well"]), min_size=2, max_size=25)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(sentences, min_size=1, max_size=12), st.sampled_from(["{}. ", "{}) ", "Step {}: "]), st.integers(3, 30))
def test_numbered_steps_survive_any_wrapping(tmp_path_factory, steps, marker, width):
    lines = [
        marker.format(number)
        + "Add "
        + "\n".join(" ".join(words[at : at + width]) for at in range(0, len(words), width))
        for number, words in enumerate(steps, 1)
    ]
    document = read(tmp_path_factory.getbasetemp(), "wrapped.txt", "\n".join(lines))
    assert [step.text for step in document.steps] == [" ".join(["Add", *words]) for words in steps]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.vtt",
            "WEBVTT\n\n00:00:01.000 --> 00:00:02.500\nSalt &amp; pepper\nthe eggs.\n\n"
            "00:01:03.000 --> 00:01:04.000\nFry.\n",
        ),
        (
            "a.vtt",
            "\ufeffWEBVTT\r\n\r\nNOTE ours\r\n\r\none\r\n00:01.000 --> 00:02.500 align:start\r\n"
            "<v Al>Salt & pepper <b>the</b> eggs."
            "\r\n \r\n00:05.000 --> 00:06.000\r\n[Music]\r\n\r\n00:07.000 --> 00:08.000\r\n\r\n"
            "1:03.0 --> 1:04.0\r\nFry.",
        ),
        (
            "a.srt",
            "1\n00:00:01,000 --> 00:00:02,500\n<i>Salt & pepper</i>\nthe eggs.\n\n2\n"
            "00:01:03,000 --> 00:01:04,000\nFry.\n",
        ),
        (
            "a.SRT",
            "2\r\n01:03,000 --> 01:04,000\r\nFry.\r\n\r\n1\r\n0:00:01.0 --> 0:00:02.5\r\nSalt & pepper the eggs.",
        ),
    ],
)
def test_subtitles_read_the_same_however_they_are_saved(tmp_path, name, text):
    steps = read(tmp_path, name, text).steps
    assert [(s.start, s.end, s.text) for s in steps] == [(1, 2.5, "Salt & pepper the eggs."), (63, 64, "Fry.")]


def test_scrolling_captions_give_each_line_once(tmp_path):
    cues = [
        "00:01.000 --> 00:03.000\n \nchop<00:00:02.000><c> the onion</c>",
        "00:03.000 --> 00:03.010\nchop the onion\n ",
        "00:03.010 --> 00:05.000\nchop the onion\n[Music] >> CHEF: fry it",
        "00:05.000 --> 00:06.000\n(oil sizzles)",
        "00:06.000 --> 00:07.000\n(Fold in the flour)",
    ]
    steps = read(tmp_path, "a.vtt", "\n\n".join(["WEBVTT", *cues])).steps
    assert [step.text for step in steps] == ["chop the onion", "fry it", "(Fold in the flour)"]


def test_a_cue_with_broken_times_is_not_silently_lost(tmp_path):
    with pytest.raises(forestep.InputError, match=r"times cannot be read.*00:0x"):
        read(tmp_path, "a.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\nA\n\n00:03.000 --> 00:0x.000\nB\n")


@pytest.mark.parametrize("ending", [".vtt", ".srt", ".en.vtt", ".en-GB.srt"])
def test_subtitles_are_found_beside_the_video(tmp_path, ending):
    video = write_video(tmp_path / "crème [1].mp4", STEADY[:50])
    (tmp_path / "crème [1].de.vtt").write_text("WEBVTT\n\n00:00.000 --> 00:01.000\nRühren.\n")
    (tmp_path / f"crème [1]{ending}").write_text("WEBVTT\n\n00:00:00.000 --> 00:00:01.000\nStir.\n")
    document = forestep.load(video)
    assert (document.id, document.video.path, document.steps[0].text) == ("crème [1]", str(video), "Stir.")


def test_the_papers_release_gives_the_same_graph_as_its_converted_form(shared_data, tmp_path):
    video = write_video(tmp_path / "bjjLIgdnB1Y.mp4", STEADY[:5])
    (released,) = read_dataset([shared_data / "layouts/finding-it"], videos=tmp_path)
    converted = read_dataset([shared_data / "graphs/finding-it.jsonl"])[0]
    assert released.actions == converted.actions
    assert [(s.start, s.end) for s in released.steps] == [(s.start, s.end) for s in converted.steps]
    assert released.video.path == str(video)
