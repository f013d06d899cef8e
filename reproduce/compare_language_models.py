"""Would a pretrained model forecast better than ours? Bits a character, on the steps of whole recipes.

scripts/reproduce compare_language_models TASTY_TRAIN TASTY_DEV
"""

import random
import sys
from math import log
from pathlib import Path

import torch
from torch.nn import functional
from transformers import AutoModelForCausalLM, AutoTokenizer

from forestep.models import Models
from forestep.readers.datasets import read_dataset
from forestep.stages.forecast.prompt import Prompter
from forestep.training.loop import Run, Schedule, fit

PRETRAINED = "HuggingFaceTB/SmolLM2-135M-Instruct"
TESTED, TAUGHT, RANK = 30, 160, 16


def names(recipe):
    return sorted(set(recipe.model_extra["ingredient_names"]))


def written(recipe):
    return f"Ingredients: {', '.join(names(recipe))}\nSteps:\n", "".join(f"{step.text}\n" for step in recipe.steps)


def our_loss(model, recipe):
    prompt = Prompter(model.shape.tokenizer).prompt(None, names(recipe), [step.text for step in recipe.steps], 512)
    logits = model(model.batch([prompt]), torch.arange(prompt.head, len(prompt.tokens) - 1))
    return functional.cross_entropy(logits, torch.tensor(prompt.tokens[prompt.head + 1 :]), reduction="sum")


def their_loss(recipe, example=None):
    head, steps = written(recipe)
    given, own = (tokenizer(text).input_ids for text in ("".join(written(example) if example else "") + head, steps))
    logits = pretrained(torch.tensor([given + own[:-1]]), logits_to_keep=len(own)).logits[0]
    return functional.cross_entropy(logits.float(), torch.tensor(own), reduction="sum")


def nearest(recipe):
    own = set(names(recipe))
    return max(train, key=lambda other: len(own.intersection(names(other))) / len(own.union(names(other))))


def with_adapter():
    weights = torch.nn.ParameterList()
    for layer in (layer for layer in pretrained.model.modules() if isinstance(layer, torch.nn.Linear)):
        weights += [
            torch.randn(layer.in_features, RANK) / layer.in_features**0.5,
            torch.zeros(RANK, layer.out_features),
        ]
        layer.register_forward_hook(
            lambda _, given, made, own=list(weights)[-2:]: made + given[0] @ own[0].bfloat16() @ own[1].bfloat16()
        )
    return weights


@torch.no_grad()
def report(name, loss):
    print(name, round(float(sum(map(loss, dev))) / log(2) / sum(len(written(own)[1]) for own in dev), 3), flush=True)


if __name__ == "__main__":
    train, dev = ([r for r in read_dataset([Path(path)]) if len("".join(written(r))) < 1300] for path in sys.argv[1:])
    dev, ours = dev[:TESTED], Models().forecaster.networks.language
    report("ours", lambda recipe: our_loss(ours, recipe))
    tokenizer = AutoTokenizer.from_pretrained(PRETRAINED)
    pretrained = AutoModelForCausalLM.from_pretrained(PRETRAINED, dtype=torch.bfloat16).requires_grad_(False)
    report("pretrained", their_loss)
    report("after the nearest recipe", lambda recipe: their_loss(recipe, nearest(recipe)))
    taught = random.Random(0).sample(train, TAUGHT)
    fit("adapter", with_adapter(), lambda _: taught, their_loss, Schedule(1, learning_rate=2e-3), Run())
    report("with an adapter", their_loss)
    report("with both", lambda recipe: their_loss(recipe, nearest(recipe)))
