"""The reference labels of Finding "It" (Huang, Buch et al. 2018), as released: RR/<dish>/<video>.en.vtt.

Its boxes, in VG/, are not read: they are for scoring, and nothing here trains on a box.
"""

import re
from pathlib import Path
from typing import Any

from forestep.document import Document
from forestep.errors import InputError
from forestep.readers.cues import read_cues
from forestep.readers.documents import validate

_GROUP = re.compile(r"\[(DOBJ|PP), *(\w*) *(?:,([^]]*))?\](.*)")
_ENTITY = re.compile(r"(.*?)\((-?\d+)\)\s*,?")
_KINDS = {"food": "material", "location": "location"}


def is_release(folder: Path) -> bool:
    return (folder / "RR").is_dir()


def read_release(folder: Path) -> list[Document]:
    return [_read_video(path) for path in sorted((folder / "RR").rglob("*.vtt"))]


def _read_video(path: Path) -> Document:
    """Each cue is one action. Those with the same times are one step."""
    steps: list[dict[str, Any]] = []
    for start, end, cue, _ in read_cues(path):
        fields = dict(re.findall(r"^(annot|ACTID|PRED): *(.*)$", cue, re.MULTILINE))
        if len(fields) < 3 or not fields["ACTID"].isdecimal():
            raise InputError(f"{path}: the cue at {start:g} s lacks its annot, ACTID or PRED line")
        entities = [
            {
                "text": text.strip(),
                "role": "object" if role == "DOBJ" else "oblique",
                "preposition": preposition.strip() or None,
                "kind": _KINDS.get(kind, "other"),
                "reference": {"action": None if origin.startswith("-") else int(origin)},
            }
            for role, kind, preposition, listed in _GROUP.findall(cue)
            for text, origin in _ENTITY.findall(listed)
        ]
        action = {"id": int(fields["ACTID"]), "verb": fields["PRED"], "entities": entities}
        if steps and (steps[-1]["start"], steps[-1]["end"]) == (start, end):
            steps[-1]["text"] += " and " + fields["annot"].removeprefix("and ")
            steps[-1]["actions"].append(action)
        else:
            steps.append({"text": fields["annot"], "start": start, "end": end, "actions": [action]})
    return validate({"id": path.name.split(".")[0], "dish": path.parent.name, "steps": steps}, str(path), path.parent)
