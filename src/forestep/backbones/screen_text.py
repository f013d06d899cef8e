"""RapidOCR: where a picture has lines of text, and what one says. Its models come in its wheel."""

import re
import unicodedata
from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from forestep.errors import ModelError, one_line

_DETECTION_SIDE = 640
_LINE_HEIGHT = 48
# The recogniser gives a character at most every eight pixels, so in a narrow face it has no room for the spaces.
_STRETCH = 1.25
_WIDEST = 2400
_BLANK = 0
# It learned mostly from Chinese, and so underrates a space: one that it gives this much is there.
_LIKELY_SPACE = 0.1
# One that it gives this much is there if it makes known words of an unknown one.
_POSSIBLE_SPACE = 0.001
_RUN_TOGETHER = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z]|\d)|(?<=\d)(?=[A-Za-z]{3})|(?<=[a-z][,:])(?=\w)")


@dataclass(frozen=True)
class Region:
    box: tuple[int, int, int, int]  # x0, y0, x1, y1 in pixels
    slope: float  # how far one end lies above the other, in the line's own heights


@dataclass(frozen=True)
class Reading:
    text: str
    confidence: float  # the mean probability of its characters


class TextReader:
    """It runs on the CPU, whatever the device, and on half the cores, since speech is being heard beside it."""

    @cached_property
    def name(self) -> str:
        return f"rapidocr-{version('rapidocr')}"

    @cached_property
    def _engine(self) -> Any:
        settings = {
            "Global.log_level": "critical",
            "Global.use_cls": False,
            "Det.limit_type": "max",
            "Det.limit_side_len": _DETECTION_SIDE,
            "EngineConfig.onnxruntime.intra_op_num_threads": max(1, torch.get_num_threads() // 2),
            "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
        }
        try:
            from rapidocr import RapidOCR

            engine = RapidOCR(params=settings)
            engine(np.zeros((32, 32, 3), np.uint8), use_det=False, use_rec=True)  # each model loads on first use
            engine(np.zeros((32, 32, 3), np.uint8), use_det=True, use_rec=False)
        except Exception as error:  # from OpenCV, ONNX Runtime or RapidOCR itself
            raise ModelError(f"RapidOCR, which reads the screen, cannot be loaded: {one_line(error)}") from error
        return engine

    @cached_property
    def _alphabet(self) -> tuple[list[int], list[str]]:
        """The classes that English text may use, with the blank first. Without the rest, a smudge is no ideogram."""
        characters = self._engine.text_rec.postprocess_op.character
        classes = [_BLANK] + [at for at, character in enumerate(characters) if _is_latin(character)]
        return classes, [characters[at] for at in classes]

    @cached_property
    def _vocabulary(self) -> set[str]:
        """The shorter a word, the commoner it must be, or any name could be cut into rare ones."""
        from spellchecker import SpellChecker

        return {word for word, count in SpellChecker().word_frequency.items() if count >= 5 * 10 ** (6 - len(word))}

    def regions(self, image: Image.Image) -> list[Region]:
        # It would stretch the picture to a multiple of 32 pixels, which costs a narrow strip its shape.
        pixels = np.pad(np.asarray(image), ((0, -image.height % 32), (0, -image.width % 32), (0, 0)), "edge")
        found = self._engine.text_det(pixels[:, :, ::-1]).boxes
        return [] if found is None else [_region(corners) for corners in np.minimum(found, np.array(image.size) - 1)]

    def read(self, line: Image.Image) -> Reading:
        """`line` is cut to one line of text."""
        width = min(max(round(_STRETCH * _LINE_HEIGHT * line.width / line.height), _LINE_HEIGHT), _WIDEST)
        pixels = np.asarray(line.resize((width, _LINE_HEIGHT), Image.Resampling.BICUBIC), np.float32)
        inputs = np.pad(pixels[:, :, ::-1].transpose(2, 0, 1) / 127.5 - 1, ((0, 0), (0, 0), (0, 16)))
        classes, characters = self._alphabet
        return decode(self._engine.text_rec.session(inputs[None])[0][:, classes], characters, self._vocabulary)


def _is_latin(character: str) -> bool:
    if len(character) != 1:
        return False
    is_known = unicodedata.name(character, "").startswith(("LATIN", "VULGAR FRACTION"))
    return character.isascii() or character in "°×–’“”℃℉" or is_known


def _region(corners: NDArray[np.float32]) -> Region:
    """The corners go clockwise from the top left."""
    (x0, y0), (x1, y1) = corners.min(0), corners.max(0)
    height = max(float(np.linalg.norm(corners[3] - corners[0])), 1)
    return Region((int(x0), int(y0), int(x1) + 1, int(y1) + 1), abs(float(corners[1, 1] - corners[0, 1])) / height)


def decode(chances: NDArray[np.float32], characters: list[str], vocabulary: Container[str]) -> Reading:
    """Greedy CTC decoding, but for the spaces. `chances` has a row for each slice of the line."""
    space, best = characters.index(" "), chances.argmax(1)
    places = [at for at, own in enumerate(best) if own not in (_BLANK, space) and (at == 0 or own != best[at - 1])]
    words: list[list[str]] = []  # each in pieces, between which there may be a space
    for before, at in zip([*places[:1], *places], places, strict=False):
        apart = chances[before + 1 : at, space].max(initial=0)
        if not words or apart > _LIKELY_SPACE:
            words.append([""])
        elif apart > _POSSIBLE_SPACE:
            words[-1].append("")
        words[-1][-1] += characters[best[at]]
    text = " ".join(word for pieces in words for word in _known_words(pieces, vocabulary) or ["".join(pieces)])
    return Reading(_RUN_TOGETHER.sub(" ", text), float(chances[places, best[places]].mean()) if places else 0.0)


def _known_words(pieces: list[str], vocabulary: Container[str]) -> list[str] | None:
    """The fewest that the pieces make up, if they make up any."""
    fewest: dict[int, list[str]] = {0: []}
    for end in range(1, len(pieces) + 1):
        offers = [[*words, "".join(pieces[start:end])] for start, words in fewest.items()]
        if known := [words for words in offers if words[-1].lower().strip(".,:;!?()") in vocabulary]:
            fewest[end] = min(known, key=len)
    return fewest.get(len(pieces))
