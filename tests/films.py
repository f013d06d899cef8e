"""Small drawn films. A frame's brightness tells its time, and a red block marks its top left corner."""

from fractions import Fraction

import av
import numpy as np


def write_film(path, times, *, codec="libx264", rotation=0, first=0, aspect=None, options=None):
    with av.open(str(path), "w", options=options or {}) as container:
        stream = container.add_stream(codec, rate=25)
        stream.width, stream.height, stream.pix_fmt = 96, 64, "yuv420p"
        stream.codec_context.gop_size = 10
        stream.codec_context.time_base = Fraction(1, 25)
        if aspect:
            stream.codec_context.sample_aspect_ratio = aspect
        if rotation:
            stream.set_display_rotation(rotation)
        for time in times:
            pixels = np.full((64, 96, 3), round(20 + 20 * time), np.uint8)
            pixels[:16, :16] = (255, 0, 0)
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts, frame.time_base = round(25 * (first + time)), Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def time_shown(image):
    return (image.getpixel((image.width // 2, image.height // 2))[1] - 20) / 20


STEADY = [k / 25 for k in range(250)]
