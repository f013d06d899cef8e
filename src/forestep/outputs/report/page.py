"""Fills the page's template. Every text from a document is escaped there."""

import os
from functools import cache
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from forestep import wording
from forestep.document import Action, Document, relative_path
from forestep.files import write_atomically
from forestep.outputs.report import layout, timeline
from forestep.outputs.report.steps import step_views
from forestep.readers.pictures import Pictures
from forestep.text.card import NO_AMOUNT, Card, has_amount, time_in_words
from forestep.text.measures import names_a_thing, without_quantity


def write_report(document: Document, path: str | os.PathLike[str]) -> None:
    """Write one HTML file that works offline. It reads the document's video and photos, and embeds the frames."""
    write_atomically(Path(path), render_report(document, folder=Path(path).parent))


def render_report(document: Document, *, with_pictures: bool = True, folder: Path | None = None) -> str:
    """`folder` is where the page will lie. From there it can play the video."""
    with Pictures(document if with_pictures else Document(steps=[])) as pictures:
        steps = step_views(document, pictures if with_pictures else None)
    return (
        templates()
        .get_template("page.html")
        .render(
            document=document,
            title=document.title or str(document.id or "Untitled"),
            credit=(document.model_extra or {}).get("credit"),
            card=Card.of(document),
            video=_address(Path(document.video.path), folder) if document.video and folder else None,
            steps=steps,
            timeline=timeline.lay_out(document),
            graph=layout.lay_out(document),
            references=sum(bool(entity.origins) for entity in document.entities),
            boxes=sum(bool(entity.grounding and entity.grounding.visible) for entity in document.entities),
        )
    )


@cache
def templates(*others: Path) -> Environment:
    """The report's templates, and any in other folders that draw with them."""
    loader = FileSystemLoader([Path(__file__).parent, *others])
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    sizes = {"node_width": layout.NODE_WIDTH, "node_height": layout.NODE_HEIGHT}
    environment.globals |= sizes | {"wording": wording, "fresh_things": _fresh_things}
    amounts = {"has_amount": has_amount, "no_amount": NO_AMOUNT, "time_in_words": time_in_words}
    environment.globals |= amounts | {"step_at": _step_at}
    return environment


def _address(video: Path, folder: Path) -> str:
    path = relative_path(str(video), folder.resolve())
    return Path(path).as_uri() if Path(path).is_absolute() else quote(os.fsencode(path))


def _step_at(document: Document, time: float) -> int | None:
    """The number of the last step that has begun by then."""
    begun = [
        (step.start, n) for n, step in enumerate(document.steps, 1) if step.start is not None and step.start <= time
    ]
    return max(begun)[1] if begun else None


def _fresh_things(action: Action) -> str:
    names = [
        without_quantity(entity.text)
        for entity in action.entities or []
        if not entity.origins and names_a_thing(entity)
    ]
    return ", ".join(
        name.removeprefix("the ").removeprefix("a ").removeprefix("an ").removeprefix("some ") for name in names
    )
