import json
import shutil
from pathlib import Path

import av
import pytest
from fastapi.testclient import TestClient
from servers import result, settled, until
from videos import STEADY, time_shown, write_video

from forestep.errors import OutputError
from forestep.readers.video import VideoReader
from forestep.request import Request
from forestep.server.app import create_app
from forestep.server.editing import history

STEPS = ["Crack the eggs.", "Toast the bread.", "Beat them with a fork."]
BOX = {"box": [0.1, 0.2, 0.3, 0.4], "visible": True}


def started(folder):
    return TestClient(create_app(folder, Request(skip=("align", "ground", "forecast"))), "http://localhost")


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with started(tmp_path_factory.mktemp("edits")) as client:
        yield client


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("video") / "a.mp4", STEADY)


class Job:
    def __init__(self, client, steps=STEPS, video=None, **fields):
        files = [("files", ("a.json", json.dumps({"steps": steps, **fields})))]
        files += [("files", (video.name, video.read_bytes()))] if video else []
        self.client, self.id = client, client.post("/api/jobs", files=files).json()["id"]
        self.document = result(client, self.id)

    def ask(self, method, path="", body=None, **headers):
        return self.client.request(method, f"/api/jobs/{self.id}{path}", json=body, headers=headers)

    def edit(self, *request, **headers):
        assert (answer := self.ask(*request, **headers)).status_code == 202, answer.text
        self.document = result(self.client, self.id)
        return self

    def refuses(self, *request, status=400, **headers):
        before, answer = self.ask("GET").json(), self.ask(*request, **headers)
        assert answer.status_code == status
        assert (self.ask("GET").json(), result(self.client, self.id)) == (before, self.document)
        return answer.json()["error"]

    def each(self, field):
        return [step.get(field) for step in self.document["steps"]]

    def entities(self, number):
        return [entity for action in self.each("actions")[number - 1] for entity in action["entities"]]


def said(text, start):
    return {"source": "speech", "text": text, "start": start, "end": start + 1}


@pytest.mark.parametrize(
    "edit",
    [
        ("PATCH", "", {"title": "Eggs"}),
        ("PATCH", "/steps/2", {"text": "Stir."}),
        ("DELETE", "/steps/2"),
        ("POST", "/steps", {"text": "Stir."}),
        ("POST", "/steps/1/split", {"first": "Stir.", "second": "Fry."}),
        ("POST", "/steps/1/merge"),
        ("POST", "/steps/1/move", {"to": 2}),
        ("PATCH", "/actions/2/entities/0", {"origin": None}),
        ("DELETE", "/actions/2/entities/0"),
    ],
    ids=lambda edit: " ".join(edit[:2]),
)
def test_an_edit_needs_the_latest_revision_and_can_be_undone_and_redone(client, edit):
    job = Job(client)
    old = job.ask("GET", "/document").headers["ETag"]
    before = job.edit("DELETE", "/steps/1").document
    assert "Nothing was saved" in job.refuses(*edit, status=409, **{"If-Match": old})
    after = job.edit(*edit, **{"If-Match": job.ask("GET", "/document").headers["ETag"]}).document
    job.refuses("POST", "/undo", status=409, **{"If-Match": old})
    assert job.edit("POST", "/undo").document == before != after
    assert job.edit("POST", "/redo", **{"If-Match": str(job.ask("GET").json()["revision"])}).document == after


def test_undo_outlives_a_restart_has_a_limit_and_opens_a_released_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(history, "MOST_VERSIONS", 2)
    folder = shutil.copytree(Path(__file__).parents[1] / "stored/jobs-1", tmp_path / "stored")
    with started(folder) as client:
        address = f"/api/jobs/{client.get('/api/jobs').json()[0]['id']}"
        assert "nothing to undo" in client.post(f"{address}/undo").text
        for title in "ABC":
            client.patch(address, json={"title": title})
    with started(folder) as client:
        assert [client.post(f"{address}/undo").json().get("name") for _ in range(3)] == ["B", "A", None]
        client.patch(address, json={"title": "D"})
        assert "nothing to redo" in client.post(f"{address}/redo").text


def test_an_edit_that_cannot_be_stored_leaves_nothing_to_undo(client, monkeypatch):
    def fail(*_):
        raise OutputError("no space left")

    job = Job(client)
    with monkeypatch.context() as patch:
        patch.setattr("forestep.Document.save", fail)
        assert job.ask("DELETE", "/steps/1").status_code == 503
        settled(client, job.id)
    assert job.ask("GET", "/document").json() == job.document
    assert "nothing to undo" in job.ask("POST", "/undo").text


def test_a_step_and_its_entities_are_saved_whole_or_not_at_all(client):
    job = Job(client)
    entities = [{"action": 2, "index": 1, "remove": True}, {"action": 2, "index": 0, "origin": 1}]
    job.refuses("PATCH", "/steps/3", {"entities": entities, "start": 5, "end": 2})
    assert "not in step 1" in job.refuses("PATCH", "/steps/1", {"text": "Stir.", "entities": entities})
    job.edit("PATCH", "/steps/3", {"entities": entities, "text": "Beat them with a fork in a bowl."})
    assert [entity["text"] for entity in job.entities(3)] == ["them", "a bowl"]
    assert job.entities(3)[0]["reference"] == {"action": 1}


def test_a_removed_entity_stays_away_while_the_rest_is_read_again(client):
    job = Job(client).edit("DELETE", "/actions/2/entities/1")
    assert [entity["text"] for entity in job.entities(3)] == ["them"]
    job.edit("PATCH", "/steps/3", {"text": "Beat the cream with a fork."})
    assert ([entity["text"] for entity in job.entities(3)], job.ask("GET").json()["warnings"]) == (["the cream"], [])


def test_a_correction_goes_with_its_step_through_a_merge_a_split_and_an_addition(client):
    job = Job(client).edit("PATCH", "/actions/2/entities/0", {"origin": 1}).edit("POST", "/steps/2/merge")
    assert job.each("text") == ["Crack the eggs.", "Toast the bread. Beat them with a fork."]
    assert (job.entities(2)[1]["span"], job.entities(2)[1]["reference"]) == ([22, 26], {"action": 1})
    job.edit("POST", "/steps/2/split", {"first": "Toast the buns.", "second": "Then beat them."})
    job.edit("POST", "/steps", {"text": "Melt the butter.", "number": 2})
    assert [[action["verb"] for action in own] for own in job.each("actions")] == [
        ["crack"], ["melt"], ["toast"], ["beat"]
    ]  # fmt: skip
    assert [(own["text"], own["reference"]) for own in job.entities(4)] == [("them", {"action": 1})]
    assert "change that first" in job.refuses("POST", "/steps/4/move", {"to": 1})
    assert "from 1 to 4" in job.refuses("POST", "/steps/1/move", {"to": 5})
    assert "no step 5" in job.refuses("POST", "/steps/4/merge")


def test_a_given_parse_and_a_users_own_fields_outlive_a_merge_and_a_split(client):
    steps = [
        {"text": f"Add {food}", food: 1, "actions": [{"verb": "add", "entities": [{"text": food, "kind": "other"}]}]}
        for food in ("salt", "oil")
    ]
    job = Job(client, steps).edit("POST", "/steps/1/merge")
    assert (job.each("text"), job.each("salt"), job.each("oil")) == (["Add salt. Add oil"], [1], [1])
    assert [action["span"] for action in job.each("actions")[0]] == [[0, 3], [10, 13]]
    job.edit("POST", "/steps/1/split", {"first": "Add salt.", "second": "Add oil."})
    assert [(own["text"], own["kind"], own["span"]) for own in job.entities(2)] == [("oil", "other", [4, 7])]


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (("POST", "/steps", {"text": "Wash.", "number": 1}), {1: [], 2: [], 3: [1], 4: [2, 3]}),
        (("DELETE", "/steps/3"), {0: [], 1: [], 2: [0, 1]}),
        (("POST", "/steps/2/move", {"to": 1}), {0: [], 1: [], 2: [1], 3: [0, 2]}),
        (("POST", "/steps/2/merge"), {0: [], 1: [0], 2: [1]}),
        (("POST", "/steps/1/split", {"first": "Rinse.", "second": "Boil."}), {0: [], 2: [], 3: [1], 4: [2, 3]}),
    ],
    ids=["add", "remove", "move", "merge", "split"],
)
def test_a_given_after_goes_on_naming_the_same_steps(client, edit, expected):
    steps = {"Boil the pasta.": [], "Grate the cheese.": [], "Drain the pasta.": [0], "Mix them.": [1, 2]}
    job = Job(client, [{"text": text, "after": after} for text, after in steps.items()])
    assert "waits for 'Boil the pasta.'" in job.refuses("POST", "/steps/3/move", {"to": 1})
    found = job.edit(*edit).each("after")
    assert {at: found[at] for at in expected} == expected


def test_evidence_times_and_boxes_are_shared_out_by_a_split_and_joined_by_a_merge(client, video):
    evidence = [said("chop up your onion", 1), said("okay", 3), said("now we fry", 6)]
    job = Job(client, [{"text": "Chop the onion and fry it.", "start": 1, "end": 9, "evidence": evidence}], video)
    halves = {"first": "Chop the onion.", "second": "Fry it."}
    assert "outside the step" in job.refuses("POST", "/steps/1/split", halves | {"time": 9.5})
    job.edit("POST", "/steps/1/split", halves)
    assert (job.each("start"), job.each("end"), job.each("evidence")) == ([1, 6], [6, 9], [evidence[:2], evidence[1:]])
    job.edit("POST", "/steps/1/merge")
    assert (job.each("start"), job.each("end"), job.each("evidence")) == ([1], [9], [evidence])
    job.edit("PATCH", "/actions/0/entities/0", {"grounding": BOX | {"time": 7}}).edit("POST", "/steps/1/split", halves)
    assert (job.each("start"), job.each("end"), job.entities(1)[0]["grounding"]["time"]) == ([1, 6], [7, 9], 7)


def test_a_box_stays_within_its_step(client, video):
    job = Job(client, [{"text": "Chop the onion.", "start": 1, "end": 4}, "Fry it."], video)
    assert "from 1 to 4 s" in job.refuses("PATCH", "/actions/0/entities/0", {"grounding": BOX | {"time": 4.5}})
    assert "has no times" in job.refuses("PATCH", "/actions/1/entities/0", {"grounding": BOX | {"time": 4.5}})
    job.edit("PATCH", "/actions/0/entities/0", {"grounding": BOX | {"time": 2}})
    assert "outside its step" in job.refuses("PATCH", "/steps/1", {"start": 5, "end": 8})
    moved = [{"action": 0, "index": 0, "grounding": BOX | {"time": 6}}]
    assert job.edit("PATCH", "/steps/1", {"start": 5, "end": 8, "entities": moved}).each("start")[0] == 5


def test_the_title_servings_and_ingredients_are_corrected_and_evidence_follows_its_food(client):
    heard = {"2 eggs": [said("two eggs", 1)], "1 tsp salt": [said("salt", 2)], "bread": [said("bread", 3)]}
    job = Job(client, ingredients=list(heard), ingredient_evidence=heard)
    lines = ["bread", " 1 tsp pepper", "", "3 large eggs"]
    found = job.edit("PATCH", "", {"title": "Toast", "servings": "Serves 4", "ingredients": lines}).document
    assert found["ingredients"] == ["bread", "1 tsp pepper", "3 large eggs"]
    assert found["ingredient_evidence"] == {"bread": heard["bread"], "3 large eggs": heard["2 eggs"]}
    assert (found["servings"], job.entities(1)[0]["ingredient"]) == ({"text": "Serves 4", "amount": 4}, 2)
    assert job.edit("PATCH", "", {"servings": ""}).document["servings"] is None
    assert job.ask("GET").json()["name"] == "Toast"


def test_a_warning_goes_when_its_cause_does_and_one_about_the_upload_stays(tmp_path):
    with started(tmp_path) as client:  # pytest would take the warnings of a server that began in a fixture
        step = Job(client).document["steps"][0] | {"images": ["lost.jpg"], "text": "Peel the eggs."}
        step["actions"][0]["verb"] = "break"
        job = Job(client, [step, "Stir."])
        upload, run = job.ask("GET").json()["warnings"]
        assert ("not uploaded" in upload, "step 1 has new text" in run) == (True, True)
        assert job.edit("DELETE", "/steps/1").ask("GET").json()["warnings"] == [upload]


@pytest.mark.parametrize(
    ("fields", "name", "saved"),
    [
        ({"id": "leek soup"}, "leek soup", "leek%20soup"),
        ({"id": "IMG_0042"}, "Crack the eggs (IMG_0042)", "Crack%20the%20eggs%20%28IMG_0042%29"),
        ({"title": '½/½ "crème"\r\n'}, '½/½ "crème"\r\n', "%C2%BD-%C2%BD%20-cr%C3%A8me---"),
    ],
)
def test_a_job_and_its_downloads_have_a_telling_name(client, fields, name, saved):
    job = Job(client, **fields)
    assert job.ask("GET").json()["name"] == name
    for path, ending in {"document": "json", "exports/report": "html", "exports/recipe": "recipe.json"}.items():
        assert job.ask("GET", f"/{path}").headers["Content-Disposition"].endswith(f"UTF-8''{saved}.{ending}")


def test_a_missing_job_is_a_page_for_people_and_json_for_programs(client):
    page = client.get("/jobs/gone")
    assert (page.status_code, "<p>There is no such job.</p>" in page.text) == (404, True)
    assert client.get("/api/jobs/gone").json() == {"error": "there is no such job"}


def test_a_turned_hevc_video_gets_an_upright_copy_in_h264(client, tmp_path):
    turned = write_video(tmp_path / "a.mov", STEADY[:75], codec="libx265", rotation=90, pixels="yuv420p10le")
    job = Job(client, video=turned)
    assert job.ask("GET", "/playable").status_code == 400
    until(lambda: job.ask("POST", "/playable").json()["ready"])
    (copy := tmp_path / "copy.mp4").write_bytes(job.ask("GET", "/playable").content)
    with av.open(copy) as container, VideoReader(copy) as video:
        assert (container.streams.video[0].codec.name, video.width, video.height) == ("h264", 64, 96)
        assert time_shown(video.frame_at(2)) == pytest.approx(2, abs=0.2)
    assert job.ask("GET", "/film").content == turned.read_bytes()
