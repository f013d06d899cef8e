"""T5 1.1 (Raffel et al. 2020), which flan-t5 is. The caller makes its linear layers, and so can adapt them."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from forestep.backbones.inference.arithmetic import Arithmetic, Linear
from forestep.backbones.inference.weights import Weights
from forestep.errors import ModelError

START, END = 0, 1
MakeLinear = Callable[[str, Tensor], Linear]
# Each layer's matrices. Those that read the same input are joined into one.
_ATTENTION = {"qkv": [f"0.SelfAttention.{part}" for part in "qkv"], "o": ["0.SelfAttention.o"]}
_MATRICES = {
    "encoder": _ATTENTION | {"wi": ["1.DenseReluDense.wi_0", "1.DenseReluDense.wi_1"], "wo": ["1.DenseReluDense.wo"]},
    "decoder": _ATTENTION
    | {"wi": ["2.DenseReluDense.wi_0", "2.DenseReluDense.wi_1"], "wo": ["2.DenseReluDense.wo"]}
    | {f"cross_{name}": [f"1.EncDecAttention.{part}" for part in name] for name in ("q", "kv", "o")},
}


@dataclass
class _Layer:
    linear: dict[str, Linear]
    gains: list[Tensor]


@dataclass
class Decoding:
    """What the decoder attends to: the source and its own tokens so far, and for each layer their keys and values."""

    ids: Tensor
    encoded: Tensor
    source: list[Tensor]  # held once, however many beams read it
    owners: Tensor  # for each row, its source
    written: Tensor
    past: list[Tensor]

    def rows(self, kept: Tensor) -> "Decoding":
        read, owners = self.owners[kept].unique(return_inverse=True)
        source = self.source if len(read) == self.source[0].shape[1] else [each[:, read] for each in self.source]
        past = [each.index_select(1, kept) for each in self.past]
        return Decoding(self.ids[kept], self.encoded[kept], source, owners, self.written[kept], past)


# From logits, the states that gave them, and all that was read, to other logits.
Adjust = Callable[[Tensor, Tensor, Decoding], Tensor]


def _padding(ids: Tensor) -> Tensor:
    return torch.where(ids == 0, -1e9, 0.0)[:, None, None]


class T5:
    def __init__(self, weights: Weights, arithmetic: Arithmetic, make_linear: MakeLinear) -> None:
        self._settings = settings = weights.settings
        if settings.get("model_type") != "t5" or settings.get("feed_forward_proj") != "gated-gelu":
            raise ModelError(f"{weights.name}: not a model of flan-t5's design")
        self.device, self._dtype = arithmetic.device, arithmetic.dtype
        self.adjust: Adjust | None = None
        self._embedding = weights.under("shared.")["weight"].to(self.device)
        self._head = make_linear("head", weights.under("lm_head.")["weight"])
        self._layers: dict[str, list[_Layer]] = {"encoder": [], "decoder": []}
        self._last_gain, self._position_bias = {}, {}
        for stack, count in (("encoder", settings["num_layers"]), ("decoder", settings["num_decoder_layers"])):
            self._last_gain[stack] = weights.under(f"{stack}.final_layer_norm.")["weight"].to(self.device, copy=True)
            for number in range(count):
                own = weights.under(f"{stack}.block.{number}.layer.")
                linear = {
                    name: make_linear(f"{stack}_{number}_{name}", torch.cat([own[f"{part}.weight"] for part in parts]))
                    for name, parts in _MATRICES[stack].items()
                }
                gains = [own[name].to(self.device, copy=True) for name in sorted(own) if "layer_norm" in name]
                self._layers[stack].append(_Layer(linear, gains))
                if not number:
                    bias = own["0.SelfAttention.relative_attention_bias.weight"]
                    self._position_bias[stack] = bias.to(self.device, copy=True)

    def encode(self, ids: Tensor) -> Decoding:
        """`ids` are [b, t], padded with zeros."""
        places = torch.arange(ids.shape[1], device=self.device)
        bias, hidden = self._bias("encoder", places, places) + _padding(ids), self._embedding[ids]
        for layer in self._layers["encoder"]:
            query, key, value = self._heads(layer.linear["qkv"](self._norm(hidden, layer.gains[0])), 3)
            hidden = self._feed_forward(layer, hidden + layer.linear["o"](self._attend(query, key, value, bias)))
        hidden = self._norm(hidden, self._last_gain["encoder"])
        source = [self._heads(layer.linear["cross_kv"](hidden), 2).contiguous() for layer in self._layers["decoder"]]
        return Decoding(ids, hidden.float(), source, torch.arange(len(ids), device=self.device), ids[:, :0], [])

    def decode(self, ids: Tensor, state: Decoding) -> Tensor:
        """Logits after each of `ids`, which carry on from what `state` has read."""
        done, owners, sources = state.written.shape[1], state.owners, state.source[0].shape[1]
        padding = _padding(state.ids.new_zeros(sources, state.ids.shape[1]).index_copy_(0, owners, state.ids))
        # The beams of a source put their questions to it side by side, each from its own seat.
        seats = (owners[:, None] == owners).tril(-1).sum(1)
        seated = sources, int(seats.max()) + 1, ids.shape[1], -1
        places = torch.arange(done + ids.shape[1], device=self.device)
        bias, hidden, past = self._bias("decoder", places[done:], places), self._embedding[ids], []
        for number, (layer, source) in enumerate(zip(self._layers["decoder"], state.source, strict=True)):
            query, own = self._heads(layer.linear["qkv"](self._norm(hidden, layer.gains[0])), 3).split([1, 2])
            past.append(torch.cat([state.past[number], own], 3) if done else own)
            key, value = past[-1]
            hidden = hidden + layer.linear["o"](self._attend(query[0], key, value, bias))
            asked = layer.linear["cross_q"](self._norm(hidden, layer.gains[1]))
            questions = asked.new_zeros(*seated[:3], asked.shape[-1]).index_put((owners, seats), asked)
            answers = self._attend(self._heads(questions.flatten(1, 2), 1)[0], source[0], source[1], padding)
            hidden = hidden + layer.linear["cross_o"](answers.reshape(seated)[owners, seats])
            hidden = self._feed_forward(layer, hidden)
        state.past, state.written = past, torch.cat([state.written, ids], 1)
        hidden = self._norm(hidden, self._last_gain["decoder"])
        logits = self._head(hidden).float()
        return self.adjust(logits, hidden, state) if self.adjust else logits

    def _norm(self, hidden: Tensor, gain: Tensor) -> Tensor:
        """The running sum stays in 32 bits: T5's grows into the tens of thousands."""
        return functional.rms_norm(hidden, gain.shape, gain, self._settings["layer_norm_epsilon"]).to(self._dtype)

    def _heads(self, joined: Tensor, parts: int) -> Tensor:
        """[parts, b, heads, t, width]."""
        return joined.unflatten(-1, (parts, self._settings["num_heads"], -1)).permute(2, 0, 3, 1, 4).float()

    def _attend(self, query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> Tensor:
        mixed = functional.scaled_dot_product_attention(query, key, value, bias, scale=1)
        return mixed.transpose(1, 2).flatten(2).to(self._dtype)

    def _feed_forward(self, layer: _Layer, hidden: Tensor) -> Tensor:
        gate, value = layer.linear["wi"](self._norm(hidden, layer.gains[-1])).chunk(2, -1)
        return hidden + layer.linear["wo"](functional.gelu(gate) * value)

    def _bias(self, stack: str, queries: Tensor, keys: Tensor) -> Tensor:
        """By distance, in buckets that are exact when near and logarithmic when far."""
        offset, is_causal = keys[None] - queries[:, None], stack == "decoder"
        count = self._settings["relative_attention_num_buckets"] // (1 if is_causal else 2)
        exact, distance = count // 2, offset.abs()
        reach = math.log(self._settings["relative_attention_max_distance"] / exact)
        far = exact + ((distance.clamp(min=1) / exact).log() / reach * (count - exact)).long()
        bucket = torch.where(distance < exact, distance, far.clamp(max=count - 1))
        bias = self._position_bias[stack][bucket if is_causal else bucket + count * (offset > 0)].permute(2, 0, 1)
        return (bias.masked_fill(offset > 0, -1e9) if is_causal else bias)[None].contiguous()
