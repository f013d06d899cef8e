"""Labelled sentences in brackets, a line each: `*Pour* [the milk] into [a jug|L]`.

`*verb*` marks an action; `*verb*o` gives it an implicit object, and `*verb*q` an implicit oblique. An entity is a
material object unless a letter says otherwise: `l` and `x` are objects of the kinds location and other, and `M`, `L`
and `X` are obliques. It belongs to the verb before it, or to the numbered ones, from 1: `[the pan|l12]`.
"""

import re
from pathlib import Path

from forestep.document import Action, Document, Entity, Kind, Step
from forestep.files import read_text

EXAMPLES = Path(__file__).with_name("sentences.txt")

_MARK = re.compile(r"\*(?P<verb>[^*]+)\*(?P<implicit>[oq]*)|\[(?P<entity>[^]|]+)\|?(?P<kind>[mlxMLX]?)(?P<of>\d*)\]")
_KINDS: dict[str, Kind] = {"m": "material", "l": "location", "x": "other"}


def parse_markup(line: str) -> Step:
    text, end = "", 0
    actions: list[Action] = []
    owned: list[tuple[int, Entity]] = []
    for mark in _MARK.finditer(line):
        text += line[end : mark.start()]
        words, end = mark["verb"] or mark["entity"], mark.end()
        span = (len(text), len(text) + len(words))
        text += words
        if mark["verb"]:
            implicit = [Entity(role="object" if k == "o" else "oblique", kind="material") for k in mark["implicit"]]
            actions.append(Action(verb=words.lower(), span=span, entities=implicit))
        else:
            letter = mark["kind"] or "m"
            entity = Entity(text=words, span=span, role="oblique" if letter.isupper() else "object")
            entity.kind = _KINDS[letter.lower()]
            owned += [(int(number), entity.model_copy()) for number in mark["of"] or [str(max(1, len(actions)))]]
    for number, entity in owned:
        actions[number - 1].entities = [*(actions[number - 1].entities or []), entity]
    return Step(text=text + line[end:], actions=actions)


def read_markup(path: Path = EXAMPLES) -> Document:
    lines = [line for line in read_text(path).splitlines() if line.strip() and not line.startswith("#")]
    return Document(id=path.name, steps=[parse_markup(line) for line in lines])
