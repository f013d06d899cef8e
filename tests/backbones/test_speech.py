"""Which model hears a video, and that all its speech is heard."""

import json
import threading
from itertools import groupby

import numpy as np
import pytest
import transformers
from videos import speech, write_scenes

import forestep
from forestep.backbones.speech import Transcriber, voice_in
from forestep.backbones.whisper import Heard, Whisper, is_copied
from forestep.config import FAST_SPEECH, SPEECH, Config
from forestep.models import Models
from forestep.progress import silent
from forestep.readers.audio import RATE, passages
from forestep.readers.video import VideoReader
from forestep.stages.transcribe.hints import hints_for

LATER = ("align", "parse", "resolve", "ground", "forecast")


@pytest.fixture(scope="module")
def told(tmp_path_factory):
    return write_scenes(tmp_path_factory.mktemp("told") / "a.m4a", [], speech("Now chop the onions."))


def heard_by(transcriber, video):
    with transcriber.listening(video) as listening:
        return listening.finish(silent).words


def test_the_quality_chooses_the_model_unless_the_user_does():
    chosen = [Models(quality=level).transcriber.backbone for level in ("fast", "balanced", "best")]
    assert chosen == [FAST_SPEECH, SPEECH, SPEECH]
    assert Models(quality="fast", config=Config(speech=SPEECH)).transcriber.backbone == SPEECH


def test_another_model_hears_the_video_again_but_only_once_and_never_over_a_correction(told, monkeypatch):
    first = forestep.analyze(told, skip=LATER)
    calls, hear = [], Whisper.hear
    monkeypatch.setattr(Whisper, "hear", lambda *given: calls.append(1) or hear(*given))
    monkeypatch.setenv("FORESTEP_CACHE_MB", "0")
    options = {"skip": LATER, "config": {"speech": SPEECH}}
    second = forestep.analyze(first, **options)
    assert [own.inferred["narration"].by for own in (first, second)] == [FAST_SPEECH, SPEECH]
    assert second.narration.words[-1].text == "onions."
    assert forestep.analyze(second, **options) == second
    first.narration.words[-1].text = "leeks."
    assert forestep.analyze(first, **options).narration == first.narration
    assert len(calls) == 1


def test_speech_that_was_passed_over_is_heard_again(tmp_path):
    class Hasty:
        def hear(self, samples, hints, encoded):
            lengths.append(len(samples) / RATE)
            count = 2 if len(lengths) == 1 else int(lengths[-1])
            return Heard([(f"{len(lengths)}.{k}", k, k + 1) for k in range(count)], "en")

    lengths, transcriber = [], Transcriber()
    transcriber._recogniser = Hasty()
    sound = speech("Chop the onions and the garlic, fry them gently in butter, and then pour in all of the stock.")
    with VideoReader(write_scenes(tmp_path / "a.m4a", [], sound)) as video:
        words = heard_by(transcriber, video)
    assert lengths[1:] == [pytest.approx(lengths[0] - 2, abs=0.2)]
    assert [word.text for word in words[:4]] == ["1.0", "1.1", "2.0", "2.1"]
    assert words[2].start == pytest.approx(2, abs=0.2)


def test_passages_that_are_heard_at_once_come_back_in_order(tmp_path):
    class Slow:
        def hear(self, samples, hints, encoded):
            if len(samples) > 20 * RATE:  # the first ends last
                assert second_is_heard.wait(60)
            second_is_heard.set()
            return Heard([(str(round(len(samples) / RATE) > 20), k, k + 1) for k in range(len(samples) // RATE)], "en")

    second_is_heard, transcriber = threading.Event(), Transcriber()
    transcriber._recogniser = Slow()
    sound = np.tile(speech("Chop the onions and fry them."), 30)[: 35 * RATE]
    with VideoReader(write_scenes(tmp_path / "a.m4a", [], sound)) as video:
        words = heard_by(transcriber, video)
    assert [text for text, _ in groupby(word.text for word in words)] == ["True", "False"]


def test_long_speech_is_cut_in_a_pause_and_noise_is_left_out(tmp_path):
    sentence, noise = speech("Chop the onions and fry them."), np.random.default_rng(0).normal(0, 0.02, 5 * RATE)
    with VideoReader(write_scenes(tmp_path / "a.m4a", [], np.concatenate([noise, np.tile(sentence, 20)]))) as video:
        first, second = passages(video, voice_in)
    assert first.ticks[0].time > 4.5
    assert 23 < len(first.samples) / RATE <= 30
    assert second.ticks[0].time == pytest.approx(first.ticks[-1].time + 0.1)
    assert first.ticks[-1].level < 0.2 * sentence.std()


def test_hints_hold_no_amounts_or_addresses_and_a_copy_of_them_is_noticed():
    shown = [{"text": "2 Tbsp Gochujang", "start": 0, "end": 1}]
    fields = {"title": "Bibimbap", "description": "Sesame! https://shop.example/pans #viral", "screen_text": shown}
    hints = hints_for(forestep.load(fields | {"steps": []}))
    assert hints == ["bibimbap", "gochujang", "tbsp", "sesame"]
    assert is_copied("Bibimbap, gochujang, sesame, thank you.", sorted(hints))
    assert not is_copied("For bibimbap, add sesame and gochujang.", sorted(hints))


def test_another_architecture_falls_to_transformers(told, tmp_path):
    (tmp_path / "vocab.json").write_text(json.dumps({mark: at for at, mark in enumerate(["<pad>", "|", "A", "B"])}))
    tokenizer = transformers.Wav2Vec2CTCTokenizer(str(tmp_path / "vocab.json"))
    transformers.Wav2Vec2Processor(transformers.Wav2Vec2FeatureExtractor(), tokenizer).save_pretrained(tmp_path)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    model = transformers.Wav2Vec2ForCTC(transformers.Wav2Vec2Config(vocab_size=4, conv_dim=[8] * 7, **sizes))
    model.lm_head.bias.data[2] = 100  # it only ever hears "A"
    model.save_pretrained(tmp_path)
    with VideoReader(told) as video:
        words = heard_by(Transcriber(str(tmp_path)), video)
    assert [word.text for word in words] == ["a"]
    assert 0 <= words[0].start < words[-1].end <= video.duration + 0.1
