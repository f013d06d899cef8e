"""From the words of a video to a recipe: the writer, and the check on it."""

import random

import pytest
import torch
import transformers

import forestep
from forestep.backbones import hub
from forestep.backbones.inference.arithmetic import Arithmetic
from forestep.backbones.inference.t5 import END, START, T5, Decoding
from forestep.backbones.inference.weights import Weights
from forestep.document import Document
from forestep.progress import silent
from forestep.request import Request
from forestep.stages.steps.check import check
from forestep.stages.steps.clauses import Clause
from forestep.stages.steps.copying import Copying
from forestep.stages.steps.draft import Draft, Passage
from forestep.stages.steps.evidence import Piece, as_evidence, marked, stream
from forestep.stages.steps.ingredients import ingredients_of
from forestep.stages.steps.optional import with_options
from forestep.stages.steps.passages import SHORT, excerpts
from forestep.stages.steps.recipe import steps_of
from forestep.stages.steps.segmenter import choose
from forestep.stages.steps.spans import LONGEST_SPAN
from forestep.stages.steps.writing import Written, write
from forestep.text.numbers import in_digits
from forestep.text.words import sentences

# Neither these mishaps nor these shapes are in the writer's training data.
MISHAPS = ["overbake the brownies", "chop your fingers off", "salt the caramel twice", "squeeze the dumplings"]
MISHAPS += ["shake the jar", "boil the custard", "drain the broth", "peel the cat"]
SHAPES = [
    "Now you do not, under any circumstances, want to {}.",
    "Please, please don't {}.",
    "Remember, we never {}.",
    "It's important not to {}.",
    "Go slowly or you'll {}.",
    "The biggest mistake is to {}.",
    "Then {}, I'm kidding.",
    "I wouldn't {} if I were you.",
    "Pay attention so you don't {}.",
    "My uncle used to {}, poor man.",
    "Only a fool would {}.",
    "Be gentle, you're not trying to {}.",
]


def captions(folder, lines):
    cues = "".join(
        f"\n{k // 15:02}:{4 * k % 60:02}.000 --> {k // 15:02}:{4 * k % 60 + 3:02}.900\n{line}\n"
        for k, line in enumerate(lines)
    )
    (folder / "a.vtt").write_text("WEBVTT\n" + cues)
    return folder / "a.vtt"


def spoken(text, start=0.0):
    return [{"text": word, "start": start + k / 3, "end": start + (k + 1) / 3} for k, word in enumerate(text.split())]


def test_no_warning_or_joke_becomes_a_command(tmp_path):
    chance, lines = random.Random(0), []
    for shape in SHAPES:
        lines += ["Okay so I'm gonna add the rice.", shape.format(chance.choice(MISHAPS))]
    commands = [s.lower() for step in forestep.graph(captions(tmp_path, lines)).steps for s in sentences(step.text)]
    assert any("add" in command and "rice" in command for command in commands)
    verbs = {mishap.split()[0] for mishap in MISHAPS}
    assert [c for c in commands if not c.startswith(("do not", "“")) and verbs & set(c.split())] == []


def test_talk_becomes_a_whole_recipe_with_its_evidence(tmp_path):
    lines = [
        "Hey guys, today I'm making lemon rice, it serves four.",
        "So I'm gonna melt two tablespoons of butter in my pan.",
        "My dog loves this song.",
        "Then I threw in the rice and some salt.",
        "Now we let it simmer for like eighteen minutes.",
    ]
    document = forestep.graph(captions(tmp_path, lines))
    text = " ".join(step.text for step in document.steps)
    assert (document.title, document.servings.amount) == ("Lemon rice", 4)
    assert document.ingredients == ["2 tbsp butter", "rice", "salt"]
    assert (text.startswith("Melt 2 tbsp butter"), "18 minutes" in text, "dog" in text) == (True, True, False)
    (butter,) = document.ingredient_evidence["2 tbsp butter"]
    assert (4 <= butter.start < butter.end <= 8, "two tablespoons" in butter.text) == (True, True)

    document.title, document.ingredients = "Mine", ["ghee"]
    again = forestep.graph(document)
    assert (again.title, again.ingredients) == ("Mine", ["ghee"])


def test_another_trade_gets_steps_and_no_ingredients(tmp_path):
    lines = [
        "Hey guys, my tire is flat again.",
        "So I'm gonna loosen the five lug nuts.",
        "Then we jack up the car.",
        "Okay, I love it.",
    ]
    document = forestep.graph(captions(tmp_path, lines))
    assert ("Loosen" in document.steps[0].text, document.ingredients) == (True, None)


def test_another_trades_oil_and_water_are_no_ingredients(tmp_path):
    lines = [
        "Hey guys, my sneakers are filthy again.",
        "So I'm gonna take out the laces and fill a bowl with water.",
        "Then we scrub the sole with a toothbrush.",
        "Now I rub some oil into the leather and wipe the shoe with a towel.",
    ]
    document = forestep.graph(captions(tmp_path, lines))
    assert ("water" in " ".join(step.text for step in document.steps), document.ingredients) == (True, None)


def test_a_label_follows_its_word_and_a_caption_is_not_read_twice():
    shown = [("2 Tbsp Honey", 0.2, 2), ("Add the honey", 0, 1), ("Sesame", 9, 10)]
    fields = {"narration": {"words": spoken("add the honey and stir")}, "steps": []}
    document = Document(**fields, screen_text=[{"text": t, "start": a, "end": b} for t, a, b in shown])
    assert marked(stream(document)) == "add the honey [2 Tbsp Honey] and stir [Sesame]"


def muted(texts):
    shown = [{"text": text, "start": k, "end": k + 1} for k, text in enumerate(texts)]
    return stream(Document(steps=[], screen_text=shown))


def test_a_muted_videos_captions_are_read_as_speech_and_credited_to_the_screen():
    texts = "NOW WE|MELT THE|BUTTER IN A|PAN AND|ADD TWO|LEEKS THEN|STIR FOR|A MINUTE".split("|")
    pieces = muted(texts)
    assert marked(pieces) == " ".join(texts).lower()
    assert [(item.source, item.start, item.end) for item in as_evidence(pieces)] == [("screen", 0, 8)]


def test_a_quick_run_of_labels_stays_labels():
    texts = "Butter|2 leeks|Stir in|Flour|Milk|Heat off|Salt|Bake for 20 minutes".split("|")
    assert [piece.text for piece in muted(texts)] == texts


@pytest.mark.parametrize(
    ("said", "draft", "kept"),
    [
        ("toss in the cue men", "Add the cumin.", True),
        ("toss in the prawns", "Add the chicken.", False),
        ("check back in a bit and add him", "Add the chicken.", False),
        ("a can of Coke", "Add chili powder.", False),
        ("bake it at three fifty for half an hour", "Bake at 350 for 1/2 hour.", True),
        ("marinate it a while", "Marinate for 30 minutes.", False),
        ("two teaspoons of salt", "Add 2 tbsp salt.", False),
        ("Two cups of salt. Then the wine.", "Add 2 cups wine.", False),
        ("Sear it. Rest it half an hour.", "Sear for 1/2 hour.", False),
        ("Sear it. Two minutes.", "Sear for 2 minutes.", True),
        ("if you don't have one, you can bake it", "Bake it.", False),
        ("pull it at 125 internal", "Heat the oven to 125 degrees.", False),
        ("pull it at 125 internal", "Cook until 125 degrees internal.", True),
        ("some gochugaru", "Add gochugarru.", False),
        ("find the screw head", "Find a screw head with a screw head with a screw head with a screw head.", False),
        ("stir it well", "Do not stir.", False),
        ("you don't wanna overcook it", "Overcook it.", False),
        ("you don't wanna overcook it", "Do not overcook it.", True),
        ("chop your fingers off, just kidding", "Chop your fingers off.", False),
        ("don't forget to salt the water", "Salt the water.", True),
        ("don't burn it, just stir", "Stir.", True),
    ],
)
def test_the_check_lets_through_only_what_was_meant(said, draft, kept):
    assert check(Draft(draft), Passage(said)).kept.commands == (draft if kept else "")


def test_a_time_is_not_borrowed_from_the_words_before():
    assert not check(Draft("Cook on high for 1 minute."), Passage("it was on high", "wait a minute")).kept.commands


def test_a_condition_stays_with_its_command_across_the_edge_of_a_segment():
    texts = ["Fry the leeks.", "And once they are soft,", "add the stock."]
    clauses = [
        Clause([Piece(**w) for w in spoken(t, 3 * k)], 3 * k, 3 * k + 3, 0.9, 0, None) for k, t in enumerate(texts)
    ]
    found = excerpts(clauses, [range(2), range(2, 3)], str)
    assert [excerpt.passage.text for excerpt in found] == [texts[0], " ".join(texts[1:])]


def test_a_list_of_foods_stays_with_its_verb_across_the_edge_of_a_segment():
    texts = ["Pat the tofu dry.", "Marinate it in miso,", "ginger and honey."]
    found = excerpts(clauses_of(*texts), [range(2), range(2, 3)], str)
    assert [excerpt.passage.text for excerpt in found] == [texts[0], " ".join(texts[1:])]


class Scripted:
    def __init__(self, *drafts):
        self.drafts, self.asked = list(drafts), []

    def write(self, passages, progress):
        self.asked += passages
        return [Draft(self.drafts.pop(0)) for _ in passages]


@pytest.mark.parametrize(
    ("drafts", "text"),
    [
        (["Fry the chicken for 3 minutes.", "Fry the prawns for 3 minutes."], "Fry the prawns for 3 minutes."),
        (["Fry the chicken.", "Fry the beef."], "“Fry the prawns for 3 minutes.”"),
        (["Fry the prawns."] * 2, "Fry the prawns. “Fry the prawns for 3 minutes.”"),
    ],
)
def test_a_refused_draft_is_written_again_or_else_quoted(drafts, text):
    pieces, writer = [Piece(**word) for word in spoken("um fry the prawns for three minutes")], Scripted(*drafts)
    (written,) = write(excerpts([Clause(pieces, 0, 3, 0.9, 0.9, torch.zeros(1))], [], str), SHORT, writer, "", silent)
    assert written.draft.commands == text
    assert (writer.asked[1].banned, "3" in writer.asked[1].wanted) == (("chicken",) * ("chicken" in drafts[0]), True)


def clauses_of(*texts):
    return [Clause([Piece(**w) for w in spoken(t, 9 * k)], 9 * k, 9 * k + 9, 0.9, 0, None) for k, t in enumerate(texts)]


def written_by(writer, *texts):
    apart = [range(k, k + 1) for k in range(len(texts))]
    return [part.draft.commands for part in write(excerpts(clauses_of(*texts), apart, str), SHORT, writer, "", silent)]


def test_a_short_video_keeps_how_a_food_is_cut():
    writer = Scripted("Add the leek.", "Add the diced leek.")
    assert written_by(writer, "add the diced leek") == ["Add the diced leek."]
    assert "diced" in writer.asked[1].wanted


@pytest.mark.parametrize(
    ("said", "command", "is_optional"),
    [
        ("[Optional: Pistachios] (picture: bowl)", "Add pistachios.", True),
        ("top it with some dill, if you like.", "Top with dill.", True),
        ("sour cream is not optional", "Add sour cream.", False),
        ("[Rice] [Peas (optional)]", "Add rice and peas.", False),
        ("add the rice, and peas if you want", "Add the rice.", False),
        ("if you want a good crust sear the beef", "Sear the beef.", False),
    ],
)
def test_what_was_only_offered_stays_optional(said, command, is_optional):
    assert with_options(command, said) == (command[:-1] + ", if you like." if is_optional else command)


def test_a_cut_food_with_a_nickname_is_quoted_and_not_lost():
    commands = written_by(Scripted("Add the leek.", "", ""), "add the leek", "lots of chopped tears")
    assert commands == ["Add the leek.", "“Lots of chopped tears.”"]


def test_nothing_is_served_while_work_is_to_come():
    writer = Scripted("Add the leek.", "Serve with dill.", "Add the rice.", "Serve with lemon.", "Add dill.")
    commands = written_by(writer, "add the leek", "with dill", "add the rice", "with lemon")
    assert commands == ["Add the leek.", "Add dill.", "Add the rice.", "Serve with lemon."]


def test_a_command_that_is_said_again_more_fully_is_given_once():
    clauses, commands = clauses_of("cut the leek", "into rings"), ["Cut the leek.", "Cut the leek into rings."]
    written = [Written(range(k, k + 1), clauses[k].pieces, Draft(text)) for k, text in enumerate(commands)]
    assert [step["text"] for step in steps_of(written, clauses, [range(2)])] == commands[1:]


def test_ingredients_are_merged_in_order_and_no_amount_is_made_up():
    lists = [["1 lb chicken thighs", "olive oil", "garlic powder"], ["chicken", "2 tbsp oil", "garlic"], ["1 tsp oil"]]
    written = [Written(range(1), [Piece("so", 0, 1)], Draft("", lines)) for lines in lists]
    expected = ["1 lb chicken thighs", "2 tbsp olive oil, plus 1 tsp", "garlic powder", "garlic"]
    assert list(ingredients_of(written)) == expected


def test_a_food_that_comes_back_cooked_is_not_listed_again():
    drafts = [Draft("", ["pork chops", "paprika"]), Draft("Add the seared pork and smoked paprika.")]
    drafts[1].ingredients = ["seared pork", "smoked paprika"]
    found = ingredients_of([Written(range(1), [Piece("so", 0, 1)], draft) for draft in drafts])
    assert list(found) == ["pork chops", "paprika", "smoked paprika"]


def test_an_ingredients_evidence_is_its_own_words_and_is_given_once():
    pieces = [Piece(**word) for word in spoken("three large beets, peeled and cut up small, and two large leeks")]
    found = ingredients_of([Written(range(1), pieces, Draft("", ["large leeks", "2 large leeks"]))])
    assert [item.text for item in found["2 large leeks"]] == ["cut up small, and two large leeks"]


def test_a_bought_sauce_that_the_writer_left_off_the_list_is_on_it():
    draft = Draft("Toss the tofu with hoisin sauce. Reduce the sauce.", ["tofu"])
    assert list(ingredients_of([Written(range(1), [Piece("so", 0, 1)], draft)])) == ["tofu", "hoisin sauce"]


@pytest.mark.parametrize(
    ("said", "digits"),
    [
        ("three seventy-five", "375"),
        ("one and a half cups", "1 1/2 cups"),
        ("two thirds of this one", "2/3 of this one"),
    ],
)
def test_spoken_numbers(said, digits):
    assert in_digits(said) == digits


def test_the_chosen_spans_are_the_best_that_do_not_overlap():
    def best(gains, first=0):
        lengths = range(1, min(LONGEST_SPAN, len(gains) - first) + 1)
        later = [float(gains[first, k - 1]) + best(gains, first + k) for k in lengths]
        return max(best(gains, first + 1), *later) if later else 0

    for seed in range(5):
        gains = torch.randn(7, LONGEST_SPAN, generator=torch.Generator().manual_seed(seed)) - 0.5
        assert sum(gains[span.start, len(span) - 1] for span in choose(gains)) == pytest.approx(best(gains))


@torch.no_grad()
def test_our_t5_agrees_with_that_of_transformers_a_token_at_a_time(tmp_path):
    torch.manual_seed(0)
    sizes = {"vocab_size": 50, "d_model": 16, "d_kv": 4, "d_ff": 32, "num_layers": 2, "num_heads": 4}
    theirs = transformers.T5ForConditionalGeneration(
        transformers.T5Config(**sizes, feed_forward_proj="gated-gelu", tie_word_embeddings=False)
    )
    theirs.lm_head.weight = torch.nn.Parameter(torch.randn(50, 16))
    theirs.eval().save_pretrained(tmp_path)
    exact = Arithmetic(hub.choose_device("cpu"))
    ours = T5(Weights(str(tmp_path)), exact, lambda _, weight: exact.linear(weight, None))
    source, target = torch.randint(1, 50, (2, 40)), torch.randint(1, 50, (2, 20))
    source[1, 25:] = 0
    state = ours.encode(source)
    logits = torch.cat([ours.decode(target[:, [k]], state) for k in range(20)], 1)
    assert torch.allclose(logits, theirs(source, source > 0, target).logits, atol=0.02)


@pytest.mark.parametrize(
    ("said", "is_kept"),
    [
        ("do not use the capsicum here", True),
        ("you don't want to use capsicum", True),
        ("you don't have to use capsicum but i like it", False),
        ("don't worry about the capsicum that you use", False),
    ],
)
def test_what_is_only_optional_is_never_forbidden(said, is_kept):
    verdict = check(Draft("Do not use capsicum."), Passage(said, ""))
    assert (bool(verdict.kept.commands), verdict.untraced) == (is_kept, [])


def test_beams_that_share_a_source_decode_as_they_would_alone():
    model = Request().loaded_models().writer._model
    sources, kept = torch.tensor([[37, 92, 1, 0], [45, 8, 19, 1], [7, 1, 0, 0]]), torch.tensor([2, 0, 0])
    tokens = torch.tensor([[5], [37], [92]])
    with torch.inference_mode():
        shared, alone = model.encode(sources), model.encode(sources[kept])
        for state in (shared, alone):
            model.decode(torch.zeros(3, 1, dtype=torch.long), state)
        found, wanted = (model.decode(tokens, state).softmax(-1) for state in (shared.rows(kept), alone))
    assert torch.allclose(found, wanted, atol=0.03)
    assert not torch.allclose(found[1], found[2], atol=0.03)


def test_copying_favours_the_passage_s_unwritten_words_and_is_the_same_a_token_at_a_time():
    copying, opener, divider = Copying(4, opener=9, divider=8), 9, 8
    source, written = torch.tensor([[3, opener, 4, 5, END]]), torch.tensor([[START, 4, 7]])

    def bias(count, last):
        state = Decoding(source, torch.ones(1, 5, 4), [], torch.tensor([0]), written[:, :count], [])
        return copying(torch.zeros(1, last, 10), torch.ones(1, last, 4), state)[0]

    assert not bias(3, 3).any()  # untrained, it changes nothing
    copying.gates.bias.data[3] = 0.1  # the gate of what is new in the passage
    assert bias(3, 3)[:, [3, 4, 5, divider]].tolist() == [[0, 1, 1, 0], [0, 0, 1, 0], [0, 0, 1, 0]]
    torch.manual_seed(0)
    torch.nn.init.normal_(copying.gates.bias)
    assert torch.allclose(bias(3, 3), torch.cat([bias(count, 1) for count in (1, 2, 3)]), atol=1e-5)
