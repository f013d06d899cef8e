"""The HTTP API. These routes are public, and keep working from one release to the next."""

import io
from pathlib import Path
from typing import Annotated, Any, BinaryIO, Literal

from fastapi import APIRouter, File, Form, Query, Response, UploadFile
from fastapi.responses import FileResponse
from PIL import Image
from pydantic import BaseModel

from forestep.document import Document, with_paths
from forestep.errors import InputError
from forestep.outputs.chapters import render_chapters
from forestep.outputs.report.page import render_report
from forestep.readers.images import read_image
from forestep.readers.video import VideoReader
from forestep.server.downloads import RecipeKind, Scaled, recipe_download
from forestep.server.editing.corrections import step_of
from forestep.server.names import as_download
from forestep.server.playable import Copying
from forestep.server.services import Question, Shared
from forestep.server.store import Job
from forestep.server.uploads import PASTED, receive
from forestep.server.worker import own_warnings
from forestep.text.scaling import Scale


class Problem(BaseModel):
    error: str


PROBLEMS: dict[int | str, dict[str, Any]] = {"4XX": {"model": Problem, "description": "What is wrong, in one line."}}
router = APIRouter(prefix="/api", responses=PROBLEMS)
Time = Annotated[float, Query(ge=0, allow_inf_nan=False, description="In seconds.")]
_PLAYABLE = "playable.mp4"


@router.post("/jobs", status_code=202)
def submit(
    services: Shared,
    files: Annotated[list[UploadFile] | None, File(description="A video, its subtitles, a recipe, its photos.")] = None,
    text: Annotated[str, Form(description="A recipe, in place of a file.")] = "",
) -> Job:
    """Queue a video, a recipe or both. A full queue answers 429."""
    uploads: list[tuple[str, BinaryIO]] = [(file.filename, file.file) for file in files or [] if file.filename]
    uploads += [(f"{PASTED}.txt", io.BytesIO(text.encode()))] if text.strip() else []

    def prepare(folder: Path) -> tuple[Document, list[str]]:
        with own_warnings() as heard:
            return receive(uploads, folder), list(map(services.store.without_paths, heard))

    return services.store.add(prepare)


@router.get("/jobs")
def list_jobs(services: Shared) -> list[Job]:
    """Every job, the latest first."""
    return services.store.jobs()


@router.get("/jobs/{job}")
def watch(services: Shared, job: str) -> Job:
    """How a job is going."""
    return services.store.job(job)


@router.post("/jobs/{job}/cancel")
def cancel(services: Shared, job: str) -> Job:
    """Stop a job that is waiting or running. Its files and corrections stay."""
    return services.store.cancel(job)


@router.post("/jobs/{job}/retry", status_code=202)
def retry(services: Shared, job: str) -> Job:
    """Queue a failed or cancelled job again."""
    return services.store.retry(job)


@router.delete("/jobs/{job}", status_code=204)
def delete(services: Shared, job: str) -> None:
    """Delete a job, with its files and its result."""
    services.store.delete(job)


@router.get("/jobs/{job}/document", response_model=Document)
def document(services: Shared, job: str) -> Response:
    """The document as it stands; it is whole once the job is done. Saved beside the uploaded files, it opens them.

    Its ETag is its revision, for the If-Match of an edit.
    """
    own, found = services.store.snapshot(job)
    headers = {"ETag": f'"{own.revision}"'} | as_download(own.name, ".json", at_once=False)
    return Response(with_paths(found, lambda path: Path(path).name).to_json(), 200, headers, "application/json")


@router.get("/jobs/{job}/film", response_class=FileResponse)
def video(services: Shared, job: str) -> FileResponse:
    """The video, as it was uploaded."""
    return FileResponse(_video_of(services.store.document(job)))


@router.post("/jobs/{job}/playable")
def make_playable(services: Shared, job: str) -> Copying:
    """Begin a copy of the video in H.264, for a browser that cannot decode it. Call again to see how far it is."""
    return services.copies.ask(_video_of(services.store.document(job)), services.store.folder_of(job) / _PLAYABLE)


@router.get("/jobs/{job}/playable", response_class=FileResponse)
def playable(services: Shared, job: str) -> FileResponse:
    """That copy, once it is ready."""
    if not (copy := services.store.folder_of(job) / _PLAYABLE).exists():
        raise InputError("there is no copy yet; POST to this address until it is ready")
    return FileResponse(copy)


@router.get("/jobs/{job}/frame", response_class=Response)
def frame(services: Shared, job: str, time: Time) -> Response:
    """The upright frame at a time, as a JPEG."""
    with VideoReader(_video_of(services.store.document(job))) as opened:
        if not opened.has_picture:
            raise InputError("the file is sound only")
        return _jpeg(opened.frame_at(min(time, opened.duration), 1280))


@router.get("/jobs/{job}/steps/{number}/photos/{index}", response_class=Response)
def photo(services: Shared, job: str, number: int, index: int) -> Response:
    """One of a step's photos, upright, as a JPEG."""
    photos = step_of(services.store.document(job), number).images or []
    if not 0 <= index < len(photos):
        raise InputError(f"step {number} has {len(photos)} photos, counted from 0")
    return _jpeg(read_image(Path(photos[index])))


@router.get("/jobs/{job}/exports/{kind}", response_class=Response)
def export(services: Shared, job: str, kind: Literal["report", RecipeKind, "chapters"], scale: Scaled) -> Response:
    """The HTML report, WebVTT chapters, or the recipe: for schema.org with its stills inside, Markdown or Cooklang."""
    found = services.store.document(job)
    if kind != "report" and kind != "chapters":
        return recipe_download(scale.of(found), kind, services.store.job(job).name)
    if scale != Scale():
        raise InputError("only a recipe can be scaled")
    if kind == "report":
        text, media, ending = render_report(found), "text/html", "html"
    else:
        text, media, ending = render_chapters(found), "text/vtt", "chapters.vtt"
    return Response(text, media_type=media, headers=as_download(services.store.job(job).name, f".{ending}"))


@router.post("/forecast", response_model=Document)
def forecast(services: Shared, question: Question) -> Response:
    """What comes after the steps so far. It is answered at once, and nothing is stored."""
    return Response(services.forecast(question).to_json(), media_type="application/json")


def _video_of(found: Document) -> Path:
    if found.video is None:
        raise InputError("this job has no video")
    return Path(found.video.path)


def _jpeg(image: Image.Image) -> Response:
    image.save(encoded := io.BytesIO(), "JPEG", quality=85)
    return Response(encoded.getvalue(), media_type="image/jpeg")
