"""How jobs and requests share the models."""

import threading
from concurrent.futures import ThreadPoolExecutor

from fastapi.testclient import TestClient
from servers import until

from forestep.request import Request
from forestep.server.app import create_app
from forestep.stages.parse.tagger import Tagger
from forestep.stages.resolve.linker import Linker


def test_forecasts_at_once_run_on_one_thread_since_each_would_keep_its_own_heap(tmp_path, monkeypatch):
    threads, real = set(), Tagger.read
    monkeypatch.setattr(Tagger, "read", lambda *given: threads.add(threading.get_ident()) or real(*given))
    with (
        TestClient(create_app(tmp_path / "data", Request()), "http://localhost") as client,
        ThreadPoolExecutor(4) as pool,
    ):
        answers = list(pool.map(lambda _: client.post("/api/forecast", json={"text": "Chop the leek."}), range(4)))
    assert [answer.status_code for answer in answers] == [200] * 4
    assert len(threads) == 1


def test_a_job_in_the_resolver_gives_way_to_a_forecast_and_stops_when_cancelled(tmp_path, monkeypatch):
    steps, in_job, real = 600, [], Linker.forward

    def forward(*given):
        if type(threading.current_thread()).__name__ == "Worker":
            in_job.append(None)
        return real(*given)

    monkeypatch.setattr(Linker, "forward", forward)
    recipe = "".join(f"{number}. Stir it.\n" for number in range(1, steps + 1))
    with TestClient(create_app(tmp_path / "data", Request()), "http://localhost") as client:
        job = client.post("/api/jobs", data={"text": recipe}).json()["id"]
        until(lambda: in_job)
        assert client.post("/api/forecast", json={"text": "Chop the leek."}).status_code == 200
        client.post(f"/api/jobs/{job}/cancel")
        cancelled_at = len(in_job)
    assert len(in_job) <= cancelled_at + 1 < steps
