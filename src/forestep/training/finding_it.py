"""Trains the models of Huang, Buch et al. 2018, alternating between grounding and references (section 3.5)."""

import random
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import torch

from forestep.checkpoints import Description, save_checkpoint, trained_weights
from forestep.errors import InputError
from forestep.grounding.clip import Clip
from forestep.grounding.finding_it import Networks, Settings
from forestep.grounding.label_free import LabelFree
from forestep.grounding.word_embedding import ENCODER, LEARNED, LEARNED_WIDTH, WordEmbedding, read_vectors, words_of
from forestep.language.encoder import TextEncoder
from forestep.training.loop import Run, Schedule, fit, in_batches

BATCH_VIDEOS = 8


@dataclass(frozen=True)
class Lesson:
    """A clip, and which of its references are labels. The others are estimated."""

    id: str
    clip: Clip
    labelled: list[bool]

    def with_estimates(self, origins: Sequence[int | None]) -> "Lesson":
        merged = [
            old if keep else new for old, keep, new in zip(self.clip.origins, self.labelled, origins, strict=True)
        ]
        return replace(self, clip=replace(self.clip, origins=merged))


def keep_labels(lessons: Sequence[Lesson], share: float, seed: int) -> list[Lesson]:
    """Forget the labels of all but a share of the labelled videos."""
    labelled = [index for index, lesson in enumerate(lessons) if any(lesson.labelled)]
    kept = set(random.Random(seed).sample(labelled, round(share * len(labelled))))
    return [x if index in kept else replace(x, labelled=[False] * len(x.labelled)) for index, x in enumerate(lessons)]


def train_finding_it(
    lessons: Sequence[Lesson],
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
    lessons = [lesson for lesson in lessons if lesson.clip.origins]
    pictured = [proposals for lesson in lessons for proposals in lesson.clip.proposals.values()]
    if not lessons:
        raise InputError("the data has no steps with entities")
    if settings.grounding and len(pictured) < 2:
        raise InputError("grounding needs two steps or more with pictures: photos, or times in a film (see --videos)")
    settings = replace(settings, feature_width=pictured[0].features.shape[1] if pictured else 0)
    networks = _untrained(settings, lessons, encoder, seed)
    if networks.label_free or not all(all(lesson.labelled) for lesson in lessons):
        starter = networks.label_free or LabelFree()
        starter.learn([lesson.clip for lesson in lessons])
        lessons = [x.with_estimates([origin for origin, _ in starter.resolve(x.clip)]) for x in lessons]
    if not networks.label_free:
        networks.to(device)
    # The paper's optimiser: Adam at 0.001, with each gradient clipped at 5.
    schedule = Schedule(epochs, learning_rate=1e-3, anneal=False, clip_norm=None, clip_value=5, seed=seed)
    for number in range(1, rounds + 1):
        _fit_grounder(networks, lessons, f"grounder {number}", schedule, run)
        if networks.pointer:
            lessons = _fit_pointer(networks, lessons, f"pointer {number}", schedule, run)
    return networks.eval()


def save_finding_it(networks: Networks, kind: str, lessons: Sequence[Lesson], output: Path) -> None:
    trained_on = sorted({lesson.id for lesson in lessons})
    description = Description(kind=kind, settings=asdict(networks.settings), trained_on=trained_on)
    save_checkpoint(output, description, trained_weights(networks))


def _untrained(
    settings: Settings, lessons: Sequence[Lesson], encoder: Callable[[str], TextEncoder], seed: int
) -> Networks:
    if settings.words == ENCODER:
        backbone = None if settings.references == "label-free" else encoder(settings.text_backbone)
        torch.manual_seed(seed)
        return Networks(settings, backbone)
    texts = [text for x in lessons for text in (*x.clip.names, *(node.verb for node in x.clip.nodes))]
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


def _fit_grounder(networks: Networks, lessons: Sequence[Lesson], name: str, schedule: Schedule, run: Run) -> None:
    grounder, settings = networks.grounder, networks.settings
    if grounder:
        clips = [lesson.clip for lesson in lessons if lesson.clip.proposals]
        relaxation = settings.relaxation if settings.grounding == "ra-mil" else 1
        fit(
            name,
            grounder,
            lambda chance: in_batches(clips, BATCH_VIDEOS, chance),
            lambda batch: grounder.loss(batch, settings.margin, relaxation),
            schedule,
            run,
        )


def _fit_pointer(
    networks: Networks, lessons: Sequence[Lesson], name: str, schedule: Schedule, run: Run
) -> list[Lesson]:
    pointer = networks.pointer
    assert pointer
    pairs = [(lesson.clip, networks.edges(lesson.clip)) for lesson in lessons]
    fit(
        name,
        pointer,
        lambda chance: in_batches(pairs, BATCH_VIDEOS, chance),
        lambda batch: pointer.loss(*zip(*batch, strict=True)),
        schedule,
        run,
    )
    return [
        lesson.with_estimates([origin for origin, _ in pointer.resolve(clip, edges)])
        for lesson, (clip, edges) in zip(lessons, pairs, strict=True)
    ]
