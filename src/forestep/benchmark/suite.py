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
from forestep.config import DETECTOR, IMAGE_TEXT_ENCODER, TEXT_ENCODER
from forestep.errors import InputError, ModelError
from forestep.readers.video import VideoReader

STOCK, COLD = "stock OWL-ViT loop", "{}, cold"
Row = dict[str, Any]


def measure(source: Path, qualities: Sequence[str], frames: int, scale: int) -> Iterator[tuple[str, Row]]:
    """Cold runs have no cache. The models' files are read once beforehand, so that no trial waits for the disk."""
    document = api.load(source)
    if document.video is None or not document.steps or any(step.start is None for step in document.steps):
        raise InputError(f"{source}: the benchmark needs a video with timed steps, such as subtitles beside it")
    video = Path(document.video.path)
    with VideoReader(video) as opened:
        duration = opened.duration
    for name in (TEXT_ENCODER, DETECTOR, IMAGE_TEXT_ENCODER):
        with (hub.fetch(name) / "model.safetensors").open("rb") as file:
            while file.read(2**24):
                pass
    with tempfile.TemporaryDirectory() as scratch:
        yield "decoding alone", _run(None, "decode", video)
        yield STOCK, _run(None, "stock", video, frames)
        for quality in qualities:
            yield COLD.format(quality), _run(Path(scratch, quality), "analyze", source, quality) | {"film": duration}
        first = qualities[0]
        yield f"{first}, cached", _run(Path(scratch, first), "analyze", source, first) | {"film": duration}
        if scale > 1:
            longer = repeated_video(video, scale, Path(scratch, "longer.mkv"))
            repeated_steps(document, duration, scale, longer).save(path := Path(scratch, "longer.json"))
            # Its frames repeat, so a cache would answer for all but the first showing.
            yield (
                f"{first}, {scale} times the video and steps, cold",
                _run(None, "analyze", path, first) | {"film": scale * duration},
            )
            yield (
                f"{first}, {scale} times, cached",
                _run(Path(scratch, first), "analyze", path, first) | {"film": scale * duration},
            )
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
        "| whole process | seconds | times faster than stock | share of the video's length | peak GB |",
        "| --- " * 5 + "|",
    ]
    for name, row in rows.items():
        if name != "forecast":
            is_usual = "times" not in name
            faster = f"{rows[STOCK]['seconds'] / row['seconds']:.1f}" if is_usual else ""
            share = f"{row['seconds'] / row['film']:.3f}" if "film" in row else ""
            lines.append(f"| {name} | {row['seconds']:.1f} | {faster} | {share} | {row['gigabytes']:.2f} |")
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
