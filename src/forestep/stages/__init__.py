"""The stages of the pipeline, a folder each. A folder's `stage.py` is its way in."""

from enum import StrEnum


class StageName(StrEnum):
    """What `--skip` takes. Leaving out `transcribe` also means that no steps are looked for."""

    transcribe = "transcribe"
    align = "align"
    parse = "parse"
    resolve = "resolve"
    ground = "ground"
    check = "check"
    forecast = "forecast"
