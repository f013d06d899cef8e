"""The server's folder and the cache, on a disk that is full or has spoilt them."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from servers import result, until

from forestep.errors import ForestepWarning
from forestep.server.app import create_app

STORED = Path(__file__).parent / "stored/jobs-1"


class Work:
    """In place of the models."""

    def __init__(self, during=lambda document: None):
        self.during = during

    def fulfil(self, document, progress):
        self.during(document)
        return document


def submit(client, text):
    return client.post("/api/jobs", data={"text": text}).json()["id"]


def becomes(client, job, state):
    until(lambda: client.get(f"/api/jobs/{job}").json()["state"] == state, seconds=30)
    return client.get(f"/api/jobs/{job}").json()


def fill_the_disk_during_a_job(disk):
    def fill(document):
        if document.steps[0].text == "Fill it.":
            with suppress(OSError), (disk / "jobs" / first / "files/video").open("wb", buffering=0) as file:
                while True:
                    file.write(bytes(4096))

    with TestClient(create_app(disk, Work(fill)), "http://localhost") as client:
        becomes(client, first := submit(client, "Chop the leeks."), "done")
        assert "No space left" in becomes(client, submit(client, "Fill it."), "failed")["error"]
        assert client.post("/api/jobs", data={"text": "Stir."}).status_code == 503
    with TestClient(create_app(disk, Work()), "http://localhost") as client:
        assert client.delete(f"/api/jobs/{first}").is_success
        becomes(client, submit(client, "Stir."), "done")


def test_on_a_full_disk_the_job_fails_and_room_can_be_made_even_after_a_restart(tmp_path):
    mount = 'mount -t tmpfs -o size=1m tmpfs "$0" && exec "$@"'  # seen by this process alone
    small_disk = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, tmp_path]
    if not shutil.which("unshare") or subprocess.run([*small_disk, "true"]).returncode:
        pytest.skip("needs user namespaces, for a small disk")
    subprocess.run([*small_disk, sys.executable, __file__, tmp_path], check=True)


def test_the_queue_goes_on_after_a_time_when_no_row_could_be_written(tmp_path):
    def refuse_writes(_):
        work.during = lambda _: None
        database.execute("PRAGMA query_only = 1")

    app = create_app(tmp_path, work := Work(refuse_writes))
    database = app.state.services.store._database
    with TestClient(app, "http://localhost") as client:
        becomes(client, job := submit(client, "Stir."), "failed")
        assert client.post("/api/jobs", data={"text": "Stir."}).status_code == 503
        assert [path.name for path in tmp_path.glob("jobs/*")] == [job]
        database.execute("PRAGMA query_only = 0")
        client.post(f"/api/jobs/{job}/retry")
        becomes(client, job, "done")


def spoil_a_row(path):
    with sqlite3.connect(path) as database:
        database.execute("UPDATE jobs SET warnings = CAST(x'ff00' AS TEXT)")


@pytest.mark.parametrize(
    "damage",
    [
        Path.unlink,
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(b"not a database" * 99),
        lambda path: path.write_bytes(path.read_bytes()[:5000]),
        lambda path: path.write_bytes(path.read_bytes()[:4096].ljust(path.stat().st_size, b"\0")),
        spoil_a_row,
    ],
    ids=["missing", "empty", "other", "cut", "zeroed", "row"],
)
def test_jobs_are_recovered_from_their_folders(tmp_path, damage):
    folder = shutil.copytree(STORED, tmp_path / "data")
    (job,) = (path.name for path in folder.glob("jobs/*"))
    (folder / "jobs" / (broken := "0" * 16)).mkdir()
    damage(folder / "jobs.sqlite")
    with pytest.warns(ForestepWarning, match="recovered|damaged"):
        app = create_app(folder, Work())
    with TestClient(app, "http://localhost") as client:
        assert result(client, job)["steps"][1]["actions"][0]["entities"][0]["reference"] == {"action": None}
        assert becomes(client, broken, "failed")["error"] == "document.json: no such file"


def test_a_cache_entry_with_zeroed_data_is_worked_out_again_and_then_kept(tmp_path):
    import torch

    from forestep.cache import FeatureCache

    def get(value):
        features = {"vector": torch.full((9,), value, dtype=torch.bfloat16), "none": torch.zeros(0, 4)}
        return FeatureCache(tmp_path).get("model", b"", lambda: features)["vector"].tolist()

    get(1)
    (path,) = tmp_path.glob("*/*")
    path.write_bytes(path.read_bytes()[:-8] + bytes(8))
    assert [get(2), get(3)] == [[2] * 9] * 2


if __name__ == "__main__":
    fill_the_disk_during_a_job(Path(sys.argv[1]))
