"""Trains recipe-lm: procedure from much background text, and wording from the documents that it should sound like."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from torch import Tensor
from torch.nn import functional

from forestep.document import Document
from forestep.errors import InputError
from forestep.stages.forecast.model import Batch, LanguageModel, Shape
from forestep.stages.forecast.prompt import MARKERS, SEEN, Prompter, item_name
from forestep.text.words import content_stems, sentences, stem
from forestep.training.augmentation import Recipe, Variant, encode_recipe, tell
from forestep.training.loop import Run, Schedule, fit
from forestep.training.precision import mixed_precision
from forestep.vision.word_evidence import Cue

VOCABULARY = 4096
CUES = 192
LARGEST_BATCH = 6144  # tokens
# A little background is told in the model's own voice, so that it still follows a recipe that is worded otherwise.
BORROWED_VOICE = 0.01
_IGNORED = -100


def new_shape(documents: Iterable[Document], width: int, layers: int) -> Shape:
    """The tokenizer and the cues come from the first 30,000 documents."""
    sample = list(islice(documents, 30_000))
    texts = [sentence for document in sample for step in document.steps for sentence in sentences(step.text)]
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=True), decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=VOCABULARY,
        special_tokens=list(MARKERS),
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    names = (item_name(line) for document in sample for line in document.ingredients or [])
    tokenizer.train_from_iterator(chain(texts, names), trainer)
    size = tokenizer.get_vocab_size()
    return Shape(tokenizer=tokenizer.to_str(), vocabulary=size, cues=common_cues(texts), width=width, layers=layers)


def common_cues(texts: Sequence[str]) -> list[Cue]:
    """The commonest content words, each in its commonest form."""
    steps_with = Counter(root for text in texts for root in dict.fromkeys(content_stems(text)) if len(root) > 2)
    forms = Counter(word for text in texts for word in re.findall(r"[^\W\d_]+", text.lower()))
    commonest = {stem(word): word for word, _ in reversed(forms.most_common())}
    return [Cue(commonest[root], round(count / (len(texts) + 1), 5)) for root, count in steps_with.most_common(CUES)]


def train_language_model(
    model: LanguageModel,
    documents: Iterable[Document],
    background: Iterable[Document],
    run: Run,
    *,
    epochs: int,
    background_epochs: float = 1,
    learning_rate: float = 2e-3,
    seed: int = 0,
) -> None:
    prompter = Prompter(model.shape.tokenizer)
    own, other = (_encoded(part, prompter, run) for part in (documents, background))
    if not own:
        raise InputError("no step in the data has any text to learn from")

    def batches(chance: random.Random) -> list[list[Variant]]:
        return _like_lengths(_syllabus(own, other, epochs, background_epochs, model.shape.context, chance), chance)

    def loss(variants: list[Variant]) -> Tensor:
        prompts = [variant.prompt(model.shape.cues, model.shape.context) for variant in variants]
        return step_loss(model, model.batch(prompts, multiple=16))

    schedule = Schedule(1, learning_rate, weight_decay=0.05, seed=seed, hold=0.3, muon="layers.")
    fit("forecaster", model, batches, loss, schedule, run)


def step_loss(model: LanguageModel, batch: Batch) -> Tensor:
    """The mean cross-entropy of the steps' tokens. The title and the list are only read."""
    targets = batch.tokens.masked_fill(~batch.in_steps | (batch.tokens == SEEN), _IGNORED).roll(-1, 1).flatten()
    scored = targets != _IGNORED
    places = scored.argsort(descending=True, stable=True)[: -(-int(scored.sum()) // 128) * 128]
    with mixed_precision(targets.device):
        logits = model(batch, places)
    return functional.cross_entropy(logits.float(), targets[places], ignore_index=_IGNORED)


def _encoded(documents: Iterable[Document], prompter: Prompter, run: Run) -> list[Recipe]:
    run.progress("Reading the data", 0, 1)
    recipes = [recipe for document in documents if (recipe := encode_recipe(document, prompter)).steps]
    run.progress("Reading the data", 1, 1)
    return recipes


def _syllabus(
    own: list[Recipe], other: list[Recipe], epochs: int, background_epochs: float, context: int, chance: random.Random
) -> list[Variant]:
    """The whole run in order. Background is spread evenly, and the model's own documents gather toward the end."""
    timed = []
    for epoch in range(epochs):
        for recipe in own:
            moment = ((epoch + chance.random()) / epochs) ** (1 / 3)
            timed.append((moment, tell(recipe, chance, context, own_voice=True)))
    for epoch in range(int(background_epochs) + 1):
        for recipe in other:
            if (moment := (epoch + chance.random()) / background_epochs) < 1:
                timed.append((moment, tell(recipe, chance, context, own_voice=chance.random() < BORROWED_VOICE)))
    return [variant for _, variant in sorted(timed, key=lambda pair: pair[0])]


def _like_lengths(variants: list[Variant], chance: random.Random) -> list[list[Variant]]:
    """Batches with little padding, in nearly the order given. A short run gets small ones, and so enough steps."""
    sized = [(min(variant.length, 512), variant) for variant in variants]
    budget = min(LARGEST_BATCH, sum(length for length, _ in sized) // 300)
    batches: list[list[Variant]] = []
    pools = max(1, len(sized) // 1000)
    for number in range(pools):
        pool: list[list[Variant]] = [[]]
        part = sized[number * len(sized) // pools : (number + 1) * len(sized) // pools]
        for length, variant in sorted(part, key=lambda pair: pair[0]):
            if pool[-1] and length * (len(pool[-1]) + 1) > budget:
                pool.append([])
            pool[-1].append(variant)
        batches += chance.sample(pool, len(pool))
    return batches
