"""A video's words, with their times. A voice detector says where to listen, and whether anything was passed over."""

import json
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import closing, contextmanager
from functools import cached_property, partial
from itertools import chain, islice, pairwise
from threading import Lock
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from forestep.backbones import hub
from forestep.backbones.whisper import AT_ONCE, Heard, Whisper
from forestep.cache import FeatureCache
from forestep.config import SPEECH
from forestep.document import Narration, SpokenWord
from forestep.errors import ModelError, one_line
from forestep.progress import Progress, Workers, awaited, pulse
from forestep.readers.audio import RATE, TICK, Passage, Tick, passages
from forestep.readers.video import VideoReader

# Whisper stretches a word over the pause beside it.
_LONGEST_WORD = 1.0
# So many seconds of a clear voice with no word were passed over, and are heard again on their own.
_PASSED_OVER = 1.5
_CLEAR_VOICE = 0.8
_RETRIES = 2
_VOICE_WINDOW = 512
# What takes longer than this is being heard, and not read from the cache.
_CACHED_SECONDS = 0.05


class Transcriber:
    def __init__(
        self, name: str = SPEECH, device: str = "cpu", cache: FeatureCache | None = None, beams: int = 1
    ) -> None:
        self.backbone, self.device, self._beams = name, hub.choose_device(device), beams
        self._cache = cache or FeatureCache()

    @property
    def name(self) -> str:
        return hub.stamped(self.backbone, self.backbone)

    @cached_property
    def _recogniser(self) -> "Whisper | _AnyRecogniser":
        if hub.settings_of(self.backbone).get("model_type") == "whisper":
            return Whisper(self.backbone, self.device, self._beams)
        return _AnyRecogniser(self.backbone, self.device)

    @contextmanager
    def listening(self, video: VideoReader) -> Iterator["Listening"]:
        with Workers(AT_ONCE) as workers, closing(passages(video, voice_in)) as unheard:
            yield Listening(self, unheard, workers, video.duration)

    def encoding(self, passage: Passage, workers: Workers) -> Future[Any] | None:
        """The half of Whisper's work that needs no hints."""
        recogniser = self._recogniser
        return workers.submit(partial(recogniser.encode, passage.samples)) if isinstance(recogniser, Whisper) else None

    def hearing(
        self, passage: Passage, hints: Sequence[str], encoded: Future[Any] | None, workers: Workers
    ) -> Future[Narration]:
        if not self._cache.has(self._key(hints), passage.samples.tobytes()):
            _ = self._recogniser  # loaded here, since transformers cannot do that safely beside another thread

        def hear() -> Narration:
            heard = self._hear(passage, hints, encoded and encoded.result())
            words = _timed(heard, passage)
            for _ in range(_RETRIES):
                if not (more := self._hear_rest(passage, words)):
                    break
                words = _merged(words, more)
            return Narration(words=words, language=heard.language)

        return workers.submit(hear)

    def _hear_rest(self, passage: Passage, words: Sequence[SpokenWord]) -> list[SpokenWord]:
        """A sizzle can pass for a voice, and Whisper then makes up a word or two. Real speech has more."""
        if not (rest := _passed_over(passage, words)):
            return []
        more = _timed(self._hear(rest), rest)
        return more if len(more) >= max(3, _clear_seconds(rest.ticks) / 2) else []

    def _key(self, hints: Sequence[str]) -> str:
        return json.dumps(["speech 4", hub.identity(self.backbone), self._beams, hints])

    def _hear(self, passage: Passage, hints: Sequence[str] = (), encoded: Any = None) -> Heard:
        samples = passage.samples
        found = self._cache.get_json(
            self._key(hints), samples.tobytes(), lambda: vars(self._recogniser.hear(samples, hints, encoded))
        )
        return Heard(**found)


class Listening:
    """One video's passages, heard on other threads. A video with no voice never loads the model."""

    def __init__(self, transcriber: Transcriber, unheard: Iterator[Passage], workers: Workers, seconds: float) -> None:
        self._transcriber, self._unheard, self._workers, self._seconds = transcriber, unheard, workers, seconds
        self._begun: list[tuple[Passage, Future[Any] | None]] = []

    def begin(self) -> None:
        """For a caller that has still to find the hints."""
        first = islice(self._unheard, AT_ONCE)
        self._begun += [(passage, self._transcriber.encoding(passage, self._workers)) for passage in first]

    def finish(
        self, progress: Progress, hints: Sequence[str] = (), meanwhile: Iterable[Callable[[], None]] = ()
    ) -> Narration:
        """`hints` are words that may be said, the likeliest first. `meanwhile` is called only instead of waiting."""
        waiting: deque[tuple[float, Future[Narration]]] = deque()
        parts, chores = list[Narration](), iter(meanwhile)

        def collect() -> None:
            time, part = waiting.popleft()
            progress("Listening", int(time), int(self._seconds))
            while wait([part], _CACHED_SECONDS).not_done and (chore := next(chores, None)):
                chore()
                pulse()
            parts.append(awaited(part))

        for passage, encoded in chain(self._begun, ((passage, None) for passage in self._unheard)):
            waiting.append((passage.ticks[0].time, self._transcriber.hearing(passage, hints, encoded, self._workers)))
            if len(waiting) > AT_ONCE:  # one stands ready, and no more are in memory
                collect()
        while waiting:
            collect()
        languages = Counter(part.language for part in parts if part.language for _ in range(len(part.words) or 1))
        language = {"language": languages.most_common(1)[0][0]} if languages else {}  # only Whisper names one
        return Narration(words=[word for part in parts for word in part.words], **language)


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
        self._turn = Lock()

    def hear(self, samples: NDArray[np.float32], hints: Sequence[str], encoded: None) -> Heard:
        """Only a CTC model times its words. Those of another are spread evenly."""
        try:
            options = {"return_timestamps": "word"} if self._is_ctc else {}
            with self._turn:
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
