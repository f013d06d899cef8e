"""The web app, in a real browser, against the real server."""

import json
import re

import pytest
from playwright.sync_api import expect
from servers import analyse, client_of, result
from videos import STEADY, write_video

from forestep.cli.commands import DEMO

CUES = [(0, 5, "Chop the cucumber."), (5, 8, "Put the corn in a bowl."), (8, 10, "Stir it.")]
HOSTILE = "Stir <script>window.hit=1</script><img src=x onerror=window.hit=1>."


@pytest.fixture
def job(page, tmp_path):
    cues = "".join(f"\n00:{start:02}.000 --> 00:{end:02}.000\n{text}\n" for start, end, text in CUES)
    (tmp_path / "a.vtt").write_text("WEBVTT\n" + cues)
    return analyse(page, DEMO.with_suffix(".mp4"), tmp_path / "a.vtt")


def test_boxes_graph_and_forecast_follow_the_video_and_a_thing_leads_to_its_origin(page, job):
    page.evaluate("document.querySelector('video').currentTime = 9")
    expect(page.locator("#now .sentence")).to_have_text("Stir it.")
    assert page.locator(".node.current .verb").all_text_contents() == ["stir"]
    last_forecast = page.inner_text("#now .forecast ol")
    page.click("#step-3 .sentence .thing")
    expect(page.locator("#now .sentence")).to_have_text("Put the corn in a bowl.")
    assert 5 < page.evaluate("document.querySelector('video').currentTime") < 10
    assert "the corn" in page.locator("#overlay .tags span").all_text_contents()
    assert page.inner_text("#now .forecast ol") != last_forecast
    assert page.locator("#story li").all_text_contents() == ["Step 2: put the corn", "Step 3: stir it"]
    page.click("#story li:last-child button")
    expect(page.locator("#now .sentence")).to_have_text("Stir it.")
    page.set_viewport_size({"width": 360, "height": 700})
    page.get_by_label("Correct step 2").click()
    assert page.evaluate("Math.max(document.documentElement.scrollWidth, editor.scrollWidth)") <= 360


def test_a_box_moves_along_its_track_and_goes_at_its_end(page, tmp_path):
    track = [{"time": time, "box": [left, 0.2, left + 0.2, 0.6]} for time, left in ((1, 0.1), (3, 0.5))]
    corn = {"text": "the corn", "grounding": track[0] | {"track": track}}
    step = {"text": "Stir the corn.", "start": 0, "end": 6, "actions": [{"verb": "stir", "entities": [corn]}]}
    (tmp_path / "a.json").write_text(json.dumps({"steps": [step]}))
    analyse(page, DEMO.with_suffix(".mp4"), tmp_path / "a.json")
    page.evaluate("document.querySelector('video').currentTime = 2")
    expect(page.locator("#overlay .box")).to_have_attribute("style", re.compile("left: 30%; top: 20%; width: 20%"))
    page.evaluate("document.querySelector('video').currentTime = 3.5")
    expect(page.locator("#overlay .box")).to_be_hidden()


def test_a_reference_is_corrected_by_keyboard_and_a_box_by_dragging(page, job, address):
    page.get_by_label("Correct step 3").focus()
    page.keyboard.press("Enter")
    for key in ["Tab"] * 4 + ["ArrowUp"]:
        page.keyboard.press(key)
    page.get_by_role("button", name="Save").press("Enter")
    expect(page.locator("#step-3 .action")).to_contain_text("← chop, step 1")
    expect(page.get_by_role("button", name="Correct step 3")).to_be_focused()

    page.get_by_label("Correct step 1").click()
    expect(page.locator("#editor")).to_be_visible()
    expect(page.locator("#sketch img")).to_have_js_property("naturalWidth", 640)
    x, y, width, height = page.locator("#sketch").bounding_box().values()
    page.mouse.move(x + 0.6 * width, y + 0.7 * height)
    page.mouse.down()
    page.mouse.move(x + 0.2 * width, y + 0.1 * height)
    page.mouse.up()
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#editor")).to_be_hidden()
    with client_of(address) as client:
        cucumber, _, it = (step["actions"][0]["entities"][0] for step in result(client, job)["steps"])
    assert cucumber["grounding"]["box"] == pytest.approx([0.2, 0.1, 0.6, 0.7], abs=0.01)
    assert it["reference"] == {"action": 0}


def test_a_video_that_the_browser_cannot_play_shows_stills_and_a_script_stays_text(page, tmp_path):
    page.route("**/playable", lambda route: route.fulfill(status=503, json={"error": "the disk is full"}))
    (tmp_path / "a.srt").write_text(f"1\n00:00:01,000 --> 00:00:01,000\n{HOSTILE}\n")
    analyse(page, write_video(tmp_path / "<b>a.avi", STEADY[:50], codec="mpeg4"), tmp_path / "a.srt")
    expect(page.locator("#still")).to_have_js_property("naturalWidth", 96)
    expect(page.locator("#unplayable")).to_contain_text("the disk is full")
    assert page.text_content("#now .sentence") == page.text_content("#step-1 .sentence") == HOSTILE
    assert page.locator("#result script, #result img, h1 b").count() == 0


def test_a_bad_file_is_explained(page, tmp_path):
    (tmp_path / "a.mp4").write_text("text")
    page.goto("/")
    page.set_input_files("#files", tmp_path / "a.mp4")
    page.get_by_role("button", name="Analyse").click()
    expect(page.get_by_role("alert")).to_contain_text("not a video")


def test_the_forecast_follows_typing(page):
    page.goto("/type")
    first = page.inner_text("#now .forecast ol", timeout=120_000)
    page.fill("#recipe", "Boil the spaghetti in salted water.")
    expect(page.locator("#result .sentence")).to_have_text("Boil the spaghetti in salted water.")
    assert page.inner_text("#now .forecast ol") != first


def test_cooking_along_with_a_camera_that_shows_no_cooking(page):
    page.goto("/cook")
    page.fill("#recipe", "Chop the cucumber. Stir the corn.")
    page.click("#start")
    expect(page.locator("#forecast ol")).to_contain_text("Chop the cucumber.")
    assert "No step is in view" in page.inner_text("#step")
    page.click("#stop")
    expect(page.locator("#start")).to_be_visible()
