"""Videos that only label their foods."""

import torch

from forestep.stages.steps import labels, recipe
from forestep.stages.steps.clauses import Clause
from forestep.stages.steps.draft import Draft
from forestep.stages.steps.evidence import Piece, marked
from forestep.stages.steps.guesser import Guess
from forestep.stages.steps.writing import Written
from forestep.vision.keyframes import Keyframe


def shown(*texts, start=0):
    pieces = [Piece(text, start + k, start + k + 1, "screen") for k, text in enumerate(texts)]
    return Clause(pieces, start, start + len(texts), 0.9, 0.9, torch.zeros(1))


class Scripted:
    """Each keyframe's picture is the guess itself."""

    def guess(self, pictures):
        return pictures[0]


def test_labels_are_cut_where_the_vessel_changes_and_a_sentence_is_not():
    def cut(clause):
        return [marked(own.pieces) for own in labels.by_vessel([clause], lambda time: "bowl" if time < 2 else "pan")]

    assert cut(shown("Flour", "2 Eggs", "Butter")) == ["[Flour] [2 Eggs]", "[Butter]"]
    assert len(cut(shown("Now whisk", "the eggs", "and butter"))) == 1


def test_what_was_got_ready_goes_on_the_heat_where_it_is_seen_there_and_is_marked_a_guess():
    clauses = [shown("Leeks"), shown("Stock", start=6)]
    written = [
        Written(range(1), clauses[0].pieces, Draft("Chop the leeks.", ["leeks"]), "cutting board"),
        Written(range(1, 2), clauses[1].pieces, Draft("Add stock to the pot.", ["stock"]), "pot"),
    ]
    seen = [("leeks", "cutting board"), ("noodles", "pot"), ("leeks", "pot"), ("stock", "pot"), ("leeks", "pot")]
    keyframes = [Keyframe(2 * k, 2 * k + 2, Guess("add", *own)) for k, own in enumerate(seen)]
    assert labels.only_labels(written)
    steps = recipe.steps_of(written, clauses, [range(2)], labels.unlabelled_cooking(written, keyframes, Scripted()))
    assert [(step["text"], step["start"], "evidence" in step) for step in steps] == [
        ("Chop the leeks.", 0, True),
        ("Add the leeks to the pot and cook.", 4, False),
        ("Add stock to the pot.", 6, True),
        ("Cook it all in the pot.", 6.5, False),
    ]
    assert all(step["guessed"] for step in steps)


def test_a_salad_is_not_cooked():
    written = [Written(range(1), shown("Feta").pieces, Draft("Add feta to the bowl.", ["feta"]), "bowl")]
    assert labels.unlabelled_cooking(written, [Keyframe(0, 9, Guess("mix", "feta", "bowl"))], Scripted()) == []
