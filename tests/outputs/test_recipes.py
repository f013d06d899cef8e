"""The three recipe exports, each read by the program that its users would give it to."""

import json
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from recipe_scrapers import scrape_html

import forestep

STEPS = ["Crack the eggs into a bowl.", "Melt half the butter.", "Add 1/2 cup milk and the salt, and cook 5 minutes."]
RECIPE = {
    "title": "Eggs: scrambled",
    "servings": {"text": "Serves 2", "amount": 2},
    "total_time": 4500,
    "ingredients": ["3 large eggs", "30g/1oz butter, soft", "1/2 cup milk", "salt", "pepper, to taste"],
    "steps": [*STEPS, {"text": "Stir the pan.", "guessed": True}],
}
MARKUP = "Mix *a* <b>[x](y)</b> @b #2 ~3 -- c [- d -] \\ &amp; `e`"


def written(write, fields, tmp_path, **scale):
    write(forestep.scale(forestep.load(fields), **scale), tmp_path / "out")
    return (tmp_path / "out").read_text()


def test_recipe_scrapers_reads_all_of_a_scaled_recipe(tmp_path):
    text = written(forestep.write_recipe, RECIPE, tmp_path, servings=4, units="metric")
    read = scrape_html(f'<script type="application/ld+json">{text}</script>', "https://a.invalid", supported_only=False)
    assert (read.title(), read.yields(), read.total_time()) == ("Eggs: scrambled", "4 servings", 75)
    assert read.ingredients() == ["6 large eggs", "60g butter, soft", "235 ml milk", "salt", "pepper, to taste"]
    assert read.instructions_list()[2:] == [
        "Add 235 ml milk and the salt, and cook 5 minutes.",
        "Stir the pan. (guessed)",
    ]
    assert read.description() == "No amount was given for: salt."


def test_what_the_source_does_not_give_is_absent(tmp_path):
    fields = {"ingredients": ["3 eggs"], "steps": STEPS}
    assert not {"recipeYield", "totalTime", "description"} & {
        *json.loads(written(forestep.write_recipe, fields, tmp_path))
    }
    assert written(forestep.write_markdown, fields, tmp_path).startswith("# Recipe\n\n## Ingredients\n")


def test_markdown_marks_what_is_unknown_and_reads_back(tmp_path):
    text = written(forestep.write_markdown, RECIPE, tmp_path)
    assert "Makes: 2 servings\n\nTotal time: 1 h 15 min\n" in text
    (tmp_path / "a.md").write_text(text)
    back = forestep.load(tmp_path / "a.md")
    assert (back.title, [step.text for step in back.steps]) == (RECIPE["title"], [*STEPS, "Stir the pan. (guessed)"])
    assert back.ingredients[2:] == ["1/2 cup milk", "salt (amount not given)", "pepper, to taste"]
    assert written(forestep.write_markdown, back, tmp_path).count("amount not given") == 1


def test_a_users_text_stays_text_in_markdown(tmp_path):
    text = written(forestep.write_markdown, {"title": MARKUP, "steps": [MARKUP, "1. Go", "> Go\n# on"]}, tmp_path)
    lines = [token.children for token in MarkdownIt().parse(text) if token.type == "inline"]
    assert [[child.content for child in line] for line in lines] == [
        [MARKUP],
        ["Steps"],
        [MARKUP],
        ["1. Go"],
        ["> Go # on"],
    ]


def test_the_official_parser_finds_each_amount_of_the_cooklang_once(tmp_path):
    cooklang = pytest.importorskip("cooklang")
    read = cooklang.parse(text := written(forestep.write_cooklang, RECIPE, tmp_path))
    assert (read.title, read.servings, read.metadata["time"]) == (RECIPE["title"], 2, "75 minutes")
    amounts = [(own.name, own.quantity and (own.quantity.value, own.quantity.unit)) for own in read.ingredients]
    assert amounts == [
        ("butter", (30, "g")),
        ("pepper", None),
        ("large eggs", (3, None)),
        ("milk", (0.5, "cup")),
        ("salt", None),
    ]
    assert "Add @milk{0.5%cup} and the @salt{}(amount not given), and cook ~{5%minutes}.\n" in text
    assert (read.method[2], read.method[-1]) == ("Melt half the butter.", "Stir the pan. (guessed)")


def test_a_users_text_stays_text_in_cooklang(tmp_path):
    cooklang, steps = pytest.importorskip("cooklang"), [MARKUP, "= Go", ">> a: b", "---"]
    fields = {"title": f'"{MARKUP}\n---', "ingredients": ["2 @q{r} (s (t)) -- u"], "steps": steps}
    read = cooklang.parse(written(forestep.write_cooklang, fields, tmp_path))
    assert (read.title, list(read.method[1:])) == (f'"{MARKUP} ---', steps)
    assert [own.quantity.value for own in read.ingredients] == [2]


def test_the_command_scales_the_exports_and_not_the_result(command):
    Path("a.json").write_text(json.dumps(RECIPE))
    options = ["--skip", "forecast", "-o", "out", "--export", "markdown", "--export", "cooklang", "--servings", "6"]
    assert command("analyze", "a.json", *options).code == 0
    assert "- 9 large eggs\n" in Path("out/a.recipe.md").read_text()
    assert "Crack the @large eggs{9} into a bowl." in Path("out/a.cook").read_text()
    assert forestep.load("out/a.json").ingredients == RECIPE["ingredients"]
    assert "need --export" in command("analyze", "a.json", "--factor", "2").err
