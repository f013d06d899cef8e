"""The paper's networks together, as one trained model that the pipeline can use in place of its defaults."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from torch import nn

from forestep import backbones
from forestep.checkpoints import Checkpoint
from forestep.document import Document, Grounding, Reference
from forestep.grounding.clip import PROPOSALS_A_FRAME, Clip, clip_of, propose
from forestep.grounding.label_free import LabelFree
from forestep.grounding.pointer import Edges, PointerNetwork
from forestep.grounding.queries import Query
from forestep.grounding.ra_mil import RaMil
from forestep.grounding.word_embedding import ENCODER, WordEmbedding
from forestep.language.encoder import TextEncoder
from forestep.provenance import is_given
from forestep.readers.pictures import FRAMES_A_STEP
from forestep.vision.views import Views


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
    detector: str = backbones.DETECTOR
    patches: int = 336  # coarser than the default grounder's, as training looks at far more frames
    text_backbone: str = backbones.TEXT_ENCODER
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

    def edges(self, clip: Clip) -> Edges:
        """The grounding edges D, given the clip's references."""
        return self.grounder.ground(clip) if self.grounder else [None] * len(clip.origins)

    def resolve(self, clip: Clip, fixed: list[bool]) -> list[tuple[int | None, float]]:
        """Resolve from the words, ground with that, and resolve again. `fixed` marks the clip's origins to keep."""

        def keeping_fixed(found: list[tuple[int | None, float]]) -> list[tuple[int | None, float]]:
            return [
                (given, 1) if keep else guess for given, keep, guess in zip(clip.origins, fixed, found, strict=True)
            ]

        if self.label_free:
            return keeping_fixed(self.label_free.resolve(clip))
        assert self.pointer
        found = keeping_fixed(self.pointer.resolve(clip, [None] * len(fixed)))
        if self.grounder and clip.proposals:
            edges = self.edges(replace(clip, origins=[origin for origin, _ in found]))
            found = keeping_fixed(self.pointer.resolve(clip, edges))
        return found


class FindingIt:
    """A checkpoint from `forestep train grounding` as a grounder, or from `train references` as a resolver."""

    def __init__(self, checkpoint: Checkpoint, encoder: Callable[[str], TextEncoder]) -> None:
        self.name = checkpoint.name
        self.settings = Settings(**checkpoint.description.settings)
        needs_encoder = self.settings.words == ENCODER and self.settings.references != "label-free"
        self._networks = Networks(self.settings, encoder(self.settings.text_backbone) if needs_encoder else None).eval()
        checkpoint.load_into(self._networks)

    def resolve(self, document: Document, views: Views | None) -> list[Reference]:
        clip = clip_of(document, views, self.settings.proposals)
        actions = document.actions
        found = self._networks.resolve(clip, [is_given(entity, "reference") for entity in document.entities])
        return [Reference(action=None if at is None else actions[at].id, score=round(p, 3)) for at, p in found]

    def ground(self, document: Document, step: int, queries: Sequence[Query], views: Views) -> list[Grounding]:
        proposals = propose(views, document.steps[step], self.settings.proposals)
        so_far = Document.model_construct(steps=document.steps[: step + 1])
        clip = replace(clip_of(so_far, None), proposals={step: proposals})
        return [proposals.grounding(*edge) for edge in self._networks.edges(clip) if edge]
