"""The pronouns of speech, by the shipped parser and resolver."""

import pytest

import forestep
from forestep.text.pronouns import in_plain_words


@pytest.mark.parametrize(
    ("steps", "pronoun", "origins"),
    [
        (["Add the wine to the pot.", "Cook that down for 20 minutes."], "that", [0]),
        (["Salt the aubergine.", "Let this sit for an hour."], "this", [0]),
        (["Shape the rolls.", "Pop these in the oven."], "these", [0]),
        (["Toast the seeds.", "Grind all of those to a powder."], "all of those", [0]),
        (["Put the cod in a dish.", "Add the capers.", "Cover the whole thing with foil."], "the whole thing", [1]),
        (["Preheat the oven.", "Chop the swede.", "Cut the beets.", "Toss everything with oil."], "everything", [1, 2]),
        (["Peel the mango.", "Chop the ginger.", "Blend it all with ice."], "it all", [0, 1]),
        (["Dice the leek.", "Mix the oil and thyme.", "Rub it all over the lamb."], "it", [1]),
        (["Dice the leek.", "Mince the garlic.", "Add these to the pan."], "these", [0, 1]),
    ],
)
def test_a_spoken_pronoun_is_found_and_resolved(steps, pronoun, origins):
    found = forestep.graph(steps).steps[-1].entities
    assert [sorted(entity.origins) for entity in found if entity.text == pronoun] == [origins]


def test_everything_leaves_out_what_a_later_step_takes():
    steps = ["Fry the bacon.", "Chop the lettuce.", "Slice the radishes.", "Toss everything.", "Top with the bacon."]
    assert sorted(forestep.graph(steps).steps[3].entities[0].origins) == [1, 2]


def test_the_whole_thing_is_no_ingredient():
    state = forestep.graph(["Mix the oats and honey.", "Chill the whole thing."]).steps[-1].state_after
    assert [sorted(thing.made_of) for thing in state.things] == [["honey", "oats"]]


@pytest.mark.parametrize(
    "text", ["Chop that onion .", "Make sure that all is dry .", "Use a pan that is hot .", "Let that dough rise ."]
)
def test_a_determiner_or_a_conjunction_is_no_pronoun(text):
    assert in_plain_words(text.split()) == text.split()
