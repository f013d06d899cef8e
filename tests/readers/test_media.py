"""Video and sound as cameras, recorders and editors leave them."""

import errno
import mimetypes
import runpy
import struct
import sys
from itertools import islice
from types import SimpleNamespace

import av
import numpy as np
import pillow_heif
import pytest
from fastapi.testclient import TestClient
from PIL import Image
from videos import STEADY, time_shown, write_video

import forestep
from forestep.readers import streams
from forestep.readers.audio import RATE, passages
from forestep.readers.images import read_image
from forestep.readers.video import VideoReader
from forestep.request import Request
from forestep.server.app import create_app

RED = (208, 40, 24)


def tone(pitch=440, seconds=2, rate=48_000, signs=(1, 1), codec="aac", **tags):
    wave = 0.3 * np.sin(2 * np.pi * pitch * np.arange(int(seconds * rate)) / rate)
    layout = {1: "mono", 2: "stereo", 6: "5.1"}[len(signs)]
    frame = av.AudioFrame.from_ndarray(np.float32(np.outer(signs, wave)), "fltp", layout)
    frame.sample_rate, frame.pts = rate, 0
    return frame, codec, tags


def write(path, *tracks, frames=50, colour=(90, 90, 90)):
    with av.open(str(path), "w") as container:
        pictures = container.add_stream("libx264", rate=25, width=64, height=48) if frames else None
        sounds = [container.add_stream(codec, frame.sample_rate, layout=frame.layout) for frame, codec, _ in tracks]
        for stream, (_, _, tags) in zip(sounds, tracks, strict=True):
            stream.metadata["language"] = tags.get("language", "und")
            stream.disposition = tags.get("disposition", 0)
        for _ in range(frames):
            container.mux(pictures.encode(av.VideoFrame.from_image(Image.new("RGB", (64, 48), colour))))
        container.mux(pictures.encode() if pictures else [])
        for stream, (frame, _, _) in zip(sounds, tracks, strict=True):
            container.mux([*stream.encode(frame), *stream.encode()])
    return path


def joined(path, *parts):
    path.write_bytes(b"".join(part.read_bytes() for part in parts))
    return path


def heard(path, *times):
    """The pitch at each time."""
    with VideoReader(path) as video:
        (passage,) = passages(video, np.ones_like)  # any sound counts as a voice
    starts = np.array([tick.time for tick in passage.ticks])
    nearest = [int(np.abs(starts - time).argmin()) for time in times]
    assert starts[nearest] == pytest.approx(times, abs=0.1)
    ticks = passage.samples.reshape(-1, RATE // 10)
    return [10 * int(np.abs(np.fft.rfft(ticks[at])).argmax()) for at in nearest]


def drawn(path):
    document = forestep.load({"video": {"path": str(path)}, "steps": []})
    forestep.write_video(document, path.with_name("drawn.mp4"))
    return path.with_name("drawn.mp4")


@pytest.mark.parametrize(("suffix", "codec"), [(".mp3", "mp3"), (".aac", "aac"), (".ogg", "flac"), (".ts", "ac3")])
def test_sound_may_change_its_rate_and_channels(tmp_path, suffix, codec):
    first = write(tmp_path / f"a{suffix}", tone(rate=44_100, signs=(1,), codec=codec), frames=0)
    both = joined(tmp_path / f"c{suffix}", first, write(tmp_path / f"b{suffix}", tone(880, codec=codec), frames=0))
    assert heard(both, 1, 3) == [440, 880]


@pytest.mark.parametrize(
    "tracks",
    [
        [tone(880), tone(disposition=av.stream.Disposition.default)],
        [tone(0, disposition=av.stream.Disposition.default), tone()],
        [tone(880, disposition=av.stream.Disposition.comment), tone()],
        [tone(880, language="ger", disposition=av.stream.Disposition.default), tone(language="eng")],
        [tone(signs=(1, -1))],
        [tone(signs=(0, 0, 1, 0, 0, 0), codec="ac3")],
    ],
    ids=["default", "silent", "commentary", "english", "out of phase", "centre"],
)
def test_the_voice_is_heard_wherever_it_is(tmp_path, tracks):
    assert heard(write(tmp_path / "a.mkv", *tracks), 1) == [440]


def test_sound_that_cannot_be_decoded_gives_way_or_is_named(tmp_path):
    for name, others in (("a.mov", [tone()]), ("b.mov", [])):
        path = write(tmp_path / name, tone(880, codec="pcm_s16le"), *others)
        path.write_bytes(path.read_bytes().replace(b"sowt", b"apac"))
    assert heard(tmp_path / "a.mov", 1) == [440]
    with pytest.warns(forestep.ForestepWarning, match="sound .* cannot be decoded"):
        forestep.analyze({"video": {"path": str(path)}, "steps": [{"start": 0, "end": 1}]}, skip="forecast")


@pytest.mark.parametrize("codec", ["aac", "ac3"])
def test_bad_packets_of_sound_are_passed_over(tmp_path, codec):
    path = write(tmp_path / "a.mkv", tone(codec=codec))
    with av.open(str(path)) as container:
        spoilt = [bytes(packet) for packet in islice(container.demux(audio=0), 10, 16)]
    data = bytearray(path.read_bytes())
    for seed, packet in enumerate(spoilt):
        data[(at := data.index(packet)) : at + len(packet)] = np.random.default_rng(seed).bytes(len(packet))
    path.write_bytes(data)
    assert heard(path, 1.5) == heard(drawn(path), 1.5) == [440]


def test_sound_goes_on_under_the_last_picture(tmp_path):
    path = write(tmp_path / "a.mp4", tone(seconds=6), frames=1)
    with VideoReader(path) as video:
        assert (video.duration, video.frame_at(5).size) == (pytest.approx(6, abs=0.1), (64, 48))
    with av.open(str(drawn(path))) as container:
        assert max(frame.time for frame in container.decode(video=0)) > 5


@pytest.mark.parametrize(("suffix", "codec"), [(".ts", "libx264"), (".mpg", "mpeg2video")])
@pytest.mark.parametrize("firsts", [(0, 0), (200, 0), (0, 500)])
def test_joined_clips_have_one_clock(tmp_path, suffix, codec, firsts):
    clips = [write_video(tmp_path / f"{k}{suffix}", STEADY[:125], first=t, codec=codec) for k, t in enumerate(firsts)]
    with VideoReader(joined(tmp_path / f"all{suffix}", *clips, clips[0])) as video:
        assert video.duration == pytest.approx(15, abs=0.2)
        for time in (13, 1, 6, 4.5, 5.5, 9, 0, 11):
            assert time_shown(video.frame_at(time)) == pytest.approx(time % 5, abs=0.25)
        assert 6 <= video.quick_moment(6, 9) <= 9


def test_joined_clips_keep_their_sound_in_step_and_may_be_drawn_on(tmp_path):
    first = write(tmp_path / "a.ts", tone(codec="ac3"))
    second = write(tmp_path / "b.ts", tone(880, signs=(1,) * 6, codec="ac3"))
    path = joined(tmp_path / "c.ts", first, write(tmp_path / "mute.ts"), second, first)
    assert heard(path, 1, 4.3, 5.7, 6.3) == heard(drawn(path), 1, 4.3, 5.7, 6.3) == [440, 880, 880, 440]


@pytest.mark.parametrize(
    ("matrix", "size", "corner"),
    [((-1, 0, 0, 1), (96, 64), (91, 4)), ((1, 0, 0, -1), (96, 64), (4, 59)), ((0, 1, 1, 0), (64, 96), (4, 4))],
)
def test_a_mirrored_video_is_shown_as_a_player_shows_it(tmp_path, matrix, size, corner):
    data = bytearray(write_video(tmp_path / "a.mp4", STEADY[:5]).read_bytes())
    a, b, c, d = (value << 16 for value in matrix)
    struct.pack_into(">9i", data, data.index(b"tkhd") + 44, a, b, 0, c, d, 0, 0, 0, 1 << 30)
    (tmp_path / "a.mp4").write_bytes(data)
    with VideoReader(tmp_path / "a.mp4") as video:
        image = video.frame_at(0)
    assert image.size == size
    assert image.getpixel(corner) == pytest.approx((255, 0, 0), abs=30)


# RED as FFmpeg's zscale codes it, with white at 203 nits.
@pytest.mark.parametrize(("transfer", "coded"), [(18, (363, 422, 661)), (16, (368, 447, 595))], ids=["HLG", "PQ"])
def test_hdr_keeps_its_colours(tmp_path, transfer, coded):
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        stream = container.add_stream("ffv1", rate=25, width=16, height=16, pix_fmt="yuv444p10le")
        frame = av.VideoFrame(16, 16, "yuv444p10le")
        for plane, level in zip(frame.planes, coded, strict=True):
            plane.update(np.full(plane.buffer_size // 2, level, "<u2").tobytes())
        for tagged in (stream.codec_context, frame):
            tagged.color_trc, tagged.color_primaries, tagged.colorspace = transfer, 9, 9
        container.mux([*stream.encode(frame), *stream.encode()])
    with VideoReader(tmp_path / "a.mkv") as video:
        assert video.frame_at(0).getpixel((8, 8)) == pytest.approx(RED, abs=22)


def test_the_drawn_video_says_what_its_colours_are(tmp_path):
    with av.open(str(drawn(write(tmp_path / "a.mp4", frames=3, colour=RED)))) as container:
        frame = next(container.decode(video=0))
    assert (frame.colorspace, frame.color_primaries, frame.color_trc) == (1, 1, 1)
    assert frame.to_ndarray(format="rgb24", src_colorspace="ITU709")[9, 9] == pytest.approx(RED, abs=5)


def test_an_iphones_photo_is_read_upright(tmp_path):
    photo = Image.new("RGB", (128, 64), "white")
    photo.paste("red", (0, 0, 32, 32))
    exif = Image.Exif()
    exif[0x0112] = 6
    pillow_heif.encode("RGB", photo.size, photo.tobytes(), tmp_path / "a.HEIC", exif=exif.tobytes())
    upright = read_image(tmp_path / "a.HEIC")
    assert (upright.size, upright.getpixel((56, 8))) == ((64, 128), pytest.approx((255, 0, 0), abs=20))


class Camera:
    """Like FFmpeg's avfoundation, it has nothing to give between frames."""

    def __init__(self, container):
        self._container, self._packets = container, container.demux()
        self.streams, self.format = container.streams, SimpleNamespace(name="avfoundation")

    def demux(self, *_):
        for packet in islice(self._packets, 1):
            yield packet
            raise av.BlockingIOError(errno.EAGAIN, "Resource temporarily unavailable")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._container.close()


@pytest.mark.parametrize(("platform", "name"), [("darwin", "1:none"), ("win32", "video=@usb")])
def test_a_camera_is_opened_by_number_and_waited_for(tmp_path, monkeypatch, platform, name):
    cameras = {name: Camera(av.open(str(write_video(tmp_path / "a.mp4", STEADY[:10]))))}
    listed = [("@lid", "video"), ("@mic", "audio"), ("@usb", "video")]
    devices = [SimpleNamespace(name=name, description=name, media_types=[kind]) for name, kind in listed]
    monkeypatch.setattr(streams, "sys", SimpleNamespace(platform=platform))
    monkeypatch.setattr(av, "open", lambda name, **_: cameras[name])
    monkeypatch.setattr(av, "enumerate_input_devices", lambda _: devices)
    assert [frame.time for frame in streams.latest_frames("1", 0.1)][-1] > 0.3


def test_a_protocol_that_pyav_lacks_is_named_with_a_way_round(monkeypatch):
    def lacking(*_, **__):
        raise av.ProtocolNotFoundError(1330794744, "Protocol not found")

    monkeypatch.setattr(av, "open", lacking)
    with pytest.raises(forestep.InputError, match=r"built without srt://.*forestep follow -"):
        next(streams.latest_frames("srt://camera.invalid", 1))


def test_the_benchmark_loads_without_the_resource_module(monkeypatch):
    monkeypatch.setitem(sys.modules, "resource", None)
    assert callable(runpy.run_module("forestep.benchmark.trials")["peak_bytes"])


def test_scripts_are_served_as_scripts_whatever_the_system_says(tmp_path):
    mimetypes.add_type("text/plain", ".js")
    response = TestClient(create_app(tmp_path, Request()), base_url="http://localhost").get("/static/common.js")
    assert response.headers["content-type"].startswith("text/javascript")
