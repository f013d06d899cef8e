"""Make the shipped guesser, and measure it on frames of other videos.

scripts/reproduce train_guesser DATA_DIR -o src/forestep/weights/guesser
"""

import argparse
from collections import Counter
from pathlib import Path
from statistics import fmean

from forestep.backbones.image_text import ImageTextEncoder
from forestep.cache import FeatureCache
from forestep.checkpoints import read_checkpoint
from forestep.config import read_config
from forestep.readers.datasets import read_dataset
from forestep.readers.images import read_image
from forestep.stages.steps.guesser import Guesser, Settings
from forestep.training.guesser import VERBS, named_words, train_guesser
from forestep.training.loop import Run


def pictured(path, image_text):
    steps = [step for document in read_dataset([path]) for step in document.steps if step.images]
    return [(image_text.picture(read_image(Path(step.images[0]))), step.text) for step in steps]


def measure(checkpoint, image_text, train, test):
    guesser, foods = Guesser(checkpoint, image_text), checkpoint.settings(Settings).foods
    guesses = [guesser.describe([picture.double().numpy()]) or "" for picture, _ in test]
    print(f"taken for cooking: {fmean(map(bool, guesses)):.1%} of {len(test)} frames")
    said, truths, usual = (named_words(t, foods) for t in (guesses, [t for _, t in test], [t for _, t in train]))
    for name, part in (("food", slice(len(foods))), ("verb", slice(len(foods), len(foods) + len(VERBS)))):
        right = (said * truths)[:, part].amax(1).mean()
        commonest = truths[:, part][:, usual[:, part].sum(0).argmax()].mean()
        print(f"the {name} is in the caption: {right:.1%}; always the commonest {name}: {commonest:.1%}")
    print(Counter(guesses).most_common(5))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--cache", type=Path)
    options = parser.parse_args()
    image_text = ImageTextEncoder(read_config().image_text, cache=FeatureCache(options.cache), precision="half")
    train, test = (pictured(options.data / f"youcook2/frames-{part}.jsonl", image_text) for part in ("train", "val"))
    recipes = read_dataset([options.data / f"text/{name}-train.jsonl.xz" for name in ("youcook2", "tasty")])
    train_guesser(train, recipes, image_text, options.output, Run())
    measure(read_checkpoint(options.output), image_text, train, test)


if __name__ == "__main__":
    main()
