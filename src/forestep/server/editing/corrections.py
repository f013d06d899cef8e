"""A person's corrections. Each takes away the model's stamp, which makes the value theirs for good.

They change the document in place, and leave it to their caller to check the whole of it.
"""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from forestep.document import (
    MAX_STEP_CHARACTERS,
    MAX_STEPS,
    Action,
    Document,
    Entity,
    Grounding,
    Probability,
    Quantity,
    Reference,
    Seconds,
    Step,
)
from forestep.errors import InputError
from forestep.provenance import Stamped, clear, fill, is_given, is_inferred
from forestep.text.ingredients import IngredientIndex, ingredient_name
from forestep.text.measures import find_quantity
from forestep.text.words import split_words

Sentence = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"\S", max_length=MAX_STEP_CHARACTERS)]
Line = Annotated[str, StringConstraints(strip_whitespace=True, max_length=1000)]
# A step that is only marked at a moment is taken to last this many seconds, around it.
_SHORTEST = 2.0


class Correction(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class RecipeCorrection(Correction):
    """What is left out stays as it is. Null says that there is none."""

    title: Line | None = None
    servings: Line | None = None
    """How much it makes: "4", or "12 cookies"."""
    total_time: Seconds | None = None
    ingredients: list[Line] | None = Field(default=None, max_length=MAX_STEPS)
    """The whole list, a line for each."""


class Box(Correction):
    box: tuple[Probability, Probability, Probability, Probability]
    time: Seconds | None = None
    """A moment within the step."""
    photo: int | None = Field(default=None, ge=0)
    """An index into the step's `images`, in place of a time."""
    visible: bool = True


class EntityCorrection(Correction):
    """What is left out stays as it is."""

    origin: int | None = None
    """The id of the action that produced it, or null for something fresh."""
    grounding: Box | None = None


class NamedEntityCorrection(EntityCorrection):
    action: int
    """The id of one of the step's actions."""
    index: int
    """It counts that action's entities from 0, as they were before this request."""
    remove: bool = False


class StepCorrection(Correction):
    """What is left out stays as it is. All of it is saved, or none."""

    text: Sentence | None = None
    start: Seconds | None = None
    end: Seconds | None = None
    """Null for both times says that the video does not show the step."""
    entities: list[NamedEntityCorrection] = Field(default_factory=list)


def correct_recipe(document: Document, correction: RecipeCorrection) -> None:
    values = correction.model_dump(exclude_unset=True)
    if "ingredients" in values:
        values["ingredients"] = [line for line in correction.ingredients or [] if line]
        _follow_ingredients(document, values["ingredients"])
    if correction.servings:
        values["servings"] = _servings(correction.servings)
    for field, value in values.items():
        # A model's stamp stays beside a changed value, so that a null, now or later, is not taken for a gap.
        setattr(document, field, None if value == "" else value)
        if is_inferred(document, field):
            del document.inferred[field]


def _servings(text: str) -> Quantity:
    """The number may have words before it: "serves 4"."""
    amounts = (find_quantity(text[word.start :]) for word in split_words(text))
    return (next(filter(None, amounts), None) or Quantity(text=text)).model_copy(update={"text": text})


def _follow_ingredients(document: Document, lines: list[str]) -> None:
    """What hangs on an old line passes to the same line, or else to a new one for the same food."""
    old = document.ingredients or []
    places, known = {line: at for at, line in enumerate(lines)}, set(old)
    fresh = [line for line in lines if line not in known]
    index = IngredientIndex(fresh)
    for line in known - set(lines):
        if (heir := index.find(ingredient_name(line))) is not None:
            places[line] = places[fresh[heir]]
    if evidence := document.ingredient_evidence:
        kept = {lines[places[line]]: own for line, own in evidence.items() if line in places}
        rewrite(document, "ingredient_evidence", kept, is_inferred(document, "ingredient_evidence"))
    for entity in document.entities:
        if entity.ingredient is not None:
            place = places.get(old[entity.ingredient]) if entity.ingredient < len(old) else None
            rewrite(entity, "ingredient", place, is_inferred(entity, "ingredient"))


def correct_step(document: Document, number: int, correction: StepCorrection) -> None:
    step = step_of(document, number)
    if correction.text is not None:
        give(step, "text", correction.text)
    if times := correction.model_dump(include={"start", "end"}, exclude_unset=True):
        give_times(document, step, **{"start": step.start, "end": step.end} | times)
    # Each is found before any is removed.
    for change, (own, action, entity) in [(c, _entity(document, c.action, c.index)) for c in correction.entities]:
        if own is not step:
            raise InputError(f"action {action.id} is not in step {number}")
        if change.remove:
            _remove(step, action, entity)
        else:
            _correct(document, step, entity, change)
    for entity in step.entities if times else []:
        _check_box_time(step, entity)


def give_times(document: Document, step: Step, start: float | None, end: float | None) -> None:
    if start is not None and end is not None and end < start:
        raise InputError(f"the step ends ({end:g} s) before it starts ({start:g} s)")
    for field, time in (("start", start), ("end", end)):
        _check_time(document, time)
        give(step, field, time)
    if document.video:
        give(step, "shown", (start, end) != (None, None))


def correct_entity(document: Document, action_id: int, index: int, correction: EntityCorrection) -> None:
    step, _, entity = _entity(document, action_id, index)
    _correct(document, step, entity, correction)


def remove_entity(document: Document, action_id: int, index: int) -> None:
    _remove(*_entity(document, action_id, index))


def _correct(document: Document, step: Step, entity: Entity, correction: EntityCorrection) -> None:
    if "origin" in correction.model_fields_set:
        give(entity, "reference", Reference(action=correction.origin))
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
        give(entity, "grounding", Grounding.model_validate({"box": box.box, "visible": box.visible} | place))
        _check_box_time(step, entity)


def _remove(step: Step, action: Action, entity: Entity) -> None:
    """The rest of the parse stays the model's, so that a new sentence is still read."""
    stamp = step.inferred["actions"] if is_inferred(step, "actions") else None
    action.entities = [other for other in action.entities or [] if other is not entity]
    action.not_entities = list(dict.fromkeys([*(action.not_entities or []), entity.text]))
    if stamp:
        fill(step, "actions", step.actions, stamp.by, stamp.basis)


def given_box_time(entity: Entity) -> float | None:
    """The moment at which a person said that it can be seen."""
    box = entity.grounding
    return box.time if box and box.visible and is_given(entity, "grounding") else None


def _check_box_time(step: Step, entity: Entity) -> None:
    if (time := given_box_time(entity)) is None:
        return
    box, known = f"the box of {entity.text or 'it'!r}", [edge for edge in (step.start, step.end) if edge is not None]
    if not known:
        raise InputError(f"{box} is at {time:g} s, but its step has no times; give them, or say that it is not seen")
    slack = max(0, _SHORTEST - (known[-1] - known[0])) / 2
    if not known[0] - slack <= time <= known[-1] + slack:
        raise InputError(f"{box} is at {time:g} s, outside its step, which is from {known[0]:g} to {known[-1]:g} s")


def _check_time(document: Document, time: float | None) -> None:
    duration = document.video.duration if document.video else None
    if time is not None and duration is not None and time > duration + 0.5:
        raise InputError(f"{time:g} s is past the video's end at {duration:g} s")


def give(record: Stamped, field: str, value: object) -> None:
    clear(record, field)
    if value is not None:
        setattr(record, field, value)


def rewrite(record: Stamped, field: str, value: object, is_models: bool) -> None:
    """For a value that only follows from an edit. If it was a model's it stays so, and is stale."""
    if is_models:
        fill(record, field, value, "editor", "")
    else:
        give(record, field, value)


def step_of(document: Document, number: int) -> Step:
    if not 1 <= number <= len(document.steps):
        raise InputError(f"there is no step {number}: the document has {len(document.steps)}, counted from 1")
    return document.steps[number - 1]


def _entity(document: Document, action_id: int, index: int) -> tuple[Step, Action, Entity]:
    for step in document.steps:
        for action in step.actions or []:
            if action.id == action_id and 0 <= index < len(action.entities or []):
                return step, action, (action.entities or [])[index]
    raise InputError(f"there is no action {action_id} with an entity {index}")
