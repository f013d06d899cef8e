"""Whisper, in 8 bits on CTranslate2. What it is unsure of is taken for music or noise, and left out."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from forestep.backbones import hub
from forestep.backbones.whisper_runtime import load_whisper
from forestep.errors import ModelError, one_line, warn
from forestep.progress import pulse
from forestep.readers.audio import RATE

# A passage is not speech where Whisper gives this much to its "no speech" mark,
_NO_SPEECH = 0.6
# or where its tokens' mean log-probability is lower than this, or its text packs smaller by more than this factor.
_DOUBTFUL = -1.0
# One wrong first word can derail a narrow beam, so clear speech that comes out unsure gets a wide one.
_CLEARLY_SPEECH, _UNSURE, _WIDE_BEAM = 0.1, -0.7, 5
_REPETITIVE = 2.4
_TOKENS_A_SECOND = 9
_MOST_TOKENS, _HINT_TOKENS = 448, 100
# This many hints in a row, in the prompt's own alphabetical order, were copied and not heard.
_COPIED = 3
_FRAME = 0.02
# With nothing before it, a passage that opens in the middle of a sentence comes out with no full stops at all.
_PRIMER = "Here is how to make it at home, step by step."
# Two passages on a core each are heard sooner than one after the other on two.
AT_ONCE = 2


@dataclass(frozen=True)
class Heard:
    words: list[tuple[str, float, float]]  # with their starts and ends, in seconds of the passage
    language: str | None = None


class Whisper:
    def __init__(self, name: str, device: torch.device, beams: int = 1) -> None:
        from faster_whisper.feature_extractor import FeatureExtractor

        self._tokenizer, self._beams = hub.load_tokenizer(name), beams
        self._spectrogram = FeatureExtractor(feature_size=hub.settings_of(name)["num_mel_bins"])
        if device.type == "cuda":
            try:
                self._model = load_whisper(name, device)
                self.encode(np.zeros(RATE, np.float32))
                return
            except (ModelError, RuntimeError) as error:  # it may want another CUDA than PyTorch's
                warn(f"speech is heard on the CPU: {one_line(error)}")
        self._model = load_whisper(name, torch.device("cpu"), at_once=AT_ONCE)

    def encode(self, samples: NDArray[np.float32]) -> Any:
        from ctranslate2 import StorageView

        spectrogram = self._spectrogram(np.pad(samples, (0, 30 * RATE - len(samples))))
        frames = np.ascontiguousarray(spectrogram[None, :, :3000])
        return self._model.encode(StorageView.from_array(frames))

    def hear(self, samples: NDArray[np.float32], hints: Sequence[str], encoded: Any = None) -> Heard:
        """`hints` are words that may be said, the likeliest first. `encoded` is what `encode` made of the samples."""
        encoded, seconds = self.encode(samples) if encoded is None else encoded, len(samples) / RATE
        pulse()
        language, its_chance, marks = "en", 1.0, ["<|startoftranscript|>"]
        if self._model.is_multilingual:
            mark, its_chance = self._model.detect_language(encoded)[0][0]
            language = mark.strip("<|>")
            marks += [mark, "<|transcribe|>" if language == "en" else "<|translate|>"]
        opening, listed = [*map(self._tokenizer.token_to_id, marks)], self._fitting(hints)
        primer = ", ".join(listed).capitalize() + ". " * bool(listed) + _PRIMER
        for prompt in dict.fromkeys([primer if language == "en" else "", ""]):
            result = self._generate(encoded, opening, prompt, seconds)
            tokens = result.sequences_ids[0]
            if not prompt and result.no_speech_prob > _NO_SPEECH:
                return Heard([])
            text = self._tokenizer.decode(tokens)
            is_looping = len(text.encode()) > _REPETITIVE * len(zlib.compress(text.encode()))
            is_misled = prompt and (result.no_speech_prob > _NO_SPEECH or is_copied(text, listed))
            if tokens and result.scores[0] > _DOUBTFUL and not is_looping and not is_misled:
                return Heard(self._words(encoded, opening, tokens, seconds), language)
        return Heard([], language if its_chance > 0.5 else None)  # a language can be told where its words cannot

    def _tokens(self, text: str) -> list[int]:
        """A title that holds one of Whisper's own marks does not get to use it."""
        first_mark = self._tokenizer.token_to_id("<|endoftext|>")
        return [token for token in self._tokenizer.encode(text, add_special_tokens=False).ids if token < first_mark]

    def _fitting(self, hints: Sequence[str]) -> list[str]:
        """Sorted, since Whisper passes over speech that its prompt already seems to hold."""
        lengths = np.cumsum([len(self._tokens(f" {hint},")) for hint in hints[:_HINT_TOKENS]])
        return sorted(hints[: int((lengths <= _HINT_TOKENS).sum())])

    def _generate(self, encoded: Any, opening: list[int], prompt: str, seconds: float) -> Any:
        mark = self._tokenizer.token_to_id
        past = [mark("<|startofprev|>"), *self._tokens(" " + prompt)[-2 * _HINT_TOKENS :]] if prompt else []
        start = [*past, *opening, mark("<|notimestamps|>")]
        # CTranslate2 writes at most half of `max_length`.
        longest = min(2 * max(len(start), 16 + round(_TOKENS_A_SECOND * seconds)), _MOST_TOKENS)
        options = {
            "beam_size": self._beams,
            "max_length": longest,
            "return_scores": True,
            "return_no_speech_prob": True,
        }
        (result,) = self._model.generate(encoded, [start], **options)
        pulse()
        if self._beams < _WIDE_BEAM and result.no_speech_prob < _CLEARLY_SPEECH and result.scores[0] < _UNSURE:
            (result,) = self._model.generate(encoded, [start], **options | {"beam_size": _WIDE_BEAM})
            pulse()
        return result

    def _words(
        self, encoded: Any, opening: list[int], tokens: list[int], seconds: float
    ) -> list[tuple[str, float, float]]:
        path = self._model.align(encoded, opening, [tokens], round(2 * seconds / _FRAME))[0].alignments
        starts = {token: frame * _FRAME for token, frame in reversed(path)}
        pieces = [self._tokenizer.decode([token]) for token in tokens]
        groups: list[list[int]] = []
        for at, piece in enumerate(pieces):
            if not groups or piece.startswith(" "):
                groups.append([])
            groups[-1].append(at)
        words = []
        for group in groups:
            # A full stop lasts until the next sentence, so it is not counted.
            if spoken := [at for at in group if any(map(str.isalnum, pieces[at]))]:
                text = self._tokenizer.decode([tokens[at] for at in group]).strip()
                words.append((text, starts.get(group[0], seconds), starts.get(spoken[-1] + 1, seconds)))
        return words


def is_copied(text: str, listed: Sequence[str]) -> bool:
    """Whether a transcript repeats its prompt."""
    said, primer = (" ".join(re.findall(r"[\w']+", own.lower())) for own in (text, _PRIMER))
    runs = [" ".join(listed[at : at + _COPIED]) for at in range(len(listed) - _COPIED + 1)] + [primer]
    is_only_hints = bool(said) and set(said.split()) <= set(listed)
    return is_only_hints or any(run in said for run in runs)
