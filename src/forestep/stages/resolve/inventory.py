"""The state after each step, as the document holds it: what there is, what it is made of, and what is unused."""

from forestep.document import Action, Document, State, Thing
from forestep.progress import pulse
from forestep.provenance import fingerprint, refill
from forestep.text.ingredients import ingredient_name
from forestep.text.state import MADE_THINGS, MIXTURES, Node, Result, after
from forestep.text.words import content_stems

NAME = "state-1"
MOST_THINGS = 12
# Each state lists the unused ingredients, so past this many steps times ingredients, states would swamp the file.
_LARGEST = 250_000


def add_states(document: Document) -> None:
    """They are cheap, so every one that a person did not give is worked out again."""
    lines = document.ingredients or []
    if len(lines) * len(document.steps) > _LARGEST:
        return
    unused = {at: set(content_stems(ingredient_name(line))) for at, line in enumerate(lines)}
    results: tuple[Result, ...] = ()
    position_of: dict[int, int] = {}
    things: dict[int, Thing] = {}  # by position
    for number, step in enumerate(document.steps):
        pulse()
        for action in step.actions or []:
            node = Node.of(action, number)
            origins = [[position_of[origin] for origin in entity.origins] for entity in action.entities or []]
            position_of[action.id], results = len(results), after(results, node, origins)
            if not action.negated:
                for mention, sources in zip(node.mentions, origins, strict=True):
                    takes_all = not mention.is_part or not mention.words.isdisjoint({"remaining", "rest", "remainder"})
                    things = {at: thing for at, thing in things.items() if not (takes_all and at in sources)}
                if results[-1].contents or results[-1].vessel:
                    things[len(results) - 1] = _thing(action, results[-1])
        taken = [e for action in step.actions or [] if not action.negated for e in action.entities or []]
        named = set(content_stems(" ".join(entity.text for entity in taken)))
        lines_taken = {entity.ingredient for entity in taken}
        unused = {at: stems for at, stems in unused.items() if at not in lines_taken and not (stems and stems <= named)}
        things = dict(list(things.items())[-MOST_THINGS:])
        state = State(things=list(things.values()), unused=list(unused))
        refill(step, "state_after", state if step.actions is not None else None, NAME, fingerprint(state))


def _thing(action: Action, result: Result) -> Thing:
    # Contents have the latest first, so each part keeps the name that it came in with.
    parts = {part.head: part.name for part in result.contents if part.head not in MADE_THINGS}
    made_of = list(parts.values())[::-1]
    called = next((part.name for part in result.contents if part.head in MADE_THINGS - MIXTURES), None)
    name = called or (" and ".join(made_of) if len(made_of) < 3 else "mixture")
    thing = Thing(action=action.id, name=name or (result.vessel.name if result.vessel else "mixture"), made_of=made_of)
    if result.vessel and result.contents:
        thing.vessel = result.vessel.name
    return thing
