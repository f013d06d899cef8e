"""What the report shows for each step: its sentence in pieces, its entities, and its boxed frames."""

import base64
import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from forestep.document import Action, Box, Document, Entity, Grounding, Step
from forestep.readers.pictures import Pictures, Still
from forestep.text.measures import names_a_thing
from forestep.text.spans import entity_spans, verb_spans
from forestep.vision.tracks import track_of
from forestep.wording import action_label

_PICTURE_SIDE = 800
COLOURS = 6
# Boxes whose edges are all this near, as shares of the picture, are drawn as one.
_NEAR = 0.04


@dataclass
class Thing:
    index: int  # its position in the document
    entity: Entity
    colour: int | None  # None where it has no drawn box
    origins: str  # in words

    @property
    def name(self) -> str:
        return self.entity.text or "(it)"

    @cached_property
    def track(self) -> list[tuple[float, ...]]:
        return track_of(self.entity.grounding) if self.entity.grounding else []


@dataclass
class Piece:
    text: str
    action: Action | None = None
    thing: Thing | None = None


@dataclass
class Frame:
    still: Still
    source: str  # a data URL
    width: int
    height: int
    boxes: list[list[Thing]] = field(default_factory=list)


@dataclass
class StepView:
    number: int
    step: Step
    pieces: list[Piece]
    actions: list[tuple[Action, list[Thing]]]
    frames: list[Frame]

    @property
    def things(self) -> list[Thing]:
        return [thing for _, things in self.actions for thing in things]

    @property
    def moments(self) -> dict[Still, list[list[Thing]]]:
        """Its boxes in the video."""
        return boxes_by_picture(self.things, lambda box: None if box.time is None else Still(time=box.time))


def step_views(document: Document, pictures: Pictures | None) -> list[StepView]:
    places = {a.id: f"{action_label(a)}, step {n}" for n, s in enumerate(document.steps, 1) for a in s.actions or []}
    encoded, index = [], 0
    for number, step in enumerate(document.steps, 1):
        actions, colours = [], dict[Box, int]()
        for action in step.actions or []:
            things = []
            for entity in action.entities or []:
                seen = entity.grounding if entity.grounding and entity.grounding.visible else None
                colour = colours.setdefault(_drawn_as(seen.box, colours), len(colours) % COLOURS) if seen else None
                if names_a_thing(entity) or entity.origins or seen:
                    things.append(Thing(index, entity, colour, " and ".join(places[o] for o in entity.origins)))
                index += 1
            actions.append((action, things))
        frames = _frames(step, [thing for _, things in actions for thing in things], pictures) if pictures else []
        encoded.append(StepView(number, step, _pieces(step, actions), actions, frames))
    return encoded


def _pieces(step: Step, actions: list[tuple[Action, list[Thing]]]) -> list[Piece]:
    text = step.text or ""
    marked = []
    for (action, things), verb in zip(actions, verb_spans(step), strict=True):
        marked += [(verb, Piece("", action=action))] if verb else []
        for entity, span in zip(action.entities or [], entity_spans(text, action, verb), strict=True):
            marked += [(span, Piece("", thing=thing)) for thing in things if span and thing.entity is entity]
    pieces, done = [], 0
    for (start, end), piece in sorted(marked, key=lambda mark: mark[0]):
        if start >= done:
            piece.text = text[start:end]
            pieces += [Piece(text[done:start]), piece]
            done = end
    return [*pieces, Piece(text[done:])]


def boxes_by_picture(
    things: Iterable[Thing], still_of: Callable[[Grounding], Still | None]
) -> dict[Still, list[list[Thing]]]:
    """Things that share a box are labelled together."""
    boxed: dict[Still, dict[Box, list[Thing]]] = {}
    for thing in things:
        grounding = thing.entity.grounding
        if grounding and grounding.visible and (still := still_of(grounding)):
            groups = boxed.setdefault(still, {})
            groups.setdefault(_drawn_as(grounding.box, groups), []).append(thing)
    return {still: list(groups.values()) for still, groups in boxed.items()}


def _drawn_as(box: Box, drawn: Iterable[Box]) -> Box:
    return next((other for other in drawn if all(abs(a - b) < _NEAR for a, b in zip(box, other, strict=True))), box)


def _frames(step: Step, things: list[Thing], pictures: Pictures) -> list[Frame]:
    """Each photo, and each frame that has a box. A step with neither shows the middle of its stretch of video."""
    stills = pictures.of(step)
    boxed = boxes_by_picture(things, lambda grounding: pictures.still_of(grounding, step))
    shown = list(dict.fromkeys([*(still for still in stills if still.image), *boxed])) or stills[len(stills) // 2 :][:1]
    frames = []
    for still in sorted(shown, key=lambda still: still.time or 0):
        image = pictures.read(still)
        image.thumbnail((_PICTURE_SIDE, _PICTURE_SIDE))
        image.save(encoded := io.BytesIO(), "JPEG", quality=80)
        source = "data:image/jpeg;base64," + base64.b64encode(encoded.getvalue()).decode()
        frames.append(Frame(still, source, image.width, image.height, boxed.get(still, [])))
    return frames
