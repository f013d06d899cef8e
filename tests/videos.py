"""Small drawn videos. A frame's brightness tells its time, and a red block marks its top left corner."""

import io
import shutil
import subprocess
from fractions import Fraction

import av
import numpy as np
import pytest

from forestep.cli.commands import DEMO
from forestep.readers.video import VideoReader


def write_video(
    path, times, *, codec="libx264", rotation=0, first=0, aspect=None, options=None, pixels="yuv420p", between_keys=10
):
    with av.open(str(path), "w", options=options or {}) as container:
        stream = container.add_stream(
            codec, rate=25, options={"x264-params": "scenecut=0", "x265-params": "log-level=none"}
        )
        stream.width, stream.height, stream.pix_fmt = 96, 64, pixels
        stream.codec_context.gop_size = between_keys
        stream.codec_context.time_base = Fraction(1, 25)
        if aspect:
            stream.codec_context.sample_aspect_ratio = aspect
        if rotation:
            stream.set_display_rotation(rotation)
        for time in times:
            levels = np.full((64, 96, 3), round(20 + 20 * time), np.uint8)
            levels[:16, :16] = (255, 0, 0)
            frame = av.VideoFrame.from_ndarray(levels, "rgb24")
            frame.pts, frame.time_base = round(25 * (first + time)), Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def write_scenes(path, scenes, sound=None):
    """`scenes` are pictures, five to a second. `sound` is mono samples at 16 kHz."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=5, options={"preset": "ultrafast"}) if scenes else None
        audio = None if sound is None else container.add_stream("aac", 16_000, layout="mono")
        if stream:
            stream.width, stream.height = scenes[0].size
            for image in scenes:
                container.mux(stream.encode(av.VideoFrame.from_image(image)))
            container.mux(stream.encode())
        if audio:
            frame = av.AudioFrame.from_ndarray(np.float32(sound)[None], "fltp", "mono")
            frame.sample_rate, frame.pts = 16_000, 0
            container.mux([*audio.encode(frame), *audio.encode()])
    return path


def footage(*stretches):
    """Frames of the demo video, from each start to its end."""
    with VideoReader(DEMO.with_suffix(".mp4")) as video:
        return [video.frame_at(start + k / 5) for start, end in stretches for k in range(round(5 * (end - start)))]


def speech(text, language="en"):
    """Flite has the clearer voice, but only in English."""
    flite = ["flite", "-voice", "rms", "-o", "/dev/stdout", "-t"]
    voice = flite if language == "en" else ["espeak-ng", "-s", "130", "-v", language, "--stdout"]
    if not shutil.which(voice[0]):
        pytest.skip(f"needs {voice[0]} on the PATH")
    wave = subprocess.run([*voice, text], capture_output=True, check=True)
    with av.open(io.BytesIO(wave.stdout)) as container:
        resampler = av.AudioResampler("flt", "mono", 16_000)
        return np.concatenate([p.to_ndarray()[0] for f in container.decode(audio=0) for p in resampler.resample(f)])


def time_shown(image):
    return (image.getpixel((image.width // 2, image.height // 2))[1] - 20) / 20


STEADY = [k / 25 for k in range(250)]
