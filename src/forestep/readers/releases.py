"""Recipe1M, Tasty Videos and YouCook2, as they are released."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal
from xml.etree import ElementTree

import ijson

from forestep.document import Document
from forestep.errors import InputError, one_line
from forestep.files import read_text
from forestep.readers.documents import validate

Part = Literal["train", "test"]
_RECIPE1M, _YOUCOOK2 = "layer1.json", "youcookii_annotations_trainval.json"
# Tasty's alignments count the frames that it extracted: every fifth, from 1.
_TASTY_STRIDE = 5


def read_release(path: Path, part: Part = "train") -> Iterator[Document] | None:
    """`path` is a release's folder or its main file. None if it is neither."""
    for name, reader in ((_RECIPE1M, _recipe1m), (_YOUCOOK2, _youcook2)):
        if (file := path if path.name == name else path / name).is_file():
            return _checked(reader(file, part), file)
    if path.is_dir() and (recipes := sorted(path.glob("ALL_RECIPES*"))):
        return _checked(_tasty(recipes[0], path / "SPLITS", part), path)
    return None


def _checked(records: Iterator[dict[str, Any]], path: Path) -> Iterator[Document]:
    try:
        for fields in records:
            yield validate(fields, f"{path}: {fields['id']}", path.parent)
    except (ijson.JSONError, ElementTree.ParseError, LookupError, TypeError, ValueError, OSError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else one_line(error)
        raise InputError(f"{path}: not laid out as in the data set's release: {cause}") from error


def _streamed(file: Path) -> Iterator[Any]:
    """Recipe1M's files are single arrays of over a gigabyte."""
    with file.open("rb") as stream:
        yield from ijson.items(stream, "item")


def _recipe1m(file: Path, part: Part) -> Iterator[dict[str, Any]]:
    detected = file.with_name("det_ingrs.json")
    names = {
        entry["id"]: [
            item["text"].replace(" - ", "-")
            for item, valid in zip(entry["ingredients"], entry["valid"], strict=True)
            if valid
        ]
        for entry in (_streamed(detected) if detected.exists() else ())
    }
    for recipe in _streamed(file):
        if recipe["partition"] == part:
            yield {
                "id": recipe["id"],
                "title": recipe["title"],
                "ingredients": names.get(recipe["id"], [item["text"] for item in recipe["ingredients"]]),
                "steps": [step["text"] for step in recipe["instructions"]],
            }


def _youcook2(file: Path, part: Part) -> Iterator[dict[str, Any]]:
    labels = file.with_name("label_foodtype.csv")
    dishes = {row[0]: row[1] for row in csv.reader(read_text(labels).splitlines()) if row} if labels.exists() else {}
    with file.open("rb") as stream:
        for name, video in ijson.kvitems(stream, "database", use_float=True):
            if video["subset"] == ("training" if part == "train" else "validation"):  # its test part has no labels
                steps = [
                    {"text": step["sentence"], "start": step["segment"][0], "end": step["segment"][1]}
                    for step in video["annotations"]
                ]
                yield {
                    "id": name,
                    "title": dishes.get(video["recipe_type"]),
                    "dish": video["recipe_type"],
                    "steps": steps,
                }


def _tasty(recipes: Path, splits: Path, part: Part) -> Iterator[dict[str, Any]]:
    """Of several splits, the one of the paper. With none, every recipe."""
    lists = sorted(
        splits.glob("*/training_set.txt" if part == "train" else "*/test*.txt"),
        key=lambda path: "2511" not in path.parent.name,
    )
    wanted = set(read_text(lists[0]).split()) if lists else None
    for folder in sorted(path.parent for path in recipes.glob("*/recipe.xml")):
        if wanted is not None and folder.name not in wanted:
            continue
        steps: list[dict[str, Any]] = [{"text": line} for line in _lines(folder / "updated_steps.txt")]
        spans = _lines(folder / "csvalignment.dat") if (folder / "csvalignment.dat").exists() else []
        for step, span in zip(steps, spans, strict=False):
            first, last = map(int, span.split(","))
            if 0 <= first <= last:
                seconds = _TASTY_STRIDE / float(read_text(folder / "fps.txt"))
                step |= {"start": round(max(0, first - 1) * seconds, 3), "end": round(last * seconds, 3)}
        title = ElementTree.parse(folder / "recipe.xml").findtext("title") or ""
        yield {
            "id": folder.name,
            "title": re.sub(r"(?: Recipe)? by Tasty$", "", title.strip()) or None,
            "ingredients": _lines(folder / "ingredients.txt"),
            "steps": steps,
        }


def _lines(path: Path) -> list[str]:
    return [line.strip() for line in read_text(path).split("\n") if line.strip()] if path.stat().st_size else []
