"""Measure `follow` on the videos that the scorer makes for `align`, and `align` on real footage cut unevenly.

    scripts/reproduce measure_following guides SCORE.py DATA_DIR
    scripts/reproduce measure_following kitchens SCORE.py DATA_DIR
    scripts/reproduce measure_following delays VIDEO [RECIPE]
    scripts/reproduce measure_following memory VIDEO [RECIPE]

The first two need ffmpeg.
"""

import json
import random
import runpy
import subprocess
import sys
import tempfile
from collections import Counter
from itertools import cycle
from pathlib import Path

import numpy as np
import psutil

import forestep
from forestep.benchmark.trials import peak_bytes
from forestep.live.follower import GAP
from forestep.readers.streams import sampled_frames


def steps_by_second(events, seconds):
    """What had been said by the end of each second's first half."""
    changes = [event for event in events if event.event == "step"]
    return [[e.step for e in changes if e.time <= second + 0.5][-1] for second in range(seconds)]


def tally(counts, truth, steps, events):
    """`truth` has each second's step, from 1, or None."""
    counts["seconds"] += len(truth)
    counts["right"] += sum(a == b for a, b in zip(truth, steps_by_second(events, len(truth)), strict=True))
    counts["equal parts"] += sum(step == 1 + second * steps // len(truth) for second, step in enumerate(truth))


def guides(scorer, data):
    score, counts, shown = runpy.run_path(scorer)["score_align"], Counter(), []
    gold = [json.loads(line) for line in (data / "gold/guides.jsonl").read_text().splitlines()]
    for step in (step for document in gold for step in document["steps"]):
        step["images"] = [str(data / "gold" / image) for image in step["images"]]
    make_video = score.__globals__["video"]

    def video(scenes, folder, chance):
        shown[:] = scenes
        return make_video(scenes, folder, chance)

    def run(verb, documents, video):
        (steps,) = [document["steps"] for document in gold if document["id"] == documents[0]["id"]]
        numbers = {step["images"][0]: number for number, step in enumerate(steps, 1)}
        truth = [numbers.get(photo) for photo, seconds in shown for _ in range(seconds)]
        tally(counts, truth, len(steps), list(forestep.Follower(documents[0]).follow(video, real_time=False)))
        print(dict(counts), flush=True)
        return documents

    score.__globals__["video"] = video
    score(gold, run)


def kitchens(_, data):
    """Each video five times, with one inner step left out, and the others cut to between 2 and 5 seconds."""
    chance, counts = random.Random(0), Counter()
    for source in sorted((data / "videos").glob("kitchen*.mp4")) * 5:
        steps = forestep.load(source).steps
        kept = list(range(len(steps)))
        del kept[chance.randrange(1, len(steps) - 1)]
        cuts = [(at, chance.randint(2, 5)) for at in kept]
        truth = [at + 1 for at, seconds in cuts for _ in range(seconds)]
        wanted = "+".join(f"gte(t,{steps[at].start})*lt(t,{steps[at].start + seconds})" for at, seconds in cuts)
        with tempfile.TemporaryDirectory() as folder:
            video, cut = Path(folder, "video.mp4"), f"select='{wanted}',setpts=N/FRAME_RATE/TB"
            subprocess.run(
                ["ffmpeg", "-v", "error", "-i", source, "-vf", cut, "-preset", "ultrafast", video], check=True
            )
            recipe = {"video": {"path": str(video)}, "steps": [step.text for step in steps]}
            found = forestep.analyze(recipe, skip=["parse", "resolve", "ground", "forecast"]).steps
            tally(counts, truth, len(steps), list(forestep.Follower(recipe).follow(video, real_time=False)))
        for second, number in enumerate(truth):
            counts["aligned"] += [n for n, s in enumerate(found, 1) if s.shown and s.start <= second + 0.5 < s.end] == [
                number
            ]
        print(dict(counts), flush=True)


def delays(video, recipe=None):
    events = list(forestep.Follower(recipe).follow(video))
    for kind in ("step", "forecast"):
        waits = [event.delay for event in events if event.event == kind]
        print(f"{kind}: {len(waits)} events, median {np.median(waits):.2f} s, 95% {np.quantile(waits, 0.95):.2f} s")
    print(f"followed to {events[-1].time:.0f} s in {peak_bytes() / 1e9:.2f} GB")


def memory(video, recipe=None):
    """An hour of the video, over and over, without waiting for it."""
    follower, frames = forestep.Follower(recipe), [frame.image for frame in sampled_frames(Path(video), GAP)]
    held = sum(4 * image.width * image.height for image in frames)
    for count, image in zip(range(1, round(3600 / GAP) + 1), cycle(frames)):
        follower.see(image, count * GAP)
        if count * GAP % 600 == 0:
            print(
                f"minute {count * GAP / 60:.0f}: {(psutil.Process().memory_info().rss - held) / 1e9:.2f} GB", flush=True
            )


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    elif sys.argv[1] in ("delays", "memory"):
        globals()[sys.argv[1]](*sys.argv[2:])
    else:
        {"guides": guides, "kitchens": kitchens}[sys.argv[1]](sys.argv[2], Path(sys.argv[3]).resolve())
