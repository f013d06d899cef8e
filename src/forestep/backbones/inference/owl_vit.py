"""OWL-ViT (Minderer et al. 2022), in two halves that run apart."""

import math
from collections.abc import Sequence

import torch
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers
from torch import Tensor
from torch.nn import functional

from forestep.backbones.inference.arithmetic import Arithmetic
from forestep.backbones.inference.tower import Tower, dense, normed
from forestep.backbones.inference.weights import Weights
from forestep.errors import ModelError, one_line

# A saved model may leave out the settings that have these values.
_COMMON = {"num_hidden_layers": 12, "layer_norm_eps": 1e-5, "hidden_act": "quick_gelu"}
_LONGEST_PHRASE = 16


class ImageTower:
    def __init__(self, weights: Weights, arithmetic: Arithmetic) -> None:
        settings = _COMMON | {"num_attention_heads": 12} | weights.settings.get("vision_config", {})
        self._arithmetic, self._epsilon = arithmetic, settings["layer_norm_eps"]
        self._tower = Tower(weights, "owlvit.vision_model", settings, arithmetic)
        inside = [f"owlvit.vision_model.{part}" for part in ("embeddings", "pre_layernorm", "post_layernorm")]
        self._weights = {
            f"{prefix.rpartition('.')[2]}.{name}": tensor.to(arithmetic.device)
            for prefix in (*inside, "layer_norm", "class_head", "box_head")
            for name, tensor in weights.under(f"{prefix}.").items()
        }
        self._kernel = arithmetic.cast(self._weights.pop("embeddings.patch_embedding.weight"))

    def __call__(self, pixels: Tensor) -> dict[str, Tensor]:
        """For [pictures, 3, height, width], each square's box, features, and the shift and scale of its logits."""
        weights, side = self._weights, self._kernel.shape[-1]
        patches = functional.conv2d(self._arithmetic.cast(pixels), self._kernel, stride=side).float()
        rows, columns = patches.shape[-2:]
        summary = weights["embeddings.class_embedding"].expand(len(pixels), 1, -1)
        hidden = torch.cat([summary, patches.flatten(2).mT], 1) + self._places(rows, columns)
        hidden = self._tower(normed(hidden, weights, "pre_layernorm", self._epsilon))
        hidden = normed(hidden, weights, "post_layernorm", self._epsilon)
        tokens = normed(hidden[:, 1:] * hidden[:, :1], weights, "layer_norm", self._epsilon)
        offsets = tokens
        for name in ("dense0", "dense1"):
            offsets = functional.gelu(dense(offsets, weights, f"box_head.{name}"))
        offsets = dense(offsets, weights, "box_head.dense2") + _own_patches(rows, columns).to(tokens.device)
        centre, size = offsets.sigmoid().chunk(2, -1)
        return {
            "boxes": torch.cat([centre - size / 2, centre + size / 2], -1).clamp(0, 1),
            "features": functional.normalize(dense(tokens, weights, "class_head.dense0"), dim=-1).half(),
            "shift": dense(tokens, weights, "class_head.logit_shift")[..., 0],
            "scale": functional.elu(dense(tokens, weights, "class_head.logit_scale")[..., 0]) + 1,
        }

    def _places(self, rows: int, columns: int) -> Tensor:
        """The square grid of position vectors that it was trained with, stretched to this picture's shape."""
        first, grid = self._weights["embeddings.position_embedding.weight"].tensor_split([1])
        square = grid.T.unflatten(1, (math.isqrt(len(grid)), -1))[None]
        return torch.cat([first, functional.interpolate(square, (rows, columns), mode="bicubic")[0].flatten(1).T])


def _own_patches(rows: int, columns: int) -> Tensor:
    """The logits of the box that each square gives before the network moves it."""
    y, x = torch.cartesian_prod(torch.arange(1, rows + 1) / rows, torch.arange(1, columns + 1) / columns).T
    boxes = torch.stack([x, y, torch.full_like(x, 1 / columns), torch.full_like(x, 1 / rows)], 1)
    return (boxes + 1e-4).log() - (1e-4 - boxes).log1p()


class TextTower:
    def __init__(self, weights: Weights, arithmetic: Arithmetic) -> None:
        settings = _COMMON | {"num_attention_heads": 8} | weights.settings.get("text_config", {})
        self._epsilon = settings["layer_norm_eps"]
        self._tower = Tower(weights, "owlvit.text_model", settings, arithmetic)
        self._embeddings = weights.under("owlvit.text_model.embeddings.")
        self._head = weights.under("owlvit.text_model.final_")
        self._projection = weights.under("owlvit.text_projection.")["weight"]
        self._tokenizer = _clip_tokenizer(weights)

    def __call__(self, texts: Sequence[str]) -> Tensor:
        opening, closing = (self._tokenizer.token_to_id(f"<|{edge}oftext|>") for edge in ("start", "end"))
        rows = [[opening, *self._tokenizer.encode(text).ids[: _LONGEST_PHRASE - 2], closing] for text in texts]
        tokens = torch.nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], batch_first=True)
        places = self._embeddings["position_embedding.weight"][: tokens.shape[1]]
        hidden = self._tower(self._embeddings["token_embedding.weight"][tokens] + places, is_causal=True).cpu()
        last = hidden[range(len(rows)), [len(row) - 1 for row in rows]]
        return functional.linear(normed(last, self._head, "layer_norm", self._epsilon), self._projection)


def _clip_tokenizer(weights: Weights) -> Tokenizer:
    files = [str(weights.folder / name) for name in ("vocab.json", "merges.txt")]
    try:
        tokenizer = Tokenizer(models.BPE.from_file(*files, end_of_word_suffix="</w>"))
    except Exception as error:  # tokenizers raises plain Exception
        raise ModelError(f"{weights.name}: its vocabulary cannot be loaded: {one_line(error)}") from error
    pieces = Regex(r"'(?:[stmd]|re|ve|ll)|\p{L}+|\p{N}|[^\s\p{L}\p{N}]+")
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFC(), normalizers.Lowercase()])
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Split(pieces, "removed", invert=True), pre_tokenizers.ByteLevel(False, use_regex=False)]
    )
    return tokenizer
