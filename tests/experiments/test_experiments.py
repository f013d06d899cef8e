"""Every experiment on a tiny input, with anyone's model, and the measures against their sources."""

import csv
import json
import random
import runpy
import shutil
import sys
from pathlib import Path

import pytest
from pages import examples
from PIL import Image
from pycocoevalcap.bleu.bleu import Bleu
from tiny_backbone import write_tiny_backbone
from videos import STEADY, footage, write_video

from forestep.evaluation.sentences import measure
from forestep.experiments.catalogue import EXPERIMENTS
from forestep.experiments.dishes import split_by_dish
from forestep.experiments.study import fleiss_kappa
from forestep.readers.datasets import read_dataset
from forestep.training.markup import example_procedures

FOODS = ["eggs", "rice", "leeks", "beans", "kale", "corn", "peas", "figs"]
VERBS = ["Wash", "Peel", "Chop", "Salt", "Fry", "Stir", "Boil", "Drain", "Serve"]
BOX = [0.47, 0.08, 0.67, 0.42]
# A row that each must have.
ROWS = {
    "next": "default",
    "by-step": "skip-thought",
    "nine-steps": "without ingredients",
    "best-match": "the paper's model, best of four",
    "encoders": "with skip-thought vectors",
    "sampling": "with scheduled sampling",
    "tasty": "text, 25% of the pretraining",
    "youcook2": "S2VT, next step",
    "windows": "windows of 230 frames",
    "variations": "video, true segments: with variations",
    "folds": "supervised video in windows, no pretraining",
    "videos-per-dish": "from video",
    "embeddings": "mean skip-thought",
    "statistics": "soup",
    "rating-sheet": "the paper's model",
    "grounding": "proposal upper bound",
    "difficulty": "RA-MIL without relaxation",
    "second-domain": "DVSA",
    "references": "latest mention",
    "label-curve": "pointer network with grounding",
}


def write_lines(path, lines):
    Path(path).write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def recipe(name, food, number):
    steps = [{"text": f"{verb} the {food}."} for verb in VERBS]
    steps[0] |= {"start": 0, "end": 0.4}
    fields = {"id": f"{name}-{food}", "title": f"{food} {('soup', 'salad')[number % 2]}", "dish": number % 2}
    return fields | {"ingredients": [food, "salt"], "video": {"path": "video.mp4"}, "steps": steps}


def graph(name, procedure):
    fields = json.loads(procedure.to_json()) | {"id": name, "domain": "kitchen"}
    for step in fields["steps"][:2]:
        step["images"] = ["corn.jpg"]
        step["actions"][0]["entities"][0]["grounding"] = {"box": BOX, "image": "corn.jpg"}
    return fields


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("experiments")
    write_tiny_backbone(folder / "tiny")
    write_video(folder / "video.mp4", STEADY[:25])
    footage((7, 7.2))[0].save(folder / "corn.jpg")
    for name, foods in (("test", FOODS[:4]), ("train", FOODS[2:6]), ("text", FOODS)):
        write_lines(folder / f"{name}.jsonl", [recipe(name, food, at) for at, food in enumerate(foods)])
    write_lines(folder / "short.jsonl", [recipe("test", "eggs", 0) | {"steps": ["Wash the eggs.", "Boil them."]}])
    for name in ("gold", "unlabelled"):
        write_lines(folder / f"{name}.jsonl", [graph(f"{name}{k}", example_procedures()[k]) for k in range(3)])
    return folder


def arguments(data, name):
    if EXPERIMENTS[name].module in ("boxes", "links"):
        given = [data / "gold.jsonl", "--train", data / "unlabelled.jsonl", "--quality", "fast"]
    else:
        tested = data / ("short.jsonl" if name == "next" else "test.jsonl")
        given = [tested, "--train", data / "train.jsonl", "--text", data / "text.jsonl", "--backbone", data / "tiny"]
    return ["eval", name, *given, "--budget", "tiny", "-o", data / "out"]


def figures(outcome, column):
    assert outcome.code == 0, outcome.err
    return {cell["row"]: cell for cell in outcome.documents[0]["table"] if cell["column"] == column}


@pytest.mark.parametrize("name", [name for name in EXPERIMENTS if name != "ratings"])
def test_each_experiment_writes_its_figures_a_table_and_a_plot(command, data, name):
    outcome = command(*arguments(data, name))
    assert outcome.code == 0, outcome.err
    result = json.loads((data / f"out/{name}.json").read_text())
    cells = result["table"] + result["curves"]
    assert ROWS[name] in {cell["row"] for cell in cells}
    assert all(0 <= cell["low"] <= cell["high"] and "0" in cell["by_seed"] for cell in cells)
    assert ROWS[name] in (data / f"out/{name}.md").read_text()
    assert Image.open(data / f"out/{name}.png").width > 500


def test_seeds_differ_and_a_seed_gives_the_same_figures_again(command, data):
    def by_seed(folder, *seeds):
        outcome = command(*arguments(data, "best-match")[:-1], folder, "--json", *seeds)
        return figures(outcome, "BLEU-1")["the paper's model"]["by_seed"]

    both = by_seed("a", "--seed", 0, "--seed", 1)
    assert both["0"] != both["1"] == by_seed("b", "--seed", 1)["1"]


def test_the_worked_example_is_scored_as_its_own_predictions_are(command, data, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("mine.py").write_text(examples("docs/experiments.md", "python")[0].replace("= []", "= ['test-eggs']"))
    write_lines("said.jsonl", [{"id": "test-eggs", "seen": 0, "steps": ["Add the eggs."]}])
    options = ["--model", "mine:NextIngredient", "--predictions", "said.jsonl", "--json"]
    outcome = command("eval", "next", data / "short.jsonl", *options)
    rows = figures(outcome, "BLEU-1")
    # "Add the eggs" has two of the three words of "Wash the eggs", and "Add the salt" none of "Boil them".
    assert rows["mine:NextIngredient"]["value"] == rows["said.jsonl"]["value"] == pytest.approx(100 / 3, abs=0.01)
    assert "was trained on 1 of these documents" in outcome.err
    assert "answers are missing" in outcome.err
    assert "has no method called ground" in command("eval", "grounding", data / "gold.jsonl", *options[:2]).err


def test_a_model_never_sees_the_answers_and_the_gold_itself_scores_in_full(command, data, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("peek.py").write_text(
        "class Peek:\n"
        "    def resolve(self, document): return [e.origin for e in document.entities]\n"
        "    def ground(self, document): return [e.grounding and e.grounding.box for e in document.entities]\n"
    )
    gold = data / "gold.jsonl"
    for name in ("references", "grounding"):
        options = ["--model", "peek:Peek", "--predictions", gold, "--quality", "fast", "--json"]
        (rows,) = command("eval", name, gold, *options).documents
        assert (rows["peek:Peek"]["value"], rows[str(gold)]["value"]) == (0, 100)


def test_a_checkpoint_that_was_trained_on_the_test_is_remarked_on(command, data):
    assert command(*arguments(data, "best-match")).code == 0
    model = next((data / "out/models").glob("pretrained-*"))
    assert (
        "trained on 1 of these"
        in command("eval", "best-match", data / "text.jsonl", "--limit", 1, "--model", model).err
    )


def test_the_folds_are_the_papers_and_share_no_dish(tmp_path):
    lines = [{"id": f"{dish}-{k}", "dish": dish, "steps": []} for dish in (101, 125, 126, 222, 316, 317) for k in "ab"]
    folds = split_by_dish(read_dataset([write_lines(tmp_path / "a.jsonl", lines)]), 0)
    assert [list(fold) for fold in folds] == [["101", "125"], ["126", "222"], ["316"], ["317"]]


def test_a_blind_sheet_comes_back_as_scores_and_kappa(command, data):
    assert command(*arguments(data, "rating-sheet")).code == 0
    text, key = (data / "out/rating-sheet.csv").read_text("utf-8-sig"), data / "out/rating-key.json"
    assert "paper" not in text
    assert "no ratings yet" in command("eval", "ratings", key, data / "out/rating-sheet.csv").err
    header, *rows = csv.reader(text.splitlines(keepends=True))
    methods = json.loads(key.read_text())
    for name, mark, kind, above in (("a.csv", ",", int, []), ("b.csv", ";", float, [["Table 1"], [" "]])):
        with Path(name).open("w", newline="") as file:
            rated = [[*row[:5], kind(2 * ("paper" in methods[row[0]]["method"])), ""] for row in rows]
            csv.writer(file, delimiter=mark).writerows([*above, header, *rated])
    outcome = command("eval", "ratings", key, "a.csv", "b.csv", "--json", "-o", "rated")
    values = {row: cell["value"] for row, cell in figures(outcome, "match, in % of 2").items()}
    assert values == {"the paper's model": 100, "repeat the last step": 0}
    assert "kappa is 1.000" in Path("rated/ratings.md").read_text()


def test_fleiss_kappa_worked_by_hand():
    # Pairs agree in 1, 1/3, 1/3 and 0 of the cases; by chance, in (6² + 4² + 2²) / 12².
    observed, expected = 5 / 12, 56 / 144
    kappa = fleiss_kappa([[0, 0, 0], [0, 0, 1], [1, 1, 2], [0, 1, 2]])
    assert kappa == pytest.approx((observed - expected) / (1 - expected))


def random_pairs():
    chance, words = random.Random(0), ["add", "the", "eggs", "stir", "rice", "and", "1/2", "cup"]
    return [tuple(" ".join(chance.choices(words, k=chance.randint(1, 12))) for _ in "ab") for _ in range(60)]


def test_bleu_is_pycocoevalcaps():
    pairs = random_pairs()
    guesses, truths = ({at: [pair[side]] for at, pair in enumerate(pairs)} for side in (0, 1))
    theirs = Bleu(4).compute_score(truths, guesses, verbose=0)[1]
    ours = measure([(guess.upper() + "!", truth) for guess, truth in pairs], (), ())
    for column, expected in (("BLEU-1", theirs[0]), ("BLEU-4", theirs[3])):
        assert [row[column][0] for row in ours] == pytest.approx(expected, abs=1e-6)


@pytest.mark.skipif(not shutil.which("java"), reason="METEOR needs Java")
def test_every_sentence_measure_agrees_with_the_outside_scorer(shared_data):
    scorer, pairs = runpy.run_path(shared_data.parent / "tools/score.py"), random_pairs()
    theirs = scorer["sentence_scores"]([(*pair, ["eggs", "brown rice"]) for pair in pairs])
    rows = measure(pairs, {"eggs", "rice"}, scorer["VERBS"])
    for column in ("ingredients", "verbs", "BLEU-1", "BLEU-4", "METEOR"):
        above, below = map(sum, zip(*(row[column] for row in rows), strict=True))
        assert 100 * above / below == pytest.approx(theirs[column.lower().replace("-", "")], abs=0.01)
