"""The shipped parser and resolver, on sentences that they were not trained on."""

import pytest

import forestep
from forestep.stages.resolve.lexicon import count_lexicon


def parsed(text):
    return [(action.verb, [entity.text for entity in action.entities]) for action in forestep.graph([text]).actions]


def origin_step(document, step, text):
    """The step, from 1, that an entity comes from; None if it is fresh."""
    entity = next(entity for entity in document.steps[step - 1].entities if entity.text == text)
    return next((n for n, s in enumerate(document.steps, 1) if entity.origin in [a.id for a in s.actions]), None)


@pytest.mark.parametrize(
    ("text", "actions"),
    [
        (
            "Slice the fennel, toss it with oil and roast.",
            [("slice", ["the fennel"]), ("toss", ["it", "oil"]), ("roast", [""])],
        ),
        (
            "rinse the quinoa put it in a pot add water",
            [("rinse", ["the quinoa"]), ("put", ["it", "a pot"]), ("add", ["water", ""])],
        ),
        ("In a jug, whisk 2 tbsp. miso and the mirin.", [("whisk", ["2 tbsp. miso", "the mirin", "a jug"])]),
        (
            "Unclip the carburettor and soak it in solvent.",
            [("unclip", ["the carburettor"]), ("soak", ["it", "solvent"])],
        ),
        ("Fold the blorp into the zindle.", [("fold", ["the blorp", "the zindle"])]),
        ("The custard will be quite runny.", []),
    ],
)
def test_actions_and_entities(text, actions):
    assert parsed(text) == actions


def test_spans_roles_kinds_and_prepositions():
    text = "🍳 Pour the crème fraîche into a ramekin."
    entities = forestep.graph([text]).entities
    assert [(text[slice(*e.span)], e.role, e.kind, e.preposition) for e in entities] == [
        ("the crème fraîche", "object", "material", None),
        ("a ramekin", "oblique", "location", "into"),
    ]


def test_a_forbidden_action_is_marked_and_produces_nothing():
    document = forestep.graph(["Sprinkle the sugar over the water.", "Do not stir.", "Heat it."])
    assert [(action.verb, action.negated) for action in document.actions] == [
        ("sprinkle", None),
        ("stir", True),
        ("heat", None),
    ]
    assert origin_step(document, 3, "it") == 1


def test_conditions_meanwhile_and_timers():
    steps = [
        "If the top browns quickly, cover it with foil.",
        "Meanwhile, toast the pecans at 325°F for 8-10 minutes, until fragrant, then cool for 1 hour.",
    ]
    cover, toast, cool = forestep.graph(steps).actions
    assert (cover.condition, cover.meanwhile, toast.meanwhile) == ("if the top browns quickly", None, True)
    assert (toast.duration, toast.temperature.celsius, toast.until) == ((480, 600), 163, "until fragrant")
    assert (cool.duration, cool.temperature, cool.until) == ((3600, 3600), None, None)


def test_quantities_and_ingredient_lines():
    ingredients = ["1 cup brown sugar", "2 cups sugar", "3 large eggs, beaten"]
    document = forestep.graph(
        {"ingredients": ingredients, "steps": ["Mix 1 1/2 cups sugar, the eggs and the brown sugar."]}
    )
    assert [entity.ingredient for entity in document.entities] == [1, 2, 0]
    assert (document.entities[0].quantity.amount, document.entities[0].quantity.unit) == (1.5, "cup")


def test_things_are_followed_through_what_they_become():
    document = forestep.graph(
        [
            "Stir the semolina, yeast and water.",
            "Simmer the passata with basil in a saucepan.",
            "Knead the dough.",
            "Flatten it.",
            "Spoon the sauce over the dough.",
        ]
    )
    asked = [(3, "the dough"), (4, "it"), (5, "the sauce"), (5, "the dough"), (2, "the passata")]
    assert [origin_step(document, *question) for question in asked] == [1, 3, 2, 4, None]


@pytest.mark.parametrize("dry_first", [True, False])
def test_two_bowls_merge_by_what_they_hold_and_not_by_their_order(dry_first):
    bowls = ["Combine the spelt flour, baking soda and sugar in a bowl.", "Combine the kefir, oil and eggs in a bowl."]
    document = forestep.graph(
        [*(bowls if dry_first else bowls[::-1]), "Stir the wet ingredients into the dry ingredients."]
    )
    found = [origin_step(document, 3, f"the {kind} ingredients") for kind in ("dry", "wet")]
    assert found == ([1, 2] if dry_first else [2, 1])


def test_one_entity_can_have_two_origins():
    document = forestep.graph(
        ["Mash the figs with honey.", "Whip the ricotta with zest.", "Stir both mixtures together."]
    )
    assert sorted(document.steps[2].entities[0].origins) == [0, 1]


def test_a_mixture_splits():
    document = forestep.graph(
        [
            "Mix the miso, honey and ginger.",
            "Pour half of the sauce over the tofu.",
            "Grill it.",
            "Brush with the remaining sauce.",
        ]
    )
    assert [origin_step(document, 2, "half of the sauce"), origin_step(document, 4, "the remaining sauce")] == [1, 1]


def test_a_vessel_is_whatever_was_last_done_in_it():
    document = forestep.graph(
        [
            "Heat the lard in a pan.",
            "Put the peas in a bowl.",
            "Crush them.",
            "Add the mint to the bowl.",
            "Tip the mixture into the pan.",
        ]
    )
    asked = [(4, "the bowl"), (5, "the mixture"), (5, "the pan")]
    assert [origin_step(document, *question) for question in asked] == [3, 4, 1]


def test_a_repair_needs_no_food():
    document = forestep.graph(
        ["Unbolt the alternator.", "Remove the pulley.", "Clean it with a rag.", "Reinstall the alternator."]
    )
    asked = [(2, "the pulley"), (3, "it"), (4, "the alternator")]
    assert [origin_step(document, *question) for question in asked] == [None, 2, 1]


def test_a_verb_given_alone_gets_its_entities():
    document = forestep.graph({"steps": [{"text": "Grate the beets and drain them.", "actions": [{"verb": "grate"}]}]})
    assert [(action.verb, [entity.text for entity in action.entities]) for action in document.actions] == [
        ("grate", ["the beets"])
    ]


def test_a_step_far_longer_than_the_models_context_is_read_to_its_end():
    verbs = [verb for verb, _ in parsed("chop the onions and " * 250 + "fry the garlic")]
    assert (len(verbs), verbs[-1]) == (251, "fry")


def test_the_lexicon_counts_what_turns_up_after_what():
    def recipe(source, product):
        return forestep.load({"ingredients": [source], "steps": [f"Wet the {source}.", f"Shape the {product}."]})

    lexicon = count_lexicon([recipe("clay", "pot"), recipe("gypsum", "cast")] * 20)
    assert lexicon.unlisted("gypsum") < lexicon.unlisted("unheard") == 0 < lexicon.unlisted("cast")
    assert lexicon.sources_of(["pot"]).among(["gypsum"])[0] < 0 < lexicon.sources_of(["cast"]).among(["gypsum"])[0]


def test_what_remains_comes_from_the_split_and_not_from_the_part_that_was_used():
    steps = ["Whisk the eggs, flour and milk.", "Divide the batter in half.", "Stir the coffee into one half."]
    document = forestep.graph([*steps, "Pour the remaining batter into a tin."])
    assert [origin_step(document, 3, "one half"), origin_step(document, 4, "the remaining batter")] == [2, 2]
