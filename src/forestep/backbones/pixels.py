"""A picture as a backbone takes it."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor

# The mean and the deviation of each channel, for OWL-ViT.
CLIP_LEVELS = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)


def normalised(image: Image.Image, mean: Sequence[float], deviation: Sequence[float]) -> Tensor:
    """An RGB picture as [1, 3, height, width]."""
    levels = torch.from_numpy(np.array(image)) / 255
    return ((levels - torch.tensor(mean)) / torch.tensor(deviation)).permute(2, 0, 1)[None]
