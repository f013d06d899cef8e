"""The server as a user starts it, and a client's patience."""

import re
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx


@contextmanager
def running(folder, *options):
    """Gives its process and its address. It ends by a kill, as nothing may depend on a tidy stop."""
    log = folder.with_suffix(".log")
    command = [sys.executable, "-m", "forestep", "serve", "--port", "0", "--data", folder, *options]
    with log.open("w") as errors, subprocess.Popen(command, stderr=errors) as process:
        try:
            address = until(lambda: re.search(r"http://\S+?:\d+", log.read_text()) or process.poll() is not None)
            assert process.poll() is None, log.read_text()
            yield process, address[0]
        finally:
            process.kill()


def client_of(address):
    return httpx.Client(base_url=address, timeout=120, trust_env=False)


def until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


def settled(client, job):
    """The job, once it is neither waiting nor running."""
    until(lambda: client.get(f"/api/jobs/{job}").json()["state"] not in ("queued", "running"))
    return client.get(f"/api/jobs/{job}").json()


def result(client, job):
    assert (found := settled(client, job))["state"] == "done", found
    return client.get(f"/api/jobs/{job}/document").json()


def analyse(page, *paths):
    """Uploads from the first page, and gives the job once it shows a step."""
    page.goto("/")
    page.set_input_files("#files", paths)
    page.get_by_role("button", name="Analyse").click()
    page.locator("#result .step").first.wait_for()
    return page.url.rpartition("/")[2]
