"""The evidence that an entity comes from an earlier action, as numbers for the resolver's network."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from forestep.backbones.text import TextEncoder
from forestep.stages.resolve.lexicon import Lexicon
from forestep.text.state import MIXTURES, Mention, Node, Result
from forestep.text.words import stem

Vectors = NDArray[np.float32]

# An entity is compared with this many of the latest actions, and as many older ones that share a word with it.
WINDOW = 24
_PREPOSITIONS = [("to",), ("in",), ("into", "inside"), ("on", "onto", "over"), ("with", "using"), ("from", "of")]
MENTION_FEATURES = 44
PAIR_FEATURES = 66


@dataclass(frozen=True)
class Evidence:
    """For one entity and its c candidate origins."""

    candidates: list[int]
    mention: Vectors  # [MENTION_FEATURES]
    pairs: Vectors  # [c, PAIR_FEATURES]
    mention_meaning: Vectors  # [2, width]: its name, and its action's verb
    pair_meanings: Vectors  # [c, 3, width]: the candidate's verb, the things that it names, and all that it contains


class Procedure:
    """A document's actions, with everything about them that does not depend on the references."""

    def __init__(self, nodes: Sequence[Node], encoder: TextEncoder, lexicon: Lexicon) -> None:
        self.nodes, self._lexicon = nodes, lexicon
        texts = sorted({mention.name for node in nodes for mention in node.mentions} | {node.verb for node in nodes})
        self._rows = {text: row for row, text in enumerate(texts)}
        self._vectors: Vectors = encoder.phrases(texts).numpy()
        self._stems = [frozenset(s for mention in node.mentions for s in mention.stems) for node in nodes]
        self._verbs = [stem(node.verb) for node in nodes]
        self._named = [self._stack([m for m in node.mentions if m.stems and m.kind != "other"]) for node in nodes]
        self._named_means = [_direction(vectors) for vectors in self._named]
        self._with_stem: dict[str, list[int]] = {}
        for position, stems in enumerate(self._stems):
            for root in stems:
                self._with_stem.setdefault(root, []).append(position)
        self._contents: dict[int, tuple[tuple[Mention, ...], Vectors, Vectors]] = {}

    def _stack(self, mentions: Sequence[Mention]) -> Vectors:
        return self._vectors[[self._rows[mention.name] for mention in mentions]]

    def _meaning(self, text: str) -> Vectors:
        return self._vectors[self._rows[text]]

    def _content_vectors(self, result: Result) -> tuple[Vectors, Vectors]:
        if id(result.contents) not in self._contents:  # the entry holds the tuple, so that its id stays its own
            vectors = self._stack(result.contents)
            self._contents[id(result.contents)] = (result.contents, vectors, _direction(vectors))
        return self._contents[id(result.contents)][1:]

    def candidates(self, position: int, mention: Mention) -> list[int]:
        start = max(0, position - WINDOW)
        naming = self._with_stem.get(mention.head, [])
        older = bisect_left(naming, start)
        chosen = [*naming[max(0, older - WINDOW) : older], *range(start, position)]
        return [earlier for earlier in chosen if not self.nodes[earlier].negated]

    def evidence(self, results: tuple[Result, ...], index: int, taken: Sequence[Sequence[int]]) -> Evidence:
        """For mention `index` of the next action. `taken` holds the origins of the mentions before it."""
        position = len(results)
        node = self.nodes[position]
        mention = node.mentions[index]
        candidates = self.candidates(position, mention)
        siblings = [other for at, other in enumerate(node.mentions) if at != index]
        sibling_heads = {other.head for other in siblings if other.head}
        claimed = {o: other for other, origins in zip(node.mentions, taken, strict=False) for o in origins}
        meaning = self._meaning(mention.name) * (not mention.is_pronoun)
        sources = self._lexicon.sources_of(mention.stems - MIXTURES)
        makings = {earlier: sources.among(results[earlier].stems) for earlier in candidates}
        likeliest = max((makings[earlier][0] for earlier in candidates if not results[earlier].used_by), default=0)
        rows, meanings = [], []
        later = np.zeros(6)  # how many later candidates are open, name it, or hold it
        for distance, earlier in enumerate(reversed(candidates), 1):
            source, result = self.nodes[earlier], results[earlier]
            contents, content_mean = self._content_vectors(result)
            is_open = not result.used_by
            same = [other for other in source.mentions if other.head and other.head == mention.head]
            holds = mention.head in result.heads
            overlaps = bool(mention.stems & result.stems)
            in_vessel = bool(result.vessel) and result.vessel is not None and result.vessel.head == mention.head
            user = result.used_by[-1] if result.used_by else None
            ranks = np.array([is_open, bool(same), holds and is_open, in_vessel and is_open, overlaps and is_open, 0])
            ranks[5] = is_open and len(result.contents) > 1
            modifiers = mention.stems - {mention.head}
            row = [
                *(distance == k for k in (1, 2, 3)),
                math.log(distance) / 2,
                source.step == node.step,
                source.step == node.step - 1,
                math.log1p(node.step - source.step) / 2,
                is_open,
                len(result.used_by) > 1,
                bool(user and user[1].role == "oblique"),
                bool(user and user[1].is_part),
                bool(user and mention.head and user[1].head == mention.head),
                bool(user and user[1].preposition in ("with", "in")),
                bool(user and user[1].is_vessel),
                bool(user and user[0] == position - 1),
                bool(user and not user[1].text),
                bool(same),
                any(other.stems == mention.stems for other in same),
                any(other.role == "object" for other in same),
                any(other.stems - mention.stems and mention.stems - other.stems for other in same),
                len(mention.stems & self._stems[earlier]) / max(1, len(mention.stems)),
                holds,
                len(mention.stems & result.stems) / max(1, len(mention.stems)),
                bool(modifiers & result.stems),
                any(other.stems & mention.stems for other in result.subject),
                bool(result.subject) and all(other.head == mention.head for other in result.subject),
                in_vessel,
                result.vessel is not None,
                result.vessel is not None and result.vessel.head in sibling_heads,
                result.vessel is not None and any(o.is_vessel and o.head != result.vessel.head for o in node.mentions),
                self._verbs[earlier] in mention.stems,
                bool(result.verbs & mention.stems),
                self._verbs[earlier] == self._verbs[position],
                float((self._named[earlier] @ meaning).max(initial=0)),
                float((contents @ meaning).max(initial=0)),
                float(content_mean @ meaning),
                float(self._meaning(result.vessel.name) @ meaning) if result.vessel else 0,
                float(self._meaning(source.verb) @ meaning),
                math.log1p(len(result.contents)) / 2,
                len(result.contents) == 0,
                len(result.contents) == 1,
                math.log(result.depth) / 2,
                math.log1p(sum(other.is_stuff for other in source.mentions)),
                any(other.is_vessel for other in source.mentions),
                any(not other.text for other in source.mentions),
                earlier in claimed,
                earlier in claimed and claimed[earlier].role == mention.role,
                bool(sibling_heads & result.heads),
                any(o.head in result.heads for o in node.mentions[index + 1 :]),
                earlier == 0,
                *makings[earlier],
                2 * (makings[earlier][0] - likeliest),
                sources.among(result.verbs)[0],
                *ranks * (later == 0),
                *np.minimum(later, 2) / 2,
            ]
            later += ranks
            rows.append(row)
            meanings.append((self._meaning(source.verb), self._named_means[earlier], content_mean))
        width = self._vectors.shape[1]
        return Evidence(
            candidates[::-1],
            np.array([*self._describe(position, index, bool(claimed)), *(later > 0)], np.float32),
            np.array(rows, np.float32).reshape(-1, PAIR_FEATURES),
            np.stack([meaning, self._meaning(node.verb)]),
            np.array(meanings, np.float32).reshape(-1, 3, width),
        )

    def _describe(self, position: int, index: int, sibling_is_linked: bool) -> list[float]:
        node = self.nodes[position]
        mention = node.mentions[index]
        first = (mention.text.split() or [""])[0]
        return [
            not mention.text,
            mention.is_pronoun,
            first == "the",
            first in ("a", "an"),
            first == "some" or "little" in mention.words,
            first[:1].isdigit(),
            bool(mention.words & {"another", "new", "separate", "second", "fresh", "clean"}),
            bool(mention.words & {"same", "this", "that", "these", "prepared"}),
            mention.is_part,
            any(word.endswith("ed") for word in mention.words),
            mention.head in MIXTURES,
            # Opposites lie side by side in a sentence embedding, and these two tell bowls apart.
            bool(mention.words & {"wet", "liquid", "liquids"}),
            "dry" in mention.words and (mention.head in MIXTURES or mention.name in ("dry", "dry ones")),
            self._lexicon.unlisted(mention.head) / 3,
            self._lexicon.unlisted(mention.head) < -1,
            mention.is_vessel,
            mention.role == "object",
            mention.role == "oblique",
            *(mention.kind == kind for kind in ("material", "location", "other")),
            *(mention.preposition in group for group in _PREPOSITIONS),
            math.log(len(node.mentions)),
            index == 0,
            index == len(node.mentions) - 1,
            sum(other.role == mention.role for other in node.mentions) == 1,
            any(not other.text for other in node.mentions if other is not mention),
            any(other.is_vessel for other in node.mentions if other is not mention),
            sibling_is_linked,
            node.meanwhile,
            position > 0 and self.nodes[position - 1].step == node.step,
            math.log1p(position) / 3,
            any(earlier < position for earlier in self._with_stem.get(mention.head, [])[:1]),
        ]


def _direction(vectors: Vectors) -> Vectors:
    total = vectors.sum(0)
    return total / max(float(np.linalg.norm(total)), 1e-6)
