"""Recipes as people type and paste them, and as they stand under a video."""

import json
import warnings

import pytest
from videos import STEADY, write_video

import forestep

A, B, C = "Chop the onion.", "Fry it in butter.", "Add the rice."
ITEMS = ["1 onion", "20 g butter"]
TOP = "Rice\n\nIngredients\n1 onion\n20 g butter\n\n"
METHOD = f"\nMethod\n1. {A}\n2. {B}\n"


def read(folder, text, encoding="utf-8"):
    (folder / "a.md").write_bytes(text.encode(encoding))
    with warnings.catch_warnings(record=True) as told:
        warnings.simplefilter("always")
        document = forestep.load(folder / "a.md")
    return document, [step.text for step in document.steps], " ".join(str(warning.message) for warning in told)


@pytest.mark.parametrize(
    "text",
    [
        f"{TOP}Method\n1\n{A}\n2\n{B}",
        f"{TOP}1\n\n{A}\n\n2\n\n{B}",
        f"{TOP}1 {A}\n2 {B}",
        f"{TOP}1.{A}\n2.{B}",
        f"{TOP}Step one: {A}\nStep two: {B}",
        f"{TOP}STEP 1 OF 2\n{A}\nAdvertisement\nSTEP 2 OF 2\n{B}",
        f"{TOP}Step 1: {A} Step 2: {B}",
        f"\x1b[1mRice\x1b[0m\nIngredients\n\x1b[38;5;2m1\x1b[m onion\n20 g butter{METHOD}",
        f"{TOP}① {A}\n② {B}",
        f"{TOP}I. {A}\nII. {B}",
        f"Rice\nby Jo Smith\n4.8 (120 ratings)\nIngredients\n1 onion\n20 g butter{METHOD}",
        f"{TOP}a) {A}\nb) {B}",
        f"{TOP}Here's how to make it:\n{A}\n{B}",
        f"{TOP}Method\nFor the base\n1. {A}\nFOR THE TOP\n1. {B}",
        f"{TOP}Method\nMake the base:\n{A}\n\nTo finish\n{B}",
        f"{TOP}Equipment\nLarge pan\nWooden spoon\n\n{A}\n{B}",
        f"{TOP}{A}\nNote: shallots work too.\n{B}",
        f"{TOP}Method\n{A}\n\nTip:\nShallots work too.\n\n{B}",
        f"{TOP}{METHOD}\nChef's Tips & Tricks\n- Keep it in the fridge.\n\nNutrition per serving\nFat 9 g",
        f"{TOP}{METHOD}\n## Serving Suggestions\n\n- Good with fish.",
        f"{TOP}{METHOD}\nhttps://example.com/rice\n#rice #dinner\nSent from my iPhone",
        f'{TOP}1. {A}<br>\n   <img src="https://example.com/a.jpg" width="300">\n2. Fry it in [[butter]].[^1]',
        f"{TOP}<!-- 1. Old\n> step -->\n```\n1. {A}\n2. {B}\n```",
        f"🍚 Rice\n\n🛒 𝗜𝗻𝗴𝗿𝗲𝗱𝗶𝗲𝗻𝘁𝘀\n🧅 1 onion\n▪️20 g butter\n.\n👩‍🍳 Method\n1️⃣ {A}\n2️⃣ {B}",
        f"Rice\nJump to Recipe\nI love it.\nIngredients\n1x 2x 3x\n▢\n1 onion\n▢\n20 g butter{METHOD}",
        f"Rice\nIngredients\n1\nonion\n20\ng\nbutter{METHOD}",
        f"Rice\nIngredients\n-1 onion\n-20 g butter{METHOD}",
        f"Rice\nIngredients\n\uf0b7\t1 onion\no\t20 g butter{METHOD}",
        f"Rice\nIngredients\n- For the base\n- 1 onion\n- 20 g butter{METHOD}",
        f"Rice\nDry ingredients\n1 onion\nSauce\n20 g butter{METHOD}",
        f"Rice\nIngredients: • 1 onion • 20 g butter\nMethod: 1. {A} 2. {B}",
        f"Rice\nIngredients: 1 onion, 20 g butter. Method: {A} {B}",
        f"Rice\n\n1 onion\n\n20 g butter\n\n{A}\n\n{B}",
        f"Rice\n1 onion\n20 g butter\n\n{A}\n\n1. {B}",
        f"Rice\n\n{A}\n{B}\n\nIngredients:\n1 onion\n20 g butter",
        f"# Rice\n## 1. Ingredients\n| what | amount | unit |\n|-|-|-|\n| onion | 1 | |\n| butter | 20 | g |\n{METHOD}",
        f"---\ntitle: Rice\ntags:\n- dinner\ningredients:\n  - 1 onion\n  - 20 g butter\n---\n{A}\n{B}",
        f"![](https://example.com/a.jpg)\n\n# Rice\n\n- [ ] 1 onion\n- [x] 20 g butter\n\n- {A}\n- {B}",
    ],
)
def test_every_layout_gives_the_same_recipe_and_no_warning(tmp_path, text):
    document, steps, told = read(tmp_path, text)
    assert (document.title, document.ingredients, steps, told) == ("Rice", ITEMS, [A, B], "")


@pytest.mark.parametrize(
    ("top", "listed"),
    [
        ("Ingredients: eggs, butter\n", ["eggs", "butter"]),
        (
            "Omelette\nIngredients:\neggs\nbutter for the pan\nsalt to taste\n",
            ["eggs", "butter for the pan", "salt to taste"],
        ),
        ("You need: 2 eggs, beaten, butter (cold, cubed)\n", ["2 eggs, beaten", "butter (cold, cubed)"]),
        ("Omelette\n2 eggs\nbutter\n", ["2 eggs", "butter"]),
        ("", None),
    ],
)
@pytest.mark.parametrize(
    "terse", ["Beat eggs|Melt butter in a pan|Add eggs|Season with salt", "whisk|heat pan|butter in|eggs in|fold|serve"]
)
def test_terse_lines_are_steps(tmp_path, top, listed, terse):
    document, steps, _ = read(tmp_path, top + terse.replace("|", "\n"))
    assert (document.ingredients, steps) == (listed, terse.split("|"))


@pytest.mark.parametrize(
    ("text", "title", "steps"),
    [
        ("Boil the pasta\nDrain it.", None, ["Boil the pasta", "Drain it."]),
        ("Preheat the oven to 200\n\n1. Bake it.", None, ["Preheat the oven to 200", "Bake it."]),
        ("Roast Chicken\nHeat the oven.", "Roast Chicken", ["Heat the oven."]),
        ("5 Minute Fudge\n\nMelt it.\nCool it.", "5 Minute Fudge", ["Melt it.", "Cool it."]),
        ("How to make rice\n1. Boil it.", "How to make rice", ["Boil it."]),
        ("I crack the eggs. Then we wait.", None, ["I crack the eggs.", "Then we wait."]),
        ("1. Heat the oven to\n350. Then wait.\n2. Bake.", None, ["Heat the oven to 350. Then wait.", "Bake."]),
        ("Step 1\nMake the batter\nWhisk the eggs.", None, ["Make the batter. Whisk the eggs."]),
        ("1. Turn the dial to 2. Wait.", None, ["Turn the dial to 2. Wait."]),
        (
            "Mix the flour with all of the other\ningredients\nin a bowl.",
            None,
            ["Mix the flour with all of the other ingredients in a bowl."],
        ),
        (
            "Whisk the eggs in a large bowl and stir in the finely grated\nParmesan.",
            None,
            ["Whisk the eggs in a large bowl and stir in the finely grated Parmesan."],
        ),
        (
            "# Rice\n## Rinse the rice\nUse cold water.\n## Boil it",
            "Rice",
            ["Rinse the rice. Use cold water.", "Boil it"],
        ),
        (
            "Steps\nIn a bowl, mix:\n- 2 eggs\n- 1 cup milk\n\nFry it.",
            None,
            ["In a bowl, mix: 2 eggs, 1 cup milk", "Fry it."],
        ),
        ("Steps\nFry it\nCook 20 minutes\nBake: 5 min", None, ["Fry it", "Cook 20 minutes", "Bake: 5 min"]),
        (
            "New battery\n\nTools\nPhillips screwdriver\n\nUnscrew the panel\nRemove battery",
            "New battery",
            ["Unscrew the panel", "Remove battery"],
        ),
    ],
)
def test_no_step_is_lost_to_a_title_a_heading_or_a_list(tmp_path, text, title, steps):
    document, found, _ = read(tmp_path, text)
    assert (document.title, found) == (title, steps)


def test_what_is_left_out_is_kept_and_named_if_it_may_be_a_step(tmp_path):
    document, steps, told = read(tmp_path, f"Rice\n\nMethod:\n{A}\nNote:\nShallots work too.\n{B}\n{C}\n")
    assert (steps, document.description) == ([A], f"Shallots work too.\n{B}\n{C}")
    assert f"line 7, {B!r}, is left out" in told


def test_photos_in_html_and_in_obsidians_way_belong_to_their_step(tmp_path):
    document, steps, _ = read(tmp_path, f'1. {A}\n<img width="9" src="a b.jpg">\n2. {B} ![[b.HEIC|300]]')
    assert steps == [A, B]
    assert [step.images for step in document.steps] == [[str(tmp_path / "a b.jpg")], [str(tmp_path / "b.HEIC")]]


@pytest.mark.parametrize(
    ("facts", "amount", "minutes"),
    [
        ("Serves 4 | Prep: 10 min | Cook: 1 hr 20 min", 4, 90),
        ("Prep Time:\n10 mins\nCook Time:\n20 mins\nTotal Time:\n45 mins\nServings:\n6", 6, 45),
        ("- **Yield:** about 2 dozen cookies\n- **Ready in** 25-30 minutes", 24, 30),
        ("⏱ Time: 1h 30m\n🍽 4-6 servings", 4, 90),
        ("| Serves | 2 |\n| Cook time | 5 min |", 2, None),
        ("Ingredients (serves 3)", 3, None),
    ],
)
def test_servings_and_time_are_read(tmp_path, facts, amount, minutes):
    document, steps, told = read(tmp_path, f"Rice\n{facts}\n\n1 onion\n20 g butter\n{METHOD}")
    assert (document.servings.amount, document.total_time) == (amount, minutes and 60 * minutes)
    assert (document.title, document.ingredients, steps, told) == ("Rice", ITEMS, [A, B], "")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_windows_encodings_are_read(tmp_path, encoding):
    text = "Sauté ½ onion at 350°F – don’t stir."
    assert read(tmp_path, f"1. {text}\r\n", encoding)[1] == [text]


def test_accents_as_a_mac_stores_them_are_joined(tmp_path):
    assert read(tmp_path, "1. Saute\u0301 it.")[1] == ["Sauté it."]


def test_a_batch_from_powershell_is_read(command, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"steps": ["Sauté it."]}\r\n{"steps": []}\r\n', "utf-16")
    assert [len(d["steps"]) for d in command("graph", "a.jsonl", "--json").documents] == [1, 0]


@pytest.mark.parametrize(("text", "cause"), [(r"{\rtf1\ansi Stir.}", "rich text"), ('{"steps": []}', "JSON")])
def test_what_is_not_plain_text_is_named(tmp_path, text, cause):
    with pytest.raises(forestep.InputError, match=cause):
        read(tmp_path, text)


def test_a_label_that_is_repeated_is_no_crash(tmp_path):
    assert read(tmp_path, "Steps: " * 1200 + f"\n1. {A}")[1][-1] == A


ADVERTS = (
    "Get 50% off your first box with code RICE: https://example.com/box\n\nMY GEAR:\nChef's knife\n10 inch skillet - "
    "https://example.com/pan\n\n0:00 Intro\n1:10 Frying\n\nMusic by Somebody\nFollow me on Instagram @cook\n#rice"
)


@pytest.mark.parametrize(
    ("description", "listed", "steps"),
    [
        (
            "Ingredients:\n1 onion\n20 g butter\n\nTo season:\nsalt\npepper\n\nFor the sauce:\n2 tomatoes",
            ["salt", "pepper", "2 tomatoes"],
            [],
        ),
        (
            "INGREDIENTS\n\n1 onion\n20 g butter https://example.com/b\n\nsalt\n\nHerb oil:\n1 cup oil\n\nThank you!",
            ["salt", "1 cup oil"],
            [],
        ),
        (f"Ingredients:\n1 onion\n20 g butter\n{METHOD}\nLet me know how it goes!", [], [A, B]),
        (f"▶ RECIPE\n1 onion\n20 g butter\n\n1. {A}\n2. {B}", [], [A, B]),
        (f"What you'll need 👇\n✅ 1 onion\n✅ 20 g butter\n-----\nDirections:\n{A} {B}", [], [A, B]),
        (f"So good! Ingredients: 1 onion, 20 g butter. Method: {A} {B} #rice #dinner", [], [A, B]),
    ],
)
def test_a_description_gives_its_recipe_and_none_of_its_adverts(tmp_path, description, listed, steps):
    video = write_video(tmp_path / "a.mp4", STEADY[:5])
    text = f"Try my new dinner tonight.\n\n{description}\n\n{ADVERTS}"
    (tmp_path / "a.info.json").write_text(json.dumps({"title": "Rice", "description": text}))
    document = forestep.load(video)
    assert (document.ingredients, [step.text for step in document.steps]) == (ITEMS + listed, steps)


def test_a_description_without_a_recipe_gives_nothing(tmp_path):
    video = write_video(tmp_path / "a.mp4", STEADY[:5])
    (tmp_path / "a.description").write_text(f"Learn to cook rice.\nWatch to the end.\n\n{ADVERTS}")
    document = forestep.load(video)
    assert (document.ingredients, document.steps, document.description[:5]) == (None, [], "Learn")


def test_a_silent_video_keeps_the_method_in_its_description(tmp_path):
    video = write_video(tmp_path / "a.mp4", STEADY[:5])
    (tmp_path / "a.info.json").write_text(json.dumps({"description": f"Serves 2\n{METHOD}"}))
    document = forestep.graph(video)
    assert ([step.text for step in document.steps], document.servings.amount) == ([A, B], 2)


def test_a_videos_steps_may_be_given_as_a_list(tmp_path):
    document = forestep.load(write_video(tmp_path / "a.mp4", STEADY[:5]), steps=[A, B])
    assert (document.id, [step.text for step in document.steps]) == ("a", [A, B])
