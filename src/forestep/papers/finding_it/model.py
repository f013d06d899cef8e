"""The paper's networks together, as one trained model that the pipeline can use in place of its defaults."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from torch import nn

from forestep.backbones import hub
from forestep.backbones.text import TextEncoder
from forestep.checkpoints import Checkpoint
from forestep.config import DETECTOR, TEXT_ENCODER
from forestep.document import Document, Grounding, Reference
from forestep.papers.finding_it.graph import PROPOSALS_A_FRAME, GroundedGraph, graph_of, propose
from forestep.papers.finding_it.label_free import LabelFree
from forestep.papers.finding_it.pointer import Edges, PointerNetwork
from forestep.papers.finding_it.ra_mil import RaMil
from forestep.papers.finding_it.word_embedding import ENCODER, WordEmbedding
from forestep.provenance import is_given
from forestep.readers.pictures import FRAMES_A_STEP
from forestep.stages.ground.queries import Query
from forestep.vision.encoded import EncodedPictures, Vision


@dataclass(frozen=True)
class Settings:
    """The paper gives the frames, the proposals and the dropout. It gives no margin or relaxation."""

    grounding: Literal["ra-mil", "dvsa"] | None = "ra-mil"
    references: Literal["pointer", "label-free"] | None = None
    margin: float = 50.0
    relaxation: float = 0.5
    words: str = ENCODER
    frames: int = FRAMES_A_STEP
    proposals: int = PROPOSALS_A_FRAME
    dropout: float = 0.3
    detector: str = DETECTOR
    patches: int = 336  # coarser than the default grounder's, as training looks at far more frames
    text_backbone: str = TEXT_ENCODER
    pointer_width: int = 128
    # These follow from the data.
    feature_width: int = 0
    word_width: int = 0
    vocabulary: list[str] = field(default_factory=list)


class Networks(nn.Module):
    def __init__(self, settings: Settings, encoder: TextEncoder | None) -> None:
        super().__init__()
        self.settings = settings
        self.grounder: RaMil | None = None
        self.pointer: PointerNetwork | None = None
        self.label_free = LabelFree() if settings.references == "label-free" else None
        if settings.grounding:
            words = WordEmbedding(encoder, settings.vocabulary, settings.word_width)
            aware = settings.grounding == "ra-mil"
            self.grounder = RaMil(words, settings.feature_width, settings.dropout, reference_aware=aware)
        if settings.references == "pointer":
            words = WordEmbedding(encoder, settings.vocabulary, settings.word_width)
            seen = settings.feature_width if settings.grounding else 0
            self.pointer = PointerNetwork(words, seen, settings.pointer_width, settings.dropout)

    def edges(self, graph: GroundedGraph) -> Edges:
        """The grounding edges D, given the graph's references."""
        return self.grounder.ground(graph) if self.grounder else [None] * len(graph.origins)

    def resolve(self, graph: GroundedGraph, fixed: list[bool]) -> list[tuple[int | None, float]]:
        """Resolve from the words, ground with that, and resolve again. `fixed` marks the graph's origins to keep."""

        def keeping_fixed(found: list[tuple[int | None, float]]) -> list[tuple[int | None, float]]:
            return [
                (given, 1) if keep else guess for given, keep, guess in zip(graph.origins, fixed, found, strict=True)
            ]

        if self.label_free:
            return keeping_fixed(self.label_free.resolve(graph))
        assert self.pointer
        found = keeping_fixed(self.pointer.resolve(graph, [None] * len(fixed)))
        if self.grounder and graph.proposals:
            edges = self.edges(replace(graph, origins=[origin for origin, _ in found]))
            found = keeping_fixed(self.pointer.resolve(graph, edges))
        return found


class _Trained:
    def __init__(self, checkpoint: Checkpoint, encoder: TextEncoder, vision: Vision) -> None:
        self.settings = Settings(**checkpoint.description.settings)
        self.name = hub.stamped(checkpoint.name, encoder.name, vision.detector.name)
        needs_encoder = self.settings.words == ENCODER and self.settings.references != "label-free"
        self._networks = checkpoint.load_into(Networks(self.settings, encoder if needs_encoder else None).eval())


class FindingItResolver(_Trained):
    """A checkpoint from `forestep train references`."""

    def __init__(self, checkpoint: Checkpoint, encoder: TextEncoder, vision: Vision) -> None:
        super().__init__(checkpoint, encoder, vision)
        self.vision = vision if self.settings.feature_width else None

    def resolve(self, document: Document, encoded: EncodedPictures | None = None) -> list[Reference]:
        graph = graph_of(document, encoded, self.settings.proposals)
        actions = document.actions
        found = self._networks.resolve(graph, [is_given(entity, "reference") for entity in document.entities])
        return [Reference(action=None if at is None else actions[at].id, score=round(p, 3)) for at, p in found]


class FindingItGrounder(_Trained):
    """A checkpoint from `forestep train grounding`."""

    def __init__(self, checkpoint: Checkpoint, encoder: TextEncoder, vision: Vision) -> None:
        super().__init__(checkpoint, encoder, vision)
        self.vision = vision

    def ground(
        self, document: Document, step: int, queries: Sequence[Query], encoded: EncodedPictures
    ) -> list[Grounding]:
        proposals = propose(encoded, document.steps[step], self.settings.proposals)
        so_far = Document.model_construct(steps=document.steps[: step + 1])
        graph = replace(graph_of(so_far, None), proposals={step: proposals})
        return [proposals.grounding(*edge) for edge in self._networks.edges(graph) if edge]
