"""A frame encoder with random weights, small enough to train over in a test."""

import json

from transformers import ResNetConfig, ResNetModel


def write_tiny_backbone(folder):
    ResNetModel(ResNetConfig(embedding_size=8, hidden_sizes=[8], depths=[1])).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(json.dumps({"image_mean": [0.5] * 3, "image_std": [0.5] * 3}))
