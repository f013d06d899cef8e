"""Boxes in the frame that is showing, tracked between searches, with a memory of where each thing last was."""

from itertools import islice

from PIL import Image

from forestep.document import Document, Grounding, Step
from forestep.live.events import Needed
from forestep.readers.pictures import Pictures, Still
from forestep.stages.ground.grounder import look_for
from forestep.stages.ground.queries import walk
from forestep.text.state import Mention
from forestep.vision.encoded import EncodedPictures, Vision
from forestep.vision.tracker import Tracker, pixels_of

_REMEMBERED_FRAMES = 12
_NOTICEABLE = 0.02  # of the frame's side


class _RecentFrames(Pictures):
    are_stored = False

    def __init__(self) -> None:
        super().__init__(Document(steps=[]))
        self._frames: dict[float | None, Image.Image] = {}

    def add(self, image: Image.Image, time: float) -> Still:
        self._frames = dict([*self._frames.items(), (time, image)][-_REMEMBERED_FRAMES:])
        return Still(time=time)

    def still_of(self, grounding: Grounding, step: Step) -> Still | None:
        return Still(time=grounding.time) if grounding.time in self._frames else None

    def read(self, still: Still) -> Image.Image:
        return self._frames[still.time]


class LiveGrounder:
    def __init__(self, vision: Vision) -> None:
        self._vision, self._frames = vision, _RecentFrames()
        self._encoded = EncodedPictures(self._frames, vision)
        self._told: list[Needed] = []  # as the last event had them
        self._latest: list[Needed] = []
        self._trackers: dict[int, Tracker] = {}  # for those that are in view, by their places

    def prepare(self, recipe: Document) -> None:
        """Load the models and read the recipe's words now, so that no frame has to wait for it."""
        frames = _RecentFrames()
        queries = [query for own in walk(recipe) for query in own]
        look_for(recipe, queries, EncodedPictures(frames, self._vision), frames.add(Image.new("RGB", (64, 36)), 0))

    def needed(
        self, past: Document, current: Step | None, coming: list[Step], image: Image.Image, time: float
    ) -> list[Needed]:
        """Notes where the things of the `current` step are, and gives those of the first `coming` one their boxes."""
        still, whole = self._frames.add(image, time), past.model_copy(update={"steps": [*past.steps, *coming[:1]]})
        first, found = len(past.steps) - (current is not None), []
        for step, queries in zip(whole.steps[first:], islice(walk(whole), first, None), strict=True):
            sightings = {Mention.of(e).name: e.grounding for e in past.entities if e.grounding and e.text}
            boxes = look_for(whole, queries, self._encoded, still)
            for entity, query, box in zip(step.entities, queries, boxes, strict=True):
                earlier = query.last_seen[1] if query.last_seen else sightings.get(Mention.of(entity).name)
                known = box if box.visible else entity.grounding if step is current else earlier
                if known:
                    entity.grounding = known
                    name = entity.text if query.name else query.description
                    found += [Needed(name=name, **known.model_dump(exclude_unset=True))] * (step is not current)
        self._told, self._latest, pixels = found, list(found), pixels_of(image)
        self._trackers = {at: Tracker(pixels, box.box) for at, box in enumerate(found) if box.time == time}
        return found

    def moved(self, image: Image.Image, time: float, *, is_cut: bool) -> list[Needed] | None:
        """The same things, followed into this frame; None unless one has moved or gone."""
        pixels, is_news = pixels_of(image), False
        for at, tracker in list(self._trackers.items()):
            if box := None if is_cut else tracker.update(pixels):
                self._latest[at] = self._latest[at].model_copy(update={"box": box, "time": time})
                is_news |= max(abs(new - old) for new, old in zip(box, self._told[at].box, strict=True)) > _NOTICEABLE
            else:
                del self._trackers[at]
                is_news = True
        if is_news:
            self._told = list(self._latest)
        return self._told if is_news else None
