"""Copies of videos that a browser cannot decode. Each is made once, when it is first asked for."""

import threading
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from pathlib import Path

from pydantic import BaseModel

from forestep.outputs.video import write_plain_video


class Copying(BaseModel):
    ready: bool = False
    done: int = 0
    total: int = 0
    """Seconds of the video; 0 while it waits its turn."""


class PlayableCopies:
    def __init__(self) -> None:
        self._encoder, self._lock, self._is_closed = ThreadPoolExecutor(1), threading.Lock(), False
        self._begun: dict[Path, tuple[Future[None], Copying]] = {}

    def ask(self, video: Path, copy: Path) -> Copying:
        """A failure is raised once, and the next call tries again."""
        with self._lock:
            if copy.exists():
                self._begun.pop(copy, None)
                return Copying(ready=True)
            if copy not in self._begun:
                self._begun[copy] = self._encoder.submit(self._make, video, copy, state := Copying()), state
            work, state = self._begun[copy]
            if work.done():
                del self._begun[copy]
                work.result()
            return state

    def _make(self, video: Path, copy: Path, state: Copying) -> None:
        def progress(_: str, done: int, total: int) -> None:
            if self._is_closed or not video.exists():  # its job was deleted
                raise CancelledError
            state.done, state.total = done, total

        write_plain_video(video, copy, progress=progress)

    def close(self) -> None:
        self._is_closed = True
        self._encoder.shutdown(cancel_futures=True)
