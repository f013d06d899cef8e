"""Knows an export by its looks, where no result lists it: the first release kept no list. New kinds need no entry."""

import html
import io
import json
import re
from pathlib import Path

from PIL import Image

from forestep.cli.outputs import Result
from forestep.document import Step
from forestep.errors import InputError
from forestep.files import read_text
from forestep.provenance import fingerprint


def is_plainly_ours(path: Path, suffix: str, result: Result) -> bool:
    """`suffix` is what follows the name of the result that the file lies beside."""
    known = {
        ".html": _is_report,
        ".recipe.json": _is_recipe,
        ".chapters.vtt": _is_chapters,
        ".annotated.mp4": _is_video,
    }
    test = _is_still if re.fullmatch(r"\.recipe-stills/step-\d+\.jpg", suffix) else known.get(suffix)
    try:
        return test is not None and test(path, result)
    except (InputError, OSError, ValueError, LookupError, TypeError, AttributeError, Image.DecompressionBombError):
        return False  # of some other shape


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(2**16)


def _is_report(path: Path, _: Result) -> bool:
    start = _start(path)
    return " · Forestep</title>".encode() in start and b'<p class="brand">Forestep report</p>' in start


def _is_video(path: Path, result: Result) -> bool:
    """x264 writes its settings into the stream."""
    settings = re.search(rb"x264 - core .* ref=1 .* subme=2 .* crf=23\.0 ", _start(path))
    return result.document.video is not None and settings is not None


def _is_still(path: Path, _: Result) -> bool:
    Image.new("RGB", (1, 1)).save(blank := io.BytesIO(), "JPEG", quality=85)
    with Image.open(path) as still, Image.open(blank) as ours:
        is_alike = getattr(still, "quantization", None) == getattr(ours, "quantization", ())
        return is_alike and max(still.size) <= 1024 and not still.getexif()


def _is_recipe(path: Path, result: Result) -> bool:
    recipe, document = json.loads(text := read_text(path)), result.document
    steps, written = [step for step in document.steps if step.text], recipe["recipeInstructions"]
    said = " ".join(step["text"] for step in written).lower()
    return (
        text == json.dumps(recipe, indent=1, ensure_ascii=False).replace("<", "\\u003c") + "\n"
        and recipe.keys() - {"image"} == {"@context", "@type", "name", "recipeIngredient", "recipeInstructions"}
        and recipe["name"] in (document.title, str(document.id or "Recipe"))
        and all(_says(step, own["text"]) for step, own in zip(steps, written, strict=True))
        and (
            recipe["recipeIngredient"] == document.ingredients
            or (not document.ingredients and all(line.lower() in said for line in recipe["recipeIngredient"]))
        )
    )


def _is_chapters(path: Path, result: Result) -> bool:
    from forestep.outputs.chapters import render_chapters

    text, now = read_text(path), render_chapters(result.document)
    for number, title in re.findall(r"^step-(\d+)\n.*\n(.*)", text, re.MULTILINE):
        if _says(step := result.document.steps[int(number) - 1], html.unescape(title)) and step.text:
            sentence = html.escape(step.text, False) + " (guessed)" * bool(step.guessed)
            text = text.replace(f"\n{title}\n", f"\n{sentence}\n", 1)
    return text == now


def _says(step: Step, sentence: str) -> bool:
    """Whether that is the step's sentence, or was before a correction: its parse has a fingerprint of the old one."""
    sentence, parse = sentence.removesuffix(" (guessed)"), step.inferred.get("actions")
    return sentence == step.text or (parse is not None and parse.basis == fingerprint(sentence))
