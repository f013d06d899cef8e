"""Turn a recipe language model in transformers' Llama layout into a checkpoint that `--from` can continue.

scripts/reproduce convert_llama LLAMA_DIR OUTPUT_DIR DATA...     # the cues are DATA's commonest words
"""

import json
import sys
from pathlib import Path

import torch
from safetensors.torch import load_file

from forestep.checkpoints import Description, save_checkpoint, trained_weights
from forestep.readers.datasets import read_dataset
from forestep.stages.forecast.model import HEAD_WIDTH, LanguageModel, Shape
from forestep.text.words import sentences
from forestep.training.language_model import common_cues


def paired(matrix):
    """Llama rotates each head's first half against its second. Here the two numbers of a pair are neighbours."""
    return matrix.unflatten(0, (-1, 2, HEAD_WIDTH // 2)).transpose(1, 2).flatten(0, 2)


def convert(folder, output, data):
    config = json.loads((folder / "config.json").read_bytes())
    stored = {name[6:-7]: value.float() for name, value in load_file(folder / "model.safetensors").items()}
    shape = Shape(
        tokenizer=json.dumps(json.loads((folder / "tokenizer.json").read_bytes())),
        vocabulary=config["vocab_size"],
        cues=common_cues([text for d in read_dataset(data) for step in d.steps for text in sentences(step.text)]),
        width=config["hidden_size"],
        layers=config["num_hidden_layers"],
    )
    weights = trained_weights(LanguageModel(shape))
    weights |= {"embedding.weight": stored["embed_tokens"], "norm.weight": stored["norm"]}
    for layer in (f"layers.{number}" for number in range(shape.layers)):
        query, key, value, out = (stored[f"{layer}.self_attn.{name}_proj"] for name in "qkvo")
        gate, up, down = (stored[f"{layer}.mlp.{name}_proj"] for name in ("gate", "up", "down"))
        weights |= {
            f"{layer}.attention_norm.weight": stored[f"{layer}.input_layernorm"],
            f"{layer}.query_key_value.weight": torch.cat([paired(query), paired(key), value]),
            f"{layer}.attention_out.weight": out,
            f"{layer}.feed_norm.weight": stored[f"{layer}.post_attention_layernorm"],
            f"{layer}.gate_up.weight": torch.cat([gate, up]),
            f"{layer}.down.weight": down,
        }
    weights = {f"language.{name}": weight for name, weight in weights.items()}
    save_checkpoint(output, Description(kind="forecaster", settings={"shape": shape.model_dump()}), weights)


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    convert(Path(sys.argv[1]), Path(sys.argv[2]), [Path(name) for name in sys.argv[3:]])
