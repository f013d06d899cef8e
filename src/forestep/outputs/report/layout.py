"""Lays the action graph out in lanes: one row for each action, and one lane for each result that is still in use."""

from dataclasses import dataclass

from forestep.document import Action, Document

NODE_WIDTH, NODE_HEIGHT = 148, 44
LANE, ROW, MARGIN = 162, 78, 10


@dataclass(frozen=True)
class PlacedAction:
    action: Action
    step: int
    x: float  # the top left corner
    y: float


@dataclass(frozen=True)
class PlacedEdge:
    entity: int  # its position in the document
    origin: int
    path: str
    label: str
    label_x: float
    label_y: float
    anchor: str


@dataclass(frozen=True)
class Layout:
    width: float
    height: float
    actions: list[PlacedAction]
    edges: list[PlacedEdge]


def lay_out(document: Document) -> Layout:
    placed = _place(document)
    edges, first = [], 0
    for target in placed.values():
        links = [
            (first + index, entity, placed[origin])
            for index, entity in enumerate(target.action.entities or [])
            for origin in entity.origins
        ]
        first += len(target.action.entities or [])
        labelled: set[int] = set()
        for index, _, source in links:
            texts = [other.text for _, other, start in links if start is source and other.text]
            label = "" if source.action.id in labelled else ", ".join(texts)
            labelled.add(source.action.id)
            edges.append(_edge(index, source, target, label))
    width = max((node.x for node in placed.values()), default=0) + NODE_WIDTH + MARGIN
    return Layout(width, len(placed) * ROW - (ROW - NODE_HEIGHT) + 2 * MARGIN, list(placed.values()), edges)


def _place(document: Document) -> dict[int, PlacedAction]:
    """An action takes over the lane of a result that it uses up. A lane is held until its result's last use."""
    rows = [(number, action) for number, step in enumerate(document.steps, 1) for action in step.actions or []]
    last_use = {o: row for row, (_, action) in enumerate(rows) for e in action.entities or [] for o in e.origins}
    lanes: dict[int, int] = {}  # for each result that is still waited for
    placed = {}
    for row, (number, action) in enumerate(rows):
        origins = {origin for entity in action.entities or [] for origin in entity.origins}
        freed = [lanes.pop(origin) for origin in origins if last_use[origin] == row]
        lane = min(freed or set(range(len(lanes) + 1)) - set(lanes.values()))
        if action.id in last_use:
            lanes[action.id] = lane
        placed[action.id] = PlacedAction(action, number, MARGIN + lane * LANE, MARGIN + row * ROW)
    return placed


def _edge(entity: int, source: PlacedAction, target: PlacedAction, label: str) -> PlacedEdge:
    """Down the origin's own lane, and across only in the gap above the target, so that it meets no other node."""
    start, gap_top = source.x + NODE_WIDTH / 2, target.y - (ROW - NODE_HEIGHT)
    side = (source.x > target.x) - (source.x < target.x)
    end = target.x + NODE_WIDTH / 2 + side * NODE_WIDTH * 0.4
    path = f"M{start:g} {source.y + NODE_HEIGHT:g}V{gap_top:g}"
    path += f"C{start:g} {gap_top + 20:g} {end:g} {gap_top + 4:g} {end:g} {target.y - 2:g}"
    x, y = (end + side * 22, target.y + 8) if side else (start, target.y - 16)
    return PlacedEdge(entity, source.action.id, path, label, x, y, ("middle", "start", "end")[side])
