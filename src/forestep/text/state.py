"""What exists part-way through a procedure: each action's result, what went into it, and whether it is used up."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from forestep.document import Action, Entity
from forestep.text.measures import without_quantity
from forestep.text.pronouns import plain_pronoun
from forestep.text.words import PRONOUNS, content_stems, stem

_MOST_REMEMBERED = 40
# Used only where a corpus gives no kinds, or calls a full pan a material, as the contract does.
VESSELS = frozenset(
    map(
        stem,
        "bowl pan pot skillet saucepan wok dish plate tray sheet tin oven blender processor cooker jar container "
        "bag board rack grill griddle casserole mould mold jug mixer fryer colander platter steamer stockpot tube "
        "flask beaker bucket vial".split(),
    )
)
MIXTURES = frozenset(map(stem, "mixture mix ingredients everything contents stuff".split()))
MADE_THINGS = MIXTURES | frozenset(map(stem, "sauce paste dough batter dressing syrup solution".split()))
_PART_WORDS = frozenset({"remaining", "remainder", "rest", "half", "reserved", "leftover", "more", "third", "portion"})


@dataclass(frozen=True)
class Mention:
    """An entity as the resolver sees it."""

    text: str
    role: str | None
    kind: str | None
    preposition: str | None

    @classmethod
    def of(cls, entity: Entity) -> "Mention":
        text = plain_pronoun(entity.text.lower().strip())
        return cls(text, entity.role, entity.kind, (entity.preposition or "").lower() or None)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(self.text.split())

    @cached_property
    def name(self) -> str:
        """Without amounts and articles."""
        words = without_quantity(self.text).split()
        while len(words) > 1 and words[0] in ("the", "a", "an", "some", "and", "little", "of", "all", "your"):
            words = words[1:]
        return " ".join(words)

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(content_stems(self.name))

    @cached_property
    def head(self) -> str:
        return (content_stems(self.name) or [""])[-1]

    @cached_property
    def is_pronoun(self) -> bool:
        return self.text in PRONOUNS

    @cached_property
    def is_vessel(self) -> bool:
        return self.head in VESSELS or (self.kind == "location" and self.head not in ("top", "sid", ""))

    @cached_property
    def is_part(self) -> bool:
        """It takes some of its origin, or what an earlier action left of it."""
        return bool(self.words & _PART_WORDS) or self.text.startswith(("some of", "one of", "1/2 of", "1/2 the"))

    @cached_property
    def is_stuff(self) -> bool:
        """It names something that goes into the result."""
        return bool(self.stems) and not self.is_vessel and self.kind != "other" and self.head != "top"


@dataclass(frozen=True)
class Node:
    """An action as the resolver sees it."""

    verb: str
    step: int
    mentions: tuple[Mention, ...]
    negated: bool = False
    meanwhile: bool = False

    @classmethod
    def of(cls, action: Action, step: int) -> "Node":
        mentions = tuple(map(Mention.of, action.entities or []))
        return cls(
            (action.verb.lower().split() or [""])[0], step, mentions, bool(action.negated), bool(action.meanwhile)
        )


@dataclass(frozen=True)
class Result:
    """What an action produced. Its mentions are listed with the latest first."""

    contents: tuple[Mention, ...] = ()
    vessel: Mention | None = None
    verbs: frozenset[str] = frozenset()
    subject: tuple[Mention, ...] = ()  # what the chain is mainly about: the chicken, and not the salt put on it
    depth: int = 1
    used_by: tuple[tuple[int, Mention], ...] = field(default=(), compare=False)

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(stem for mention in self.contents for stem in mention.stems)

    @cached_property
    def heads(self) -> frozenset[str]:
        return frozenset(mention.head for mention in self.contents)


def after(results: tuple[Result, ...], node: Node, origins: list[list[int]]) -> tuple[Result, ...]:
    """The results once `node` is done, given the positions of each of its mentions' origins."""
    position, updated = len(results), list(results)
    contents = [mention for mention in node.mentions if mention.is_stuff]
    verbs, depth, vessel = {stem(node.verb)}, 0, None
    subjects: list[tuple[int, tuple[Mention, ...]]] = []
    for mention, sources in zip(node.mentions, origins, strict=True):
        for source in sources:
            earlier = results[source]
            if not node.negated:
                updated[source] = replace(updated[source], used_by=(*updated[source].used_by, (position, mention)))
            contents += earlier.contents
            verbs |= earlier.verbs
            depth = max(depth, earlier.depth)
            if earlier.vessel and (vessel is None or mention.role == "oblique"):
                vessel = earlier.vessel
            if earlier.subject and not mention.is_vessel:
                subjects.append((earlier.depth, earlier.subject))
    named = [mention for mention in node.mentions if mention.is_vessel]
    vessel = next((mention for mention in named if mention.preposition != "from"), None if named else vessel)
    own = tuple(mention for mention in node.mentions if mention.is_stuff and mention.role != "oblique")
    subject = max(subjects, key=lambda entry: entry[0])[1] if subjects else own
    kept = tuple({mention.name: mention for mention in contents}.values())[:_MOST_REMEMBERED]
    return (*updated, Result(kept, vessel, frozenset(verbs), subject, depth + 1))
