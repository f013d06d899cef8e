"""A decoded frame as a viewer shows it: upright, with square pixels, and in ordinary colours."""

import struct
from fractions import Fraction
from functools import cache

import numpy as np
from av.video.frame import VideoFrame
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from forestep.readers.images import LONGEST_SIDE

Turn = Image.Transpose | None

# By where the display matrix sends a step to the right, and a step down.
_TURNS = {
    (-1, 0, 0, 1): Image.Transpose.FLIP_LEFT_RIGHT,
    (1, 0, 0, -1): Image.Transpose.FLIP_TOP_BOTTOM,
    (-1, 0, 0, -1): Image.Transpose.ROTATE_180,
    (0, -1, 1, 0): Image.Transpose.ROTATE_90,
    (0, 1, -1, 0): Image.Transpose.ROTATE_270,
    (0, 1, 1, 0): Image.Transpose.TRANSPOSE,
    (0, -1, -1, 0): Image.Transpose.TRANSVERSE,
}
_SIDEWAYS = {turn for matrix, turn in _TURNS.items() if matrix[0] == 0}
# Code points of ITU-T H.273.
_PQ, _HLG, _BT2020 = 16, 18, 9
_BT2020_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])
# A sheet of paper is this many nits in HDR (ITU-R BT.2408). Light above the knee is pressed into what room is left.
_WHITE, _KNEE = 203, 0.7
_GAMMA = 2.4


def turn_of(frame: VideoFrame) -> Turn:
    """The nearest quarter turn, with or without a mirror. `frame.rotation` takes a mirror for a half turn."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return None
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
    nearest = (a, 0, 0, d) if abs(a) >= abs(b) else (0, b, c, 0)
    return _TURNS.get(tuple(np.sign(nearest).tolist()))


def upright_size(frame: VideoFrame, aspect: Fraction | None) -> tuple[int, int]:
    """`aspect` is the shape of the stream's pixels."""
    stretched = (round(frame.width * (aspect or 1)), frame.height)
    return stretched[::-1] if turn_of(frame) in _SIDEWAYS else stretched


def upright(frame: VideoFrame, size: tuple[int, int], turn: Turn, longest: int = LONGEST_SIDE) -> Image.Image:
    """`size` is its upright size."""
    shrink = min(1, longest / max(size))
    sides = [max(1, round(side * shrink)) for side in size]
    width, height = sides[::-1] if turn in _SIDEWAYS else sides
    image = Image.fromarray(frame.to_ndarray(format="rgb24", width=width, height=height, interpolation="AREA"))
    if frame.color_trc in (_PQ, _HLG) or frame.color_primaries == _BT2020:
        image = image.filter(_tone_map(frame.color_trc))
    return image if turn is None else image.transpose(turn)


@cache
def _tone_map(transfer: int) -> ImageFilter.Color3DLUT:
    """From BT.2020's colours to BT.709's. PyAV's wheels lack the zscale filter, which FFmpeg needs for this."""
    levels = np.linspace(0, 1, 52)
    signal = np.stack(np.meshgrid(levels, levels, levels, indexing="ij")[::-1], -1).reshape(-1, 3)
    light = np.maximum(_light(signal, transfer) @ _BT2020_TO_BT709.T, 0)
    if transfer in (_PQ, _HLG):
        peak = np.maximum(light.max(1, keepdims=True), _KNEE)  # one factor for all three, so that the hue stays
        light *= (1 - (1 - _KNEE) * np.exp((_KNEE - peak) / (1 - _KNEE))) / peak
    return ImageFilter.Color3DLUT(len(levels), np.minimum(light, 1) ** (1 / _GAMMA))


def _light(signal: NDArray[np.float64], transfer: int) -> NDArray[np.float64]:
    """What a screen gives out, with white at 1, by ITU-R BT.2100. HLG is for a screen of 1,000 nits."""
    if transfer == _PQ:
        root = signal ** (1 / 78.84375)
        return 10_000 / _WHITE * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (16384 / 2610)
    if transfer == _HLG:
        scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        return 1_000 / _WHITE * scene * (scene @ [0.2627, 0.6780, 0.0593])[:, None] ** 0.2
    return signal**_GAMMA
