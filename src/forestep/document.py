"""The document that every stage reads and fills in. docs/format.md describes it for users."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator
from itertools import count, pairwise
from pathlib import Path, PurePath
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, Strict, field_validator, model_validator

from forestep.files import write_atomically
from forestep.provenance import Extended, Record, Stamped, clear, fingerprint, is_given, is_inferred

FORMAT_VERSION = 1
MAX_STEPS = 5_000
MAX_STEP_CHARACTERS = 20_000

Role = Literal["object", "oblique"]
Kind = Literal["material", "location", "other"]
Seconds = Annotated[float, Field(ge=0)]
Probability = Annotated[float, Field(ge=0, le=1)]
Index = Annotated[int, Field(ge=0)]
Span = tuple[Index, Index]
Box = tuple[Probability, Probability, Probability, Probability]


def _from_text(value: Any) -> Any:
    return {"text": value} if isinstance(value, str) else value


def _from_number(value: Any) -> Any:
    return (value, value) if isinstance(value, int | float) else value


class Reference(Record):
    """Where an entity comes from."""

    action: int | None
    """The id of the earlier action that produced it, or null for something fresh."""
    all: list[int] | None = None
    """Every origin, where there are several ("both mixtures")."""
    score: Probability | None = None


def _corners_in_order(box: Box) -> Box:
    if box[0] > box[2] or box[1] > box[3]:
        raise ValueError("a box is x0, y0, x1, y1, with x0 <= x1 and y0 <= y1")
    return box


class TrackPoint(Record):
    time: Seconds
    box: Annotated[Box, AfterValidator(_corners_in_order)]


def _points_in_order(track: list[TrackPoint]) -> list[TrackPoint]:
    if any(before.time > after.time for before, after in pairwise(track)):
        raise ValueError("a track is in order of time")
    return track


class Grounding(Extended):
    """Where an entity is in the pictures of its step."""

    _added_later = ("track",)

    box: Annotated[Box, AfterValidator(_corners_in_order)]
    """x0, y0, x1, y1, as fractions of the upright picture."""
    time: Seconds | None = None
    """The moment in the video."""
    image: str | None = None
    """The photo, as it stands in the step's `images`."""
    score: Probability | None = None
    visible: bool = True
    """Whether to believe the box."""
    track: Annotated[list[TrackPoint], AfterValidator(_points_in_order)] | None = None
    """The box as it moves within one shot, to be interpolated. It passes through `box` at `time`."""


class Quantity(Record):
    text: str
    amount: float | None = None
    """The lower end, where the text gives a range."""
    unit: str | None = None


class Temperature(Record):
    text: str
    celsius: float | None = None
    """Absent for a setting such as "medium heat", and where the text does not say which scale it means."""


class Entity(Stamped):
    """A thing that an action involves."""

    text: str = ""
    """Empty for an implicit entity."""
    span: Span | None = None
    """A range of characters in the step."""
    role: Role | None = None
    preposition: str | None = None
    kind: Kind | None = None
    quantity: Annotated[Quantity, BeforeValidator(_from_text, json_schema_input_type=Quantity | str)] | None = None
    ingredient: Index | None = None
    """An index into the document's ingredients."""
    reference: Reference | None = None
    grounding: Grounding | None = None

    @property
    def origin(self) -> int | None:
        """The id of the action that produced it; None if it is fresh or not yet resolved."""
        return self.reference.action if self.reference else None

    @property
    def origins(self) -> list[int]:
        """`origin`, and then any others."""
        if self.reference is None or self.reference.action is None:
            return []
        # A correction of `action` alone outdates the list.
        others = self.reference.all if self.reference.action in (self.reference.all or []) else None
        return list(dict.fromkeys([self.reference.action, *(others or [])]))

    def _essence(self, field: str) -> Any:
        if field == "grounding" and self.grounding and self.grounding.image:  # moving files corrects nothing
            return self.grounding.model_copy(update={"image": PurePath(self.grounding.image).name})
        return super()._essence(field)

    def _wording(self) -> list[Any]:
        return [self.text, self.span, self.role, self.preposition, self.kind]


class Action(Stamped):
    _added_later = ("not_entities",)

    id: int = Field(default_factory=lambda: -1)  # a factory keeps this placeholder out of the schema
    """Unique in the document. It defaults to the action's position there, from 0."""
    verb: str
    span: Span | None = None
    """The range of the verb's characters in the step."""
    negated: bool | None = None
    """True for "do not stir": the action is forbidden, and produces nothing."""
    condition: str | None = None
    """The clause that it depends on, as in "if the dough is sticky"."""
    meanwhile: bool | None = None
    """True where it starts while earlier work is still going on."""
    duration: (
        Annotated[
            tuple[Seconds, Seconds],
            BeforeValidator(_from_number, json_schema_input_type=tuple[Seconds, Seconds] | Seconds),
        ]
        | None
    ) = None
    """The shortest and the longest time, in seconds."""
    temperature: (
        Annotated[Temperature, BeforeValidator(_from_text, json_schema_input_type=Temperature | str)] | None
    ) = None
    until: str | None = None
    entities: list[Entity] | None = None
    not_entities: list[str] | None = None
    """The words of entities that a person removed. A new parse leaves them out."""

    def _essence(self, field: str) -> Any:
        if field == "entities" and self.entities is not None:
            return [entity._wording() for entity in self.entities]
        return super()._essence(field)


class Thing(Record):
    """Something that has been made, and is not yet used up."""

    action: int
    """The id of the action that made it."""
    name: str
    made_of: list[str]
    vessel: str | None = None


class State(Record):
    """What there is, part-way through a procedure."""

    things: list[Thing]
    unused: list[Index]
    """The ingredients that no step has taken yet, as indices into the document's."""


class Evidence(Record):
    """Something said or shown, from which a step or an ingredient was written."""

    source: Literal["speech", "screen", "description", "chapter", "picture"]
    text: str
    """The words as they were heard or read. For a picture, a guess at what it shows."""
    start: Seconds | None = None
    end: Seconds | None = None


class Step(Stamped):
    _added_later = ("said", "guessed", "shown", "state_after", "evidence", "after")

    text: str | None = Field(default=None, max_length=MAX_STEP_CHARACTERS)
    """Absent for a step that was only seen, or only known to have happened."""
    start: Seconds | None = None
    end: Seconds | None = None
    said: str | None = None
    """The narrator's own words, where the text was made from them."""
    evidence: list[Evidence] | None = None
    """What the text was written from, in order of time."""
    guessed: bool | None = None
    """True where the text, or its verb, is a guess from the pictures."""
    shown: bool | None = None
    """False for a step that was looked for in the video, and not found."""
    images: list[str] | None = None
    """Paths of photos, relative to the file."""
    score: Probability | None = None
    """In a forecast, the probability that the true next step says much the same."""
    from_recipe: Annotated[int, Field(ge=1)] | None = None
    """In a forecast, marks a step that is the document's own, with its number there, from 1."""
    after: list[Annotated[Index, Strict()]] | None = None
    """The positions, from 0, of the earlier steps that it waits for. Without it, a step waits for the one before."""
    actions: list[Action] | None = None
    state_after: State | None = None
    forecast: Forecast | None = None
    """The forecast that was made after this step."""

    @model_validator(mode="after")
    def _times_in_order(self) -> Self:
        if self.start is not None and self.end is not None and self.end < self.start:
            raise ValueError(f"the step ends ({self.end:g} s) before it starts ({self.start:g} s)")
        return self

    @property
    def entities(self) -> list[Entity]:
        return [entity for action in self.actions or [] for entity in action.entities or []]

    @property
    def _holds_corrections(self) -> bool:
        """Whether a person has changed or added anything, in a step that a model made."""
        records: list[Stamped] = [self, *(self.actions or []), *self.entities]
        is_confirmed = any(is_given(entity, field) for entity in self.entities for field in ("reference", "grounding"))
        has_additions = bool(self.images) or is_given(self, "after") or any(record.model_extra for record in records)
        is_confirmed |= any(action.not_entities for action in self.actions or [])
        return is_confirmed or has_additions or any(is_given(r, field) for r in records for field in r.inferred)

    def _essence(self, field: str) -> Any:
        if field == "actions" and self.actions is not None:
            return [[action.verb, action.span, action._essence("entities")] for action in self.actions]
        return super()._essence(field)


Steps = list[Annotated[Step, BeforeValidator(_from_text, json_schema_input_type=Step | str)]]


class Problem(Record):
    """Something that looks wrong with a recipe, or with a forecast."""

    kind: Literal["raw", "diet", "oven", "unlisted", "unused", "unjoined", "unfinished", "not_cooking"]
    message: str
    step: Index | None = None
    """The position of the step, from 0. A forecast's steps count on from the document's."""
    ingredient: Index | None = None
    """An index into the document's ingredients."""


class Forecast(Extended):
    _added_later = ("problems",)

    steps: Steps
    """The likeliest continuation."""
    alternatives: Steps = Field(default_factory=list)
    """Other first steps."""
    finished: Probability | None = None
    """The probability that the procedure is over."""
    problems: list[Problem] | None = None
    """Why it should not be followed as it stands. Empty for a whole plan that passed the checks."""


class Video(Record):
    path: str
    """Relative to the file."""
    width: int | None = None
    height: int | None = None
    duration: Seconds | None = None


class SpokenWord(Record):
    text: str
    start: Seconds
    end: Seconds


class Narration(Record):
    """What is said in the video."""

    words: list[SpokenWord]
    language: str | None = None
    """The code of the spoken language, such as "en". Whisper gives the words of any other in English."""


class ScreenText(Record):
    """Words that stand on the screen for a time."""

    text: str
    start: Seconds
    end: Seconds


class Chapter(Record):
    title: str
    start: Seconds
    end: Seconds


class Document(Stamped):
    """A procedure, with whatever has been worked out about it."""

    _added_later = (
        *("narration", "shows_cooking", "description", "chapters"),
        *("screen_text", "servings", "total_time", "ingredient_evidence", "problems"),
    )

    version: Literal[1] = 1
    id: str | int | None = None
    title: str | None = None
    ingredients: list[str] | None = Field(default=None, max_length=MAX_STEPS)
    ingredient_evidence: dict[str, list[Evidence]] | None = None
    """For each line of `ingredients` that was taken from a video, where it was said or shown."""
    servings: Quantity | None = None
    """How much it makes, where its source says so."""
    total_time: Seconds | None = None
    """How long it takes, where its source says so."""
    video: Video | None = None
    description: str | None = None
    """What the maker wrote under the video, or around the recipe."""
    chapters: list[Chapter] | None = Field(default=None, max_length=MAX_STEPS)
    """The maker's own division of the video."""
    shows_cooking: bool | None = None
    """Whether the video looks like cooking. It is judged only where the steps had to be found."""
    narration: Narration | None = None
    screen_text: list[ScreenText] | None = None
    steps: Steps = Field(max_length=MAX_STEPS)
    problems: list[Problem] | None = None
    """What the checks found, taking these steps to be the whole recipe."""
    forecast: Forecast | None = None

    @field_validator("version", mode="before")
    @classmethod
    def _version_is_known(cls, version: Any) -> Any:
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise ValueError(f"format {version} is newer than this Forestep, which reads {FORMAT_VERSION}; upgrade it")
        return version

    @model_validator(mode="after")
    def _graph_is_sound(self) -> Self:
        self.version = 1
        self._number_actions()
        self._check_references()
        self._forget_outdated_order()
        return self

    def _order_bases(self) -> Iterator[str]:
        """For each step, a fingerprint of the texts up to it. Its `after` means nothing once they have moved."""
        basis = ""
        for step in self.steps:
            yield (basis := fingerprint(basis, step.text))

    def _forget_outdated_order(self) -> None:
        if any("after" in step.inferred for step in self.steps):
            for step, basis in zip(self.steps, self._order_bases(), strict=True):
                if is_inferred(step, "after") and step.inferred["after"].basis != basis:
                    clear(step, "after")

    def _number_actions(self) -> None:
        taken: set[int] = set()
        for action in self.actions:
            if "id" in action.model_fields_set:
                if action.id in taken:
                    raise ValueError(f"two actions have the id {action.id}")
                taken.add(action.id)
        unused = (number for number in count(len(self.actions)) if number not in taken)
        for position, action in enumerate(self.actions):
            if "id" not in action.model_fields_set:
                action.id = next(unused) if position in taken else position

    def _check_references(self) -> None:
        everyone, earlier = {action.id for action in self.actions}, set()
        for number, step in enumerate(self.steps, 1):
            for action in step.actions or []:
                for entity in action.entities or []:
                    wrong = [origin for origin in entity.origins if origin not in earlier]
                    if wrong and is_inferred(entity, "reference"):  # an edit moved or removed its origin
                        clear(entity, "reference")
                    elif wrong:
                        cause = "does not come before it" if wrong[0] in everyone else "does not exist"
                        name = repr(entity.text) if entity.text else f"the implicit entity of {action.verb!r}"
                        raise ValueError(f"step {number}: {name} refers to action {wrong[0]}, which {cause}")
                earlier.add(action.id)

    def _essence(self, field: str) -> Any:
        if field == "steps":
            return [[step.text, step.start, step.end] for step in self.steps]
        if field == "forecast" and self.forecast is not None:
            rows = (self.forecast.steps, self.forecast.alternatives)
            return [[[[step.text, step.score] for step in steps] for steps in rows], self.forecast.finished]
        return super()._essence(field)

    def _forget_rewritten_guesses(self) -> None:
        for step in self.steps:
            if is_inferred(step, "guessed") and is_given(step, "text"):
                clear(step, "guessed")

    @property
    def actions(self) -> list[Action]:
        """Every action, in order."""
        return [action for step in self.steps for action in step.actions or []]

    @property
    def entities(self) -> list[Entity]:
        """Every entity, in order."""
        return [entity for step in self.steps for entity in step.entities]

    def to_json(self, indent: int | None = None) -> str:
        """What is known, with nothing written for what is not."""
        return json.dumps(self.model_dump(mode="json", exclude_unset=True), indent=indent, ensure_ascii=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the document atomically, with its paths relative to the new file."""
        folder = Path(path).parent.resolve()
        write_atomically(
            Path(path), with_paths(self, lambda name: relative_path(name, folder)).to_json(indent=1) + "\n"
        )


def relative_path(name: str, folder: Path) -> str:
    target = Path(name).parent.resolve() / Path(name).name
    same_drive = target.anchor == folder.anchor
    return Path(os.path.relpath(target, folder) if same_drive else target).as_posix()


def all_steps(steps: list[Step], forecast: Forecast | None) -> Iterator[Step]:
    for step in steps + (forecast.steps + forecast.alternatives if forecast else []):
        yield step
        yield from all_steps([], step.forecast)


def with_paths(document: Document, change: Callable[[str], str]) -> Document:
    """A copy with `change` applied to the path of the video and of every photo."""
    copy = document.model_copy(deep=True)
    if copy.video:
        copy.video.path = change(copy.video.path)
    for step in all_steps(copy.steps, copy.forecast):
        if step.images:
            step.images = [change(name) for name in step.images]
        for entity in step.entities:
            if entity.grounding and entity.grounding.image:
                entity.grounding.image = change(entity.grounding.image)
    return copy
