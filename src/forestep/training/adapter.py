"""Trains the adapter on pictured steps, to tell from a picture which words its step has."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from forestep.backbones.image_text import ImageTextEncoder
from forestep.document import Document
from forestep.readers.pictures import Pictures
from forestep.stages.forecast.prompt import item_name
from forestep.training.augmentation import named_cues, named_items
from forestep.training.loop import Run, Schedule, fit, in_batches
from forestep.vision.adapter import Adapter, pooled
from forestep.vision.word_evidence import ITEM_PRIOR, Cue

# How hard each cue's vector is held to SigLIP's own for the word. Chosen by cross-validation over dishes.
STIFFNESS = 300.0


@dataclass(frozen=True)
class Pictured:
    picture: Tensor
    names: Tensor  # [ingredients, width]
    items: Tensor  # which of them the step names
    cues: Tensor


def pictured_steps(
    documents: Sequence[Document], cues: Sequence[Cue], image_text: ImageTextEncoder, run: Run
) -> list[Pictured]:
    lists = [[item_name(line) for line in document.ingredients or []] for document in documents]
    unique = sorted({name for names in lists for name in names})
    vectors = dict(zip(unique, image_text.texts(unique), strict=True)) if unique else {}
    found = []
    for done, (document, names) in enumerate(zip(documents, lists, strict=True), 1):
        with Pictures(document) as pictures:
            for step in document.steps:
                if step.text and (stills := pictures.of(step)):
                    picture = pooled([image_text.picture(pictures.read(still)) for still in stills])
                    listed = torch.stack([picture, *map(vectors.__getitem__, names)])[1:]
                    truths = named_items(names, step.text), named_cues(cues, step.text)
                    found.append(Pictured(picture, listed, *(torch.from_numpy(truth).float() for truth in truths)))
        run.progress("Looking at the pictures", done, len(documents))
    return found


def train_adapter(steps: Sequence[Pictured], cues: Sequence[Cue], cue_words: Tensor, run: Run) -> Adapter:
    """`cue_words` are SigLIP's vectors of the cues."""
    adapter = Adapter(*cue_words.shape)
    adapter.usual_picture.data = torch.stack([step.picture for step in steps]).mean(0)
    adapter.cue_vectors.data = cue_words.clone()
    # Evidence is relative to how common a word is in this data, so that the data's own habits are not taken for it.
    priors = torch.tensor([cue.prior for cue in cues])
    cue_odds = ((torch.stack([step.cues for step in steps]).sum(0) + 10 * priors) / (len(steps) + 10)).logit()
    named = torch.cat([step.items for step in steps])
    item_odds = ((named.sum() + ITEM_PRIOR) / (len(named) + 1)).logit()

    def loss(batch: list[Pictured]) -> Tensor:
        items = torch.cat([adapter.item_evidence(step.picture, step.names) for step in batch]) + item_odds
        words = adapter.cue_evidence(torch.stack([step.picture for step in batch])) + cue_odds
        pairs = (items, torch.cat([step.items for step in batch])), (words, torch.stack([step.cues for step in batch]))
        misfit = sum(functional.binary_cross_entropy_with_logits(*pair, reduction="sum") for pair in pairs)
        return misfit / len(batch) + STIFFNESS * (adapter.cue_vectors - cue_words).square().sum() / len(steps)

    adapter.usual_picture.requires_grad_(False)
    schedule = Schedule(epochs=max(30, 30_000 // len(steps)), learning_rate=0.01)
    fit("adapter", adapter, lambda chance: in_batches(steps, 128, chance), loss, schedule, run)
    return adapter.requires_grad_(True)
