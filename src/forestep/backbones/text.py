"""The text backbone: frozen, with low-rank adapters that only the parser switches on."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from forestep.backbones import hub
from forestep.backbones.inference.bert import Bert, is_plain_bert
from forestep.backbones.inference.weights import Weights
from forestep.config import TEXT_ENCODER
from forestep.progress import pulse

MAX_PIECES_A_WORD = 5


class _AnyEncoder:
    """A backbone of another design than BERT's, run by transformers."""

    def __init__(self, weights: Weights, device: torch.device) -> None:
        from transformers import AutoModel

        self._model = hub.load(AutoModel, weights.name).to(device).eval().requires_grad_(False)
        layers = getattr(self._model, "encoder", self._model).modules()
        self.linear_layers = [layer for layer in layers if isinstance(layer, nn.Linear)]

    def __call__(self, ids: Tensor, mask: Tensor) -> Tensor:
        return self._model(input_ids=ids, attention_mask=mask).last_hidden_state


class TextEncoder:
    """A sentence-embedding model, for phrases as a whole."""

    def __init__(self, name: str = TEXT_ENCODER, device: str = "cpu") -> None:
        self.name = name
        self.device = hub.choose_device(device)
        self._known: dict[str, Tensor] = {}

    def load(self) -> None:
        _ = self.model, self._tokenizer

    @cached_property
    def _weights(self) -> Weights:
        return Weights(self.name)

    @cached_property
    def model(self) -> Bert | _AnyEncoder:
        return (Bert if is_plain_bert(self._weights.settings) else _AnyEncoder)(self._weights, self.device)

    @property
    def width(self) -> int:
        return self._weights.settings.get("hidden_size") or self._weights.settings["dim"]

    @cached_property
    def _tokenizer(self) -> Any:
        tokenizer = hub.load_tokenizer(self.name)
        tokenizer.no_padding()
        tokenizer.enable_truncation(min(512, self._weights.settings["max_position_embeddings"]))
        return tokenizer

    def vocabulary(self) -> list[str]:
        return list(self._tokenizer.get_vocab())

    def pieces(self, sentences: Sequence[Sequence[str]]) -> tuple[Tensor, Tensor, Tensor]:
        """Token ids and their mask, [b, t], and the weights that average tokens into words, [b, words, t]."""
        rows = []
        for encoding in self._tokenizer.encode_batch([list(words) for words in sentences], is_pretokenized=True):
            owners = encoding.word_ids
            rows.append(
                [
                    (token, owner)
                    for at, (token, owner) in enumerate(zip(encoding.ids, owners, strict=True))
                    if owner is None or at < MAX_PIECES_A_WORD or owners[at - MAX_PIECES_A_WORD] != owner
                ]
            )
        ids = nn.utils.rnn.pad_sequence([torch.tensor([token for token, _ in row]) for row in rows], True)
        owner_of = [torch.tensor([-1 if owner is None else owner for _, owner in row]) for row in rows]
        owned = nn.utils.rnn.pad_sequence(owner_of, True, -2)
        members = (owned[:, None] == torch.arange(max(map(len, sentences)))[:, None]).float()
        pooling = members / members.sum(-1, keepdim=True).clamp(min=1)
        return ids.to(self.device), (owned > -2).to(self.device), pooling.to(self.device)

    @torch.no_grad()
    def phrases(self, texts: Sequence[str]) -> Tensor:
        """Unit vectors, [len(texts), width], on the CPU."""
        if len(self._known) > 50_000:
            self._known.clear()
        found = {text: self._known[text] for text in texts if text in self._known}
        missing = sorted(set(texts) - set(found), key=lambda text: (len(text), text))
        for start in range(0, len(missing), 48):
            pulse()
            batch = missing[start : start + 48]
            ids, mask, _ = self.pieces([text.split()[:48] or ["it"] for text in batch])
            hidden = self.model(ids, mask)
            vectors = functional.normalize((hidden * mask[..., None]).sum(1), dim=-1).cpu()
            found.update(zip(batch, vectors, strict=True))
        self._known.update(found)
        return torch.stack([found[text] for text in texts]) if texts else torch.zeros(0, self.width)


class Adapted(nn.Module):
    """The same backbone with a low-rank correction to each linear layer (LoRA, Hu et al. 2021), word by word."""

    def __init__(self, encoder: TextEncoder, rank: int) -> None:
        super().__init__()
        self._encoder = encoder
        self._layers = encoder.model.linear_layers
        self.down = nn.ModuleList(nn.Linear(layer.in_features, rank, bias=False) for layer in self._layers)
        self.up = nn.ParameterList(torch.zeros(layer.out_features, rank) for layer in self._layers)

    def whole_words(self) -> list[str]:
        """The ordinary words that the backbone knows as one piece."""
        return [word for word in self._encoder.vocabulary() if word.isascii() and word.isalpha() and len(word) > 3]

    def forward(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        """[b, words, width]."""
        ids, mask, pooling = self._encoder.pieces(sentences)
        hooks = [
            layer.register_forward_hook(lambda _, given, made, down=down, up=up: made + down(given[0]) @ up.T)
            for layer, down, up in zip(self._layers, self.down, self.up, strict=True)
        ]
        try:
            return pooling @ self._encoder.model(ids, mask)
        finally:
            for hook in hooks:
                hook.remove()
