"""The pages of cook mode, and the piece that the camera fetches."""

from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import FileResponse, HTMLResponse

from forestep.document import Document, Entity, Grounding
from forestep.outputs.report.steps import COLOURS, Thing, boxes_by_picture
from forestep.readers.pictures import Still
from forestep.server.cook_routes import Picture, look_at_dish, see
from forestep.server.routes import Time
from forestep.server.services import Shared
from forestep.server.views import render

router = APIRouter(include_in_schema=False, default_response_class=HTMLResponse)


@router.get("/cook")
def cooking() -> str:
    return render("cook.html")


@router.get("/dishes/offline.js")
def service_worker() -> FileResponse:
    """A service worker serves only the pages in its own folder."""
    return FileResponse(Path(__file__).parent / "static" / "offline.js")


@router.get("/dishes/{dish}")
def dish_page(services: Shared, dish: str) -> str:
    return render("dish.html", dish=look_at_dish(services, dish))


@router.post("/pieces/followers/{follower}/frames")
def live(services: Shared, follower: str, time: Time, picture: Picture) -> str:
    events, things = see(services, follower, time, picture), list[Thing]()
    for event in events:
        for at, needed in enumerate(box for box in event.boxes or [] if box.time == event.time):
            things.append(Thing(at, Entity(text=needed.name, grounding=Grounding(box=needed.box)), at % COLOURS, ""))
    groups = boxes_by_picture(things, lambda _: Still()).get(Still(), [])
    return render("live.html", events=events, groups=groups, nothing=Document(steps=[]))
