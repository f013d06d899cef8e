"""Narrations whose clauses are paired with commands. data/narration/README.md has the format."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from forestep.errors import InputError
from forestep.files import read_text
from forestep.stages.steps.draft import Draft


@dataclass
class Labelled:
    source: str
    draft: Draft
    carries_on: bool = False  # its commands belong to the step before


@dataclass
class Script:
    clauses: list[Labelled]
    is_invented: bool
    is_cut_at_clauses: bool = True  # automatic captions are cut anywhere


def invented_scripts(folder: Path) -> list[Script]:
    return [
        Script([Labelled(_marked(left.removeprefix("+ ")), draft, left.startswith("+ ")) for left, draft in rows], True)
        for _, rows in _blocks(folder / "scripts")
    ]


def labelled_videos(folder: Path, speech: Mapping[str, list[str]]) -> list[Script]:
    """`speech` has the lines of each video, to which the labels refer by number."""
    scripts = []
    for video, rows in _blocks(folder / "labels"):
        if video not in speech:
            raise InputError(f"{folder}: the speech of the video {video} is missing")
        lines, clauses, done = speech[video], list[Labelled](), 0
        for places, draft in rows:
            first, last = max(done, int(places.split("-")[0])), int(places.split("-")[-1])
            clauses += [Labelled(line, Draft()) for line in lines[done:first]]
            clauses.append(Labelled(" ".join(lines[first : last + 1]), draft))
            done = max(done, last + 1)
        clauses += [Labelled(line, Draft()) for line in lines[done:]]
        for clause in clauses:
            clause.source = re.sub(r"\[[^]]*\]", "", clause.source).strip()  # "[Music]" is not on the screen
        is_punctuated = sum(line.endswith(".") for line in lines) > len(lines) / 2
        scripts.append(Script([clause for clause in clauses if clause.source], False, is_punctuated))
    return scripts


def _marked(source: str) -> str:
    return re.sub(r"<([^>]+)>", r"(picture: \1)", source.replace("{", "[").replace("}", "]"))


def _blocks(folder: Path) -> list[tuple[str, list[tuple[str, Draft]]]]:
    blocks: list[tuple[str, list[tuple[str, Draft]]]] = []
    for line in (line for path in sorted(folder.glob("*.txt")) for line in read_text(path).splitlines()):
        if line.startswith("# "):
            blocks.append((line.split()[1], []))
        elif "=>" in line:
            left, _, right = line.partition("=>")
            blocks[-1][1].append((left.strip(), Draft.parse(right)))
    return blocks
