"""Split the repair guides by device, as guides for one device share steps.

    scripts/reproduce split_repairs REPAIRS OUTPUT_DIR

The test guides are cut to their first 12 sentences, one a step, which is the form that `score.py next` takes.
"""

import json
import random
import sys
from pathlib import Path

from forestep.readers.datasets import read_dataset
from forestep.text.words import sentences


def split(source, folder):
    by_device = {}
    for guide in read_dataset([source]):
        by_device.setdefault(guide.device, []).append(guide)
    devices = random.Random(0).sample(sorted(by_device), len(by_device))
    test = []
    for guide in (by_device[device][0] for device in devices[:40]):
        texts = [text for step in guide.steps for text in sentences(step.text)][:12]
        test.append(json.dumps({"ingredients": guide.ingredients or [], "steps": [{"text": text} for text in texts]}))
    parts = {
        "test": test,
        "validation": [by_device[device][0].to_json() for device in devices[40:50]],
        "train": [guide.to_json() for device in devices[50:] for guide in by_device[device][:3]],
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, lines in parts.items():
        (folder / f"{name}.jsonl").write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    split(Path(sys.argv[1]), Path(sys.argv[2]))
