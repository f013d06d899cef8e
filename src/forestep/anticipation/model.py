"""recipe-lm's network, a small Llama, arranged so that many samples read one copy of the prompt's keys and values."""

import json
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

# For each layer, its keys and values: [rows, heads, tokens, head width] each.
Memory = list[tuple[Tensor, Tensor]]


@dataclass(frozen=True)
class _Layer:
    attention_norm: Tensor
    query_key_value: Tensor
    attention_out: Tensor
    feed_norm: Tensor
    gate_up: Tensor
    down: Tensor


class LanguageModel:
    def __init__(self, folder: Path, device: torch.device) -> None:
        """`folder` is in transformers' layout for a Llama with tied embeddings."""
        config = json.loads((folder / "config.json").read_bytes())
        stored = {
            name: value.to(device, torch.float32) for name, value in load_file(folder / "model.safetensors").items()
        }
        self.device, self.context = device, int(config["max_position_embeddings"])
        self._heads, self._epsilon = config["num_attention_heads"], config["rms_norm_eps"]
        self._embedding, self._norm = stored["model.embed_tokens.weight"], stored["model.norm.weight"]

        def joined(layer: int, *names: str) -> Tensor:
            return torch.cat([stored[f"model.layers.{layer}.{name}.weight"] for name in names])

        self._layers = [
            _Layer(
                joined(layer, "input_layernorm"),
                joined(layer, "self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
                joined(layer, "self_attn.o_proj"),
                joined(layer, "post_attention_layernorm"),
                joined(layer, "mlp.gate_proj", "mlp.up_proj"),
                joined(layer, "mlp.down_proj"),
            )
            for layer in range(config["num_hidden_layers"])
        ]
        rates = config["rope_parameters"]["rope_theta"] ** -(
            torch.arange(0, config["head_dim"], 2) / config["head_dim"]
        )
        angles = torch.outer(torch.arange(self.context).float(), rates).to(device)
        self._cosines, self._sines = angles.cos(), angles.sin()

    def read(self, tokens: list[int]) -> tuple[Tensor, Memory]:
        """The logits after each of the prompt's last two tokens, [2, vocabulary], and its memory, of one row."""
        hidden, memory = self._embedding[tokens][None], []
        for layer in self._layers:
            query, key, value = self._project(layer, hidden, 0)
            memory.append((key, value))
            hidden = self._finish(
                layer, hidden, functional.scaled_dot_product_attention(query, key, value, is_causal=True)
            )
        return self._logits(hidden[0, -2:]), memory

    def advance(self, tokens: Tensor, prompt: Memory, own: Memory) -> tuple[Tensor, Memory]:
        """One more token for each row, after the shared prompt and the row's `own` memory (empty at first)."""
        length = prompt[0][0].shape[2]
        hidden, grown = self._embedding[tokens][:, None], []
        for index, (layer, (shared_keys, shared_values)) in enumerate(zip(self._layers, prompt, strict=True)):
            query, keys, values = self._project(layer, hidden, length + (own[0][0].shape[2] if own else 0))
            if own:
                keys, values = torch.cat([own[index][0], keys], 2), torch.cat([own[index][1], values], 2)
            grown.append((keys, values))
            # Swapping rows and tokens turns all the rows' reading of the prompt into one product.
            on_prompt = (query.transpose(0, 2) @ shared_keys.mT).transpose(0, 2)
            weights = (torch.cat([on_prompt, query @ keys.mT], -1) * query.shape[-1] ** -0.5).softmax(-1)
            from_prompt = (weights[..., :length].transpose(0, 2) @ shared_values).transpose(0, 2)
            hidden = self._finish(layer, hidden, from_prompt + weights[..., length:] @ values)
        return self._logits(hidden[:, 0]), grown

    def _project(self, layer: _Layer, hidden: Tensor, position: int) -> tuple[Tensor, Tensor, Tensor]:
        projected = functional.linear(self._normalise(hidden, layer.attention_norm), layer.query_key_value)
        parts = projected.unflatten(-1, (3, self._heads, -1)).permute(2, 0, 3, 1, 4)
        cosine, sine = (table[position : position + hidden.shape[1]] for table in (self._cosines, self._sines))
        left, right = parts[:2].chunk(2, -1)
        query, key = torch.cat([left * cosine - right * sine, right * cosine + left * sine], -1)
        return query, key, parts[2]

    def _finish(self, layer: _Layer, hidden: Tensor, attended: Tensor) -> Tensor:
        hidden = hidden + functional.linear(attended.transpose(1, 2).flatten(2), layer.attention_out)
        gate, up = functional.linear(self._normalise(hidden, layer.feed_norm), layer.gate_up).chunk(2, -1)
        return hidden + functional.linear(functional.silu(gate) * up, layer.down)

    def _normalise(self, hidden: Tensor, weight: Tensor) -> Tensor:
        return functional.rms_norm(hidden, weight.shape, weight, self._epsilon)

    def _logits(self, hidden: Tensor) -> Tensor:
        return functional.linear(self._normalise(hidden, self._norm), self._embedding)
