"""The programs that are timed. Each runs as a process of its own, and prints what it found as one line of JSON.

python -m forestep.benchmark.trials NAME ARGUMENT...
"""

import json
import sys
import time
import timeit
from collections import defaultdict
from pathlib import Path
from typing import Any

from forestep.config import DETECTOR
from forestep.quality import Level

_RECIPE = {
    "title": "Omelette",
    "ingredients": ["3 eggs", "butter", "milk", "cheese", "chives", "salt"],
    "steps": ["Crack the eggs into a bowl.", "Add the milk and the salt, and whisk.", "Melt the butter in a pan."],
}


def analyze(video: str, quality: Level, result: str | None = None) -> dict[str, Any]:
    """What `forestep analyze VIDEO --json` does."""
    stages, current, since = defaultdict[str, float](float), "Starting", time.perf_counter()

    def note(task: str, done: int = 0, total: int = 0) -> None:
        nonlocal current, since
        stages[current] += time.perf_counter() - since
        current, since = task, time.perf_counter()

    import forestep

    document = forestep.analyze(video, quality=quality, progress=note)
    document.to_json()
    note("")
    if result:
        document.save(result)
    return {"stages": {name: round(seconds, 2) for name, seconds in stages.items()}, "steps": len(document.steps)}


def stock(video: str, frames: str, speech: str | None = None) -> dict[str, Any]:
    """What a user would otherwise write with transformers: Whisper, and OWL-ViT on evenly spaced frames."""
    import torch
    from transformers import CLIPTokenizer, OwlViTForObjectDetection

    from forestep.backbones import hub
    from forestep.backbones.pixels import CLIP_LEVELS, normalised
    from forestep.readers.video import VideoReader

    if speech:
        _stock_transcript(Path(video), speech)
    model = hub.load(OwlViTForObjectDetection, DETECTOR).eval()
    words = hub.load(CLIPTokenizer, DETECTOR)(["a pan", "eggs"], padding=True, return_tensors="pt")
    with VideoReader(Path(video)) as opened, torch.no_grad():
        for count in range(int(frames)):
            image = opened.frame_at(opened.duration * (count + 0.5) / int(frames)).resize((768, 768))
            model(**words, pixel_values=normalised(image, *CLIP_LEVELS))
    return {}


def _stock_transcript(video: Path, speech: str) -> None:
    import av
    import numpy as np
    from transformers import WhisperFeatureExtractor, WhisperForConditionalGeneration

    from forestep.backbones import hub

    with av.open(str(video)) as container:
        resampler = av.AudioResampler("flt", "mono", 16_000)
        sound = np.concatenate([p.to_ndarray()[0] for f in container.decode(audio=0) for p in resampler.resample(f)])
    model, extractor = hub.load(WhisperForConditionalGeneration, speech), WhisperFeatureExtractor()
    for start in range(0, len(sound), 30 * 16_000):
        features = extractor(sound[start : start + 30 * 16_000], sampling_rate=16_000, return_tensors="pt")
        model.generate(features.input_features, language="en")


def decode(video: str) -> dict[str, Any]:
    import av

    with av.open(video) as container:
        container.streams.video[0].thread_type = "AUTO"
        return {"frames": sum(1 for _ in container.decode(video=0))}


def forecast() -> dict[str, Any]:
    """The same number of samples, from a network of the same shape. The other's weights are random, which does not
    change its speed, and it stops at the mean length of ours, which is in its favour."""
    import torch
    from transformers import LlamaConfig, LlamaForCausalLM

    from forestep import api
    from forestep.checkpoints import SHIPPED, read_checkpoint
    from forestep.stages.forecast.forecaster import FOR_THE_NEXT_STEP, DefaultForecaster
    from forestep.stages.forecast.model import HEAD_WIDTH
    from forestep.stages.forecast.prompt import Prompter

    ours, document = DefaultForecaster.load(read_checkpoint(SHIPPED / "forecaster"), "cpu"), api.load(_RECIPE)
    shape, observed = ours.settings.shape, ours.observe(document, None)
    prompter = Prompter(shape.tokenizer)
    prompt = torch.tensor([prompter.prompt(document.title, document.ingredients or [], observed, shape.context).tokens])
    samples = FOR_THE_NEXT_STEP.count
    length = sum(map(len, prompter.encode(ours.draw(document, observed).sentences))) // samples + 1
    sizes = {"hidden_size": shape.width, "intermediate_size": shape.width * 8 // 3 // 64 * 64}
    layout = {"num_hidden_layers": shape.layers, "num_attention_heads": shape.width // HEAD_WIDTH}
    theirs = LlamaForCausalLM(LlamaConfig(vocab_size=shape.vocabulary, **sizes, **layout)).eval()
    options = {"do_sample": True, "num_return_sequences": samples, "min_new_tokens": length, "max_new_tokens": length}
    trials = {"ours": lambda: ours.guess(document, observed), "generate": lambda: theirs.generate(prompt, **options)}
    return {name: round(min(timeit.repeat(trial, number=1, repeat=3)), 3) for name, trial in trials.items()}


def peak_bytes() -> int:
    """On Linux the system's own figure starts from that of the parent process, so the kernel's is read instead."""
    if sys.platform == "linux":
        return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    if sys.platform == "win32":  # which has no `resource`
        import psutil

        return psutil.Process().memory_info().peak_wset
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


if __name__ == "__main__":
    found = globals()[sys.argv[1]](*sys.argv[2:])
    print(json.dumps(found | {"cpu_seconds": round(time.process_time(), 2), "gigabytes": round(peak_bytes() / 1e9, 2)}))
