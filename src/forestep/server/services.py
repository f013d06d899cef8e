"""What the routes share: the store, the models' turn, and the followers that are in use."""

import io
import secrets
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated

from fastapi import Depends
from fastapi import Request as HttpRequest
from pydantic import BaseModel, ConfigDict, Field

from forestep import api
from forestep.document import Document
from forestep.errors import InputError
from forestep.horizon import MAX_AHEAD, Horizon
from forestep.live.events import Event
from forestep.quality import quality_of
from forestep.readers.images import decode_image
from forestep.readers.recipes import parse_recipe
from forestep.request import Request
from forestep.server.playable import PlayableCopies
from forestep.server.store import Busy, NoSuchJob, Store
from forestep.server.worker import Turns

if TYPE_CHECKING:
    from forestep.live.follower import Follower

MAX_FOLLOWERS = 4
IDLE_SECONDS = 120
# More than this is long work, and so is a job.
MAX_TYPED_STEPS, MAX_TYPED_CHARACTERS = 100, 20_000


class Typed(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    text: str = Field(default="", max_length=MAX_TYPED_CHARACTERS)
    """A recipe, or the start of one, as a person would type it."""

    def document(self) -> Document:
        fields = parse_recipe(self.text.replace("\r\n", "\n"), "the text", warns=False)
        if len(fields["steps"]) > MAX_TYPED_STEPS:
            raise InputError(f"more than {MAX_TYPED_STEPS} steps is long work; send it as a job")
        # The words alone: a picture's path would name a file on this machine.
        return api.load(fields | {"steps": [step["text"] for step in fields["steps"] if "text" in step]})


class Question(Typed):
    ahead: int = Field(default=1, ge=1, le=MAX_AHEAD)


@dataclass
class _Session:
    follower: "Follower"
    used: float = field(default_factory=time.monotonic)


@dataclass
class Services:
    store: Store
    request: Request
    turns: Turns = field(default_factory=Turns)
    copies: PlayableCopies = field(default_factory=PlayableCopies)
    _sessions: dict[str, _Session] = field(default_factory=dict)

    def forecast(self, question: Question) -> Document:
        document = question.document()
        request = self.request.for_next(Horizon(question.ahead))
        return self.turns.run(lambda: request.fulfil(document))

    def start_following(self, recipe: Typed) -> str:
        document, request = recipe.document(), self.request
        with self.turns.for_a_request():
            from forestep.live.follower import Follower

            for name, session in list(self._sessions.items()):
                if time.monotonic() - session.used > IDLE_SECONDS:
                    self.stop_following(name)
            if len(self._sessions) >= MAX_FOLLOWERS:
                raise Busy(f"{MAX_FOLLOWERS} cooks are already being followed; try again later")
            name, quality = secrets.token_hex(8), quality_of(request.quality).level
            self._sessions[name] = _Session(
                Follower(document, model=request.models, device=request.device, quality=quality, config=request.config)
            )
            return name

    def see(self, name: str, picture: bytes, moment: float) -> list[Event]:
        if (session := self._sessions.get(name)) is None:
            raise NoSuchJob("there is no such follower; it may have been idle for too long")
        image, session.used = decode_image(io.BytesIO(picture), "the frame"), time.monotonic()
        with self.turns.for_a_request():
            return session.follower.see(image, moment)

    def stop_following(self, name: str) -> None:
        self._sessions.pop(name, None)


def _services(request: HttpRequest) -> Services:
    return request.app.state.services


Shared = Annotated[Services, Depends(_services)]
