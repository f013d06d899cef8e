"""The cameras that are being followed. None outlives the server, so a client starts its own again."""

import io
import threading
import time
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from forestep.document import Document
from forestep.live.events import Event
from forestep.quality import quality_of
from forestep.readers.images import decode_image
from forestep.request import Request
from forestep.server.store import Busy, NoSuchJob
from forestep.server.worker import Turns

if TYPE_CHECKING:
    from forestep.live.follower import Follower

MAX_FOLLOWERS = 4
IDLE_SECONDS = 120


@dataclass
class _Session:
    dish: str | None
    follower: "Follower | None" = None  # until the models are ready
    used: float = field(default_factory=time.monotonic)


class Followers:
    def __init__(self, request: Request, turns: Turns) -> None:
        self._request, self._turns = request, turns
        self._sessions: dict[str, _Session] = {}
        self._lock = threading.Lock()

    def start(self, name: str, recipe: Document, dish: str | None) -> None:
        """It takes its place before it waits for the models, so that it can be stopped or replaced meanwhile."""
        session, request = _Session(dish), self._request
        with self._lock:
            since = time.monotonic() - IDLE_SECONDS
            self._sessions = {own: kept for own, kept in self._sessions.items() if kept.used > since and own != name}
            if len(self._sessions) >= MAX_FOLLOWERS:
                raise Busy(f"{MAX_FOLLOWERS} cooks are already being followed; try again later")
            self._sessions[name] = session

        def load() -> None:
            if self._sessions.get(name) is not session:
                raise NoSuchJob("the follower was stopped or replaced before it started")
            from forestep.live.follower import Follower

            quality = quality_of(request.quality).level
            session.follower = Follower(
                recipe, model=request.models, device=request.device, quality=quality, config=request.config
            )
            session.used = time.monotonic()

        try:
            self._turns.run(load)
        finally:
            with self._lock:
                if session.follower is None and self._sessions.get(name) is session:
                    del self._sessions[name]

    def see(self, name: str, picture: bytes, moment: float) -> tuple[list[Event], str | None]:
        """The frame's events, and the dish that the follower belongs to."""
        if (session := self._sessions.get(name)) is None or session.follower is None:
            raise NoSuchJob("there is no such follower; it may have been idle for too long")
        image, session.used = decode_image(io.BytesIO(picture), "the frame"), time.monotonic()
        return self._turns.run(partial(session.follower.see, image, moment)), session.dish

    def stop(self, name: str) -> None:
        with self._lock:
            self._sessions.pop(name, None)
