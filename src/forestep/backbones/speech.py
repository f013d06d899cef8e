"""Whisper: a video's words, with their times. What it is unsure of is taken for music or noise, and left out."""

import zlib
from collections import Counter
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import torch
from torch import Tensor

from forestep.backbones import hub
from forestep.backbones.inference.arithmetic import Arithmetic
from forestep.cache import FeatureCache, Features
from forestep.config import SPEECH
from forestep.document import Narration, SpokenWord
from forestep.progress import Progress
from forestep.quality import Precision
from forestep.readers.audio import RATE, TICK, Passage, passages
from forestep.readers.video import VideoReader

# A passage is not speech where Whisper gives this much to its "no speech" mark,
_NO_SPEECH = 0.6
# or where its tokens' mean log-probability is lower than this, or its text packs smaller by more than this factor.
_DOUBTFUL = -1.0
_REPETITIVE = 2.4
_TOKENS_A_SECOND = 7
# Whisper stretches a word over the pause beside it.
_LONGEST_WORD = 1.0


class Transcriber:
    def __init__(
        self,
        name: str = SPEECH,
        device: str = "cpu",
        cache: FeatureCache | None = None,
        precision: Precision = "full",
    ) -> None:
        self.backbone, self.device = name, hub.choose_device(device)
        self._arithmetic = replace(Arithmetic.choose(self.device, precision), is_integer=False)
        self._cache = cache or FeatureCache()

    @property
    def name(self) -> str:
        return hub.stamped(self.backbone, self.backbone)

    @cached_property
    def _model(self) -> Any:
        from transformers import WhisperForConditionalGeneration

        model = hub.load(WhisperForConditionalGeneration, self.backbone, dtype=self._arithmetic.dtype)
        return model.to(self.device).eval()

    @cached_property
    def _spectrogram(self) -> Any:
        from transformers import WhisperFeatureExtractor

        return hub.load(WhisperFeatureExtractor, self.backbone)

    @cached_property
    def _tokenizer(self) -> Any:
        return hub.load_tokenizer(self.backbone)

    def transcribe(self, video: VideoReader, progress: Progress) -> Narration:
        """A video with no sound, or only silence, never loads the model."""
        words: list[SpokenWord] = []
        languages = Counter[str]()
        for passage in passages(video):
            progress("Listening", int(passage.times[0]), int(video.duration))
            identity = f"{hub.identity(self.backbone)} {self._arithmetic}"
            found = self._cache.get(identity, passage.samples.tobytes(), partial(self._hear, passage))
            heard = self._words(found["tokens"], found["times"].tolist(), passage)
            if language := bytes(found["language"].tolist()).decode():
                languages[language] += len(heard) or 1
            words += heard
        return Narration(words=words, language=languages.most_common(1)[0][0]) if languages else Narration(words=[])

    @torch.no_grad()
    def _hear(self, passage: Passage) -> Features:
        inputs = self._spectrogram(passage.samples, sampling_rate=RATE, return_tensors="pt", return_attention_mask=True)
        encoded = self._model.model.encoder(self._arithmetic.cast(inputs.input_features))
        language, its_chance, no_speech = self._identify(encoded)
        nothing = {name: torch.zeros(0) for name in ("language", "tokens", "times")}
        named = nothing | {"language": torch.tensor([*language.encode()])}
        if no_speech > _NO_SPEECH:
            return nothing
        result = self._model.generate(
            encoder_outputs=encoded,
            attention_mask=inputs.attention_mask.to(self.device),
            language=language,
            task="transcribe" if language == "en" else "translate",
            max_new_tokens=10 + round(_TOKENS_A_SECOND * TICK * len(passage.times)),
            return_token_timestamps=True,
            return_dict_in_generate=True,
            output_scores=True,
        )
        count = len(result["scores"])
        tokens, times = result["sequences"][0, -count:], result["token_timestamps"][0, -count:]
        chances = torch.cat(result["scores"]).log_softmax(-1).gather(1, tokens[:, None])
        text = self._tokenizer.decode(tokens.tolist()).encode()
        if chances.mean() < _DOUBTFUL or len(text) > _REPETITIVE * len(zlib.compress(text)):
            return named if its_chance > 0.5 else nothing  # a language can be told where its words cannot
        return named | {"tokens": tokens, "times": times.float()}

    def _identify(self, encoded: Any) -> tuple[str, float, float]:
        """Whisper's first token names the language, or says that nobody speaks."""
        settings = self._model.generation_config
        opening = torch.tensor([[settings.decoder_start_token_id]], device=self.device)
        chances = self._model(encoder_outputs=encoded, decoder_input_ids=opening).logits[0, 0].softmax(0).tolist()
        mark = max(settings.lang_to_id, key=lambda mark: chances[settings.lang_to_id[mark]])
        return mark.strip("<|>"), chances[settings.lang_to_id[mark]], chances[settings.no_timestamps_token_id - 1]

    def _words(self, tokens: Tensor, times: list[float], passage: Passage) -> list[SpokenWord]:
        groups: list[list[int]] = []
        for at, token in enumerate(tokens.tolist()):
            if not groups or self._tokenizer.decode([token]).startswith(" "):
                groups.append([])
            groups[-1].append(at)
        words = []
        for group in groups:
            # A token's time is where it ends. A full stop lasts until the next sentence, so it is not counted.
            spoken = [at for at in group if any(map(str.isalnum, self._tokenizer.decode([int(tokens[at])])))]
            if spoken:
                end = passage.time_of(times[spoken[-1]], is_end=True)
                start = max(passage.time_of(times[group[0] - 1] if group[0] else 0, is_end=False), end - _LONGEST_WORD)
                text = self._tokenizer.decode(tokens[group].tolist()).strip()
                words.append(SpokenWord(text=text, start=round(start, 2), end=max(round(start, 2), end)))
        return words
