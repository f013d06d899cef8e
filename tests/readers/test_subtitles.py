"""Subtitles as tools really write them, beside a video or inside it."""

import json

import av
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from videos import STEADY, write_video

import forestep

ASS = """[Script Info]
ScriptType: v4.00+

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Comment: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,a note
Dialogue: 0,0:00:01.00,0:00:02.50,Default,,0,0,0,,{\\an8\\i1}Salt, pepper{\\i0}\\Nthe eggs.
Dialogue: 1,0:00:01.00,0:00:02.50,Shadow,,0,0,0,,Salt, pepper the eggs.
Dialogue: 0,0:00:02.00,0:00:03.00,Default,,0,0,0,,{\\p1}m 0 0 l 9 0 9 9{\\p0}
Dialogue: 0,0:00:03.00,0:00:04.00,Default,,0,0,0,,Fry.
"""
CLEAN = [(1, 2.5, "Salt, pepper the eggs."), (3, 4, "Fry.")]


def written(kind, cues):
    def stamp(seconds):
        return f"00:{int(seconds) // 60:02}:{seconds % 60:06.3f}".replace(".", "," if kind == "srt" else ".")

    blocks = [f"{n}\n{stamp(start)} --> {stamp(end)}\n{text}\n" for n, (start, end, text) in enumerate(cues, 1)]
    return "\n".join(["WEBVTT\n"] * (kind == "vtt") + blocks)


def steps_of(path, text=None):
    if text is not None:
        path.write_bytes(text.encode())
    return [(step.start, step.end, step.text) for step in forestep.load(path).steps]


@pytest.mark.parametrize("kind", ["vtt", "srt"])
@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["Crack the eggs", "into a bowl.", "Beat them."], ["Crack the eggs into a bowl.", "Beat them."]),
        (["Crack the eggs...", "...into a bowl."], ["Crack the eggs into a bowl."]),
        (["Grate the", "Parmesan.", "Serve"], ["Grate the Parmesan.", "Serve"]),
        (["Heat the oven to", "350", "degrees."], ["Heat the oven to 350 degrees."]),
        (["Count.", "3", "2", "1"], ["Count.", "3", "2", "1"]),
        (["Set the dial to\n4", "Wait."], ["Set the dial to 4", "Wait."]),
        (["crack the eggs", "beat them"], ["crack the eggs", "beat them"]),
        (["Stir.", "Stir."], ["Stir.", "Stir."]),
        (["", "♪ [MUSIC PLAYING] ♪", "<v.loud Al><font color='red'>Stir.</font>", ""], ["Stir."]),
        (["Add <script>x</script> if t < 5 > 2."], ["Add <script>x</script> if t < 5 > 2."]),
        (
            ["chop it", "chop it\nfry it", "chop it\nfry it\nsalt it", "fry it\nsalt it\neat"],
            ["chop it", "fry it", "salt it", "eat"],
        ),
    ],
)
def test_cues_become_whole_steps(tmp_path, kind, texts, expected):
    found = steps_of(tmp_path / f"a.{kind}", written(kind, [(k, k + 1, text) for k, text in enumerate(texts)]))
    assert [text for _, _, text in found] == expected


def test_a_split_sentence_lasts_from_its_first_cue_to_its_last_but_not_over_a_long_pause(tmp_path):
    cues = [(1, 2, "Crack the eggs"), (2, 4, "into a bowl"), (30, 31, "stir.")]
    assert steps_of(tmp_path / "a.vtt", written("vtt", cues)) == [(1, 4, "Crack the eggs into a bowl"), cues[2]]


def test_overlapping_cues_are_both_kept(tmp_path):
    cues = [(1, 8, "Boil the water."), (3, 5, "Chop the leek.")]
    assert steps_of(tmp_path / "a.srt", written("srt", cues[::-1])) == cues


def test_ass_loses_its_styles_comments_drawings_and_shadows(tmp_path):
    assert steps_of(tmp_path / "a.ass", "\ufeff" + ASS.replace("\n", "\r\n")) == CLEAN


words = st.lists(st.sampled_from(["eggs", "½", "350", "crème", "🥚", "&", "NOTE", "1"]), max_size=6)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(words, min_size=1, max_size=8), *map(st.sampled_from, (["vtt", "srt"], ["\n", "\r\n", "\r"], " \n")))
def test_sentences_survive_any_way_of_saving(tmp_path_factory, sentences, kind, newline, space):
    cues = [(2 * k, 2 * k + 1.5, space.join([f"Add the {k}", *own, "now."])) for k, own in enumerate(sentences)]
    text = "\ufeff" + written(kind, cues).replace("\n", newline)
    found = steps_of(tmp_path_factory.getbasetemp() / f"any.{kind}", text)
    assert found == [(start, end, text.replace("\n", " ")) for start, end, text in cues]


def test_subtitles_in_another_language_are_remarked_on(tmp_path):
    cues = [(k, k + 1, f"Die Zwiebeln {k} fein hacken und in Butter anbraten.") for k in range(5)]
    with pytest.warns(forestep.ForestepWarning, match="do not look like English"):
        steps_of(tmp_path / "a.srt", written("srt", cues))


def test_the_english_track_inside_a_video_is_read(tmp_path):
    (tmp_path / "ger.srt").write_text(written("srt", [(1, 2, "Rühren.")]))
    (tmp_path / "eng.srt").write_text(written("srt", [(1, 2.5, "<i>Salt, pepper</i>\nthe eggs."), CLEAN[1]]))
    sources = [write_video(tmp_path / "bare.mkv", STEADY), tmp_path / "ger.srt", tmp_path / "eng.srt"]
    with av.open(str(tmp_path / "a.mkv"), "w") as output:
        inputs = [av.open(str(source)) for source in sources]
        tracks = [output.add_stream_from_template(container.streams[0]) for container in inputs]
        for track, source in zip(tracks[1:], sources[1:], strict=True):
            track.metadata["language"] = source.stem
        for container, track in zip(inputs, tracks, strict=True):
            for packet in filter(lambda packet: packet.size, container.demux()):
                packet.stream = track
                output.mux(packet)
    assert steps_of(tmp_path / "a.mkv") == CLEAN


INFO = {
    "title": "Best Omelette 🍳",
    "description": "My favourite!\nhttps://example.com\n\nINGREDIENTS:\n2 eggs\nsalt\n\nThank you\n0:00 Intro",
    "chapters": [
        {"start_time": 0.0, "end_time": 2.0, "title": "Intro"},
        {"start_time": 2.0, "end_time": 10.0, "title": "Beat the eggs"},
    ],
    "formats": [{"url": "https://example.com/a.mp4"}],
}


def test_a_download_brings_its_title_ingredients_and_chapters(tmp_path):
    video = write_video(tmp_path / "Best Omelette v1.2 [a-B_c].mp4", STEADY)
    video.with_suffix(".info.json").write_text(json.dumps(INFO))
    assert steps_of(video) == [(2, 10, "Beat the eggs")]
    assert [step.text for step in forestep.graph(video).steps] == ["Beat the eggs"]
    video.with_suffix(".en.vtt").write_text(written("vtt", CLEAN))
    document = forestep.load(video)
    assert (document.title, document.ingredients) == (INFO["title"], ["2 eggs", "salt"])
    assert ([chapter.title for chapter in document.chapters], steps_of(video)) == (["Intro", "Beat the eggs"], CLEAN)


@pytest.mark.parametrize("text", ['{"title": "Cut', "[]", '{"title": 5}'])
def test_a_broken_description_costs_only_a_warning(tmp_path, text):
    video = write_video(tmp_path / "a.mp4", STEADY[:5])
    (tmp_path / "a.info.json").write_text(text)
    with pytest.warns(forestep.ForestepWarning, match="it is not used"):
        assert forestep.load(video).title is None


FREE = (
    "Hi everyone. The dough has rested, so it's really soft. Roll it out thin, like this. Then the sauce goes on, "
    "just a spoonful or two. Tear the cheese over the top and slide it into the oven. That's going to take ten minutes."
)
SCRIPTED = (
    "Heat a spoonful of oil in a large skillet over medium heat. Add two chopped onions to the pan and cook them for "
    "five minutes, until they are lightly browned. Add a couple of carrots and a small turnip to the onions. Scrape "
    "the vegetables into a bowl and brown a pound of lamb in the skillet. Stir in the thyme and a little flour."
)


def by_sentence(text):
    return text.replace(". ", ".\n").split("\n")


def by_seven(text):
    words = text.lower().replace(".", "").replace(",", "").split()
    return [" ".join(words[k : k + 7]) for k in range(0, len(words), 7)]


@pytest.mark.parametrize(
    ("texts", "seconds", "is_talk"),
    [
        (by_sentence(FREE), 3, True),
        (by_seven(FREE), 3, True),
        (by_seven(SCRIPTED), 3, True),
        (["Welcome back.", *by_sentence(SCRIPTED), "Now it can simmer."], 5, True),
        (by_sentence(SCRIPTED), 5, False),
        (by_sentence(SCRIPTED.lower()), 20, False),
    ],
)
def test_talk_of_any_form_is_a_narration_and_written_steps_are_not(tmp_path, texts, seconds, is_talk):
    path = tmp_path / "a.srt"
    path.write_text(written("srt", [(k * seconds, (k + 1) * seconds, text) for k, text in enumerate(texts)]))
    assert (forestep.load(path).narration is not None) == is_talk


A, B = "Chop the onion.", "Fry it in butter."
TTML = f'<p begin="00:00:00.000" end="00:00:02.000">{A}</p><p begin="00:00:02.000" end="00:00:04.000">{B}</p>'


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.vtt",
            f"WEBVTT\n\n00:00.000 --> 00:02.000\n\n{A}\n\nNOTE mine\n\n"
            "b\n00:02.000 --> 00:04.000\nFry it\n\nin butter.",
        ),
        ("a.vtt", f"WEBVTT\n\n0:0:0.0 --> 0:0:2.0\n<v Al>{A}</v>\n\nf3-1/2-0\n0:0:2.0 --> 0:0:4.0\n{B}"),
        (
            "a.vtt",
            f"WEBVTT\n\n00:00.000 --> 00:02.000\n{A}\n\nWEBVTT\nX-TIMESTAMP-MAP=MPEGTS:0\n\n"
            f"00:00.000 --> 00:02.000\n{A}\n\n00:02.000 --> 00:04.000\n{B}",
        ),
        ("a.srt", f"1\n-00:00:00,020 --> 00:00:01,1000\n{A}\n2\n00:00:02 -> 00:00:04:000 X1:4\n{B}"),
        ("a.srt", f"1\n\n00:00:00,000 --> 00:00:02,000\n\n{A}\n\n\n\n2\n\n00:00:02,000 --> 00:00:04,000\n\n{B}\n"),
        ("a.vtt", written("srt", [(0, 2, A), (2, 4, B)])),
        ("a.txt", written("srt", [(0, 2, A), (2, 4, B)])),
        ("a.txt", f"[00:00.000 --> 00:02.000]  {A}\n[00:02.000 --> 00:04.000]  {B}"),
        ("a.txt", f"0:00\n{A}\n0:02\n{B}\n0:04\n[Music]"),
        ("a.sbv", f"0:00:00.000,0:00:02.000\n{A}\n\n0:00:02.000,0:00:04.000\n{B}"),
        ("a.ttml", f'<?xml version="1.0"?><tt xmlns="http://www.w3.org/ns/ttml"><body><div>{TTML}</div></body></tt>'),
        ("a.json", json.dumps({"segments": [{"start": 0, "end": 2, "text": A}, {"start": 2, "end": 4, "text": B}]})),
    ],
)
def test_every_tools_format_gives_the_same_steps(tmp_path, name, text):
    assert steps_of(tmp_path / name, text) == [(0, 2, A), (2, 4, B)]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["<u>Chop</u> the onion.", A, "Chop <font color=red>the</font> onion.", B], [A, B]),
        (["Chop", "Chop the", A, "Fry it", B], [A, B]),
        (["Chop", "the", "onion.", "Add", "Dijon", "mustard."], [A, "Add Dijon mustard."]),
        ([f"- [Chef] {A}", f"{B}\n(pan sizzles)", f"MAN 2 (V.O.): {A}"], [A, B, A]),
        ([f"[SPEAKER_00]: {A}", f"Speaker 1: (laughs) {B}", "♪ la la ♪", "Subtitles by Al"], [A, B]),
        ([f"Jo Smith: {A}", f"Jo Smith: {B}"], [A, B]),
        (
            [f"-{A}\n-{B}", "Add rice\n(about 2 cups).", "Tip: wait."],
            [f"{A} {B}", "Add rice (about 2 cups).", "Tip: wait."],
        ),
        ([A, "Turn it low --> high.", "SALT: 1 TSP."], [A, "Turn it low --> high.", "SALT: 1 TSP."]),
        (["Stir in the grated", "Parmesan.", "Chop the onion", B], ["Stir in the grated Parmesan.", A[:-1], B]),
    ],
)
def test_only_the_words_are_kept_and_each_once(tmp_path, texts, expected):
    found = steps_of(tmp_path / "a.srt", written("srt", [(k, k + 1, text) for k, text in enumerate(texts)]))
    assert [text for _, _, text in found] == expected


@pytest.mark.parametrize(
    "name",
    [
        "a.eng-US.vtt",
        "a.en.sdh.srt",
        "A.default.English.SRT",
        "a.mp4.srt",
        "a_en.srt",
        "a (English).srt",
        "Subs/a/2_English.srt",
    ],
)
def test_the_right_subtitles_are_found_among_others(tmp_path, name):
    video = write_video(tmp_path / "a.mp4", STEADY[:5])
    (tmp_path / "Subs/a").mkdir(parents=True)
    for other in ("a.en.forced.srt", "a.de-en.vtt", "a.hi.srt", "a 2.srt", "a.b.en.srt", "a.b.mp4"):
        (tmp_path / other).write_text(written("srt", [(0, 1, B)]))
    (tmp_path / "a.vtt").write_text("WEBVTT\nKind: captions\n")
    (tmp_path / "a.srt").touch()
    assert steps_of(video) == []
    (tmp_path / name).write_text(written("srt", [(0, 1, A)]))
    assert steps_of(video) == [(0, 1, A)]


def test_more_cues_than_a_document_has_steps_lose_no_word(tmp_path):
    cues = [(k / 2, k / 2 + 0.5, f"Stir the {k}.") for k in range(6_000)]
    (tmp_path / "a.srt").write_text(written("srt", cues))
    document = forestep.load(tmp_path / "a.srt")
    assert (len(document.narration.words), document.steps[-1].text[-5:]) == (18_000, "5999.")
