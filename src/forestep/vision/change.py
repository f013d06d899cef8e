"""Whether a picture has changed enough to be worth another look."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Thumbnail = NDArray[np.float32]
# In levels out of 255, as a root mean square, so that a hand in one corner counts for more than noise everywhere.
_NOTICEABLE = 6.0
_ABRUPT = 18.0


def thumbnail(image: Image.Image) -> Thumbnail:
    return np.asarray(image.resize((16, 12), Image.Resampling.BOX), np.float32)


def has_changed(before: Thumbnail, after: Thumbnail) -> bool:
    return bool(np.square(after - before).mean() > _NOTICEABLE**2)


def is_cut(before: Thumbnail, after: Thumbnail) -> bool:
    return bool(np.square(after - before).mean() > _ABRUPT**2)
