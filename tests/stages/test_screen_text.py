"""Text on the screen: what the maker wrote is kept, and watermarks and the scene's own print are not."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from videos import write_scenes

from forestep.backbones.screen_text import TextReader, decode
from forestep.backbones.speech import Transcriber
from forestep.cache import FeatureCache
from forestep.document import Narration
from forestep.progress import silent
from forestep.quality import QUALITIES
from forestep.readers.inputs import read_input
from forestep.readers.video import VideoReader
from forestep.stages.base import Context
from forestep.stages.transcribe.lines import lines_of, look_gap
from forestep.stages.transcribe.stage import Transcribe

LABELS = {
    (0, 2): "2 tbsp soy sauce",
    (2, 4): "3 tbsp soy sauce",
    (5, 7): "Simmer the broth for\n10 minutes",
    (8, 9): "1 leek\n4 eggs",
}


def frame(time, labels, marks=()):
    image = Image.new("RGB", (256, 320), (150, 110, 70))
    style = {"font": ImageFont.load_default(20), "stroke_width": 1, "stroke_fill": "black", "align": "center"}
    shown = [((128, 60), text) for (start, end), text in labels.items() if start <= time < end]
    for place, text in [*shown, *marks]:
        ImageDraw.Draw(image).text(place, text, "white", anchor="mm", **style)
    return image


class Counting(TextReader):
    searches = readings = 0

    def regions(self, image):
        self.searches += 1
        return super().regions(image)

    def read(self, line):
        self.readings += 1
        return super().read(line)


def test_labels_are_read_beside_a_given_narration_and_once_only(tmp_path):
    marks = [((60, 290), "ClipSite"), ((128, 230), "@somecook")]
    frames = [frame(k / 5, LABELS, [*marks, ((90 + 7 * (k % 10), 160), "Best Flour")]) for k in range(50)]
    path, reader = write_scenes(tmp_path / "a.mp4", frames), Counting()
    cache, counts = FeatureCache(tmp_path / "cache"), []
    stage = Transcribe(Transcriber(), reader, cache, QUALITIES["balanced"], lambda *_: [])
    for _ in range(2):
        document = read_input(path)
        document.narration = Narration(words=[])
        stage.run(document, context := Context(document, ["transcribe"]))
        context.close()
        counts.append(reader.searches)
    texts = ["2 tbsp soy sauce", "3 tbsp soy sauce", "Simmer the broth for 10 minutes", "1 leek\n4 eggs"]
    assert [item.text for item in document.screen_text] == texts
    assert np.array([(item.start, item.end) for item in document.screen_text]) == pytest.approx(
        np.array([*LABELS]), abs=0.4
    )
    assert counts[0] == counts[1]


def test_text_that_stays_is_not_read_again(tmp_path):
    reader = Counting()
    with VideoReader(write_scenes(tmp_path / "a.mp4", [frame(0, LABELS)] * 50)) as video:
        (line,) = lines_of(video, reader, look_gap(video.duration), silent)
    assert (line.start, line.end) == pytest.approx((0, 10))
    assert max(reader.searches, reader.readings) <= 3


def test_a_label_is_still_caught_after_a_stretch_with_no_text(tmp_path):
    labels = {(7, 7.8): "2 tbsp honey", (8.2, 8.6): "1 lemon"}
    with VideoReader(write_scenes(tmp_path / "a.mp4", [frame(k / 5, labels) for k in range(50)])) as video:
        lines = lines_of(video, TextReader(), look_gap(video.duration), silent)
    assert [line.best.text for line in lines] == list(labels.values())


def test_a_long_video_has_a_bounded_number_of_looks():
    assert [round(seconds / look_gap(seconds)) for seconds in (60, 600, 36_000)] == [180, 435, 900]


@pytest.fixture(scope="module")
def vocabulary():
    return TextReader()._vocabulary


@pytest.mark.parametrize(
    ("slices", "text"),
    [
        ("and?lots", "and lots"),
        ("butter-milk", "buttermilk"),
        ("Thy?me", "Thyme"),
        ("cum?in", "cumin"),
        ("pan?ko", "panko"),
        ("1SprigThyme", "1 Sprig Thyme"),
    ],
)
def test_a_lost_space_comes_back_only_where_it_belongs(slices, text, vocabulary):
    """After a letter comes a blank. At "?" the recogniser half saw a space."""
    characters = ["-", " ", *sorted(set(slices) - set("-?"))]
    rows = [own for mark in slices for own in (mark, "-")]
    chances = np.array(
        [[mark.replace("?", "-") == c or 0.01 * (mark + c == "? ") for c in characters] for mark in rows]
    )
    assert decode(chances, characters, vocabulary).text == text
