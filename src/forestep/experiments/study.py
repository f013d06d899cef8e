"""The human study: a sheet that hides which method wrote what, and the sums on its return. No rating is ours."""

import csv
import io
import json
import random
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from forestep.errors import InputError, OutputError
from forestep.experiments.bench import Bench
from forestep.experiments.forecasts import compared
from forestep.experiments.systems import every_step, scored
from forestep.files import read_text, write_atomically
from forestep.readers.documents import parse_json

SHEET, KEY = "rating-sheet.csv", "rating-key.json"
_RECIPES, _STEPS = 30, 7
_QUESTIONS = {"match": "matches the true step: 0, 1 or 2", "plausible": "if 0, could still come later: 0, 1 or 2"}


def rating_sheet(bench: Bench) -> None:
    chance = random.Random(bench.scores.seed)
    recipes = [document for document in bench.test if len(document.steps) == _STEPS] or bench.test
    recipes = chance.sample(recipes, min(_RECIPES, len(recipes)))
    items = [
        (n, case)
        for n, system in compared(bench, ablations=False)
        for case in scored(bench, n, system, recipes, every_step)
    ]
    chance.shuffle(items)
    writer, key = csv.writer(sheet := io.StringIO()), {}
    writer.writerow(["item", "ingredients", "steps so far", "true step", "forecast", *_QUESTIONS.values()])
    for number, (name, case) in enumerate(items, 1):
        steps = [step.text or "" for step in case.document.steps]
        texts = [
            "; ".join(case.document.ingredients or []),
            "\n".join(steps[: case.seen]),
            steps[case.target],
            case.guess,
        ]
        # A spreadsheet would run a cell that opens like a formula.
        writer.writerow([number, *("'" * text.lstrip().startswith(tuple("=+-@")) + text for text in texts), "", ""])
        key[str(number)] = {"method": name, "recipe": str(case.document.id), "step": case.target + 1}
        bench.scores.add(name, str(case.document.id), case.tallies)
        bench.scores.add(name, str(case.document.id), case.tallies, "step", case.target + 1)
    for name, content in ((SHEET, "\ufeff" + sheet.getvalue()), (KEY, json.dumps(key))):
        if (bench.output / name).exists() and (bench.output / name).read_bytes() != content.encode():
            raise OutputError(f"{bench.output / name}: not overwritten, as raters may be using it; choose another -o")
    write_atomically(bench.output / KEY, json.dumps(key))
    write_atomically(bench.output / SHEET, "\ufeff" + sheet.getvalue())
    bench.scores.note(f"Give each rater a copy of {SHEET}, and keep {KEY} from them. The table has automatic scores.")


def fleiss_kappa(ratings: Sequence[Sequence[int]]) -> float:
    """Each item has a rating from the same number of raters. It is not a number where all the ratings are one."""
    table = np.array(ratings)
    counts, raters = np.stack([(table == value).sum(1) for value in np.unique(table)], 1), table.shape[1]
    observed = ((counts * (counts - 1)).sum(1) / (raters * (raters - 1))).mean()
    expected = np.square(counts.sum(0) / counts.sum()).sum()
    return float((observed - expected) / (1 - expected)) if expected < 1 else float("nan")


def ratings(bench: Bench) -> None:
    """DATA is the key, and each rater's sheet."""
    keys, sheets = ([path for path in bench.data if (path.suffix == ".json") == wanted] for wanted in (True, False))
    if len(keys) != 1 or not sheets:
        raise InputError(f"give {KEY}, and then each rater's filled copy of {SHEET}")
    key = parse_json(read_text(keys[0]), str(keys[0]))
    if not isinstance(key, dict) or not all(
        isinstance(v, dict) and {"method", "recipe", "step"} <= set(v) for v in key.values()
    ):
        raise InputError(f"{keys[0]}: not a key that `forestep eval rating-sheet` wrote")
    given: dict[tuple[str, str], list[int]] = {}
    for path in sheets:
        for (item, question), rating in _read_sheet(path, set(key)).items():
            given.setdefault((item, question), []).append(rating)
            about, tallies = key[item], {f"{question}, in % of 2": (rating, 2)}
            bench.scores.add(about["method"], about["recipe"], tallies)
            bench.scores.add(about["method"], about["recipe"], tallies, "step", about["step"])
    if not given:
        raise InputError(f"{sheets[0]}: it holds no ratings yet")
    shared = [own for own in given.values() if len(own) == len(sheets) > 1]
    if shared and not np.isnan(kappa := fleiss_kappa(shared)):
        bench.scores.note(
            f"Fleiss' kappa is {kappa:.3f}, over {len(shared)} ratings that all {len(sheets)} raters gave."
        )
    else:
        bench.scores.note("There is no Fleiss' kappa: it needs two raters of the same items, and ratings that vary.")


def _read_sheet(path: Path, items: set[str]) -> dict[tuple[str, str], int]:
    # Spreadsheets save with commas, semicolons or tabs, by their language, and some put a title above.
    text, found = read_text(path), dict[tuple[str, str], int]()
    no_headings = InputError(f"{path}: it lacks the row of headings that {SHEET} has")
    if not (start := re.search(r'^[" ]*item[" ]*([,;\t])', text, re.IGNORECASE | re.MULTILINE)):
        raise no_headings
    lines = csv.reader(io.StringIO(text[start.start() :]), delimiter=start[1], skipinitialspace=True)
    header, *rows = ([cell.strip().lower().removesuffix(".0") for cell in cells] for cells in lines)
    if not {"item", *_QUESTIONS.values()} <= set(header):
        raise no_headings
    for row in (dict(zip(header, cells, strict=False)) for cells in rows if any(cells)):
        if row["item"] not in items:
            raise InputError(f"{path}: item {row['item']!r} is not in the key")
        for question, column in _QUESTIONS.items():
            if (rating := row.get(column, "")) not in ("", "0", "1", "2"):
                raise InputError(f"{path}: item {row['item']} is rated {rating!r}; a rating is 0, 1 or 2")
            found |= {(row["item"], question): int(rating)} if rating else {}
    return found
