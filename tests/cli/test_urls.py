"""`forestep analyze URL`, against a site that the test serves itself."""

import json
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from videos import STEADY, write_video

pytest.importorskip("yt_dlp")

READ_ONLY = [f"--skip={stage}" for stage in ("transcribe", "align", "parse", "resolve", "ground", "forecast")]
CLIPS = [
    {"@type": "Clip", "name": "Chop", "startOffset": 0, "endOffset": 4},
    {"@type": "Clip", "name": "Fry", "startOffset": 4, "endOffset": 10},
]


@pytest.fixture
def site(tmp_path, monkeypatch):
    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    (root := tmp_path / "site").mkdir()
    write_video(root / "leeks.mp4", STEADY)
    (root / "leeks.vtt").write_text("WEBVTT\n\n00:01.000 --> 00:04.000\nChop the leeks.\n")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=root)) as server:
        asked, address = [], f"http://127.0.0.1:{server.server_port}"
        head = '<title>Leeks</title><meta property="og:description" content="From my garden.">'
        video = '<video src="leeks.mp4"><track kind="subtitles" srclang="en" src="{}"></video>'
        linked = {"@context": "https://schema.org", "@type": "VideoObject", "name": "../Fried leeks", "hasPart": CLIPS}
        linked |= {"contentUrl": f"{address}/leeks.mp4", "description": "Ingredients:\n2 leeks", "duration": "PT10S"}
        pages = {
            "subtitled": head + video.format("leeks.vtt"),
            "lost": head + video.format("gone.vtt"),
            "chapters": f'<script type="application/ld+json">{json.dumps(linked)}</script>',
            "two": head + '<video src="leeks.mp4"></video><video src="other.mp4"></video>',
            "none": head,
        }
        for name, page in pages.items():
            (root / f"{name}.html").write_text(f"<!doctype html><html>{page}</html>")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield address, asked
        server.shutdown()


def test_a_page_gives_its_video_subtitles_and_description_and_is_fetched_once(command, site):
    address, asked = site
    arguments = ("analyze", f"{address}/subtitled.html", "-o", "out", "--json", *READ_ONLY)
    (document,) = command(*arguments).documents
    assert (document["description"], document["steps"][0]["text"]) == ("From my garden.", "Chop the leeks.")
    assert Path(document["video"]["path"]).read_bytes() == Path("site/leeks.mp4").read_bytes()
    asked.clear()
    assert command(*arguments).documents == [document]
    assert (asked, len(list(Path("out").glob("*.json")))) == ([], 1)


def test_chapters_and_ingredients_come_too_and_nothing_stays_without_a_folder(command, site):
    (document,) = command("analyze", f"{site[0]}/chapters.html", "--json", *READ_ONLY).documents
    assert (document["title"], document["ingredients"]) == ("../Fried leeks", ["2 leeks"])
    assert [(step["text"], step["start"]) for step in document["steps"]] == [("Chop", 0), ("Fry", 4)]
    assert not Path(document["video"]["path"]).exists()
    assert [path.name for path in Path().iterdir()] == ["site"]


def test_a_bad_address_is_named_and_the_rest_go_on(command, site):
    urls = [f"{site[0]}/{name}.html" for name in ("missing", "none", "two", "lost")]
    outcome = command("analyze", *urls, "-o", "out", "--json", *READ_ONLY)
    *failed, whole = outcome.documents
    for url, found, cause in zip(urls, failed, ["404", "Unsupported URL", "several videos"], strict=False):
        assert found["error"].startswith(url) and cause in found["error"]
    assert (outcome.code, whole["steps"], "subtitles" in outcome.err) == (1, [], True)
    assert len(list(Path("out/videos").iterdir())) == 1


def test_without_the_extra_it_says_what_to_install(command, site, monkeypatch):
    monkeypatch.setitem(sys.modules, "yt_dlp", None)
    assert "forestep[url]" in command("analyze", f"{site[0]}/subtitled.html").err
