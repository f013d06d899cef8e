"""OWLv2 and Grounding DINO, run by transformers, with their answers in the form that OWL-ViT gives."""

from collections.abc import Sequence

import torch
from PIL import Image, ImageOps
from torch import Tensor
from torch.nn import functional

from forestep.backbones import hub
from forestep.backbones.pixels import normalised
from forestep.cache import Features
from forestep.errors import ModelError

PROMPT = "a photo of "
_AXES = 4096
_UNASKED = -8.0  # the logit of a phrase that was not in the prompt


class _Stock:
    def __init__(self, name: str, device: torch.device) -> None:
        from transformers import AutoModelForZeroShotObjectDetection, AutoTokenizer

        self._name, self._device = name, device
        self._model = hub.load(AutoModelForZeroShotObjectDetection, name).to(device).eval()
        self._tokenizer = hub.load(AutoTokenizer, name)
        preparation = hub.settings_of(name, "preprocessor_config.json")
        self._levels = preparation["image_mean"], preparation["image_std"]

    def _pixels(self, image: Image.Image) -> Tensor:
        return normalised(image, *self._levels).to(self._device)


class Owl2(_Stock):
    def picture(self, image: Image.Image, phrases: Sequence[str]) -> Features:
        """It was trained on pictures padded to a square, below and to the right."""
        side, head = self._model.config.vision_config.image_size, self._model.class_head
        square = ImageOps.pad(image, (side, side), centering=(0, 0))
        grid = self._model.image_embedder(pixel_values=self._pixels(square))[0]
        tokens = grid.flatten(1, 2)
        stretch = max(image.size) / torch.tensor(image.size * 2)
        boxes = _corners(self._model.box_predictor(tokens, grid)[0]).cpu() * stretch
        tokens = tokens[0][in_picture := (boxes[:, :2] < 1).all(1)]
        return {
            "boxes": boxes[in_picture].clamp(0, 1),
            "features": functional.normalize(head.dense0(tokens), dim=1).half(),
            "shift": head.logit_shift(tokens)[:, 0],
            "scale": functional.elu(head.logit_scale(tokens)[:, 0]) + 1,
        }

    def __call__(self, texts: Sequence[str]) -> Tensor:
        length = self._model.config.text_config.max_position_embeddings
        tokens = self._tokenizer(list(texts), padding=True, truncation=True, max_length=length, return_tensors="pt")
        return self._model.owlv2.get_text_features(**tokens.to(self._device)).pooler_output


class GroundingDino(_Stock):
    """It reads the words with the picture. So each phrase is an axis, and a box's features are its logits."""

    def __init__(self, name: str, device: torch.device) -> None:
        super().__init__(name, device)
        self._axes: dict[str, int] = {}

    def picture(self, image: Image.Image, phrases: Sequence[str]) -> Features:
        """As many of the phrases are asked as its prompt holds, from the first."""
        if not phrases:
            raise ModelError(f"{self._name}: it needs words to look for, and so serves only the default grounder")
        tokenizer, spans = self._tokenizer, {}
        ids = [tokenizer.cls_token_id]
        for phrase in phrases:
            own = tokenizer.encode(phrase.removeprefix(PROMPT).lower() + ".", add_special_tokens=False)
            if len(own) > 1 and len(ids) + len(own) < self._model.config.max_text_len:
                spans[phrase] = slice(len(ids), len(ids) + len(own) - 1)
                ids += own
        sizes = hub.settings_of(self._name, "preprocessor_config.json")["size"]
        factor = min(sizes["shortest_edge"] / min(image.size), sizes["longest_edge"] / max(image.size))
        scaled = image.resize((max(32, round(factor * image.width)), max(32, round(factor * image.height))))
        prompt = torch.tensor([[*ids, tokenizer.sep_token_id]], device=self._device)
        found = self._model(pixel_values=self._pixels(scaled), input_ids=prompt)
        logits = torch.zeros(found.logits.shape[1], _AXES)
        for phrase, span in spans.items():
            logits[:, self._axis(phrase)] = (found.logits[0, :, span].amax(1).cpu() - _UNASKED).relu()
        scale = logits.norm(dim=1).clamp(min=1e-3)
        boxes = _corners(found.pred_boxes[0]).clamp(0, 1)
        return {"boxes": boxes, "features": logits / scale[:, None], "shift": _UNASKED / scale, "scale": scale}

    def __call__(self, texts: Sequence[str]) -> Tensor:
        return functional.one_hot(torch.tensor([self._axis(text) for text in texts]), _AXES).float()

    def _axis(self, phrase: str) -> int:
        return self._axes.setdefault(phrase, len(self._axes) % _AXES)


def _corners(boxes: Tensor) -> Tensor:
    centre, size = boxes.chunk(2, -1)
    return torch.cat([centre - size / 2, centre + size / 2], -1)
