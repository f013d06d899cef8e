"""SigLIP (Zhai et al. 2023), in two halves that run apart."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from forestep.backbones import hub
from forestep.backbones.inference.arithmetic import Arithmetic
from forestep.backbones.inference.tower import Tower, dense, normed
from forestep.backbones.inference.weights import Weights

# A saved model may leave out the settings that have these values.
_USUAL = {"num_hidden_layers": 12, "num_attention_heads": 12, "layer_norm_eps": 1e-6, "hidden_act": "gelu_pytorch_tanh"}


class ImageTower:
    def __init__(self, weights: Weights, arithmetic: Arithmetic) -> None:
        self._settings, self._arithmetic = _USUAL | weights.settings.get("vision_config", {}), arithmetic
        self._tower = Tower(weights, "vision_model", self._settings, arithmetic)
        self._weights = {
            f"{part}.{name}": tensor.to(arithmetic.device)
            for part in ("embeddings", "post_layernorm", "head")
            for name, tensor in weights.under(f"vision_model.{part}.").items()
        }

    def __call__(self, pixels: Tensor) -> Tensor:
        weights, epsilon = self._weights, self._settings["layer_norm_eps"]
        kernel, bias = (weights[f"embeddings.patch_embedding.{kind}"] for kind in ("weight", "bias"))
        patches = functional.conv2d(pixels.to(kernel.device), kernel, bias, stride=kernel.shape[-1])
        hidden = self._tower(patches.flatten(2).mT + weights["embeddings.position_embedding.weight"])
        pooled = self._pool(normed(hidden, weights, "post_layernorm", epsilon))
        wide = dense(normed(pooled, weights, "head.layernorm", epsilon), weights, "head.mlp.fc1")
        return pooled + dense(functional.gelu(wide, approximate="tanh"), weights, "head.mlp.fc2")

    def _pool(self, hidden: Tensor) -> Tensor:
        """Attention from one learnt query. With only one, it is cheaper to project the query than every token."""
        weights, heads = self._weights, self._settings["num_attention_heads"]
        to_query, to_key, to_value = weights["head.attention.in_proj_weight"].unflatten(0, (3, heads, -1))
        query_bias, _, value_bias = weights["head.attention.in_proj_bias"].unflatten(0, (3, heads, -1))
        query = (to_query @ weights["head.probe"].flatten() + query_bias) * to_key.shape[1] ** -0.5
        attention = (hidden @ torch.einsum("hk,hkw->wh", query, to_key)).softmax(1)
        values = torch.einsum("bhw,hkw->bhk", attention.mT @ hidden, to_value) + value_bias
        return dense(values.flatten(1), weights, "head.attention.out_proj")


class TextTower:
    def __init__(self, weights: Weights, arithmetic: Arithmetic) -> None:
        self._settings = _USUAL | weights.settings.get("text_config", {})
        self._tower = Tower(weights, "text_model", self._settings, arithmetic)
        self._embeddings = weights.under("text_model.embeddings.")
        self._norm, self._head = weights.under("text_model.final_"), weights.under("text_model.head.")
        self._tokenizer = hub.load_tokenizer(weights.name)
        # It was trained on texts padded to full length with the end mark, and reads its answer at the last place.
        length = len(self._embeddings["position_embedding.weight"])
        self._tokenizer.enable_truncation(length)
        self._tokenizer.enable_padding(length=length, pad_id=self._tokenizer.token_to_id("</s>"))

    def __call__(self, texts: Sequence[str]) -> Tensor:
        tokens = torch.tensor([self._tokenizer.encode(text).ids for text in texts])
        words = self._embeddings["token_embedding.weight"][tokens]
        last = self._tower(words + self._embeddings["position_embedding.weight"])[:, -1].cpu()
        last = normed(last, self._norm, "layer_norm", self._settings["layer_norm_eps"])
        return functional.linear(last, self._head["weight"], self._head["bias"])
