"""Step photos."""

import warnings
from pathlib import Path
from typing import BinaryIO

import pillow_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from forestep.errors import InputError, one_line
from forestep.files import require_file

MAX_PIXELS = 120_000_000
# No model looks closer than this, and a step's photos are in memory together.
LONGEST_SIDE = 1536
SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".avif", ".heic", ".heif", ".hif"}
_FORMATS = ["JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "AVIF", "HEIF"]


def read_image(path: Path) -> Image.Image:
    """The photo as a viewer shows it: upright, in RGB, on white where it is transparent."""
    require_file(path)
    return decode_image(path, str(path))


def decode_image(source: Path | BinaryIO, name: str) -> Image.Image:
    too_large = f"{name}: larger than the limit of {MAX_PIXELS // 10**6} megapixels"
    Image.init()
    pillow_heif.register_heif_opener()
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(source, formats=[kind for kind in _FORMATS if kind in Image.OPEN]) as stored,
        ):
            if stored.width * stored.height > MAX_PIXELS:
                raise InputError(too_large)
            stored.draft("RGB", (LONGEST_SIDE, LONGEST_SIDE))
            image = ImageOps.exif_transpose(stored)
    except Image.DecompressionBombError:
        raise InputError(too_large) from None
    except UnidentifiedImageError:
        kinds = "JPEG, PNG, HEIC, WebP, AVIF, BMP, GIF or TIFF"
        raise InputError(f"{name}: not a picture that can be read ({kinds})") from None
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        raise InputError(f"{name}: the picture is damaged: {one_line(error)}") from error
    if image.mode.startswith("I"):  # 16-bit grey would otherwise clip to white
        image = image.point(lambda level: level / 257)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = image.convert("RGB")
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return image
