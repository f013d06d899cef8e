"""Trains the default resolver on documents with references."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from forestep.backbones.text import TextEncoder
from forestep.checkpoints import Checkpoint, Description, save_checkpoint
from forestep.config import TEXT_ENCODER
from forestep.document import Document
from forestep.errors import InputError
from forestep.stages.parse.details import add_details
from forestep.stages.parse.tagger import CONVENTIONS
from forestep.stages.resolve.evidence import Evidence, Procedure
from forestep.stages.resolve.lexicon import Lexicon, count_lexicon
from forestep.stages.resolve.linker import Linker, LinkerSettings
from forestep.stages.resolve.resolver import nodes_of
from forestep.text.state import Mention, Result, after
from forestep.training.corpora import convention_of, harmonise
from forestep.training.loop import Run, Schedule, fit, in_batches
from forestep.training.markup import example_procedures

BATCH_ENTITIES = 64


@dataclass(frozen=True)
class Example:
    evidence: Evidence
    answers: list[int]  # 0 for fresh, or 1 + a candidate's place; any of them is right
    convention: int


def train_resolver(
    documents: Sequence[Document],
    output: Path,
    run: Run,
    *,
    epochs: int,
    device: str,
    start: Checkpoint | None = None,
    backbone: str = TEXT_ENCODER,
    text: Iterable[Document] | None = None,
) -> None:
    """`text` is unlabelled procedures with ingredient lists, for the lexicon. Without it, `start` keeps its own."""
    if not any(entity.origins for document in documents for entity in document.entities):
        raise InputError("the data has no references to train the resolver on")
    settings = LinkerSettings(**start.description.settings) if start else LinkerSettings(backbone=backbone)
    encoder = TextEncoder(settings.backbone, device)
    torch.manual_seed(0)
    linker = Linker(encoder.width, settings)
    if start:
        start.load_into(linker)
    if text is not None:
        linker.lexicon = count_lexicon(text)
    examples, taught = [], [*example_procedures(), *documents]
    for done, document in enumerate(taught, 1):
        examples += varied_examples(document, encoder, linker.lexicon)
        run.progress("Reading references", done, len(taught))
    fit_linker(linker.to(encoder.device), examples, epochs, run, adapting=start is not None)
    seen = [*(start.description.trained_on if start else []), *(str(document.id) for document in documents)]
    settings = replace(settings, lexicon=linker.lexicon.stems)
    description = Description(kind="resolver", settings=asdict(settings), trained_on=sorted(set(seen)))
    save_checkpoint(output, description, {name: weight.half() for name, weight in linker.state_dict().items()})


def fit_linker(linker: Linker, examples: list[Example], epochs: int, run: Run, *, adapting: bool) -> None:
    own = [example for example in examples if example.convention == 0]
    others = [example for example in examples if example.convention != 0]

    def batches(chance: random.Random) -> list[list[Example]]:
        chosen = own + (chance.sample(others, min(len(own), len(others))) if adapting else others)
        return in_batches(chosen, BATCH_ENTITIES, chance)

    def loss(batch: list[Example]) -> Tensor:
        scores = linker([example.evidence for example in batch], [example.convention for example in batch])
        right = torch.zeros(scores.shape[1:], dtype=torch.bool, device=scores.device)
        for row, example in enumerate(batch):
            right[row, example.answers] = True
        return -scores.masked_fill(~right, -torch.inf).logsumexp(-1).mean()

    fit("resolver", linker, batches, loss, Schedule(epochs, 1.5e-3 if adapting else 4e-3, weight_decay=0.1), run)


def varied_examples(document: Document, encoder: TextEncoder, lexicon: Lexicon) -> list[Example]:
    """Captions say "add salt" where books say "add the salt", so a document in the contract's conventions is also
    shown with "the" before its fresh things. Otherwise "the" alone would be taken as the sign of a reference.
    Some documents are shown without the lexicon, as those of another trade will be."""
    chance = random.Random(str(document.id))
    examples = labelled_examples(document, encoder, lexicon if chance.random() < 0.85 else Lexicon())
    if convention_of(document) == "contract":
        document = document.model_copy(deep=True)
        for entity in document.entities:
            if entity.text and not entity.origins and entity.kind == "material" and chance.random() < 0.6:
                entity.text = f"the {Mention.of(entity).name}"
        examples += labelled_examples(document, encoder, lexicon)
    return examples


def labelled_examples(document: Document, encoder: TextEncoder, lexicon: Lexicon) -> list[Example]:
    """Each labelled entity, seen from the true graph so far."""
    convention = CONVENTIONS.index(convention_of(document))
    if CONVENTIONS[convention] == "risec":  # it links implicit entities only, so the graph so far is never known
        return []
    document = harmonise(document)
    add_details(document)
    actions, procedure = document.actions, Procedure(nodes_of(document), encoder, lexicon)
    position_of = {action.id: position for position, action in enumerate(actions)}
    results: tuple[Result, ...] = ()
    examples = []
    for action, node in zip(actions, procedure.nodes, strict=True):
        origins = [[position_of[origin] for origin in entity.origins] for entity in action.entities or []]
        if convention:
            origins = [
                [_brought_up_to_date(o, m, results) for o in row] for row, m in zip(origins, node.mentions, strict=True)
            ]
        for index, entity in enumerate(action.entities or []):
            if entity.reference is None or not results:
                continue
            evidence = procedure.evidence(results, index, origins[:index])
            answers = [1 + place for place, earlier in enumerate(evidence.candidates) if earlier in origins[index][:1]]
            if answers or not origins[index]:
                compact = replace(evidence, pair_meanings=evidence.pair_meanings.astype(np.float16))
                examples.append(Example(compact, answers or [0], convention))
        results = after(results, node, origins)
    return examples


def _brought_up_to_date(origin: int, mention: Mention, results: tuple[Result, ...]) -> int:
    """Other corpora link "the pan" to where it was last named. The contract links it to what was last done in it."""
    while results[origin].used_by and not mention.is_part:
        user, how = results[origin].used_by[-1]
        vessel = results[user].vessel
        moved_on = (
            not vessel or vessel.head != mention.head if mention.is_vessel else how.preposition in ("with", "from")
        )
        if how.is_part or moved_on:
            break
        origin = user
    return origin
