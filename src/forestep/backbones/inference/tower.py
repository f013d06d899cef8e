"""The stack of transformer layers that OWL-ViT and SigLIP use, both for pictures and for words."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from forestep.backbones.inference.arithmetic import Arithmetic
from forestep.backbones.inference.weights import Weights

# x * sigmoid(1.702 * x), which OWL-ViT has for GELU, is SiLU with this factor moved into the weights around it.
_QUICK = 1.702


def normed(hidden: Tensor, weights: Mapping[str, Tensor], name: str, epsilon: float) -> Tensor:
    return functional.layer_norm(hidden, hidden.shape[-1:], weights[f"{name}.weight"], weights[f"{name}.bias"], epsilon)


def dense(hidden: Tensor, weights: Mapping[str, Tensor], name: str) -> Tensor:
    return functional.linear(hidden, weights[f"{name}.weight"], weights.get(f"{name}.bias"))


class Tower:
    def __init__(self, weights: Weights, prefix: str, settings: Mapping[str, Any], arithmetic: Arithmetic) -> None:
        self._arithmetic = arithmetic
        self._layers = [
            _Layer(weights.under(f"{prefix}.encoder.layers.{number}."), settings, arithmetic)
            for number in range(settings["num_hidden_layers"])
        ]

    def __call__(self, hidden: Tensor, *, is_causal: bool = False) -> Tensor:
        """[rows, tokens, width], in and out. The running sum stays in float32, where errors would otherwise grow."""
        hidden = hidden.to(self._arithmetic.device, torch.float32, copy=True)
        for layer in self._layers:
            hidden += layer.attend(hidden, is_causal)
            hidden += layer.feed(hidden)
        return hidden


class _Layer:
    def __init__(self, weights: dict[str, Tensor], settings: Mapping[str, Any], arithmetic: Arithmetic) -> None:
        self._arithmetic, self._heads = arithmetic, settings["num_attention_heads"]
        self._epsilon, self._activation = settings["layer_norm_eps"], settings["hidden_act"]
        factor = _QUICK if self._activation == "quick_gelu" else 1
        weight, bias = (
            torch.cat([weights[f"self_attn.{part}_proj.{kind}"] for part in "qkv"]) for kind in ("weight", "bias")
        )
        self._norms: dict[str, Tensor] = {}
        self._project = arithmetic.linear(self._balanced(weights, "layer_norm1", weight), bias)
        self._merge = arithmetic.linear(weights["self_attn.out_proj.weight"], weights["self_attn.out_proj.bias"])
        widen = self._balanced(weights, "layer_norm2", weights["mlp.fc1.weight"], factor)
        self._widen = arithmetic.linear(widen, weights["mlp.fc1.bias"] * factor)
        self._narrow = arithmetic.linear(weights["mlp.fc2.weight"] / factor, weights["mlp.fc2.bias"])

    def _balanced(self, weights: dict[str, Tensor], norm: str, weight: Tensor, factor: float = 1) -> Tensor:
        """Moves part of a norm's gains into the weights after it, so that both round well (Xiao et al. 2023)."""
        gain, shift = weights[f"{norm}.weight"], weights[f"{norm}.bias"]
        share = (gain.abs() + shift.abs()).clamp(min=1e-3).sqrt()
        self._norms[f"{norm}.weight"] = (gain / share).to(self._arithmetic.device)
        self._norms[f"{norm}.bias"] = (shift / share).to(self._arithmetic.device)
        return weight * (share * factor)

    def attend(self, hidden: Tensor, is_causal: bool) -> Tensor:
        inputs = self._arithmetic.cast(normed(hidden, self._norms, "layer_norm1", self._epsilon))
        query, key, value = self._project(inputs).unflatten(-1, (3, self._heads, -1)).permute(2, 0, 3, 1, 4)
        if query.is_cpu and query.dtype == torch.bfloat16 and not is_causal:
            # Written out, because on a CPU PyTorch's fused attention is the slower in bfloat16.
            attended = (query * query.shape[-1] ** -0.5 @ key.mT).softmax(-1) @ value
        else:
            attended = functional.scaled_dot_product_attention(query, key, value, is_causal=is_causal)
        return self._merge(attended.transpose(1, 2).flatten(2))

    def feed(self, hidden: Tensor) -> Tensor:
        wide = self._widen(self._arithmetic.cast(normed(hidden, self._norms, "layer_norm2", self._epsilon)))
        if self._activation == "quick_gelu":
            return self._narrow(functional.silu(wide, inplace=True))
        # In bfloat16 or 8 bits the exact curve cannot be told from its approximation, and is four times as quick.
        is_rough = wide.dtype == torch.bfloat16 or self._arithmetic.is_integer
        is_approximate = self._activation == "gelu_pytorch_tanh" and not is_rough
        return self._narrow(functional.gelu(wide, approximate="tanh" if is_approximate else "none"))
