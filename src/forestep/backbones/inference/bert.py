"""BERT, as MiniLM has it. Its linear layers are modules, in the order that trained adapters count on."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from forestep.backbones.inference.tower import normed
from forestep.backbones.inference.weights import Weights

_LINEAR = (
    "attention.self.query",
    "attention.self.key",
    "attention.self.value",
    "attention.output.dense",
    "intermediate.dense",
    "output.dense",
)


def is_plain_bert(settings: Mapping[str, Any]) -> bool:
    return settings.get("architectures") == ["BertModel"] and settings.get("hidden_act") == "gelu"


class Bert:
    def __init__(self, weights: Weights, device: torch.device) -> None:
        self._settings = weights.settings
        self._embeddings = {name: tensor.to(device) for name, tensor in weights.under("embeddings.").items()}
        self._layers = [
            {name: tensor.to(device) for name, tensor in weights.under(f"encoder.layer.{number}.").items()}
            for number in range(self._settings["num_hidden_layers"])
        ]
        self.linear_layers = [_frozen(layer, name) for layer in self._layers for name in _LINEAR]

    def __call__(self, ids: Tensor, mask: Tensor) -> Tensor:
        embeddings, epsilon = self._embeddings, self._settings["layer_norm_eps"]
        hidden = embeddings["word_embeddings.weight"][ids] + embeddings["token_type_embeddings.weight"][0]
        hidden = hidden + embeddings["position_embeddings.weight"][: ids.shape[1]]
        hidden = normed(hidden, embeddings, "LayerNorm", epsilon)
        for number, layer in enumerate(self._layers):
            *projections, merge, widen, narrow = self.linear_layers[number * len(_LINEAR) :][: len(_LINEAR)]
            heads = (self._settings["num_attention_heads"], -1)
            query, key, value = (project(hidden).unflatten(-1, heads).transpose(1, 2) for project in projections)
            attended = functional.scaled_dot_product_attention(query, key, value, mask[:, None, None])
            hidden = hidden + merge(attended.transpose(1, 2).flatten(2))
            hidden = normed(hidden, layer, "attention.output.LayerNorm", epsilon)
            hidden = normed(hidden + narrow(functional.gelu(widen(hidden))), layer, "output.LayerNorm", epsilon)
        return hidden


def _frozen(weights: Mapping[str, Tensor], name: str) -> nn.Linear:
    outputs, inputs = weights[f"{name}.weight"].shape
    layer = nn.Linear(inputs, outputs, device="meta")
    layer.weight, layer.bias = (nn.Parameter(weights[f"{name}.{kind}"], False) for kind in ("weight", "bias"))
    return layer
