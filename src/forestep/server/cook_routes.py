"""The HTTP API of cook mode and of the camera. These routes are public, like those in `routes.py`."""

import secrets
import tempfile
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Body, File, Query, Response, UploadFile
from fastapi import Path as InPath
from pydantic import BaseModel, ConfigDict, Field

from forestep.cooking.dish import Dish, cookable, is_parsed
from forestep.cooking.view import DishView
from forestep.document import Document
from forestep.errors import InputError
from forestep.live.events import Event
from forestep.readers.inputs import is_video
from forestep.server.downloads import RecipeKind, recipe_download
from forestep.server.routes import PROBLEMS, Time
from forestep.server.services import Services, Shared, Typed
from forestep.server.uploads import plain_name, receive
from forestep.server.worker import own_warnings
from forestep.text.scaling import Scale
from forestep.text.units import System

router = APIRouter(prefix="/api", responses=PROBLEMS)
Picture = Annotated[bytes, Body(media_type="image/jpeg")]


class Scaling(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    factor: float | None = None
    """Multiplies the amounts of the recipe as it was written."""
    servings: float | None = None
    """In place of `factor`, where the recipe says how many it serves."""
    units: System | None = None
    """Null for the recipe's own."""


class NewDish(Scaling, Typed):
    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "Boil 2 eggs for 7 minutes.", "factor": 2}]})

    job: str | None = None
    """A finished job, in place of `text`. Later corrections to it do not change the dish."""


class DishChange(Scaling):
    """What is left out stays. Sending one twice does no harm, so a client may repeat it until it is answered."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"step": 2, "done": {"1": True}, "units": "metric"}]})

    step: int | None = None
    done: dict[int, bool] = {}
    """By the steps' numbers."""
    timers: dict[str, Annotated[float, Field(gt=0)] | None] = {}
    """By `id`: when it is to ring, by the dish's `now`, or null to stop it."""


class Cooking(DishView):
    id: str
    job: str | None
    """The job whose video shows the steps, while there is one."""


class Listed(BaseModel):
    id: str
    title: str
    state: str


class Watch(Typed):
    dish: str | None = None
    """A dish, in place of `text`. It moves on as the camera sees its steps, unless the cook has gone elsewhere."""


class Following(BaseModel):
    id: str


@router.post("/dishes", status_code=201)
def start_dish(services: Shared, wanted: NewDish) -> Cooking:
    """Begin to cook from a recipe or a finished job. A dish outlives the server, with its place and its timers."""
    if bool(wanted.text.strip()) == bool(wanted.job):
        raise InputError("give either a recipe's text or a job")
    if wanted.job and (state := services.store.job(wanted.job).state) != "done":
        raise InputError(f"the job is {state}; cook from it once it is done")
    recipe = services.store.document(wanted.job) if wanted.job else wanted.document()
    if wanted.job and not recipe.title:
        recipe.title = services.store.job(wanted.job).name
    return _start(services, recipe, wanted, wanted.job if recipe.video else None)


@router.post("/dishes/from-file", status_code=201)
def start_dish_from_file(
    services: Shared, file: Annotated[UploadFile, File(description="A recipe, a saved page or a document.")]
) -> Cooking:
    """The same, from a file. A video is long work, so send it as a job first."""
    if is_video(Path(name := plain_name(file.filename or ""))):
        raise InputError(f"{name}: analyse a video first, and then cook from its job")
    with tempfile.TemporaryDirectory() as folder, own_warnings():  # they would be of photos, which a dish has none of
        try:
            recipe = receive([(name, file.file)], Path(folder))
        except InputError as error:
            raise InputError(str(error).replace(str(Path(folder, name)), name)) from None
    return _start(services, recipe, Scaling(), None)


@router.get("/dishes")
def list_dishes(services: Shared) -> list[Listed]:
    """Every dish, the latest first."""
    listed = []
    with services.dishes.lock:
        for name in services.dishes.names():
            try:
                view = _shown(services, name)
                state = "finished" if view.finished else f"step {view.step} of {len(view.steps)}"
                listed.append(Listed(id=name, title=view.title, state=state))
            except InputError:
                listed.append(Listed(id=name, title=name, state="cannot be opened"))
    return listed


@router.get("/dishes/{dish}")
def look_at_dish(services: Shared, dish: str) -> Cooking:
    """All that there is to show now. Ask again to learn that a timer is `ringing`."""
    return _shown(services, dish)


@router.patch("/dishes/{dish}")
def change_dish(services: Shared, dish: str, change: DishChange) -> Cooking:
    """Set the step, what is done, the timers or the scale. All of it is stored, or none."""
    with services.dishes.changing(dish) as own:
        if not change.model_fields_set.isdisjoint(Scaling.model_fields):
            before = own.view()
            factor = before.factor if change.factor is None and change.servings is None else change.factor
            units = change.units if "units" in change.model_fields_set else before.units
            own.scale(factor=factor, servings=change.servings, units=units)
        if change.step is not None:
            own.go_to(change.step)
        own._set(change.done, change.timers)
    return _shown(services, dish)


@router.post("/dishes/{dish}/{move}")
def make_move(services: Shared, dish: str, move: Literal["next", "back", "done"]) -> Cooking:
    """Go to the following step or the one before; or mark this one done, and go to the first that is not."""
    with services.dishes.changing(dish) as own:
        {"next": own.next, "back": own.back, "done": own.done}[move]()
    return _shown(services, dish)


@router.post("/dishes/{dish}/timers/{timer}")
def start_timer(
    services: Shared,
    dish: str,
    timer: str,
    seconds: Annotated[float | None, Query(description="In place of its own length.")] = None,
) -> Cooking:
    """Start a timer, or start it again."""
    with services.dishes.changing(dish) as own:
        own.start_timer(timer, seconds)
    return _shown(services, dish)


@router.delete("/dishes/{dish}/timers/{timer}")
def stop_timer(services: Shared, dish: str, timer: str) -> Cooking:
    """Cancel a timer, or stop its ringing."""
    with services.dishes.changing(dish) as own:
        own.stop_timer(timer)
    return _shown(services, dish)


@router.get("/dishes/{dish}/exports/{kind}", response_class=Response)
def export_dish(services: Shared, dish: str, kind: RecipeKind) -> Response:
    """The recipe as it is scaled: a schema.org Recipe, Markdown or Cooklang."""
    with services.dishes.reading(dish) as own:
        return recipe_download(own.document, kind, own.view().title)


@router.delete("/dishes/{dish}", status_code=204)
def delete_dish(services: Shared, dish: str) -> None:
    """Forget a dish."""
    services.dishes.delete(dish)


@router.post("/followers", status_code=201)
def start_following(services: Shared, recipe: Watch) -> Following:
    """Begin to follow a cook, with or without a recipe. A follower does not outlive the server."""
    return follow_by_name(services, secrets.token_hex(8), recipe)


@router.put("/followers/{follower}", status_code=201)
def follow_by_name(
    services: Shared, follower: Annotated[str, InPath(pattern=r"^[\w-]{8,64}$")], recipe: Watch
) -> Following:
    """The same, under a random name of your own, of 8 to 64 letters. It replaces any of that name, so asking again
    after a lost answer takes up no second place."""
    if recipe.dish is None:
        document = recipe.document()
    else:
        with services.dishes.reading(recipe.dish) as dish:
            document = dish.document
    services.followers.start(follower, document, recipe.dish)
    return Following(id=follower)


@router.post("/followers/{follower}/frames", response_model_exclude_unset=True)
def see(services: Shared, follower: str, time: Time, picture: Picture) -> list[Event]:
    """Show a follower one frame, and get its events. Send the next only after the answer."""
    events, dish = services.followers.see(follower, picture, time)
    for event in events:
        if dish and event.event == "step" and event.step:
            with services.dishes.changing(dish) as own:
                own.see(event.step)
    return events


@router.delete("/followers/{follower}", status_code=204)
def stop_following(services: Shared, follower: str) -> None:
    """Let a follower go."""
    services.followers.stop(follower)


def _start(services: Services, recipe: Document, scaling: Scaling, job: str | None) -> Cooking:
    factor = Scale(scaling.factor, scaling.servings).factor_for(cookable(recipe))
    dish = Dish(recipe if is_parsed(recipe) else services.graph(recipe), factor=factor, units=scaling.units)
    dish._job = job
    return _shown(services, services.dishes.add(dish))


def _shown(services: Services, name: str) -> Cooking:
    with services.dishes.reading(name) as dish:
        job = dish._job if dish._job and (services.store.folder / "jobs" / dish._job).is_dir() else None
        return Cooking(**dict(dish.view()), id=name, job=job)
