"""A video's words, with their times. A voice detector says where to listen, and whether anything was passed over."""

import json
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray

from forestep.backbones import hub
from forestep.backbones.whisper import Heard, Whisper
from forestep.cache import FeatureCache
from forestep.config import SPEECH
from forestep.document import Narration, SpokenWord
from forestep.errors import ModelError, one_line
from forestep.progress import Progress
from forestep.readers.audio import RATE, TICK, Passage, Tick, passages
from forestep.readers.video import VideoReader

# Whisper stretches a word over the pause beside it.
_LONGEST_WORD = 1.0
# So many seconds of a clear voice with no word were passed over, and are heard again on their own.
_PASSED_OVER = 1.5
_CLEAR_VOICE = 0.8
_RETRIES = 2
_WORDS_OF_CONTEXT = 12
_VOICE_WINDOW = 512


class Transcriber:
    def __init__(self, name: str = SPEECH, device: str = "cpu", cache: FeatureCache | None = None) -> None:
        self.backbone, self.device = name, hub.choose_device(device)
        self._cache = cache or FeatureCache()

    @property
    def name(self) -> str:
        return hub.stamped(self.backbone, self.backbone)

    @cached_property
    def _recogniser(self) -> "Whisper | _AnyRecogniser":
        is_whisper = hub.settings_of(self.backbone).get("model_type") == "whisper"
        return (Whisper if is_whisper else _AnyRecogniser)(self.backbone, self.device)

    def transcribe(self, video: VideoReader, progress: Progress, hints: Sequence[str] = ()) -> Narration:
        """`hints` are words that may be said, the likeliest first. A video with no voice never loads the model."""
        words: list[SpokenWord] = []
        languages = Counter[str]()
        for passage in passages(video, voice_in):
            progress("Listening", int(passage.ticks[0].time), int(video.duration))
            heard = self._hear(passage, hints, " ".join(word.text for word in words[-_WORDS_OF_CONTEXT:]))
            own = _timed(heard, passage)
            for _ in range(_RETRIES):
                if not (more := self._hear_rest(passage, own)):
                    break
                own = _merged(own, more)
            if heard.language:
                languages[heard.language] += len(own) or 1
            words += own
        language = {"language": languages.most_common(1)[0][0]} if languages else {}  # only Whisper names one
        return Narration(words=words, **language)

    def _hear_rest(self, passage: Passage, words: Sequence[SpokenWord]) -> list[SpokenWord]:
        """A sizzle can pass for a voice, and Whisper then makes up a word or two. Real speech has more."""
        if not (rest := _passed_over(passage, words)):
            return []
        more = _timed(self._hear(rest), rest)
        return more if len(more) >= max(3, _clear_seconds(rest.ticks) / 2) else []

    def _hear(self, passage: Passage, hints: Sequence[str] = (), before: str = "") -> Heard:
        samples, key = passage.samples, json.dumps(["speech 3", hub.identity(self.backbone), hints, before])
        found = self._cache.get_json(
            key, samples.tobytes(), lambda: vars(self._recogniser.hear(samples, hints, before))
        )
        return Heard(**found)


class _AnyRecogniser:
    """Another architecture than Whisper, as transformers runs it. It takes no hints."""

    def __init__(self, name: str, device: torch.device) -> None:
        from transformers import AutoConfig, AutoModelForCTC, AutoModelForSpeechSeq2Seq, AutoProcessor, pipeline
        from transformers.models.auto.modeling_auto import MODEL_FOR_CTC_MAPPING

        self._name, self._is_ctc = name, type(hub.load(AutoConfig, name)) in MODEL_FOR_CTC_MAPPING
        model = hub.load(AutoModelForCTC if self._is_ctc else AutoModelForSpeechSeq2Seq, name)
        own = hub.load(AutoProcessor, name)
        parts = {"model": model, "tokenizer": own.tokenizer, "feature_extractor": own.feature_extractor}
        self._pipeline = pipeline("automatic-speech-recognition", device=device, **parts)

    def hear(self, samples: NDArray[np.float32], hints: Sequence[str], before: str) -> Heard:
        """Only a CTC model times its words. Those of another are spread evenly."""
        try:
            options = {"return_timestamps": "word"} if self._is_ctc else {}
            result = self._pipeline({"raw": samples, "sampling_rate": RATE}, **options)
        except (RuntimeError, ValueError, TypeError, ImportError) as error:
            raise ModelError(f"{self._name}: cannot transcribe: {one_line(error)}") from error
        texts = result["text"].split()
        times = pairwise(np.linspace(0, len(samples) / RATE, len(texts) + 1))
        chunks = result.get("chunks") or [{"text": t, "timestamp": own} for t, own in zip(texts, times, strict=True)]
        cased = str.lower if result["text"].isupper() else str
        return Heard([(cased(c["text"]), float(c["timestamp"][0]), float(c["timestamp"][1])) for c in chunks])


def voice_in(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    """Silero's probability of a voice, for equal parts of the sound."""
    from faster_whisper.vad import get_vad_model

    return get_vad_model()(np.pad(samples, (0, -len(samples) % _VOICE_WINDOW))).ravel()


def _timed(heard: Heard, passage: Passage) -> list[SpokenWord]:
    words = []
    for text, first, last in heard.words:
        end = passage.time_of(last, is_end=True)
        start = round(max(passage.time_of(first, is_end=False), end - _LONGEST_WORD), 2)
        words.append(SpokenWord(text=text, start=start, end=max(start, end)))
    return words


def _passed_over(passage: Passage, words: Sequence[SpokenWord]) -> Passage | None:
    """The stretches between the words in which somebody is speaking, as one passage."""
    ticks = []
    for start, end in zip([-1, *(w.end for w in words)], [*(w.start for w in words), np.inf], strict=True):
        between = [tick for tick in passage.ticks if start <= tick.time + TICK / 2 <= end]
        if _clear_seconds(between) >= _PASSED_OVER:
            ticks += between
    return Passage(ticks) if ticks else None


def _clear_seconds(ticks: Sequence[Tick]) -> float:
    return TICK * sum(tick.voice > _CLEAR_VOICE for tick in ticks)


def _merged(words: list[SpokenWord], more: list[SpokenWord]) -> list[SpokenWord]:
    """A word on the edge of a gap may have been heard both times."""
    ordered = sorted([(word, False) for word in words] + [(word, True) for word in more], key=lambda own: own[0].start)
    kept = ordered[:1]
    for word, is_new in ordered[1:]:
        if is_new == kept[-1][1] or word.text.lower().strip(",.!?") != kept[-1][0].text.lower().strip(",.!?"):
            kept.append((word, is_new))
    return [word for word, _ in kept]
