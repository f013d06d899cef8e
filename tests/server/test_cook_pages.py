"""Cook mode, the camera, Type steps and signing in, in a real browser at a phone's size."""

import json
import re

import pytest
from kitchens import STEAK, Kitchen, scripted_camera
from playwright.sync_api import expect
from recipe_scrapers import scrape_html
from servers import client_of, result, until

import forestep
from forestep.cli.commands import DEMO

# Counts what a test cannot hear or see.
SPIES = """{
window.spied = { beeps: 0, locks: 0 };
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (...given) { spied.beeps++; return start.apply(this, given); };
const lock = Object.assign(new EventTarget(), { release: () => spied.locks-- });
if (navigator.wakeLock) navigator.wakeLock.request = async () => ++spied.locks && lock;
}"""


@pytest.fixture
def kitchen(tmp_path):
    yield (own := Kitchen(tmp_path / "data"))
    own.stop()


@pytest.fixture
def phone(browser, kitchen):
    page = browser.new_page(base_url=kitchen.address, viewport={"width": 375, "height": 667}, has_touch=True)
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.set_default_timeout(120_000)
    page.add_init_script(SPIES)
    yield page
    page.close()
    assert errors == []


def press(page, name):
    page.get_by_role("button", name=name, exact=isinstance(name, str)).click()


def cook(page, text=STEAK):
    page.goto("/cook")
    page.fill("#recipe", text)
    press(page, "Start cooking")
    expect(page.locator("#place")).to_contain_text("Step 1 of")
    return "/api" + page.evaluate("location.pathname")


def waited_for(page, condition):
    """The browser's requests go on only while Playwright has the thread."""
    return until(lambda: page.wait_for_timeout(50) or condition())


def test_a_dish_is_cooked_with_two_timers_through_a_reload_an_outage_and_a_restart(phone, kitchen):
    dish = cook(phone)
    press(phone, "Times 2")
    expect(phone.locator("#takes")).to_have_text("2 cups cream")
    press(phone, "Start 10 min: Simmer cream")
    expect(phone.locator("#meanwhile h2")).to_have_text("While that simmers")
    phone.click("#free button")
    press(phone, "Start 5 min: Fry steaks, first side")
    phone.evaluate("navigator.serviceWorker.ready")
    phone.reload()
    expect(phone.locator("#running li")).to_have_text([re.compile(r"Simmer cream\d+:"), re.compile(r"first side\d:")])
    assert phone.evaluate("[document.documentElement.scrollWidth, spied.locks]") == [375, 1]

    kitchen.stop()
    press(phone, "Done")
    phone.reload()
    expect(phone.locator("#offline")).to_be_visible()
    expect(phone.locator("#words")).to_contain_text("Simmer 2 cups cream")
    press(phone, "A minute more for Simmer cream")
    phone.clock.set_system_time(phone.evaluate("Date.now()") / 1000 + 310)
    expect(phone.locator("#running .ringing")).to_contain_text("first sideTime is up")
    waited_for(phone, lambda: phone.evaluate("spied.beeps"))
    press(phone, "Stop Fry steaks, first side")

    kitchen.start()
    expect(phone.locator("#offline")).to_be_hidden()
    with client_of(kitchen.address) as client:
        stored = client.get(dish).json()
    assert (stored["step"], stored["done"], [bool(t["ends"]) for t in stored["timers"]]) == (
        1,
        [2],
        [True, False, False],
    )
    press(phone, "Stop Simmer cream")
    press(phone, "Done")
    press(phone, "Done")
    expect(phone.locator("#place")).to_have_text("Finished")
    waited_for(phone, lambda: phone.evaluate("spied.locks") == 0)


def test_the_pages_moves_are_the_servers(phone, kitchen):
    address, own = cook(phone), forestep.Dish.open(*kitchen.folder.glob("dishes/*.json"))
    with client_of(kitchen.address) as client:
        for move in ["next", "next", "back", "back", "next", "done", "done", "back", "back", "done", "done"]:
            phone.click(f"#{move}")
            getattr(own, move)()
            wanted = {"step": own.view().step, "done": own.view().done}
            waited_for(phone, lambda wanted=wanted: wanted.items() <= client.get(address).json().items())
    expect(phone.locator("#place")).to_have_text("Finished")


def test_recipe_scrapers_reads_the_download_as_the_page_shows_it(phone, tmp_path):
    fields = {
        "title": "Eggs & Co",
        "servings": {"text": "Serves 2"},
        "total_time": 1500,
        "ingredients": ["1 egg", "salt"],
    }
    (tmp_path / "a.json").write_text(json.dumps(fields | {"steps": ["Boil 1 egg & cool it.", "Add salt."]}))
    phone.goto("/cook")
    phone.set_input_files("#file", tmp_path / "a.json")
    press(phone, "More servings")
    expect(phone.locator("#facts span")).to_have_text(["3 servings", "25 min"])
    expect(phone.locator("#ingredients li")).to_have_text(["1½ eggs", "salt amount not given"])
    with phone.expect_download() as download:
        phone.get_by_role("link", name="schema.org").click()
    text = f'<script type="application/ld+json">{download.value.path().read_text()}</script>'
    read = scrape_html(text, "https://a.invalid", supported_only=False)
    assert (read.title(), read.yields(), read.total_time()) == (phone.text_content("h1"), "3 servings", 25)
    assert read.ingredients() == ["1½ eggs", "salt"]
    assert [line[3:] for line in phone.locator("#all-steps button").all_text_contents()] == read.instructions_list()


def test_a_finished_job_shows_each_steps_clip(phone, kitchen):
    steps = [{"text": "Chop the cucumber.", "start": 1, "end": 4}, {"text": "Stir the corn.", "start": 6, "end": 9}]
    kitchen.services.store.add(
        lambda _: (forestep.load({"video": {"path": str(DEMO.with_suffix(".mp4"))}, "steps": steps}), [])
    )
    with client_of(kitchen.address) as client:
        result(client, job := client.get("/api/jobs").json()[0]["id"])
    phone.goto(f"/jobs/{job}")
    phone.get_by_role("link", name="Cook this").click()
    expect(phone.locator("#words")).to_have_text("Chop the cucumber.")
    press(phone, "Next")
    waited_for(phone, lambda: 6 <= phone.evaluate("clip.currentTime") < 10)
    expect(phone.locator("#clip")).to_be_visible()


def test_without_a_wake_lock_a_silent_video_plays_and_the_page_says_so(phone):
    phone.add_init_script("delete Navigator.prototype.wakeLock")
    cook(phone, "Stir the soup. Serve it.")
    with phone.expect_response("**/silence.mp4"):
        phone.reload()
        press(phone, "Next")
    expect(phone.locator("#may-sleep")).to_be_visible()


def test_a_users_text_stays_text(phone, tmp_path):
    hostile = "Boil <img src=x onerror=alert(1)> for 5 minutes."
    (tmp_path / "a.json").write_text(json.dumps({"title": hostile, "ingredients": [hostile], "steps": [hostile]}))
    phone.goto("/cook")
    phone.set_input_files("#file", tmp_path / "a.json")
    expect(phone.locator("#words")).to_have_text(hostile)
    assert (phone.text_content("h1"), phone.locator("img").count()) == (hostile, 0)


def test_the_camera_turns_the_page_until_the_cook_goes_back(phone, monkeypatch):
    camera = scripted_camera(monkeypatch)
    cook(phone)
    phone.click("#watch summary")
    press(phone, "Start the camera")
    expect(phone.locator("#step")).to_contain_text("Sees 1.")
    camera.step = 2
    expect(phone.locator("#place")).to_have_text("Step 2 of 3")
    with phone.expect_response(lambda response: response.request.method == "PATCH"):
        press(phone, "Back")
    camera.step = 3
    expect(phone.locator("#step")).to_contain_text("Sees 3.")
    phone.reload()
    expect(phone.locator("#place")).to_have_text("Step 1 of 3")


@pytest.fixture
def watching(phone, monkeypatch):
    camera = scripted_camera(monkeypatch)
    phone.goto("/cook")
    press(phone, "Start the camera")
    expect(phone.locator("#step")).to_contain_text("Sees 1.")
    return camera


def test_watching_carries_on_after_a_lost_frame_and_a_restart(phone, kitchen, watching):
    phone.route("**/frames?*", lambda route: route.abort(), times=1)
    phone.wait_for_event("requestfailed")
    watching.step = 2
    expect(phone.locator("#step")).to_contain_text("Sees 2.")
    kitchen.stop()
    expect(phone.locator("#camera-state")).to_contain_text("Trying again")
    watching.step = 3
    kitchen.start()
    expect(phone.locator("#step")).to_contain_text("Sees 3.")
    assert (watching.made, phone.text_content("#skipped"), phone.text_content("#problem")) == (2, "", "")


def test_an_unplugged_camera_is_told_of(phone, watching):
    phone.evaluate("camera.srcObject.getTracks()[0].dispatchEvent(new Event('ended'))")
    expect(phone.locator("#problem")).to_contain_text("unplugged")
    expect(phone.locator("#start")).to_be_visible()


def test_stop_and_reload_do_not_wait_for_a_slow_server_and_leak_no_follower(phone, kitchen, watching):
    with kitchen.services.turns:  # no frame is answered, and no follower starts
        phone.wait_for_event("request", lambda request: "/frames" in request.url)
        press(phone, "Stop")
        assert phone.evaluate("[document.querySelector('#start').hidden, camera.srcObject.active]") == [False, False]
        for _ in range(5):
            phone.reload()
            with phone.expect_request(lambda request: request.method == "PUT"):
                press(phone, "Start the camera")
    expect(phone.locator("#step")).to_contain_text("Sees 1.")
    assert (len(kitchen.services.followers._sessions), phone.text_content("#problem")) == (1, "")


@pytest.mark.parametrize("address", ["/cook", "/type"])
def test_typed_text_outlives_a_reload(phone, address):
    phone.route("**/pieces/forecast", lambda route: route.abort())
    phone.goto(address)
    phone.fill("#recipe", "Boil the rice.")
    phone.reload()
    expect(phone.locator("#recipe")).to_have_value("Boil the rice.")


def test_an_old_forecast_is_marked_and_a_failed_one_is_tried_again(phone):
    phone.goto("/type")
    expect(phone.locator("#now .forecast")).to_be_visible()
    phone.route("**/pieces/forecast", lambda route: route.abort())
    phone.fill("#recipe", "Boil the rice.")
    expect(phone.locator("#problem")).to_contain_text("Trying again")
    expect(phone.locator("#stale")).to_have_text("This forecast is for earlier text.")
    phone.unroute("**/pieces/forecast")
    expect(phone.locator("#result .sentence")).to_have_text("Boil the rice.")
    assert (phone.text_content("#stale"), phone.text_content("#problem")) == ("", "")


def test_terse_lines_after_a_line_of_ingredients_are_steps(phone):
    phone.goto("/type")
    phone.fill("#recipe", "Ingredients: eggs, butter\nmelt butter\ncrack eggs\nstir gently")
    expect(phone.locator("#result .sentence")).to_have_text(["melt butter", "crack eggs", "stir gently"])


def test_a_browser_without_the_token_gets_a_form_and_then_the_page_that_it_asked_for(phone, kitchen):
    kitchen.stop()
    kitchen.token = "a+secret of&some=length"
    kitchen.start()
    phone.goto("/cook")
    phone.get_by_label("Token").fill("wrong")
    press(phone, "Sign in")
    expect(phone.get_by_role("alert")).to_contain_text("not this server's token")
    phone.get_by_label("Token").fill(kitchen.token)
    press(phone, "Sign in")
    expect(phone.locator("h1")).to_have_text("Cook along")
