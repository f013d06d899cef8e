"""recipe-lm's network: a small Llama that keeps track of which ingredients the steps have used.

What is still unused is added to each token's input, and two gates raise or lower the list's used and unused words
in the output. A step that was only seen uses each ingredient in part, by how likely its picture makes it.
"""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from pydantic import BaseModel, Field
from torch import Tensor, nn
from torch.nn import functional

from forestep.stages.forecast.prompt import PAD, SEEN, Prompt
from forestep.vision.word_evidence import ITEM_PRIOR, Cue

HEAD_WIDTH = 64
# For each layer, its keys and values: [rows, heads, tokens, head width] each.
Memory = list[tuple[Tensor, Tensor]]


class Shape(BaseModel):
    tokenizer: str
    vocabulary: int
    cues: list[Cue]
    width: int = Field(default=256, gt=0, multiple_of=HEAD_WIDTH)
    layers: int = 4
    context: int = 512


class Batch(NamedTuple):
    tokens: Tensor  # [rows, tokens]
    in_steps: Tensor  # [rows, tokens]: false in the title, the list and the padding
    listed: Tensor  # [rows, listed]: the tokens of the ingredient list
    shown: Tensor  # [rows, tokens, listed]: at a <seen>, how much likelier than ITEM_PRIOR its picture makes each
    cues: Tensor  # [rows, tokens, cues]: the same for the cues
    own_voice: Tensor  # [rows]


@dataclass(frozen=True)
class Context:
    """A prompt once read, which many samples share, and what each sample has added to it."""

    prompt: Memory
    listed: Tensor  # [1, listed]
    unused: Tensor  # [samples, 1, listed]
    own: Memory
    own_voice: bool = True

    def of(self, samples: Tensor) -> "Context":
        own = [(keys[samples], values[samples]) for keys, values in self.own]
        return Context(self.prompt, self.listed, self.unused[samples], own, self.own_voice)


class _Layer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        inner = width * 8 // 3 // 64 * 64
        self.attention_norm, self.feed_norm = nn.RMSNorm(width, 1e-6), nn.RMSNorm(width, 1e-6)
        self.query_key_value = nn.Linear(width, 3 * width, bias=False)
        self.attention_out = nn.Linear(width, width, bias=False)
        self.gate_up = nn.Linear(width, 2 * inner, bias=False)
        self.down = nn.Linear(inner, width, bias=False)

    def project(self, hidden: Tensor, turns: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Queries, keys and values, [rows, heads, tokens, head width]. `turns` are the rotary positions."""
        parts = self.query_key_value(self.attention_norm(hidden)).unflatten(-1, (3, -1, HEAD_WIDTH))
        both, value = parts.split([2, 1], 2)
        pairs = torch.view_as_complex(both.float().unflatten(-1, (-1, 2)))
        query, key = torch.view_as_real(pairs * turns[:, None, None]).flatten(-2).to(parts.dtype).unbind(2)
        return query.transpose(1, 2), key.transpose(1, 2), value.squeeze(2).transpose(1, 2)

    def finish(self, hidden: Tensor, attended: Tensor) -> Tensor:
        hidden = hidden + self.attention_out(attended.transpose(1, 2).flatten(2))
        gate, up = self.gate_up(self.feed_norm(hidden)).chunk(2, -1)
        return hidden + self.down(functional.silu(gate) * up)


class _HalfLinear(nn.Module):
    """Weights in float16, as they are stored. A few rows at a time are bound by memory, so it is twice as quick."""

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self._packed = torch.ops.quantized.linear_prepack_fp16(weight.detach(), None)

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.ops.quantized.linear_dynamic_fp16(inputs, self._packed)


class LanguageModel(nn.Module):
    turns: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape, width = shape, shape.width
        self.embedding = nn.Embedding(shape.vocabulary, width)
        self.layers = nn.ModuleList(_Layer(width) for _ in range(shape.layers))
        self.norm = nn.RMSNorm(width, 1e-6)
        for weight in self.parameters():
            if weight.ndim == 2:
                nn.init.normal_(weight, std=0.02)
        # These start at zero, where the network is a plain Llama.
        self.voice = nn.Parameter(torch.zeros(width))
        self.from_unused = nn.Parameter(torch.zeros(width, width))
        self.from_shown = nn.Parameter(torch.zeros(width, width))
        self.from_cues = nn.Parameter(torch.zeros(len(shape.cues), width))
        self.gates = nn.Parameter(torch.zeros(width, 2))
        angles = torch.outer(torch.arange(shape.context), 10_000 ** -(torch.arange(0, HEAD_WIDTH, 2) / HEAD_WIDTH))
        self.register_buffer("turns", torch.polar(torch.ones_like(angles), angles), persistent=False)
        self._output: nn.Module | None = None

    def for_decoding(self) -> "LanguageModel":
        """A quicker copy that cannot be trained, where the processor has the means."""
        if self.voice.device.type != "cpu" or torch.backends.quantized.engine not in ("x86", "fbgemm"):
            return self
        quick = copy.deepcopy(self)
        quick._output = _HalfLinear(self.embedding.weight)
        for layer in quick.layers:
            for name, part in layer.named_children():
                if isinstance(part, nn.Linear):
                    setattr(layer, name, _HalfLinear(part.weight))
        return quick

    def batch(self, prompts: Sequence[Prompt], multiple: int = 1) -> Batch:
        """Padded to a `multiple` of tokens: on a CPU, each new shape costs time and memory."""
        length = min(-(-max(len(prompt.tokens) for prompt in prompts) // multiple) * multiple, self.shape.context)
        entries = (max(len(prompt.listed) for prompt in prompts) // multiple + 1) * multiple
        tokens = torch.tensor([p.tokens + [PAD] * (length - len(p.tokens)) for p in prompts])
        listed = torch.tensor([[t for t, _ in p.listed] + [PAD] * (entries - len(p.listed)) for p in prompts])
        in_steps = (torch.arange(length) >= torch.tensor([[prompt.head] for prompt in prompts])) & (tokens != PAD)
        shown, cues = (torch.zeros(len(prompts), length, size) for size in (entries, len(self.shape.cues)))
        priors = torch.tensor([cue.prior for cue in self.shape.cues])
        for row, prompt in enumerate(prompts):
            owners = [item for _, item in prompt.listed]
            for place, word_evidence in prompt.seen_steps.items():
                shown[row, place, : len(owners)] = torch.from_numpy(word_evidence.items[owners] - ITEM_PRIOR)
                cues[row, place] = (torch.from_numpy(word_evidence.cues) - priors) / priors.sqrt()
        parts = (tokens, in_steps, listed, shown, cues, torch.tensor([prompt.own_voice for prompt in prompts]))
        return Batch(*(part.to(self.voice.device) for part in parts))

    def forward(self, batch: Batch, places: Tensor) -> Tensor:
        """The logits that follow some `places`, which count through the rows: [places, vocabulary]."""
        hidden, unused, _ = self._read(batch)
        listed = batch.listed[places // batch.tokens.shape[1]]
        return self._logits(hidden.flatten(0, 1)[places], listed, unused.flatten(0, 1)[places])

    def read(self, prompt: Prompt) -> tuple[Tensor, Context]:
        """The logits after each of the prompt's last two tokens, [2, vocabulary], and a context of one sample."""
        batch = self.batch([prompt])
        hidden, unused, memory = self._read(batch)
        read = [(keys.contiguous(), values.contiguous()) for keys, values in memory]
        context = Context(read, batch.listed, unused[:, -1:], [], prompt.own_voice)
        return self._logits(hidden[0, -2:], batch.listed, unused[0, -2:]), context

    def advance(self, tokens: Tensor, context: Context) -> tuple[Tensor, Context]:
        """One more token for each sample."""
        length, listed = context.prompt[0][0].shape[2], context.listed
        position = length + (context.own[0][0].shape[2] if context.own else 0)
        unused = context.unused * (tokens[:, None, None] != listed)
        hidden = self.embedding(tokens)[:, None] + context.own_voice * self.voice + unused @ self._left_over(listed)[0]
        grown = []
        for index, layer in enumerate(self.layers):
            assert isinstance(layer, _Layer)
            query, keys, values = layer.project(hidden, self.turns[position : position + 1])
            if context.own:
                keys, values = (
                    torch.cat([context.own[index][0], keys], 2),
                    torch.cat([context.own[index][1], values], 2),
                )
            grown.append((keys, values))
            shared_keys, shared_values = context.prompt[index]
            # Swapping samples and tokens turns all the samples' reading of the prompt into one product.
            on_prompt = (query.transpose(0, 2) @ shared_keys.mT).transpose(0, 2)
            weights = (torch.cat([on_prompt, query @ keys.mT], -1) * HEAD_WIDTH**-0.5).softmax(-1)
            from_prompt = (weights[..., :length].transpose(0, 2) @ shared_values).transpose(0, 2)
            hidden = layer.finish(hidden, from_prompt + weights[..., length:] @ values)
        return self._logits(hidden[:, 0], listed, unused[:, 0]), replace(context, unused=unused, own=grown)

    def _read(self, batch: Batch) -> tuple[Tensor, Tensor, Memory]:
        named = (batch.tokens[..., None] == batch.listed[:, None]) & batch.in_steps[..., None]
        used = named + (batch.tokens == SEEN)[..., None] * ITEM_PRIOR + batch.shown
        unused = (1 - used).cumprod(1) * (batch.listed != PAD)[:, None]
        hidden = self.embedding(batch.tokens) + batch.own_voice[:, None, None] * self.voice
        hidden = hidden + (unused * batch.in_steps[..., None]) @ self._left_over(batch.listed)
        hidden = hidden + batch.shown @ (self.embedding(batch.listed) @ self.from_shown) / 2
        hidden = hidden + batch.cues @ self.from_cues / 4
        memory, causal = [], hidden.new_full((hidden.shape[1],) * 2, -torch.inf).triu(1)
        for layer in self.layers:
            assert isinstance(layer, _Layer)
            query, key, value = layer.project(hidden, self.turns[: hidden.shape[1]])
            memory.append((key, value))
            # Written out, because on a CPU PyTorch's fused attention is slower to train at these lengths.
            hidden = layer.finish(hidden, (query * HEAD_WIDTH**-0.5 @ key.mT).add_(causal).softmax(-1) @ value)
        return hidden, unused, memory

    def _left_over(self, listed: Tensor) -> Tensor:
        """What each token of the list adds to the input while it is unused."""
        return self.embedding(listed) @ self.from_unused / 16

    def _logits(self, hidden: Tensor, listed: Tensor, unused: Tensor) -> Tensor:
        hidden = self.norm(hidden)
        if_unused, if_used = (hidden @ self.gates / 4).chunk(2, -1)
        logits = self._output(hidden) if self._output else functional.linear(hidden, self.embedding.weight)
        lift = (if_unused * unused + if_used * (1 - unused)) * (listed != PAD)
        return logits.scatter_add_(1, listed.expand_as(lift), lift.to(logits.dtype))
