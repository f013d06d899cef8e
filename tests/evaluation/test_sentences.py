import shutil
import subprocess

import pytest

from forestep.evaluation import sentences


@pytest.mark.skipif(not shutil.which("java"), reason="needs Java")
def test_meteors_java_writes_decimal_points_in_any_locale(monkeypatch):
    def settings():
        return subprocess.run(["java", "-XshowSettings:properties", "-version"], capture_output=True, text=True).stderr

    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Duser.language=de -Duser.country=DE")
    monkeypatch.setattr("pycocoevalcap.meteor.meteor.Meteor", settings)
    assert "user.language = en" in sentences._meteor.__wrapped__()
