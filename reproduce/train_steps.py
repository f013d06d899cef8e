"""Make the shipped segmenter or writer. DATA is the folder of the public narrations.

    scripts/reproduce train_steps segmenter DATA -o src/forestep/weights/segmenter
    scripts/reproduce train_steps writer DATA -o src/forestep/weights/writer

Run again, it carries on from where it was stopped. Delete the `state` folder afterwards.
"""

import argparse
import json
import lzma
import random
from dataclasses import replace
from pathlib import Path

import torch

from forestep.backbones.text import TextEncoder
from forestep.checkpoints import Description, save_checkpoint, trained_weights
from forestep.config import TEXT_ENCODER, WRITER_BACKBONE
from forestep.readers.subtitles import spoken_words
from forestep.stages.steps import small_writer, tagger
from forestep.stages.steps.clauses import cut, words_of
from forestep.stages.steps.evidence import Piece
from forestep.stages.steps.segmenter import Network
from forestep.training.labelled_narration import invented_scripts, labelled_videos
from forestep.training.loop import Run
from forestep.training.segmenter import Timed, acted_out, train_matcher, train_spans, train_tagger
from forestep.training.writer import train_writer
from forestep.training.writer_examples import Warnings, unpunctuated

OURS = Path(__file__).parents[1] / "data/narration"


def videos(data, name):
    return [json.loads(line) for line in lzma.open(data / f"{name}.jsonl.xz")]


def timed(network, pieces, steps, texts):
    """With its punctuation, and without."""
    read = network.tagger.read(words_of(pieces))
    bare = [replace(piece, text=unpunctuated(piece.text) or piece.text) for piece in pieces]
    return [Timed(cut(own, *read), steps, texts) for own in (pieces, bare)]


def make_segmenter(scripts, options, run):
    torch.manual_seed(0)
    settings = tagger.Settings(backbone=options.backbone or TEXT_ENCODER)
    network = Network(encoder := TextEncoder(settings.backbone), settings)
    train_tagger(network.tagger, scripts, run, 600)
    real, chance = [], random.Random(0)
    for video in (video for video in videos(options.data, "cooking") if video["steps"]):
        pieces = [Piece(**word) for word in spoken_words([line for line in video["speech"] if line["text"].split()])]
        steps = video["steps"]
        real += timed(network, pieces, [(s["start"], s["end"]) for s in steps], [s["text"] for s in steps])
    acted = [acted_out(script, chance) for script in scripts if script.is_invented]
    invented = [timed(network, *each)[at % 4 == 0] for at, each in enumerate(acted) if each[1]]
    train_spans(network, real + invented[::3], run)
    train_matcher(network, real[::2] + real[1::8] + invented[::8], encoder, run)
    weights = {name: weight.half() for name, weight in trained_weights(network).items()}
    save_checkpoint(options.output, Description(kind="segmenter", settings=settings.model_dump()), weights)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", choices=["segmenter", "writer"])
    parser.add_argument("data", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--backbone", help="a Hugging Face name or a folder")
    parser.add_argument("--batches", type=int, default=3370, help="for the writer")
    options = parser.parse_args()
    heard = videos(options.data, "cooking-untimed") + videos(options.data, "trades-captions")
    speech = {video["id"]: [line["text"] for line in video["speech"]] for video in heard}
    scripts = invented_scripts(OURS) + labelled_videos(OURS, speech)
    run = Run(options.output, f"{options.model}-{Path(options.backbone or 'usual').name}")
    if options.model == "segmenter":
        make_segmenter(scripts, options, run)
    else:
        settings = small_writer.Settings(backbone=options.backbone or WRITER_BACKBONE)
        train_writer(
            scripts, Warnings.read(OURS), settings, options.output, run, batches=options.batches, device="auto"
        )


if __name__ == "__main__":
    main()
