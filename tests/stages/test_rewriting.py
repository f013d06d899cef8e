"""Where an instruction model's commands take the place of the small writer's."""

import pytest

from forestep.progress import silent
from forestep.stages.steps.draft import Draft, Passage
from forestep.stages.steps.evidence import Piece
from forestep.stages.steps.rewriting import rewrite
from forestep.stages.steps.writing import Written


class Answering:
    def __init__(self, answer):
        self.answer, self.asked = answer, []

    def reply(self, system, user, most_tokens, examples):
        self.asked.append(user)
        return self.answer


def rewritten(told, chat):
    """`told` has what was said, and what the small writer made of it."""
    parts = [Written(range(k, k + 1), [Piece(said, k, k + 1)], Draft(old)) for k, (said, old) in enumerate(told)]
    return rewrite(parts, [Passage(said) for said, _ in told], chat, "", silent)[0]


def commands(told, answer):
    return [part.draft.commands for part in rewritten(told, Answering(answer))]


def test_a_command_may_join_two_passages_and_has_both_as_evidence():
    told = [("toss the tofu with lime,", "Toss the tofu with lime."), ("ginger, honey", "Add ginger and honey.")]
    first, second = rewritten(told, Answering("Toss the tofu with lime, ginger and honey."))
    assert (first.draft.commands, second.draft.commands) == ("Toss the tofu with lime, ginger and honey.", "")
    assert [piece.text for piece in first.pieces] == [said for said, _ in told]


def test_it_may_be_called_by_a_food_that_was_named_before():
    told = [("peel the pears", "Peel the pears."), ("then poach them in cider", "Poach them in cider.")]
    assert commands(told, "Peel the pears.\nPoach the pears in cider.")[1] == "Poach the pears in cider."
    assert commands(told, "Peel the pears.\nPoach the plums in cider.")[1] == "Poach them in cider."


@pytest.mark.parametrize(
    "answer",
    [
        "Fry 2 tbsp chopped leek in the pan for 5 minutes.",
        "Fry 2 tbsp chopped leek and dill in the pan.",
        "Fry chopped leek and dill in the pan for 5 minutes.",
        "Fry 2 tbsp leek and dill in the pan for 5 minutes.",
        "Put 2 tbsp chopped leek and dill in the pan for 5 minutes.",
        "Fry 2 tbsp chopped leek and dill in the pan for 15 minutes.",
    ],
)
@pytest.mark.filterwarnings("ignore:.*could not be traced")
def test_wording_that_loses_or_changes_something_is_not_taken(answer):
    told = [
        ("fry 2 tbsp chopped leek and dill in the pan, 5 minutes", "Fry 2 tbsp chopped leek and dill for 5 minutes.")
    ]
    whole = "Fry 2 tbsp chopped leek and dill in the pan for 5 minutes."
    assert (commands(told, answer), commands(told, whole)) == ([told[0][1]], [whole])


def test_advice_of_its_own_is_not_passed_off_as_the_cooks():
    told = [("now boil your noodles", "Boil the noodles.")]
    assert commands(told, "Boil noodles.\nBoil the noodles according to the package.") == ["Boil noodles."]


def test_a_warning_stays_and_is_never_turned_round():
    told = [("whisk the custard well, and don't boil it", "Whisk the custard. Do not boil it.")]
    assert commands(told, "Whisk the custard well.\nBoil the custard.") == ["Whisk the custard well. Do not boil it."]


def test_a_quotation_goes_only_once_a_command_tells_it():
    told = [("bake the tart, it took 40 minutes", "Bake the tart. “It took 40 minutes.”")]
    assert commands(told, "Bake the tart for 40 minutes.") == ["Bake the tart for 40 minutes."]
    assert commands(told, "Bake the tart.") == [told[0][1]]


def test_a_long_video_is_read_in_stretches_that_leave_nothing_out():
    told, chat = [(f"stir pot {k} " + "round and " * 10, f"Stir pot {k}.") for k in range(40)], Answering("Stir pot.")
    rewritten(told, chat)
    assert (len(chat.asked), " ".join(chat.asked).split()) == (3, " ".join(said for said, _ in told).split())
