"""A person's corrections. Each takes away the model's stamp, which makes the value theirs for good."""

from pydantic import BaseModel, ConfigDict, Field

from forestep import api
from forestep.document import MAX_STEP_CHARACTERS, Document, Entity, Grounding, Probability, Reference, Seconds, Step
from forestep.errors import InputError
from forestep.provenance import Stamped, clear, is_inferred


class _Correction(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class StepCorrection(_Correction):
    """What is left out stays as it is."""

    text: str | None = Field(default=None, pattern=r"\S", max_length=MAX_STEP_CHARACTERS)
    start: Seconds | None = None
    end: Seconds | None = None
    """Null for both times says that the video does not show the step."""


class Box(_Correction):
    box: tuple[Probability, Probability, Probability, Probability]
    time: Seconds | None = None
    photo: int | None = Field(default=None, ge=0)
    """An index into the step's `images`, in place of a time."""
    visible: bool = True


class EntityCorrection(_Correction):
    """What is left out stays as it is."""

    origin: int | None = None
    """The id of the action that produced it, or null for something fresh."""
    grounding: Box | None = None


def correct_step(document: Document, number: int, correction: StepCorrection) -> Document:
    step = step_of(document, number)
    if correction.text is not None:
        _give(step, "text", correction.text.strip())
    if times := correction.model_dump(include={"start", "end"}, exclude_unset=True):
        times = {"start": step.start, "end": step.end} | times
        for field, time in times.items():
            _check_time(document, time)
            _give(step, field, time)
        if document.video:
            _give(step, "shown", times != {"start": None, "end": None})
    return api.load(document)


def remove_step(document: Document, number: int) -> Document:
    gone = {action.id for action in step_of(document, number).actions or []}
    del document.steps[number - 1]
    for later, step in enumerate(document.steps, 2):
        for entity in step.entities:
            if not gone.isdisjoint(entity.origins) and not is_inferred(entity, "reference"):
                raise InputError(
                    f"you said that {entity.text or 'it'!r} in step {later} comes from this step; change that first"
                )
    return api.load(document)


def correct_entity(document: Document, action_id: int, index: int, correction: EntityCorrection) -> Document:
    step, entity = _entity(document, action_id, index)
    if "origin" in correction.model_fields_set:
        _give(entity, "reference", Reference(action=correction.origin))
    if (box := correction.grounding) is not None:
        if box.box[0] > box.box[2] or box.box[1] > box.box[3]:
            raise InputError("a box is x0, y0, x1, y1, with x0 <= x1 and y0 <= y1")
        if box.photo is not None and box.photo < len(step.images or []):
            place: dict[str, object] = {"image": (step.images or [])[box.photo]}
        elif box.photo is None and box.time is not None and document.video:
            _check_time(document, box.time)
            place = {"time": box.time}
        else:
            raise InputError("a box needs a time in the video, or one of its step's photos")
        _give(entity, "grounding", Grounding.model_validate({"box": box.box, "visible": box.visible} | place))
    return api.load(document)


def _give(record: Stamped, field: str, value: object) -> None:
    clear(record, field)
    if value is not None:
        setattr(record, field, value)


def _check_time(document: Document, time: float | None) -> None:
    duration = document.video.duration if document.video else None
    if time is not None and duration is not None and time > duration + 0.5:
        raise InputError(f"{time:g} s is past the video's end at {duration:g} s")


def step_of(document: Document, number: int) -> Step:
    if not 1 <= number <= len(document.steps):
        raise InputError(f"there is no step {number}: the document has {len(document.steps)}, counted from 1")
    return document.steps[number - 1]


def _entity(document: Document, action_id: int, index: int) -> tuple[Step, Entity]:
    for step in document.steps:
        for action in step.actions or []:
            if action.id == action_id and 0 <= index < len(action.entities or []):
                return step, (action.entities or [])[index]
    raise InputError(f"there is no action {action_id} with an entity {index}")
