"""Make what the checks know of cooking, and measure its judgement of other trades.

scripts/reproduce train_cooking DATA_DIR -o src/forestep/weights/cooking
"""

import argparse
import json
import lzma
import re
import zlib
from itertools import islice
from pathlib import Path

from forestep.backbones.text import TextEncoder
from forestep.checkpoints import Description, read_checkpoint, save_checkpoint
from forestep.document import Document
from forestep.stages.check.cooking import Cooking
from forestep.training.cooking import count_words, fit_topic

# HiREST has no categories. These model-written patterns sort its titles into the kitchen's and the rest.
KITCHEN = r"(?:Make|Cook|Prepare|Bake|Boil|Fry|Freeze|Pickle|Mash|Color|Keep|Crystallize|Use a Smoker|Create a Brunch)"
CRAFT = """Mask Bead Knot Costume Paper Glow Mosaic Star.Wand Crossbow Bouquet Irrigation [Bb]omb Rocket Tape Ribbon
Felt Glass Coin Garden Polish Print Decorations Potholder Knitting Portfolio Garland Luminaries Cyberlock Resin Ornament
Gerbil Pillow Dye Wreath Gift Wallet Breyer Stamp Skirt Candle Napkin Envelope Shampoo Skin Hat$ Quilt Jar Galaxy Lamp
Aquarium Canvas Chain Stand Foam Makeup Explode Brooch Slime Headband"""


def rows(path, every=1):
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in islice(lines, 0, None, every)]


def steps(row):
    return [step if isinstance(step, str) else step["text"] for step in row["steps"]]


def few(row):
    """The title and some steps."""
    return [*filter(None, [row.get("title"), *steps(row)[:: max(1, len(row["steps"]) // 5)][:5]])]


def is_food(row):
    return bool(re.match(KITCHEN, row["title"])) and not re.search("|".join(CRAFT.split()), row["title"])


def is_held_out(row):
    return zlib.crc32(row["title"].encode()) % 4 == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    options = parser.parse_args()
    text, other = options.data / "text", options.data / "other-domains"
    tasty, how_to = rows(text / "tasty-train.jsonl.xz"), rows(other / "how-to.jsonl.xz")
    recipes = rows(text / "recipes-train.jsonl.xz", 3) + tasty
    words = count_words((row["ingredients"], " ".join(steps(row))) for row in recipes)
    taught = [row for row in how_to if not is_held_out(row)]
    cooking = [few(row) for row in (*filter(is_food, taught), *rows(text / "youcook2-train.jsonl.xz", 30))]
    cooking += [few(row) + row["ingredients"][:2] for row in tasty[::25]]
    others = [few(row) for row in (*(r for r in taught if not is_food(r)), *rows(other / "lab-protocols.jsonl.xz", 20))]
    encoder = TextEncoder()
    settings = json.loads(json.dumps(words.model_dump(), default=sorted, sort_keys=True))
    save_checkpoint(options.output, Description(kind="cooking", settings=settings), fit_topic(cooking, others, encoder))

    judge, held_out = Cooking(read_checkpoint(options.output), encoder), list(filter(is_held_out, how_to))
    tests = {
        "Tasty": rows(text / "tasty-dev.jsonl.xz"),
        "HiREST, food": list(filter(is_food, held_out)),
        "HiREST, other trades": [row for row in held_out if not is_food(row)],
        "repairs": rows(other / "repairs.jsonl.xz", 40),
    }
    for name, test in tests.items():
        called = [sum(judge.is_another_trade(Document(steps=steps(row)[:n])) for row in test) for n in (1, 3)]
        print(f"{name}: of {len(test)}, called another trade after one step and after three: {called}")


if __name__ == "__main__":
    main()
