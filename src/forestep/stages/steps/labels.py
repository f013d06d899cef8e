"""A video that only labels its foods. The pictures say where each goes, and when it meets the heat."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from forestep.stages.steps.clauses import Clause
from forestep.stages.steps.guesser import HOT_VESSELS, Guesser, Scene
from forestep.stages.steps.passages import is_label
from forestep.stages.steps.writing import Written
from forestep.text.words import content_stems
from forestep.vision.keyframes import Keyframe

VesselAt = Callable[[float], str | None]


def by_vessel(clauses: Sequence[Clause], vessel_at: VesselAt) -> list[Clause]:
    """A run of labels is cut where the vessel changes."""
    found = []
    for clause in clauses:
        if len(clause.pieces) == 1 or not all(map(is_label, clause.pieces)):
            found.append(clause)
            continue
        runs = [list(run) for _, run in groupby(clause.pieces, lambda piece: vessel_at(piece.middle))]
        edges = [clause.start, *(min(max(run[0].start, clause.start), clause.end) for run in runs[1:]), clause.end]
        found += [replace(clause, pieces=r, start=a, end=b) for r, (a, b) in zip(runs, pairwise(edges), strict=True)]
    return found


def only_labels(written: Sequence[Written]) -> bool:
    work = [part for part in written if part.draft.commands]
    return bool(work) and all(is_label(piece) for part in work for piece in part.pieces)


def unlabelled_cooking(written: Sequence[Written], keyframes: Sequence[Keyframe], guesser: Guesser) -> list[Scene]:
    """Each food that was got ready, where it is first seen on the heat; and the cooking after the last label."""
    work = [part for part in written if part.draft.commands]
    ready = {
        content_stems(line)[-1]: part.pieces[-1].middle
        for part in written
        for line in part.draft.ingredients
        if part.picture not in HOT_VESSELS and content_stems(line)
    }
    hot = [(keyframe, guess) for keyframe in keyframes if (guess := guesser.guess([keyframe.picture])) and guess.is_hot]
    scenes = []
    for keyframe, guess in hot:
        if ready.get(head := content_stems(guess.food)[-1], keyframe.end) < keyframe.start:
            del ready[head]
            scenes.append(Scene(f"Add the {guess.food} to the {guess.vessel} and cook.", keyframe.start, keyframe.end))
    last = max([work[-1].pieces[-1].middle, *(scene.end for scene in scenes)])
    closing = [(keyframe, guess) for keyframe, guess in hot if keyframe.end > last]
    if closing and not re.search(r"\b(?:Serve|Garnish|Top)\b", work[-1].draft.commands):
        text = f"Cook it all in the {closing[-1][1].vessel}."
        scenes.append(Scene(text, round(max(last, closing[0][0].start), 2), closing[-1][0].end))
    return scenes
