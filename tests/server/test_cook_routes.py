import html
import io
import json
import re
import shlex
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from kitchens import STEAK, scripted_camera
from PIL import Image
from servers import result, until

from forestep.errors import OutputError
from forestep.request import Request
from forestep.server import dishes
from forestep.server.app import create_app

TOKEN = "a+b/c=d&e%41-0123456789"
PAGE = {"Accept": "text/html"}


def started(folder, token=None):
    return TestClient(create_app(folder / "data", Request(), token), "http://localhost")


@pytest.fixture
def client(tmp_path):
    with started(tmp_path) as own:
        yield own


def begin(client, **fields):
    answer = client.post("/api/dishes", json=fields or {"text": STEAK})
    assert answer.status_code == 201, answer.text
    return f"/api/dishes/{answer.json()['id']}"


def frame(client, follower):
    Image.new("RGB", (8, 8)).save(picture := io.BytesIO(), "JPEG")
    address = f"/api/followers/{follower}/frames?time=0"
    return client.post(address, content=picture.getvalue(), headers={"Content-Type": "image/jpeg"})


def test_a_dish_outlives_the_server_with_its_place_timers_and_scale(tmp_path):
    with started(tmp_path) as client:
        dish = begin(client, text=STEAK, factor=2)
        client.post(f"{dish}/timers/1.1")
        client.post(f"{dish}/next")
        client.post(f"{dish}/timers/2.1?seconds=0.001")
        before = client.patch(dish, json={"units": "metric"}).json()
    with started(tmp_path) as client:
        after = client.get(dish).json()
        assert [(own["title"], own["state"]) for own in client.get("/api/dishes").json()] == [
            ("Steak and sauce", "step 2 of 3")
        ]
        assert "1. Simmer 475 ml cream in a pan for 10 minutes." in client.get(f"{dish}/exports/markdown").text
        assert client.delete(f"{dish}/timers/2.1").json()["timers"][1]["ends"] is None
        assert (client.delete(dish).status_code, client.get(dish).status_code) == (204, 404)
    assert [timer["ends"] for timer in after["timers"]] == [timer["ends"] for timer in before["timers"]]
    assert (after["step"], [timer["ringing"] for timer in after["timers"]]) == (2, [False, True, False])


def test_a_job_in_the_first_releases_data_folder_is_cooked_from_and_exported(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "stored/jobs-1", tmp_path / "data")
    with started(tmp_path) as client:
        (job,) = client.get("/api/jobs").json()
        texts = [step["text"] for step in result(client, job["id"])["steps"]]
        dish = begin(client, job=job["id"])
        assert texts[-1] in client.get(f"/api/jobs/{job['id']}/exports/markdown").text
        client.delete(f"/api/jobs/{job['id']}")
        assert [step["text"] for step in client.get(dish).json()["steps"]] == texts


def test_a_jobs_recipe_downloads_are_scaled(client):
    job = client.post("/api/jobs", data={"text": STEAK}).json()["id"]
    result(client, job)
    answer = client.get(f"/api/jobs/{job}/exports/cooklang?factor=3")
    assert ("@steaks{6}" in answer.text, "sauce.cook" in answer.headers["content-disposition"]) == (True, True)
    assert client.get(f"/api/jobs/{job}/exports/recipe?units=metric").json()["recipeIngredient"][1] == "235 ml cream"
    assert "only a recipe" in client.get(f"/api/jobs/{job}/exports/report?factor=2").json()["error"]


def test_a_dish_starts_from_a_file_and_a_bad_one_is_named(client):
    def send(name, content):
        return client.post("/api/dishes/from-file", files={"file": (name, content)}).json()

    assert len(send("steak.md", STEAK)["timers"]) == 3
    assert send("a.json", "{")["error"].startswith("a.json: not valid JSON")
    assert "analyse a video first" in send("a.mp4", "x")["error"]


def test_a_change_that_is_refused_or_cannot_be_stored_changes_nothing(client, monkeypatch):
    def full(*_):
        raise OutputError("the disk is full")

    before = client.get(dish := begin(client)).json()
    for wrong in ({"timers": {"9.9": 1}}, {"done": {"4": True}}, {"servings": 4}, {"units": "uk"}):
        assert client.patch(dish, json={"step": 2, **wrong}).status_code in (400, 422)
    monkeypatch.setattr("forestep.cooking.dish.write_atomically", full)
    assert client.post(f"{dish}/done").status_code == 503
    assert client.get(dish).json() | {"now": before["now"]} == before


def test_a_damaged_dish_spoils_no_other_and_only_a_finished_one_gives_way(client, tmp_path, monkeypatch):
    monkeypatch.setattr(dishes, "MAX_DISHES", 2)
    dish = begin(client, text="Stir.")
    (tmp_path / "data/dishes" / f"{'0' * 16}.json").write_text("{")
    assert sorted(own["state"] for own in client.get("/api/dishes").json()) == ["cannot be opened", "step 1 of 1"]
    assert client.post("/api/dishes", json={"text": "Stir."}).status_code == 429
    client.post(f"{dish}/done")
    begin(client, text="Stir.")
    assert client.get(dish).status_code == 404


def test_asking_again_while_a_follower_starts_takes_no_second_place(client, monkeypatch):
    camera, services = scripted_camera(monkeypatch), client.app.state.services
    with ThreadPoolExecutor(6) as pool:
        with services.turns:  # the models are busy
            answers, last = [], None
            for _ in range(6):
                answers.append(pool.submit(client.put, "/api/followers/one-and-the-same", json={}))
                last = until(
                    lambda last=last: next((s for s in services.followers._sessions.values() if s is not last), None)
                )
        assert [answer.result().status_code for answer in answers] == [404] * 5 + [201]
    assert (camera.made, frame(client, "one-and-the-same").status_code) == (1, 200)
    assert [client.post("/api/followers", json={}).status_code for _ in range(4)] == [201, 201, 201, 429]


def test_a_follower_moves_its_dish_on(client, monkeypatch):
    camera, dish = scripted_camera(monkeypatch), begin(client)
    follower = client.post("/api/followers", json={"dish": dish.rpartition("/")[2]}).json()["id"]
    for camera.step in (1, 2):
        frame(client, follower)
    assert client.get(dish).json()["step"] == 2


@pytest.mark.parametrize("written", [TOKEN, "a%2Bb%2Fc%3Dd%26e%2541-0123456789"])
def test_a_token_with_a_plus_signs_in_whether_or_not_it_is_escaped(tmp_path, written):
    with started(tmp_path, TOKEN) as client:
        assert client.get(f"/?token={written}", headers=PAGE).url == "http://localhost/"
        assert client.get("/api/jobs").status_code == 200


def test_the_api_page_has_a_call_that_works_with_the_token(tmp_path):
    with started(tmp_path, TOKEN) as client:
        assert client.get("/api/jobs", headers=PAGE).json()["error"].startswith("give the server's token")
        page = client.get("/docs", headers={"Authorization": f"Bearer {TOKEN}"}).text
        calls = [shlex.split(html.unescape(call)) for call in re.findall(r"<pre\b[^>]*>(.*?)</pre>", page)]
        whole = [call for call in calls if "--json" in call and call[-1].endswith(("/forecast", "/dishes"))]
        for _, _, header, _, method, _, body, address in whole:
            headers = dict([header.replace("$FORESTEP_TOKEN", TOKEN).split(": ")])
            assert client.request(method, address, json=json.loads(body), headers=headers).json()["steps"]
    assert (len(whole), len(calls)) == (3, 1 + sum(map(len, client.app.openapi()["paths"].values())))
