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
            for part in ("embeddings", "post_layernorm")
            for name, tensor in weights.under(f"vision_model.{part}.").items()
        }

    def __call__(self, pixels: Tensor) -> Tensor:
        """The state of each patch: [pictures, patches, width]."""
        weights = self._weights
        kernel, bias = (weights[f"embeddings.patch_embedding.{kind}"] for kind in ("weight", "bias"))
        patches = functional.conv2d(pixels.to(kernel.device), kernel, bias, stride=kernel.shape[-1])
        hidden = self._tower(patches.flatten(2).mT + weights["embeddings.position_embedding.weight"])
        return normed(hidden, weights, "post_layernorm", self._settings["layer_norm_eps"])


class Pooling:
    """Attention from one learnt query, which makes one vector of a picture's patches, or of some of them."""

    def __init__(self, weights: Weights) -> None:
        self._settings = _USUAL | weights.settings.get("vision_config", {})
        self._weights = weights.under("vision_model.head.")

    def __call__(self, patches: Tensor, shares: Tensor) -> Tensor:
        """[patches, width], and how much of each patch counts in each of n vectors, [n, patches]."""
        weights, heads = self._weights, self._settings["num_attention_heads"]
        to_query, to_key, to_value = weights["attention.in_proj_weight"].unflatten(0, (3, heads, -1))
        query_bias, _, value_bias = weights["attention.in_proj_bias"].unflatten(0, (3, heads, -1))
        # With only one query, it is cheaper to project it than every patch.
        query = (to_query @ weights["probe"].flatten() + query_bias) * to_key.shape[1] ** -0.5
        logits = torch.einsum("hk,hkw->hw", query, to_key) @ patches.T
        attention = (logits + shares.clamp(min=1e-30).log()[:, None]).softmax(-1)
        values = torch.einsum("nhw,hkw->nhk", attention @ patches, to_value) + value_bias
        pooled = dense(values.flatten(1), weights, "attention.out_proj")
        wide = dense(normed(pooled, weights, "layernorm", self._settings["layer_norm_eps"]), weights, "mlp.fc1")
        return pooled + dense(functional.gelu(wide, approximate="tanh"), weights, "mlp.fc2")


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
