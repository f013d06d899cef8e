"""Trains the head that puts words to a silent scene, from pictured steps and from recipes' text."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from forestep.backbones.image_text import ImageTextEncoder
from forestep.checkpoints import Description, save_checkpoint, trained_weights
from forestep.document import Document
from forestep.stages.forecast.prompt import item_name
from forestep.stages.steps.guesser import Head, Settings
from forestep.text.words import content_stems, sentences
from forestep.training.adapter import Pictured, train_adapter
from forestep.training.loop import Run
from forestep.vision.word_evidence import Cue

FOODS = 150
# Each word that a guess may use, with the others that a caption may have for it.
VERBS = {
    "chop": "cut dice mince", "slice": "", "peel": "", "grate": "shred", "mix": "combine toss", "whisk": "beat",
    "stir": "", "fry": "saute sear", "boil": "", "simmer": "", "grill": "", "bake": "roast", "knead": "",
    "roll": "wrap", "spread": "", "pour": "", "add": "", "season": "", "blend": "grind", "drain": "strain",
    "serve": "garnish", "melt": "", "crack": "", "mash": "", "coat": "dip", "sprinkle": "", "wash": "rinse",
}  # fmt: skip
VESSELS = {
    "bowl": "", "pan": "skillet wok", "pot": "saucepan", "cutting board": "", "plate": "", "baking sheet": "tray",
    "blender": "processor", "oven": "",
}  # fmt: skip
_MADE = ["dough", "batter", "sauce", "soup", "salad", "meat", "vegetables", "sandwich", "pizza", "pancake", "meatballs"]
# A picture cannot tell these apart, or they are no food by themselves.
_UNSEEN = set(
    content_stems(
        "salt pepper oil water powder sugar vinegar seasoning spice stock broth extract soda spray juice leaves ice "
        "cumin paprika oregano thyme turmeric nutmeg cinnamon yeast starch cornstarch flakes paste seeds wine top "
        "large green sheet olive sprinkles liquid dogs toothpick skewers ramekins wrapper cloves vanilla wheat "
        "worcestershire bamboo cayenne masala gelatin vodka cardamom buttermilk"
    )
)
_KITCHENS = [
    "a cooking video", "hands preparing food", "food cooking in a pan", "food in a pot on a stove",
    "ingredients in a bowl", "chopping food on a cutting board", "raw ingredients on a kitchen counter",
    "a plate of food", "dough on a floured table", "food on a grill", "a baking tray of food", "a pan on a stove",
    "a cook working in a kitchen", "raw meat", "mixing a drink", "a mixing bowl",
]  # fmt: skip
_ELSEWHERE = [
    "a black screen", "a blank screen", "a title card with text", "a colourful test pattern", "an abstract pattern",
    "random noise", "a computer screen", "a slide of a presentation", "a cartoon", "a video game", "a chart",
    "a portrait of a person", "a person talking in a studio", "a crowd of people", "a concert", "a sports match",
    "a person exercising", "a city street", "a building", "a landscape", "the sea", "the night sky", "a garden",
    "an animal", "a pet", "a vehicle", "a machine", "hands repairing a device", "a workshop with tools", "woodwork",
    "sewing and crafts", "drawing on paper", "putting on make-up", "a living room", "an office", "a laboratory",
    "playing an instrument", "a texture", "household objects",
]  # fmt: skip


def common_foods(recipes: Sequence[Document], captions: Sequence[str]) -> list[str]:
    """Names from lists of ingredients, by how often captions use them."""
    listed = Counter(item_name(line) for recipe in recipes for line in recipe.ingredients or [])
    spoken = Counter(word for caption in captions for word in set(content_stems(caption)))
    names: dict[str, str] = {}
    for name in (*_MADE, *(name for name, count in listed.most_common() if count >= 3)):
        if name.isalpha() and len(stems := content_stems(name)) == 1 and stems[0] not in _UNSEEN:
            names.setdefault(stems[0], name)
    return [names[root] for root in sorted(names, key=lambda root: -spoken[root])[:FOODS]]


def named_words(texts: Sequence[str], foods: Sequence[str]) -> Tensor:
    """[texts, words]: which foods, verbs and vessels each has."""
    known = dict.fromkeys(foods, "") | VERBS | VESSELS
    forms = [{*content_stems(word)[-1:], *content_stems(others)} for word, others in known.items()]
    stems = [set(content_stems(text)) for text in texts]
    return torch.tensor([[not own.isdisjoint(form) for form in forms] for own in stems]).float()


def train_guesser(
    pictured: Sequence[tuple[Tensor, str]],
    recipes: Sequence[Document],
    image_text: ImageTextEncoder,
    output: Path,
    run: Run,
) -> None:
    """`pictured` has each step's picture and text. Which verb suits which food is counted in `recipes`."""
    told = [sentence for recipe in recipes for step in recipe.steps for sentence in sentences(step.text)]
    foods = [food for food in common_foods(recipes, told) if food not in VERBS]
    truths = named_words([text for _, text in pictured], foods)
    priors = (truths.sum(0) + 1) / (len(truths) + 1)
    cues = [Cue(word, float(prior)) for word, prior in zip([*foods, *VERBS, *VESSELS], priors, strict=True)]
    prompts = [f"cooking with {food}" for food in foods] + [f"{verb} the food" for verb in VERBS]
    words = image_text.texts(prompts + [f"food in a {vessel}" for vessel in VESSELS])
    steps = [
        Pictured(picture, words[:0], truth[:0], truth) for (picture, _), truth in zip(pictured, truths, strict=True)
    ]
    settings = Settings(
        image_text=image_text.name,
        foods=foods,
        verbs=list(VERBS),
        vessels=list(VESSELS),
        width=words.shape[1],
        kitchens=len(_KITCHENS),
        settings=len(_KITCHENS) + len(_ELSEWHERE),
    )
    head = Head(settings)
    head.adapter = train_adapter(steps, cues, words, run)
    head.log_priors.data, head.settings.data = priors.log(), image_text.texts([*_KITCHENS, *_ELSEWHERE])
    with_foods, verbs, with_vessels = named_words(told, foods).split([len(foods), len(VERBS), len(VESSELS)], 1)
    together = verbs.T @ torch.cat([with_foods, with_vessels], 1)
    expected = together.sum(1, keepdim=True) * together.sum(0) / together.sum()
    head.pairs.data = ((together + 1) / (expected + 1)).log()
    description = Description(kind="guesser", settings=settings.model_dump())
    save_checkpoint(output, description, {name: weight.half() for name, weight in trained_weights(head).items()})
