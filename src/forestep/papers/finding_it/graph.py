"""The visually grounded action graph (Huang, Buch et al. 2018, section 3.1), in the form that its models train on."""

from dataclasses import dataclass

import torch
from torch import Tensor

from forestep.document import Document, Grounding, Step
from forestep.readers.pictures import Still
from forestep.stages.resolve.resolver import nodes_of
from forestep.text.state import Node
from forestep.vision.boxes import distinct, grounding_at
from forestep.vision.encoded import EncodedPictures

PROPOSALS_A_FRAME = 20
# OWL-ViT has no objectness score, so a box is ranked by its best match among words that cover almost anything.
_ANYTHING = ["an object", "food", "a container", "a tool", "a part"]


@dataclass(frozen=True)
class Proposals:
    """The box nodes B of one segment, over all of its frames."""

    boxes: Tensor  # [k, 4]
    features: Tensor  # [k, d]
    stills: list[Still]  # each box's picture

    def grounding(self, index: int, score: float) -> Grounding:
        return grounding_at(self.stills[index], self.boxes[index], score)


@dataclass(frozen=True)
class GroundedGraph:
    """One document. Lists with an entry for each entity follow the order of `Document.entities`."""

    nodes: list[Node]  # the action nodes A, each with its entity nodes E
    origins: list[int | None]  # the reference edges R: for each entity, the position of an action
    proposals: dict[int, Proposals]  # B, by step, for the steps that have pictures

    @property
    def owners(self) -> list[int]:
        """For each entity, the position of its action."""
        return [position for position, node in enumerate(self.nodes) for _ in node.mentions]

    @property
    def steps(self) -> list[int]:
        """For each entity, its step."""
        return [node.step for node in self.nodes for _ in node.mentions]

    @property
    def names(self) -> list[str]:
        return [mention.name for node in self.nodes for mention in node.mentions]


def graph_of(document: Document, encoded: EncodedPictures | None, count: int = PROPOSALS_A_FRAME) -> GroundedGraph:
    position_of: dict[int | None, int] = {action.id: position for position, action in enumerate(document.actions)}
    pictured = [
        (k, step) for k, step in enumerate(document.steps) if encoded and step.entities and encoded.pictures.of(step)
    ]
    proposals = {k: propose(encoded, step, count) for k, step in pictured if encoded}
    return GroundedGraph(
        nodes_of(document), [position_of.get(entity.origin) for entity in document.entities], proposals
    )


def propose(encoded: EncodedPictures, step: Step, count: int = PROPOSALS_A_FRAME) -> Proposals:
    """`count` boxes from each of a step's pictures, chosen without regard to its words."""
    anything = encoded.detector.phrases(_ANYTHING)
    boxes, features, stills = [], [], []
    for still in encoded.pictures.of(step):
        regions = encoded.regions(still)
        kept = distinct(regions.boxes, regions.logits(anything).amax(0), count)
        boxes.append(regions.boxes[kept])
        features.append(regions.features[kept])
        stills += [still] * len(kept)
    return Proposals(torch.cat(boxes), torch.cat(features), stills)
