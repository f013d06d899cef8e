from fractions import Fraction

import av
import pytest
from PIL import Image
from videos import STEADY, time_shown, write_video

import forestep
from forestep.readers.images import read_image
from forestep.readers.pictures import Pictures
from forestep.readers.video import VideoReader


def is_red(image, x, y):
    red, green, _ = image.getpixel((x, y))
    return red > 200 and green < 80


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mp4", {}), ("a.mkv", {"first": 7}), ("a.ts", {"first": 100}), ("a.webm", {"codec": "libvpx"})],
)
def test_frames_come_by_timestamp_in_any_order(tmp_path, name, options):
    with VideoReader(write_video(tmp_path / name, STEADY, **options)) as video:
        assert video.duration == pytest.approx(10, abs=0.1)
        for time in (0, 1, 1.2, 8.6, 3.3, 9.96, 0.5):
            assert time_shown(video.frame_at(time)) == pytest.approx(time, abs=0.17)


def test_at_a_variable_rate_the_frame_is_the_one_still_showing(tmp_path):
    with VideoReader(write_video(tmp_path / "a.mkv", [0, 0.2, 0.4, 6, 6.2, 9])) as video:
        assert [time_shown(video.frame_at(time)) for time in (5, 8.9, 6)] == pytest.approx([0.4, 6.2, 6], abs=0.15)


@pytest.mark.parametrize(("rotation", "corner"), [(90, (4, 91)), (-90, (59, 4))])
def test_a_phones_rotation_is_undone(tmp_path, rotation, corner):
    with VideoReader(write_video(tmp_path / "a.mp4", STEADY[:20], rotation=rotation)) as video:
        image = video.frame_at(0.1)
    assert (video.width, video.height) == image.size == (64, 96)
    assert is_red(image, *corner)


def test_wide_pixels_are_made_square(tmp_path):
    with VideoReader(write_video(tmp_path / "a.mp4", STEADY[:20], aspect=Fraction(2))) as video:
        assert video.frame_at(0).size == (192, 64)


def cut_off(path, **options):
    whole = write_video(path, STEADY, **options).read_bytes()
    path.write_bytes(whole[: len(whole) * 2 // 3])
    return path


@pytest.mark.parametrize(("name", "options"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", {})], ids=str)
def test_what_is_whole_of_a_cut_off_video_is_used_with_a_warning(tmp_path, name, options):
    video = cut_off(tmp_path / name, options=options)
    steps = [{"text": "Stir the soup.", "start": start, "end": start} for start in (1, 9.5)]
    with pytest.warns(forestep.ForestepWarning, match=r"cut off: it stops at \d\.\d s of 10\.0 s"):
        result = forestep.analyze({"video": {"path": str(video)}, "steps": steps}, skip="forecast")
    assert [bool(step.entities[0].grounding) for step in result.steps] == [True, False]
    with VideoReader(video) as whole:
        assert time_shown(whole.frame_at(whole.duration)) == pytest.approx(whole.duration, abs=0.5)


def test_a_video_whose_index_was_in_the_lost_part_is_refused(tmp_path):
    with pytest.raises(forestep.InputError, match="cut off"):
        VideoReader(cut_off(tmp_path / "a.mp4"))


def test_a_recording_that_states_no_length_is_measured(tmp_path):
    path = write_video(tmp_path / "a.webm", STEADY, codec="libvpx", options={"live": "1"})
    with av.open(str(path)) as container:
        assert (container.duration, container.streams.video[0].frames) == (None, 0)
    with VideoReader(path) as video:
        assert (video.duration, time_shown(video.frame_at(8))) == pytest.approx((10, 8), abs=0.17)


def test_ten_bit_hevc(tmp_path):
    with VideoReader(write_video(tmp_path / "a.mov", STEADY[:60], codec="libx265", pixels="yuv420p10le")) as video:
        assert time_shown(video.frame_at(2)) == pytest.approx(2, abs=0.17)
        assert is_red(video.frame_at(0), 4, 4)


def test_a_quick_frame_is_near_a_key_frame_and_inside_its_part(tmp_path):
    with VideoReader(write_video(tmp_path / "a.mp4", [k / 25 for k in range(275)], between_keys=200)) as video:
        moments = [video.quick_moment(*part) for part in ((0, 2), (1, 7), (4, 6), (5, 9))]
    assert moments == [1, 2.5, 4, 8]


def test_a_playlist_in_a_videos_clothing_opens_no_other_file(tmp_path):
    write_video(tmp_path / "private.mp4", STEADY[:20])
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile private.mp4\n")
    with pytest.raises(forestep.InputError, match="not a video"):
        VideoReader(tmp_path / "a.mp4")


def test_a_step_gets_five_frames_and_an_instant_gets_one(tmp_path):
    steps = [{"start": 2, "end": 7}, {"start": 8, "end": 8}, {}]
    document = forestep.load({"video": {"path": str(write_video(tmp_path / "a.mp4", STEADY))}, "steps": steps})
    with Pictures(document) as pictures:
        times = [[still.time for still in pictures.of(step)] for step in document.steps]
    assert times == [[2.5, 3.5, 4.5, 5.5, 6.5], [8], []]


def test_a_photo_is_turned_upright(tmp_path):
    photo = Image.new("RGB", (60, 30), "white")
    photo.paste("red", (0, 0, 12, 12))
    exif = Image.Exif()
    exif[0x0112] = 6
    photo.save(tmp_path / "a.jpg", exif=exif)
    upright = read_image(tmp_path / "a.jpg")
    assert upright.size == (30, 60)
    assert is_red(upright, 26, 3)


@pytest.mark.parametrize(
    ("name", "mode", "stored", "seen"),
    [
        ("a.png", "RGBA", (0, 0, 0, 0), (255, 255, 255)),
        ("a.jpg", "CMYK", (0, 255, 255, 0), (255, 0, 0)),
        ("a.png", "I;16", 32896, (128, 128, 128)),
    ],
)
def test_a_photo_keeps_its_colours(tmp_path, name, mode, stored, seen):
    Image.new(mode, (8, 8), stored).save(tmp_path / name)
    assert read_image(tmp_path / name).getpixel((4, 4)) == pytest.approx(seen, abs=3)


def test_a_vast_photo_is_refused(tmp_path):
    Image.new("1", (12_000, 11_000)).save(tmp_path / "a.png")
    with pytest.raises(forestep.InputError, match="120 megapixels"):
        read_image(tmp_path / "a.png")
