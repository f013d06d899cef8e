"""Runs every trial in turn, and sets the results beside each other."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from forestep import api
from forestep.backbones import hub
from forestep.benchmark.longer import repeated_steps, repeated_video
from forestep.config import DETECTOR, IMAGE_TEXT_ENCODER, SPEECH, TEXT_ENCODER
from forestep.errors import InputError, ModelError
from forestep.readers.video import VideoReader

STOCK, COLD = "stock Whisper and OWL-ViT", "{}, cold"
Row = dict[str, Any]


def measure(source: Path, qualities: Sequence[str], frames: int | None, scale: int) -> Iterator[tuple[str, Row]]:
    """Cold runs have no cache. The models' files are read once beforehand, so that no trial waits for the disk."""
    document = api.load(source)
    if document.video is None:
        raise InputError(f"{source}: the benchmark needs a video")
    video = Path(document.video.path)
    with VideoReader(video) as opened:
        if not opened.has_picture:
            raise InputError(f"{source}: the benchmark needs a video with a picture")
        # Where the steps come with their times, neither side has to listen.
        duration, listens = opened.duration, opened.has_sound and all(step.start is None for step in document.steps)
    for name in (TEXT_ENCODER, DETECTOR, IMAGE_TEXT_ENCODER, *[SPEECH] * listens):
        with (hub.fetch(name) / "model.safetensors").open("rb") as file:
            while file.read(2**24):
                pass
    with tempfile.TemporaryDirectory() as scratch:
        first, result, length = qualities[0], Path(scratch, "result.json"), {"film": duration}
        yield "decoding alone", _run(None, "decode", video)
        yield STOCK, _run(None, "stock", video, frames or max(1, round(duration)), *[SPEECH] * listens)
        for quality in qualities:
            yield COLD.format(quality), _run(Path(scratch, quality), "analyze", source, quality) | length
        yield f"{first}, cached", _run(Path(scratch, first), "analyze", source, first, result) | length
        for times in (1, scale) if scale > 1 else ():
            longer = repeated_video(video, times, Path(scratch, f"{times}.mkv"))
            repeated_steps(api.load(result), duration, times, longer).save(path := Path(scratch, "longer.json"))
            # Its frames repeat, so a cache would answer for all but the first showing.
            row = _run(None, "analyze", path, first) | {"film": times * duration}
            yield f"{first}, cold, steps given, {times} times the video", row
        yield "forecast", _run(None, "forecast")


def _run(cache: Path | None, *arguments: object) -> Row:
    settings = {"FORESTEP_CACHE": str(cache), "FORESTEP_CACHE_MB": "2000"} if cache else {"FORESTEP_CACHE_MB": "0"}
    command = [sys.executable, "-m", "forestep.benchmark.trials", *map(str, arguments)]
    began = time.perf_counter()
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    if done.returncode:
        raise ModelError(
            f"the trial {arguments[0]!r} failed: {(done.stderr.strip() or 'it was killed').splitlines()[-1]}"
        )
    return {"seconds": round(time.perf_counter() - began, 2)} | json.loads(done.stdout)


def as_table(rows: dict[str, Row]) -> str:
    lines = [
        "| whole process | seconds | CPU seconds | times faster than stock | share of the video's length | peak GB |",
        "| --- " * 6 + "|",
    ]
    for name, row in rows.items():
        if name != "forecast":
            is_usual = "times" not in name
            faster = f"{rows[STOCK]['seconds'] / row['seconds']:.1f}" if is_usual else ""
            share = f"{row['seconds'] / row['film']:.3f}" if "film" in row else ""
            spent = f"{row['seconds']:.1f} | {row['cpu_seconds']:.1f}"
            lines.append(f"| {name} | {spent} | {faster} | {share} | {row['gigabytes']:.2f} |")
    staged = {name: row["stages"] for name, row in rows.items() if "stages" in row}
    stages = list(dict.fromkeys(stage for own in staged.values() for stage in own))
    lines += ["", f"| seconds | {' | '.join(stages)} |", "| --- " * (1 + len(stages)) + "|"]
    lines += [f"| {name} | {' | '.join(f'{own.get(s, 0):.1f}' for s in stages)} |" for name, own in staged.items()]
    ours, theirs = rows["forecast"]["ours"], rows["forecast"]["generate"]
    lines += [
        "",
        f"A forecast takes {ours:.2f} s, and transformers' generate {theirs:.2f} s: {theirs / ours:.1f} times as long.",
    ]
    return "\n".join(lines)
