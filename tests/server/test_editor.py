"""The job's page and its editors, in a real browser."""

import io
import json

import pytest
from PIL import Image
from playwright.sync_api import expect
from servers import analyse, client_of, result
from videos import STEADY, write_video

STEPS = ["Crack the eggs.", "Toast the bread.", "Beat them with a fork."]


@pytest.fixture
def client(address):
    with client_of(address) as client:
        yield client


@pytest.fixture
def job(page, client):
    """The client stands for a second tab."""
    job = client.post("/api/jobs", data={"text": " ".join(STEPS)}).json()["id"]
    page.set_viewport_size({"width": 375, "height": 667})
    page.goto(f"/jobs/{job}")
    shows(page, STEPS)
    return job


def shows(page, sentences):
    expect(page.locator("#result .sentence")).to_have_text(sentences)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def use(page, number, tool):
    page.locator(f"#more-{number}").evaluate("menu => (menu.open = true)")
    page.locator(f"#more-{number}").get_by_text(tool).click()


def with_a_box(tmp_path, **more):
    """A step that needs no model to look at the pictures."""
    entity = {"text": "the onion", "grounding": {"box": [0.25, 0.25, 0.75, 0.75], "time": 1}}
    step = {"text": "Chop the onion.", "start": 0, "end": 2, "actions": [{"verb": "chop", "entities": [entity]}]}
    (tmp_path / "a.json").write_text(json.dumps({"steps": [step], "forecast": {"steps": []}, **more}))
    return tmp_path / "a.json"


def test_a_save_after_another_tabs_removal_is_refused_keeps_the_text_and_finds_its_step(page, client, job):
    press(page, "Correct step 2")
    page.get_by_label("Sentence").fill("Toast the buns.")
    page.get_by_label("Comes from").select_option("")
    client.delete(f"/api/jobs/{job}/steps/1")
    press(page, "Save")
    expect(page.locator("#editor .problem")).to_contain_text("This is now step 1")
    expect(page.get_by_label("Sentence")).to_have_value("Toast the buns.")
    assert [step["text"] for step in result(client, job)["steps"]] == STEPS[1:]
    press(page, "Save")  # the models have made a revision since, which is no conflict
    shows(page, ["Toast the buns.", STEPS[2]])

    press(page, "Correct step 1")
    page.get_by_label("Sentence").fill("Butter the buns.")
    client.delete(f"/api/jobs/{job}/steps/1")
    shows(page, STEPS[2:])
    press(page, "Save")
    expect(page.locator("#editor .problem")).to_contain_text("That step is gone")
    press(page, "Save")
    shows(page, ["Butter the buns.", STEPS[2]])


def test_steps_are_added_split_moved_and_merged_and_that_is_undone(page, job):
    use(page, 1, "Add a step after")
    page.get_by_label("Sentence").fill("Slice the ham and fry it.")
    press(page, "Save")
    shows(page, [STEPS[0], "Slice the ham and fry it.", *STEPS[1:]])
    use(page, 2, "Split")
    press(page, "Split")
    shows(page, [STEPS[0], "Slice the ham.", "Fry it.", *STEPS[1:]])
    use(page, 1, "Move down")
    expect(page.get_by_label("Move down step 2")).to_be_focused()
    page.keyboard.press("Enter")
    shows(page, moved := ["Slice the ham.", "Fry it.", *STEPS])
    use(page, 3, "Merge with next")
    shows(page, merged := [*moved[:2], "Crack the eggs. Toast the bread.", STEPS[2]])
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    press(page, "Undo: Merge steps 3 and 4")
    shows(page, moved)
    press(page, "Redo")
    shows(page, merged)


def test_a_thing_is_removed_and_the_title_and_ingredients_are_corrected(page, job):
    press(page, "Correct step 3")
    page.locator("[name=entity]").select_option("a fork · beat")
    page.get_by_label("Remove it").check()
    press(page, "Save")
    expect(page.locator("#step-3 .action .thing")).to_have_count(1)

    expect(page.locator("h1")).to_have_text("Crack the eggs")
    press(page, "Correct the title, servings and ingredients")
    expect(page.get_by_label("one on each line")).to_have_value("eggs\nbread")
    page.get_by_label("Title", exact=True).fill("Eggy <b>bread")
    page.get_by_label("Servings", exact=True).fill("2")
    page.get_by_label("one on each line").fill("3 eggs\nbread")
    press(page, "Save")
    expect(page.locator("#about li")).to_have_text(["3 eggs", "bread amount not given"])
    expect(page.locator("#about")).to_contain_text("2 servings")
    expect(page).to_have_title("Eggy <b>bread · Forestep")


def test_the_list_and_the_page_of_a_job_follow_what_happens_elsewhere(page, client, job):
    page.goto("/")
    row = page.locator(f"#jobs [href='/jobs/{job}']")
    expect(row).to_have_text("Crack the eggs")
    client.patch(f"/api/jobs/{job}", json={"title": "Eggy bread"})
    expect(row).to_have_text("Eggy bread")
    row.click()
    shows(page, STEPS)
    client.delete(f"/api/jobs/{job}")
    expect(page.locator("#problem")).to_have_text("This job has been deleted.")
    page.reload()
    expect(page.locator("main")).to_contain_text("There is no such job.")


def test_prose_that_is_pasted_before_numbered_steps_is_shown(page):
    page.goto("/")
    page.click("#paste summary")
    prose = ["My aunt always made this on Sundays.", "Preheat the oven to 200 C."]
    page.get_by_label("Recipe", exact=True).fill(
        "\n\n".join([*prose, "1. Slice it.\n2. Bake it.", "Notes", "It keeps."])
    )
    press(page, "Analyse")
    expect(page.locator("#notes").get_by_text("It keeps.")).to_be_visible()
    assert all(line in page.inner_text("#result main") for line in prose)


def test_text_in_a_closed_paste_box_is_not_sent(page, tmp_path):
    (tmp_path / "a.md").write_text("Toast the bread.")
    page.goto("/")
    page.click("#paste summary")
    page.get_by_label("Recipe", exact=True).fill("Stir the soup.")
    page.click("#paste summary")
    page.set_input_files("#files", tmp_path / "a.md")
    press(page, "Analyse")
    shows(page, ["Toast the bread."])


def test_a_step_and_an_ingredient_lead_to_their_moments(page, tmp_path):
    shown, said = ([{"source": source, "text": "onion", "start": at}] for source, at in (("screen", 7), ("speech", 3)))
    step = {"text": "Chop the onion.", "start": 0, "end": 9, "actions": [], "evidence": said}
    fields = {"steps": [step], "ingredients": ["1 onion"], "ingredient_evidence": {"1 onion": shown}}
    (tmp_path / "a.json").write_text(json.dumps(fields | {"forecast": {"steps": []}}))
    analyse(page, write_video(tmp_path / "a.mp4", STEADY), tmp_path / "a.json")
    page.evaluate("video.playbackRate = 0")
    for place, time in (("#about", 7), ("#step-1", 3)):
        page.locator(place).get_by_role("link", name=f"0:0{time}").click()
        expect(page.locator("#video")).to_have_js_property("currentTime", time)


def test_hevc_plays_from_a_copy_and_its_boxes_stay_in_full_screen(page, tmp_path):
    analyse(page, write_video(tmp_path / "a.mov", STEADY[:50], codec="libx265"), with_a_box(tmp_path))
    expect(page.locator("#video")).to_have_js_property("videoWidth", 96)
    expect(page.locator("#video")).to_have_js_property("currentTime", 1)
    expect(page.locator("#unplayable")).to_be_hidden()
    page.click("h1")  # full screen needs a gesture
    page.evaluate("video.controls = false, video.requestFullscreen()")
    expect(page.locator("#overlay:popover-open")).to_be_visible()
    screen = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    left = screen.width / 2 - min(screen.width, 1.5 * screen.height) / 4
    assert (0x19, 0xD3, 0xAE) in [screen.getpixel((round(left) + off, screen.height // 2)) for off in range(-2, 3)]
    page.evaluate("document.exitFullscreen()")
    expect(page.locator("#overlay:not([popover]) .box")).to_be_visible()
