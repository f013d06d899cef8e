"""Pretrained models that look at pictures."""
