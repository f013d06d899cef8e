"""The app's pages, and the pieces that they fetch. All are drawn by the report's own templates."""

import json
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import FileResponse, HTMLResponse

from forestep.document import Document, with_paths
from forestep.outputs import report
from forestep.outputs.report.layout import lay_out
from forestep.outputs.report.page import templates
from forestep.outputs.report.steps import step_views
from forestep.readers.pictures import Pictures
from forestep.server.examples import Examples
from forestep.server.services import Question, Shared
from forestep.text.card import Card, has_amount, ingredient_lines, time_in_words

router = APIRouter(include_in_schema=False, default_response_class=HTMLResponse)


def render(name: str, **values: Any) -> str:
    return templates(Path(__file__).parent / "pages").get_template(name).render(**values)


def problem_page(status: int, message: str) -> HTMLResponse:
    return HTMLResponse(render("problem.html", status=status, message=message), status)


@router.get("/")
def home() -> str:
    return render("home.html")


@router.get("/type")
def typing() -> str:
    return render("type.html")


@router.get("/jobs/{job}")
def job_page(services: Shared, job: str) -> str:
    return render("job.html", job=services.store.job(job), document=services.store.document(job))


@router.get("/docs")
def docs(request: Request) -> str:
    """FastAPI's own page would load its script from a CDN."""
    api, needs_token = request.app.openapi(), request.app.state.needs_token
    return render("docs.html", api=api, examples=Examples(api, str(request.base_url), needs_token))


@router.get("/shared/page.css")
@router.get("/shared/page.js")
def from_the_report(request: Request) -> FileResponse:
    return FileResponse(Path(report.__file__).with_name(Path(request.scope["path"]).name))


@router.get("/pieces/jobs/{job}")
def result(services: Shared, job: str) -> str:
    history = services.store.history(job)
    edition = history.edition()  # before the document, so that an edit in between is not taken as seen
    own, document = services.store.snapshot(job)
    # Frames of the video are left to the player.
    with Pictures(Document(steps=[])) as photos:
        steps = step_views(document, photos)
    known = {"revision": own.revision, "edition": edition, "ingredients": ingredient_lines(document)}
    known |= {way: history.next_edit(way) for way in ("undo", "redo")}
    known["content"] = json.loads(with_paths(document, lambda path: Path(path).name).to_json())
    card = Card.of(document)
    facts = [fact for fact in (card.servings, card.total_time and time_in_words(card.total_time)) if fact]
    shown = {"known": known, "facts": facts, "has_amount": has_amount}
    return render("result.html", document=document, steps=steps, graph=lay_out(document), **shown)


@router.post("/pieces/forecast")
def forecast(services: Shared, question: Question) -> str:
    document = services.forecast(question)
    return render("typed.html", document=document, steps=step_views(document, None), graph=lay_out(document))
