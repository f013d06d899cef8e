"""Fetches a video from its page with yt-dlp, as the files that `inputs` reads. Only the command line calls this."""

import json
import re
from pathlib import Path
from typing import Any

from forestep.errors import InputError, one_line, warn
from forestep.files import scratch_folder
from forestep.progress import Progress
from forestep.provenance import fingerprint
from forestep.readers import downloads
from forestep.readers.cues import SUFFIXES
from forestep.readers.inputs import is_video
from forestep.readers.video import MAX_HOURS

_ENGLISH = re.compile(r"en(?:[-_].*)?|eng|english", re.IGNORECASE)
_DETAILS = ("title", "description", "chapters", "webpage_url")
_OPTIONS = {
    "format_sort": ["res:720"],  # no model here sees more
    "noplaylist": True,
    "extract_flat": "in_playlist",
    "playlistend": 2,
    "subtitlesformat": "vtt/srt/ass/best",
    "skip_unavailable_fragments": False,
    "socket_timeout": 30,
    "retries": 2,
    "cachedir": False,
    "windowsfilenames": True,
    "noprogress": True,
    "color": "never",
    "ignoreerrors": True,  # so that a video is not lost for its subtitles; `_Log` keeps the errors
}


def is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def fetch(url: str, folder: Path, progress: Progress, *, automatic_captions: bool = False) -> Path:
    """The video, in a folder of its own. One that is there is not fetched again."""
    place = folder / fingerprint(url)
    if not _videos_in(place):
        with scratch_folder(folder) as scratch:
            _download(url, scratch, progress, automatic_captions)
            place.mkdir(exist_ok=True)
            for path in sorted(scratch.iterdir(), key=is_video):  # once the video is there, all is
                if not (place / path.name).exists():  # subtitles that outlived their video may have been corrected
                    path.rename(place / path.name)
    return _videos_in(place)[0]


class _Log:
    def __init__(self) -> None:
        self.errors: list[str] = []

    def debug(self, message: str) -> None:
        pass

    def warning(self, message: str) -> None:
        if message.startswith("Unable to download video subtitles"):
            self.errors.append(message)

    def error(self, message: str) -> None:
        self.errors.append(" ".join(message.removeprefix("ERROR:").split(" (caused by")[0].split()))


def _download(url: str, folder: Path, progress: Progress, automatic_captions: bool) -> None:
    try:
        from yt_dlp import YoutubeDL
        from yt_dlp.utils import YoutubeDLError
    except ImportError:
        raise InputError(f"{url}: fetching a video needs yt-dlp: pip install 'forestep[url]'") from None

    def report(state: dict[str, Any]) -> None:
        if total := state.get("total_bytes") or state.get("total_bytes_estimate"):
            progress("Downloading", int(state.get("downloaded_bytes") or 0), int(total))

    log = _Log()
    naming = {"paths": {"home": str(folder)}, "outtmpl": "%(title).60B.%(ext)s"}
    try:
        with YoutubeDL(_OPTIONS | naming | {"logger": log, "progress_hooks": [report]}) as fetcher:
            if info := fetcher.extract_info(url, download=False):
                info = _only_video(info, url)
                fetcher.params.update(_subtitle_options(info, automatic_captions))
                info = fetcher.process_ie_result(info, download=True)
    except (YoutubeDLError, ValueError) as error:
        raise InputError(f"{url}: cannot be fetched: {one_line(error)}") from error
    videos = _videos_in(folder)
    if len(videos) > 1:
        raise InputError(f"{url}: its picture and its sound come apart, and yt-dlp needs FFmpeg to join them")
    if not (videos and info):
        raise InputError(f"{url}: cannot be fetched: {log.errors[-1] if log.errors else 'there is no video there'}")
    for message in log.errors:
        warn(f"{url}: {message}")
    details = {key: info[key] for key in _DETAILS if info.get(key)}  # the rest may hold cookies
    videos[0].with_suffix(downloads.ENDING).write_text(json.dumps(details, indent=1), "utf-8")


def _only_video(info: dict[str, Any], url: str) -> dict[str, Any]:
    entries = [entry for entry in info.get("entries", [info]) if entry]
    if len(entries) != 1:
        raise InputError(f"{url}: this is {'several videos' if entries else 'an empty list'}; give the address of one")
    if entries[0].get("is_live"):
        raise InputError(f"{url}: this is live; `forestep follow` takes a stream's own address")
    if (entries[0].get("duration") or 0) > MAX_HOURS * 3600:
        raise InputError(f"{url}: longer than the limit of {MAX_HOURS} hours")
    return entries[0]


def _subtitle_options(info: dict[str, Any], automatic_captions: bool) -> dict[str, Any]:
    """One English track, in a format that can be read: the maker's own, if there is one."""
    kinds = [("subtitles", "writesubtitles"), ("automatic_captions", "writeautomaticsub")]
    for kind, option in kinds[: 1 + automatic_captions]:
        tracks = info.get(kind) or {}
        usable = [code for code in tracks if any(f".{form.get('ext')}" in SUFFIXES for form in tracks[code])]
        if english := [code for code in usable if _ENGLISH.fullmatch(code)]:
            return {option: True, "subtitleslangs": [re.escape(min(english, key=len))]}
    return {}


def _videos_in(folder: Path) -> list[Path]:
    return sorted(filter(is_video, folder.glob("*")))
