"""What the routes share: the store, the models' turn, the dishes and the followers."""

from dataclasses import dataclass, field, replace
from typing import Annotated

from fastapi import Depends
from fastapi import Request as HttpRequest
from pydantic import BaseModel, ConfigDict, Field

from forestep import api
from forestep.document import Document
from forestep.errors import InputError
from forestep.horizon import MAX_AHEAD, Horizon
from forestep.readers.recipes import parse_recipe
from forestep.request import NOT_IN_GRAPH, Request
from forestep.server.dishes import Dishes
from forestep.server.followers import Followers
from forestep.server.playable import PlayableCopies
from forestep.server.store import Store
from forestep.server.worker import Turns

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
    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "Boil the spaghetti."}]})

    ahead: int = Field(default=1, ge=1, le=MAX_AHEAD)


@dataclass
class Services:
    store: Store
    request: Request
    turns: Turns = field(default_factory=Turns)
    copies: PlayableCopies = field(default_factory=PlayableCopies)

    def __post_init__(self) -> None:
        self.dishes, self.followers = Dishes(self.store.folder / "dishes"), Followers(self.request, self.turns)

    def forecast(self, question: Question) -> Document:
        document = question.document()
        request = self.request.for_next(Horizon(question.ahead))
        return self.turns.run(lambda: request.fulfil(document))

    def graph(self, document: Document) -> Document:
        request = replace(self.request, skip=NOT_IN_GRAPH, each_step=False)
        return self.turns.run(lambda: request.fulfil(document))


def _services(request: HttpRequest) -> Services:
    return request.app.state.services


Shared = Annotated[Services, Depends(_services)]
