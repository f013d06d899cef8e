"""Trains the models of Huang, Buch et al. 2018, alternating between grounding and references (section 3.5)."""

import random
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import torch

from forestep.backbones.text import TextEncoder
from forestep.checkpoints import Description, save_checkpoint, trained_weights
from forestep.errors import InputError
from forestep.papers.finding_it.graph import GroundedGraph
from forestep.papers.finding_it.label_free import LabelFree
from forestep.papers.finding_it.model import Networks, Settings
from forestep.papers.finding_it.word_embedding import (
    ENCODER,
    LEARNED,
    LEARNED_WIDTH,
    WordEmbedding,
    read_vectors,
    words_of,
)
from forestep.training.loop import Run, Schedule, fit, in_batches

BATCH_VIDEOS = 8


@dataclass(frozen=True)
class Example:
    """A graph, and which of its references are labels. The others are estimated."""

    id: str
    graph: GroundedGraph
    labelled: list[bool]

    def with_estimates(self, origins: Sequence[int | None]) -> "Example":
        merged = [
            old if keep else new for old, keep, new in zip(self.graph.origins, self.labelled, origins, strict=True)
        ]
        return replace(self, graph=replace(self.graph, origins=merged))


def keep_labels(examples: Sequence[Example], share: float, seed: int) -> list[Example]:
    """Forget the labels of all but a share of the labelled videos."""
    labelled = [index for index, example in enumerate(examples) if any(example.labelled)]
    kept = set(random.Random(seed).sample(labelled, round(share * len(labelled))))
    return [x if index in kept else replace(x, labelled=[False] * len(x.labelled)) for index, x in enumerate(examples)]


def train_finding_it(
    examples: Sequence[Example],
    settings: Settings,
    run: Run,
    encoder: Callable[[str], TextEncoder],
    *,
    epochs: int,
    rounds: int,
    seed: int = 0,
    device: torch.device | str = "cpu",
) -> Networks:
    """Unlabelled references start from the label-free resolver. Each round trains the grounder on the present
    references, then the pointer network on the present groundings, and then estimates the references anew."""
    examples = [example for example in examples if example.graph.origins]
    pictured = [proposals for example in examples for proposals in example.graph.proposals.values()]
    if not examples:
        raise InputError("the data has no steps with entities")
    if settings.grounding and len(pictured) < 2:
        raise InputError("grounding needs two steps or more with pictures: photos, or times in a video (see --videos)")
    settings = replace(settings, feature_width=pictured[0].features.shape[1] if pictured else 0)
    networks = _untrained(settings, examples, encoder, seed)
    if networks.label_free or not all(all(example.labelled) for example in examples):
        starter = networks.label_free or LabelFree()
        starter.learn([example.graph for example in examples])
        examples = [x.with_estimates([origin for origin, _ in starter.resolve(x.graph)]) for x in examples]
    if not networks.label_free:
        networks.to(device)
    # The paper's optimiser: Adam at 0.001, with each gradient clipped at 5.
    schedule = Schedule(epochs, learning_rate=1e-3, anneal=False, clip_norm=None, clip_value=5, seed=seed)
    for number in range(1, rounds + 1):
        _fit_grounder(networks, examples, f"grounder {number}", schedule, run)
        if networks.pointer:
            examples = _fit_pointer(networks, examples, f"pointer {number}", schedule, run)
    return networks.eval()


def save_finding_it(networks: Networks, kind: str, examples: Sequence[Example], output: Path) -> None:
    trained_on = sorted({example.id for example in examples})
    description = Description(kind=kind, settings=asdict(networks.settings), trained_on=trained_on)
    save_checkpoint(output, description, trained_weights(networks))


def _untrained(
    settings: Settings, examples: Sequence[Example], encoder: Callable[[str], TextEncoder], seed: int
) -> Networks:
    if settings.words == ENCODER:
        backbone = None if settings.references == "label-free" else encoder(settings.text_backbone)
        torch.manual_seed(seed)
        return Networks(settings, backbone)
    texts = [text for x in examples for text in (*x.graph.names, *(node.verb for node in x.graph.nodes))]
    vocabulary = sorted({word for text in texts for word in words_of(text)})
    torch.manual_seed(seed)
    if settings.words == LEARNED:
        return Networks(replace(settings, vocabulary=vocabulary, word_width=LEARNED_WIDTH), None)
    vectors = read_vectors(Path(settings.words), vocabulary)
    table = torch.stack(list(vectors.values()))
    named = replace(settings, words=Path(settings.words).name, vocabulary=list(vectors), word_width=table.shape[1])
    networks = Networks(named, None)
    for module in networks.modules():
        if isinstance(module, WordEmbedding):
            module.table.data.copy_(table)
    return networks


def _fit_grounder(networks: Networks, examples: Sequence[Example], name: str, schedule: Schedule, run: Run) -> None:
    grounder, settings = networks.grounder, networks.settings
    if grounder:
        graphs = [example.graph for example in examples if example.graph.proposals]
        relaxation = settings.relaxation if settings.grounding == "ra-mil" else 1
        fit(
            name,
            grounder,
            lambda chance: in_batches(graphs, BATCH_VIDEOS, chance),
            lambda batch: grounder.loss(batch, settings.margin, relaxation),
            schedule,
            run,
        )


def _fit_pointer(
    networks: Networks, examples: Sequence[Example], name: str, schedule: Schedule, run: Run
) -> list[Example]:
    pointer = networks.pointer
    assert pointer
    pairs = [(example.graph, networks.edges(example.graph)) for example in examples]
    fit(
        name,
        pointer,
        lambda chance: in_batches(pairs, BATCH_VIDEOS, chance),
        lambda batch: pointer.loss(*zip(*batch, strict=True)),
        schedule,
        run,
    )
    return [
        example.with_estimates([origin for origin, _ in pointer.resolve(graph, edges)])
        for example, (graph, edges) in zip(examples, pairs, strict=True)
    ]
