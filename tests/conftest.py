import io
import json
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import forestep
from forestep import cli
from forestep.cli.commands import DEMO
from forestep.config import FAST_SPEECH

SHARED = Path(__file__).parents[2] / "shared"


def pytest_addoption(parser):
    parser.addoption("--firefox", metavar="PATH", help="run the browser tests in this Firefox, and not in Chromium")


@pytest.fixture(scope="session", autouse=True)
def _own_feature_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FORESTEP_CACHE", str(tmp_path_factory.mktemp("features")))
        (config := tmp_path_factory.mktemp("config") / "config.toml").write_text(f'speech = "{FAST_SPEECH}"\n')
        patch.setenv("FORESTEP_CONFIG", str(config))
        yield


@pytest.fixture(scope="session")
def shared_data():
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the research data in ../shared/data, which is not part of the repository")
    return SHARED / "data"


@pytest.fixture(scope="session")
def _analysed_demo():
    return forestep.analyze(DEMO)


@pytest.fixture
def demo(_analysed_demo):
    """The demo video, analysed once by the real models."""
    return _analysed_demo.model_copy(deep=True)


@pytest.fixture(scope="module")
def browser(request):
    if firefox := request.config.getoption("firefox"):
        camera = {"media.navigator.streams.fake": True, "media.navigator.permission.disabled": True}
        with sync_playwright() as playwright:  # this channel drives a stock Firefox, over WebDriver BiDi
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=firefox, firefox_user_prefs=camera)
        return
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if program is None:
        pytest.skip("needs Chromium on the PATH")
    camera = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=camera)


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def documents(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def command(monkeypatch, tmp_path):
    """Runs `forestep` in this process, which spares loading the models each time, from an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        streams = [io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True) for _ in range(2)]
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as stopped:
            patch.setattr(sys, "argv", ["forestep", *map(str, arguments)])
            patch.setattr(sys, "stdout", streams[0])
            patch.setattr(sys, "stderr", streams[1])
            cli.main()
        return Outcome(stopped.value.code or 0, *(stream.buffer.getvalue().decode() for stream in streams))

    return run
