"""The runtimes under Forestep tell nobody that it is being used."""

import os
import subprocess
import sys

READ = """
from forestep.backbones.screen_text import TextReader
from PIL import Image
TextReader().regions(Image.new("RGB", (64, 64)))
"""


def test_reading_the_screen_leaves_no_device_identifier_or_queue_of_events(tmp_path):
    own = {name: value for name, value in os.environ.items() if name not in ("ORT_DISABLE_TELEMETRY", "CI")}
    subprocess.run([sys.executable, "-c", READ], env=own | {"HOME": tmp_path, "XDG_CACHE_HOME": tmp_path}, check=True)
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == []
