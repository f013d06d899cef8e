"""The routes that change a job's document. Each is saved whole or not at all, and can be undone."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Header

from forestep import api
from forestep.document import Document
from forestep.server.editing import arrangement, corrections
from forestep.server.editing.history import Way
from forestep.server.routes import Problem
from forestep.server.services import Shared
from forestep.server.store import Job

router = APIRouter(
    prefix="/api/jobs/{job}",
    responses={
        409: {"model": Problem, "description": "The document is no longer at the revision in If-Match."},
        "4XX": {"model": Problem, "description": "What is wrong, in one line."},
    },
)


@dataclass
class _Editor:
    services: Shared
    job: str
    if_match: Annotated[str | None, Header(description="The document's ETag, or the job's revision.")] = None

    def save(self, what: str, edit: Callable[[Document], None]) -> Job:
        def checked(document: Document) -> Document:
            edit(document)
            return api.load(document)

        return self.services.store.change(self.job, checked, what, self._revisions())

    def go(self, way: Way) -> Job:
        return self.services.store.restore(self.job, way, self._revisions())

    def _revisions(self) -> set[str] | None:
        if self.if_match in (None, "*"):
            return None
        # A proxy that compresses an answer marks its tag as weak.
        return {tag.strip().removeprefix("W/").strip('"') for tag in self.if_match.split(",")}


Editor = Annotated[_Editor, Depends()]


@router.patch("", status_code=202)
def correct_recipe(editor: Editor, correction: corrections.RecipeCorrection) -> Job:
    """Correct the title, the servings, the total time or the ingredients."""
    return editor.save("Correct the recipe", lambda found: corrections.correct_recipe(found, correction))


@router.post("/steps", status_code=202)
def add_step(editor: Editor, step: arrangement.NewStep) -> Job:
    """Add a step."""
    return editor.save("Add a step", lambda found: arrangement.add_step(found, step))


@router.patch("/steps/{number}", status_code=202)
def correct_step(editor: Editor, number: int, correction: corrections.StepCorrection) -> Job:
    """Correct the sentence, times or entities of a step, counted from 1. What depends on them is worked out again."""
    return editor.save(f"Change step {number}", lambda found: corrections.correct_step(found, number, correction))


@router.delete("/steps/{number}", status_code=202)
def remove_step(editor: Editor, number: int) -> Job:
    """Remove a step that is not one."""
    return editor.save(f"Remove step {number}", lambda found: arrangement.remove_step(found, number))


@router.post("/steps/{number}/split", status_code=202)
def split_step(editor: Editor, number: int, split: arrangement.Split) -> Job:
    """Make two steps of one."""
    return editor.save(f"Split step {number}", lambda found: arrangement.split_step(found, number, split))


@router.post("/steps/{number}/merge", status_code=202)
def merge_steps(editor: Editor, number: int) -> Job:
    """Make one step of this and the next."""
    return editor.save(f"Merge steps {number} and {number + 1}", lambda found: arrangement.merge_steps(found, number))


@router.post("/steps/{number}/move", status_code=202)
def move_step(editor: Editor, number: int, move: arrangement.Move) -> Job:
    """Give a step another place in the order."""
    return editor.save(f"Move step {number}", lambda found: arrangement.move_step(found, number, move))


@router.patch("/actions/{action}/entities/{index}", status_code=202)
def correct_entity(editor: Editor, action: int, index: int, correction: corrections.EntityCorrection) -> Job:
    """Correct a reference or a box. `action` is an id, and `index` counts that action's entities from 0."""
    return editor.save("Correct a thing", lambda found: corrections.correct_entity(found, action, index, correction))


@router.delete("/actions/{action}/entities/{index}", status_code=202)
def remove_entity(editor: Editor, action: int, index: int) -> Job:
    """Remove an entity that is not one. It stays away when the sentence changes."""
    return editor.save("Remove a thing", lambda found: corrections.remove_entity(found, action, index))


@router.post("/undo", status_code=202)
def undo(editor: Editor) -> Job:
    """Take back the last change, whoever made it."""
    return editor.go("undo")


@router.post("/redo", status_code=202)
def redo(editor: Editor) -> Job:
    """Make the change that was last undone again."""
    return editor.go("redo")
