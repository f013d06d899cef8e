"""How often the follower calls a step skipped, in videos that have every step and in those that lack one.

    scripts/reproduce measure_skips DATA_DIR

Each picture is encoded once, and the videos are then put together from the vectors.
"""

import json
import random
import sys
from collections import Counter, defaultdict
from pathlib import Path

from PIL import Image

import forestep
from forestep.live.follower import GAP
from forestep.live.trackers import RecipeTracker
from forestep.readers.streams import sampled_frames
from forestep.request import Request
from forestep.vision.keyframes import KeyframeSelector


def sources(data, image_text):
    """Each one's kind, its recipe, and for each step its keyframes, with their times within it."""
    for video in sorted((data / "videos").glob("*.mp4")):
        recipe, selector = forestep.load(video), KeyframeSelector(image_text, keep=False)
        frames = [(frame.time, selector.new_picture(frame.image)) for frame in sampled_frames(video, GAP)]
        frames = [(time, picture) for time, picture in frames if picture is not None]
        if video.stem.startswith("kitchen"):
            steps = [[(t - s.start, picture) for t, picture in frames if s.start <= t < s.end] for s in recipe.steps]
            yield "kitchens", recipe, steps
        else:
            yield "photos", recipe, [[(0, picture)] for _, picture in frames]
    for guide in map(json.loads, (data / "gold/guides.jsonl").read_text().splitlines()):
        photos = [Image.open(data / "gold" / step["images"][0]).convert("RGB") for step in guide["steps"]]
        steps = [[(0, image_text.picture(photo, keep=False).double().numpy())] for photo in photos]
        yield "photos", forestep.load([step["text"] for step in guide["steps"]]), steps


def called(tracker, steps, lengths):
    found, start = set(), 0
    for frames, length in zip(steps, lengths, strict=True):
        for time in (GAP * count for count in range(round(length / GAP))):
            for _, picture in (frame for frame in frames if time <= frame[0] < time + GAP):
                tracker.see(picture)
            found.update(tracker.skipped(start + time))
        start += length
    return found.union(tracker.skipped(start, patience=0))


def measure(sources, tracker_for):
    chance, counts = random.Random(0), defaultdict(Counter)
    for kind, recipe, steps in sources:
        is_real, inner = kind == "kitchens", list(range(1, len(steps) - 1))
        for missing in [None] * 5 + inner * 2 if is_real else [None, *inner]:
            kept = [frames for at, frames in enumerate(steps) if at != missing]
            lengths = [chance.choice([2, 3, 4, 5] if is_real else [2, 3, 5, 8, 13, 21]) for _ in kept]
            found = called(tracker_for(recipe), kept, lengths)
            if missing is None:
                counts[kind].update(whole=1, whole_with_a_call=bool(found))
            else:
                counts[kind].update(lacking=1, caught=missing in found, other_calls=len(found - {missing}))
    for kind, own in counts.items():
        print(kind, dict(own))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    models = Request().loaded_models()
    measure(sources(Path(sys.argv[1]), models.image_text), lambda recipe: RecipeTracker(recipe, models))
