"""Labelled sentences in brackets, a line each: `*Pour* [the milk] into [a jug|L]`.

`*verb*` marks an action; `*verb*o` gives it an implicit object, and `*verb*q` an implicit oblique. An entity is a
material object unless a letter says otherwise: `l` and `x` are objects of the kinds location and other, and `M`, `L`
and `X` are obliques. It belongs to the verb before it, or to the numbered ones, from 1: `[the pan|l12]`.

In a procedure, the lines between two blank ones, `[the dough]<2` comes from the second action, and an entity with no
such mark is fresh. An implicit one comes from the action just before, unless its verb has the mark: `*bake*o<2`.
"""

import re
from pathlib import Path

from forestep.document import Action, Document, Entity, Kind, Reference, Role, Step
from forestep.files import read_text
from forestep.text.words import preposition_before

_MARK = re.compile(
    r"(?:\*(?P<verb>[^*]+)\*(?P<implicit>[oq]*)|\[(?P<entity>[^]|]+)\|?(?P<kind>[mlxMLX]?)(?P<of>\d*)\])(?:<(?P<origin>\d+))?"
)
_HERE = Path(__file__).parent
_ROLES: tuple[Role, Role] = ("object", "oblique")
_KINDS: dict[str, Kind] = {"m": "material", "l": "location", "x": "other"}


def example_sentences() -> Document:
    lines = [line for block in blocks(_HERE / "sentences.txt") for line in block]
    return Document(id="sentences", steps=list(map(parse_markup, lines)))


def example_procedures() -> list[Document]:
    return procedures(_HERE / "procedures.txt") + procedures(_HERE / "spoken_procedures.txt")


def procedures(path: Path) -> list[Document]:
    documents = []
    for number, block in enumerate(blocks(path)):
        steps: list[Step] = []
        for line in block:
            steps.append(parse_markup(line, sum(len(step.actions or []) for step in steps)))
        documents.append(Document(id=f"{path.stem}-{number}", steps=steps))
    return documents


def parse_markup(line: str, actions_before: int | None = None) -> Step:
    """References are labelled only in a procedure, where `actions_before` is known."""
    text, end = "", 0
    actions: list[Action] = []
    owned: list[tuple[int, Entity]] = []

    def reference(number: str | int | None) -> Reference | None:
        return None if actions_before is None else Reference(action=int(number) - 1 if number else None)

    for mark in _MARK.finditer(line):
        text += line[end : mark.start()]
        words, end = mark["verb"] or mark["entity"], mark.end()
        span = (len(text), len(text) + len(words))
        text += words
        if mark["verb"]:
            origin = reference(mark["origin"] or (actions_before or 0) + len(actions))
            actions.append(Action(verb=words.lower(), span=span, entities=[]))
            for letter in mark["implicit"]:
                owned.append((len(actions), Entity(role=_ROLES[letter == "q"], kind="material", reference=origin)))
        else:
            letter = mark["kind"] or "m"
            entity = Entity(text=words, span=span, role=_ROLES[letter.isupper()], kind=_KINDS[letter.lower()])
            entity.reference = reference(mark["origin"])
            entity.preposition = preposition_before(text, span[0]) if letter.isupper() else None
            owned += [(int(number), entity.model_copy()) for number in mark["of"] or [str(max(1, len(actions)))]]
    for number, entity in sorted(owned, key=lambda pair: (pair[1].role != "object", not pair[1].text)):
        actions[number - 1].entities = [*(actions[number - 1].entities or []), entity]
    return Step(text=text + line[end:], actions=actions)


def blocks(path: Path) -> list[list[str]]:
    paragraphs = read_text(path).split("\n\n")
    kept = [[line for line in paragraph.splitlines() if not line.startswith("#")] for paragraph in paragraphs]
    return [block for block in kept if block]
