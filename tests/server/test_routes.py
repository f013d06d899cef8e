import io
import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from PIL import Image
from servers import client_of, result, running, settled, until
from videos import footage

import forestep
from forestep.cli.commands import DEMO
from forestep.request import Request
from forestep.server import guard, store
from forestep.server.app import create_app

RECIPE = "Crack the eggs. Toast the bread. Beat them."
VIDEO = DEMO.with_suffix(".mp4").read_bytes()
CUES = "WEBVTT\n\n00:07.000 --> 00:07.000\nStir the corn.\n"
TOKEN = "a-secret-of-some-length"


@pytest.fixture
def app(tmp_path):
    return create_app(tmp_path / "data", Request(each_step=True))


@pytest.fixture
def client(app):
    with TestClient(app, "http://localhost") as started:
        yield started


def submit(client, files=None, text=""):
    return client.post(
        "/api/jobs", data={"text": text}, files=[("files", pair) for pair in (files or {}).items()] or None
    )


def jpeg(image):
    image.save(encoded := io.BytesIO(), "JPEG")
    return encoded.getvalue()


def entity(document, step):
    return document["steps"][step]["actions"][0]["entities"][0]


def test_a_video_and_its_subtitles_become_a_result_that_can_be_played_and_taken_away(client):
    job = submit(client, {"crème brûlée.mp4": VIDEO, "other name.en.vtt": CUES}).json()["id"]
    document = result(client, job)
    assert (document["video"]["path"], entity(document, 0)["grounding"]["visible"]) == ("crème brûlée.mp4", True)
    assert client.get(f"/api/jobs/{job}/film", headers={"Range": "bytes=4-7"}).content == VIDEO[4:8]
    assert Image.open(io.BytesIO(client.get(f"/api/jobs/{job}/frame?time=7").content)).size == (640, 360)
    assert client.get(f"/api/jobs/{job}/exports/recipe").json()["recipeIngredient"] == ["corn"]
    assert "Stir the corn." in client.get(f"/api/jobs/{job}/exports/chapters").text

    box = {"box": [0.1, 0.2, 0.3, 0.4], "time": 6.0, "visible": True}
    assert client.patch(f"/api/jobs/{job}/actions/0/entities/0", json={"grounding": box}).status_code == 202
    client.patch(f"/api/jobs/{job}/steps/1", json={"text": "Stir the corn with a spoon.", "start": 6, "end": 6})
    corn, spoon = result(client, job)["steps"][0]["actions"][0]["entities"]
    assert (corn["grounding"], spoon["grounding"]["time"]) == (box, 6)


def test_a_correction_outlasts_later_ones_and_is_training_data(client, command, tmp_path):
    job = submit(client, text=RECIPE).json()["id"]
    before = result(client, job)
    other = 1 - entity(before, 2)["reference"]["action"]
    client.patch(f"/api/jobs/{job}/actions/2/entities/0", json={"origin": other})
    client.patch(f"/api/jobs/{job}/steps/3", json={"text": "Beat them with a whisk."})
    after = result(client, job)
    assert entity(after, 2)["reference"] == {"action": other}
    assert after["steps"][2]["state_after"] != before["steps"][2]["state_after"]
    assert "change that first" in client.delete(f"/api/jobs/{job}/steps/{other + 1}").json()["error"]
    client.delete(f"/api/jobs/{job}/steps/{2 - other}")
    assert entity(result(client, job), 1)["reference"] == {"action": other}
    stored = tmp_path / "data/jobs" / job / "document.json"
    assert command("train", "references", stored, "--method", "text-pointer", "--epochs", "1", "-o", "m").code == 0


@pytest.mark.parametrize(
    ("place", "correction", "cause"),
    [
        ("steps/9", {"text": "Stir."}, "no step 9"),
        ("steps/1", {"text": " "}, "text"),
        ("steps/1", {"start": 5, "end": 2}, "before it starts"),
        ("steps/1", {"images": ["/etc/passwd"]}, "images"),
        ("actions/0/entities/0", {"origin": 2}, "does not come before it"),
        ("actions/0/entities/5", {"origin": None}, "no action 0 with an entity 5"),
        ("actions/0/entities/0", {"grounding": {"box": [0, 0, 1, 1], "time": 1}}, "a box needs"),
    ],
)
def test_a_wrong_correction_changes_nothing(client, place, correction, cause):
    job = submit(client, text=RECIPE).json()["id"]
    before = result(client, job)
    answer = client.patch(f"/api/jobs/{job}/{place}", json=correction)
    assert answer.status_code in (400, 422)
    assert cause in answer.json()["error"]
    assert result(client, job) == before


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "give a video"),
        ({"a.mp4": b"text"}, "a.mp4: not a video"),
        ({"a.md": b"Stir.", "b.md": b"Fry."}, "one recipe"),
    ],
)
def test_a_bad_upload_is_refused_at_once_and_leaves_nothing(client, tmp_path, files, cause):
    answer = submit(client, files)
    assert answer.status_code == 400
    assert cause in answer.json()["error"]
    assert str(tmp_path) not in answer.text
    assert (client.get("/api/jobs").json(), list(tmp_path.glob("data/*/*"))) == ([], [])


def test_no_request_reaches_a_file_that_it_did_not_upload(client, tmp_path):
    private = tmp_path / "private.jpg"
    private.write_bytes(jpeg(footage((7, 7.2))[0]))
    boxed = {"text": "corn", "grounding": {"box": [0, 0, 1, 1], "image": str(private)}}
    step = {"text": "Stir corn.", "images": [str(private)], "actions": [{"verb": "stir", "entities": [boxed]}]}
    document = {"video": {"path": str(DEMO.with_suffix(".mp4"))}, "steps": [step], "forecast": {"steps": [step]}}
    guide = f"1. Stir the corn. ![]({private}) ![](../../../../private.jpg) ![](own.jpg)"
    for files in ({"../a.json": json.dumps(document)}, {"a.md": guide, "own.jpg": private.read_bytes()}):
        job = submit(client, files).json()["id"]
        assert "private" not in json.dumps(found := result(client, job))
        assert found["steps"][0]["images"] == ["own.jpg"] * ("own.jpg" in files)
        assert "not uploaded" in settled(client, job)["warnings"][0]
        assert client.get(f"/api/jobs/{job}/film").status_code == 400
    assert "private" not in client.post("/api/forecast", json={"text": f"1. ![]({private})\n2. Stir."}).text
    assert sorted(path.name for path in tmp_path.glob("data/jobs/*/*")) == ["document.json"] * 2 + ["files"] * 2


@pytest.mark.parametrize(
    "headers",
    [{"Origin": "http://other.test"}, {"Origin": "null"}, {"Origin": "http://localhost:81"}, {"Host": "other.test"},
     {"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site"}],
)  # fmt: skip
def test_another_sites_page_cannot_drive_it(client, headers):
    assert client.post("/api/jobs", data={"text": RECIPE}, headers=headers).status_code == 403
    assert client.get("/api/jobs", headers=headers).status_code == 403
    assert client.get("/api/jobs", headers={"Origin": "http://localhost", "Sec-Fetch-Site": "same-origin"}).json() == []


def test_a_token_is_needed_beyond_localhost_and_then_for_everything(command, tmp_path):
    assert "--token" in command("serve", "--host", "0.0.0.0").err
    with TestClient(create_app(tmp_path / "data", Request(), TOKEN), "http://kitchen.test") as client:
        for address in ("/api/jobs", "/?token=wrong", "/static/app.css", f"/api/jobs?token={TOKEN}"):
            assert client.get(address).status_code == 401
        assert client.get("/api/jobs", headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200
        assert client.get(f"/?token={TOKEN}").url == "http://kitchen.test/"
        assert client.get("/api/jobs").status_code == 200


def test_a_body_past_the_limit_is_refused_even_if_it_does_not_say_its_length(client):
    body = b" " * (guard.MAX_BODY_BYTES + 1)
    for content in (body, iter([body])):
        answer = client.post("/api/forecast", content=content, headers={"Content-Type": "application/json"})
        assert (answer.status_code, "limit of 8 MiB" in answer.text) == (413, True)


def test_the_queue_is_bounded_and_jobs_can_be_cancelled_tried_again_and_deleted(app, client, monkeypatch, tmp_path):
    monkeypatch.setattr(store, "MAX_WAITING", 1)
    with app.state.services.turns:  # the worker has to wait
        first = submit(client, text=RECIPE).json()["id"]
        until(lambda: client.get(f"/api/jobs/{first}").json()["state"] == "running")
        second, refused = submit(client, text=RECIPE).json()["id"], submit(client, text=RECIPE)
        assert (refused.status_code, "Retry-After" in refused.headers) == (429, True)
        client.post(f"/api/jobs/{first}/cancel")
    assert "forecast" in result(client, second)
    assert settled(client, first)["state"] == "cancelled"
    assert "forecast" not in client.get(f"/api/jobs/{first}/document").json()
    client.post(f"/api/jobs/{first}/retry")
    assert "forecast" in result(client, first)
    client.delete(f"/api/jobs/{first}")
    assert client.get(f"/api/jobs/{first}").status_code == 404
    assert [path.name for path in (tmp_path / "data/jobs").iterdir()] == [second]


def test_a_typed_forecast_is_the_librarys(client):
    answer = client.post("/api/forecast", json={"text": RECIPE, "ahead": 2}).json()
    own = forestep.next(["Crack the eggs.", "Toast the bread.", "Beat them."], ahead=2)
    assert answer["forecast"] == json.loads(own.to_json())["forecast"]


def test_a_follower_takes_frames(client):
    follower = client.post("/api/followers", json={"text": "Chop the cucumber. Stir the corn in a bowl."}).json()["id"]
    address, headers = f"/api/followers/{follower}/frames?time=0", {"Content-Type": "image/jpeg"}
    assert "not a picture" in client.post(address, content=b"text", headers=headers).json()["error"]
    events = client.post(address, content=jpeg(footage((2, 2.2))[0]), headers=headers).json()
    assert [(event["event"], event["step"]) for event in events] == [("step", 1), ("forecast", 1)]


def test_every_route_is_in_the_docs(client):
    page, paths = client.get("/docs").text, client.get("/openapi.json").json()["paths"]
    assert len(paths) > 10
    assert all(path in page for path in paths)
    assert "//" not in page.replace("http://localhost/api/", "")  # only its examples name a site


def test_twenty_clients_and_a_kill_lose_nothing(tmp_path):
    texts = [f"Crack {number} eggs." for number in range(2, 22)]
    with running(tmp_path / "data") as (process, address), client_of(address) as client:
        second = subprocess.run(process.args, capture_output=True, text=True)
        assert "another server is using this folder" in second.stderr
        with ThreadPoolExecutor(20) as pool:
            jobs = [answer.json()["id"] for answer in pool.map(lambda text: submit(client, text=text), texts)]

        def part_done():
            states = {job["id"]: job["state"] for job in client.get("/api/jobs").json()}
            done = [job for job in jobs if states[job] == "done"]
            return "running" in states.values() and done

        finished = {job: (settled(client, job), result(client, job)) for job in until(part_done)[:2]}
        process.kill()
    with running(tmp_path / "data") as (_, address), client_of(address) as client:
        assert [result(client, job)["steps"][0]["text"] for job in jobs] == texts
        assert {job: (settled(client, job), result(client, job)) for job in finished} == finished


def test_a_job_that_keeps_killing_the_server_is_given_up(tmp_path):
    jobs = store.Store(tmp_path)
    job = jobs.add(lambda _: (forestep.load(["Stir."]), []))
    for _ in range(3):
        assert jobs.take().id == job.id
        jobs.close()
        jobs = store.Store(tmp_path)
    assert (jobs.take(), jobs.job(job.id).state) == (None, "failed")


def test_a_stored_data_folder_opens_whole_and_keeps_its_correction(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "stored/jobs-1", tmp_path / "stored")
    (path,) = folder.glob("jobs/*/document.json")
    with TestClient(create_app(folder, Request()), "http://localhost") as client:
        (job,) = client.get("/api/jobs").json()
        assert result(client, job["id"]) == json.loads(path.read_text())
        client.patch(f"/api/jobs/{job['id']}/steps/1", json={"text": "Slice the leeks."})
        document = result(client, job["id"])
    assert entity(document, 1)["reference"] == {"action": None}
    assert [step["text"] for step in document["steps"]] == ["Slice the leeks.", "Fry them."]
