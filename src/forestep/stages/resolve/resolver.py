"""Finds the action that each entity comes from, by a beam search over whole graphs."""

import math
import re
from dataclasses import dataclass, replace
from functools import cached_property

import torch

from forestep.backbones import hub
from forestep.backbones.text import TextEncoder
from forestep.checkpoints import Checkpoint
from forestep.document import Document, Entity, Reference
from forestep.progress import pulse
from forestep.provenance import is_given
from forestep.stages.resolve.evidence import Procedure
from forestep.stages.resolve.gathering import gather
from forestep.stages.resolve.linker import Linker, LinkerSettings
from forestep.text.state import MADE_THINGS, Mention, Node, Result, after
from forestep.text.words import content_stems

_SEARCH_VERSION = 2
BEAM = 4
# A graph this far behind the best, in log-probability, is given up.
_HOPELESS = 3.0
# A procedure makes one thing. This is the cost of each result that no later action takes up.
LOOSE_END = 1.0
# How much likelier an entity is to be fresh when it names a listed ingredient that nothing has used yet.
_LISTED = 30
# And how much likelier "the remaining sauce" is to come from a result of which only a part was taken.
_PARTLY_USED = 10
_WHAT_IS_LEFT = {"remaining", "remainder", "rest", "other"}
_SEVERAL = re.compile(r"^(?:both|the two|the 2) (?:\w+ )?(?:mixtures|mixes|bowls|batters|doughs|halves|parts)$|^both$")


@dataclass(frozen=True)
class _Choice:
    origins: list[int]  # positions
    chance: float


@dataclass(frozen=True)
class _Graph:
    score: float = 0.0
    results: tuple[Result, ...] = ()
    done: tuple[_Choice, ...] = ()
    current: tuple[_Choice, ...] = ()  # for the mentions of the action in hand


def nodes_of(document: Document) -> list[Node]:
    return [Node.of(action, number) for number, step in enumerate(document.steps) for action in step.actions or []]


class DefaultResolver:
    vision = None

    def __init__(self, checkpoint: Checkpoint, encoder: TextEncoder) -> None:
        self._checkpoint, self._encoder = checkpoint, encoder
        self.name = hub.stamped(f"{checkpoint.name}.{_SEARCH_VERSION}", encoder.name)

    @cached_property
    def _linker(self) -> Linker:
        return self._checkpoint.load_into(
            Linker(self._encoder.width, LinkerSettings(**self._checkpoint.description.settings)).eval()
        )

    @torch.no_grad()
    def resolve(self, document: Document, encoded: object = None) -> list[Reference]:
        """A reference for each of `document.entities`. Those that a person gave are fixed, and guide the rest."""
        actions, procedure = document.actions, Procedure(nodes_of(document), self._encoder, self._linker.lexicon)
        position_of = {action.id: position for position, action in enumerate(actions)}
        beam, used = [_Graph()], set[int | None]()
        for action, node in zip(actions, procedure.nodes, strict=True):
            for index, entity in enumerate(action.entities or []):
                pulse()
                if is_given(entity, "reference"):
                    fixed = _Choice([position_of[origin] for origin in entity.origins], 1)
                    beam = [replace(graph, current=(*graph.current, fixed)) for graph in beam]
                else:
                    beam = self._extend(beam, procedure, index, _is_unused_ingredient(document, entity, used))
            used |= {entity.ingredient for entity in action.entities or []}
            beam = [
                _Graph(g.score, after(g.results, node, [choice.origins for choice in g.current]), g.done + g.current)
                for g in beam
            ]
        best = max(beam, key=lambda g: g.score - LOOSE_END * sum(not result.used_by for result in g.results))
        references = []
        for choice in best.done:
            ids = [actions[origin].id for origin in choice.origins]
            references.append(Reference(action=ids[0] if ids else None, score=round(choice.chance, 3)))
            if len(ids) > 1:
                references[-1].all = sorted(ids)
        gather(document, references)
        return references

    def _extend(self, beam: list[_Graph], procedure: Procedure, index: int, is_listed: bool) -> list[_Graph]:
        mention = procedure.nodes[len(beam[0].results)].mentions[index]
        batch = [procedure.evidence(g.results, index, [choice.origins for choice in g.current]) for g in beam]
        odds = self._linker(batch, [0] * len(batch)).exp().mean(0)
        odds[:, 0] *= _LISTED if is_listed else 1
        if mention.words & _WHAT_IS_LEFT:
            for row, (graph, evidence) in enumerate(zip(beam, batch, strict=True)):
                for column, candidate in enumerate(evidence.candidates, 1):
                    if any(taker.is_part for _, taker in graph.results[candidate].used_by):
                        odds[row, column] *= _PARTLY_USED
        chances = (odds / odds.sum(1, keepdim=True)).tolist()
        extended = []
        for graph, evidence, row in zip(beam, batch, chances, strict=True):
            for origin, chance in zip([None, *evidence.candidates], row, strict=True):
                if chance < min(0.05, max(row)):
                    continue
                origins = [] if origin is None else [origin]
                if origins and _SEVERAL.match(mention.text):
                    still_open = [k for k in evidence.candidates if k != origin and not graph.results[k].used_by]
                    origins += [k for k in still_open if graph.results[k].contents][:1]
                current = (*graph.current, _Choice(origins, min(chance, 1)))
                extended.append(replace(graph, score=graph.score + math.log(chance), current=current))
        extended.sort(key=lambda graph: -graph.score)
        return [graph for graph in extended[:BEAM] if graph.score > extended[0].score - _HOPELESS]


def _is_unused_ingredient(document: Document, entity: Entity, used: set[int | None]) -> bool:
    lines = document.ingredients or []
    if entity.ingredient is None or entity.ingredient in used or entity.ingredient >= len(lines):
        return False
    line, mention = content_stems(lines[entity.ingredient]), Mention.of(entity)
    # "the sauce" may be what was just made, though soy sauce is still to come.
    return mention.stems.issubset(line) and (
        len(mention.stems) > 1 or mention.head not in MADE_THINGS or len(line) == 1
    )
