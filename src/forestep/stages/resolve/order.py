"""What each step waits for: the things that it uses, the vessels and heat that it shares, and anything in doubt."""

import re
from dataclasses import dataclass, field

from forestep.document import Document, Entity, Step
from forestep.errors import warn
from forestep.progress import pulse
from forestep.provenance import is_given, refill
from forestep.text.schedule import CUTTING
from forestep.text.state import Mention
from forestep.text.waiting import has_usable_after, waits_of
from forestep.text.words import content_stems, stem

NAME = "order-1"

_HEATING = frozenset(
    content_stems(
        "heat preheat reheat warm melt fry saute sauté sear brown cook boil bring simmer steam poach braise toast "
        "grill bake roast broil microwave"
    )
)
_LIGHTING = frozenset(content_stems("heat preheat melt warm"))
_LONG = 30 * 60
# What can be done to a fresh ingredient with nothing else at hand.
_OPENING = CUTTING | frozenset(
    content_stems(
        "take get measure weigh open drain wash rinse soak thaw pat crush mash squeeze juice zest extract crack "
        "sift mix combine whisk beat whip cream blend make prepare boil bring cook fry brown toast"
    )
)
_PANS = frozenset(content_stems("pan skillet saucepan pot wok griddle"))
_CUPS = frozenset(content_stems("mug cup glass ramekin pitcher shaker"))
# A kitchen has one of each, whatever a step calls it.
_APPLIANCES = {
    "oven": r"oven|broiler|preheat|bake|roast|broil",
    "microwave": r"microwave(?![- ]safe)",
    "blender": r"blender|processor",
    "mixer": r"mixer",
    "grill": r"grill|barbecue",
}
_APPLIANCE = re.compile(
    "|".join(rf"\b(?<!dutch )(?P<{name}>{words})\b" for name, words in _APPLIANCES.items()), re.IGNORECASE
)
_ANOTHER = frozenset("another separate new second clean different".split())
_FOLLOWS_ON = re.compile(r"\W*(?:then|once|when|after|afterwards?|as soon|finally|lastly|immediately)\b", re.IGNORECASE)
_IN_TURN = re.compile(r"\b(?:layers?|top|gradually|slowly|first|next|then|at a time)\b", re.IGNORECASE)
_NEEDS_ALL = frozenset(content_stems("serve enjoy repeat assemble"))


@dataclass
class _Work:
    """A step, as far as its order goes. Other steps are named by their positions."""

    step: Step
    inputs: set[int] = field(default_factory=set)  # they make what it uses
    hosts: set[int] = field(default_factory=set)  # they last worked on what it only adds to
    follows: set[int] = field(default_factory=set)  # it takes nothing from these, and yet comes after them
    is_hot: bool = False

    def __post_init__(self) -> None:
        self.actions = [action for action in self.step.actions or [] if not action.negated]
        self.verbs = {stem((action.verb.split() or [""])[0]) for action in self.actions}
        self.target = self._target()
        self.is_meanwhile = any(action.meanwhile for action in self.actions[:1])
        self.appliances = {match.lastgroup for match in _APPLIANCE.finditer(self.step.text or "")}
        self.has_vessel = any(_is_vessel(Mention.of(entity)) for entity in self.step.entities)

    @property
    def sources(self) -> set[int]:
        return self.inputs | self.hosts

    def _target(self) -> Entity | None:
        """The vessel, if all that the step does to it is to add something: "Measure the salt and add it to the jug"."""
        if not self.actions or _IN_TURN.search(self.step.text or "") or not self.verbs.isdisjoint(_HEATING):
            return None
        *before, last = self.actions
        if last.verb not in ("add", "season") or last.duration or last.until or last.condition:
            return None
        vessels = [entity for entity in last.entities or [] if _is_vessel(Mention.of(entity))]
        return vessels[0] if len(vessels) == 1 and vessels[0].origin not in [a.id for a in before] else None


def add_order(document: Document) -> None:
    """It is cheap, so every `after` that a person did not give is worked out again."""
    works = [_Work(step) for step in document.steps]
    _link_things(works, is_listed=bool(document.ingredients))
    _link_heat(works)
    needs = _with_additions_freed(works)
    barrier: set[int] = set()
    ends: set[int] = set()  # the steps that none has waited for yet
    taken = set[int]().union(*needs)
    earlier: list[int] = []  # for each step, a bit for every one that must come before it
    for at, (work, basis) in enumerate(zip(works, document._order_bases(), strict=True)):
        pulse()
        step, is_unknown = work.step, not work.step.actions or document.shows_cooking is False
        wanted = set(ends) if work.verbs & _NEEDS_ALL or is_unknown else needs[at] | barrier
        if work.is_meanwhile and at - 1 in wanted - needs[at] and not is_unknown:
            wanted = wanted - {at - 1} | set(waits_of(works[at - 1].step, at - 1))
        refill(step, "after", _fewest(wanted, earlier), NAME, basis)
        if is_given(step, "after") and step.after and not has_usable_after(step, at):
            warn(f'step {at + 1}: "after" must list earlier steps, from 0; the step will wait for the one before it')
        earlier.append(0)
        ends = ends.difference(waits_of(step, at)) | {at}
        for before in waits_of(step, at):
            earlier[at] |= earlier[before] | 1 << before
        # Nothing is known to need this step, so anything may: "Turn off the power."
        if at not in taken or is_unknown:
            barrier = set(_fewest(barrier | {at}, earlier))


def _fewest(wanted: set[int], earlier: list[int]) -> list[int]:
    """Without those that the others wait for anyway."""
    kept, implied = [], 0
    for at in sorted(wanted, reverse=True):
        if not implied >> at & 1:
            kept.append(at)
            implied |= earlier[at]
    return kept[::-1]


def _is_vessel(mention: Mention) -> bool:
    return mention.is_vessel or mention.head in _CUPS


def _link_things(works: list[_Work], is_listed: bool) -> None:
    """By the references, and by name where the resolver may have missed one."""
    step_of = {action.id: at for at, work in enumerate(works) for action in work.step.actions or []}
    last_named: dict[str, int] = {}
    heirs: dict[int, int] = {}  # the step that took each one's result further
    last_lit = None
    for at, work in enumerate(works):
        for entity in work.step.entities:
            mention = Mention.of(entity)
            sources = {step_of[origin] for origin in entity.origins}
            if not is_given(entity, "reference"):
                namesakes = {last_named[name] for name in map(_family, mention.stems) if name in last_named}
                sources |= {k for k in namesakes if _may_be_from(mention, entity, works[k], k in heirs)}
            (work.hosts if entity is work.target else work.inputs).update(_latest(k, heirs) for k in sources - {at})
        if at and not work.is_meanwhile:
            if not work.sources and not _starts_afresh(work, is_listed) and "preheat" not in works[at - 1].verbs:
                work.inputs.add(at - 1)
            if last_lit is not None and work.verbs & _HEATING and not (work.has_vessel or work.appliances):
                work.inputs.add(_latest(last_lit, heirs))  # "Fry the onion", in the pan that was heated
        if at and _FOLLOWS_ON.match(work.step.text or ""):
            work.follows.add(at - 1)
        heirs |= dict.fromkeys(work.sources, at)
        last_lit = at if work.verbs & _LIGHTING and work.has_vessel and "preheat" not in work.verbs else last_lit
        for entity in work.step.entities:
            mention = Mention.of(entity)
            if _is_vessel(mention) or (mention.is_stuff and entity.role == "object" and work.target is None):
                last_named[_family(mention.head)] = at


def _family(root: str) -> str:
    return "pan" if root in _PANS else root


def _latest(at: int, heirs: dict[int, int]) -> int:
    """The last step to have worked on what this one made."""
    passed = []
    while at in heirs:
        passed.append(at)
        at = heirs[at]
    heirs |= dict.fromkeys(passed, at)
    return at


def _may_be_from(mention: Mention, entity: Entity, earlier: _Work, is_used: bool) -> bool:
    if not _is_vessel(mention):
        return not is_used and not entity.origins and mention.kind != "other"
    if mention.words & _ANOTHER:
        return False
    # "a bowl" is a new one, unless the last was only filled, and never worked.
    return mention.words.isdisjoint({"a", "an"}) or earlier.target is not None


def _starts_afresh(work: _Work, is_listed: bool) -> bool:
    """ "Chop an onion" does. "Melt the butter" and "Layer the apples" happen wherever the last step did."""
    things = [(entity, Mention.of(entity)) for entity in work.step.entities]
    if any(_is_vessel(mention) and entity.role == "object" for entity, mention in things):
        return True  # "Grease a tin"
    if not work.has_vessel and work.actions and stem(work.actions[0].verb) not in _OPENING:
        return False
    return any(entity.ingredient is not None if is_listed else mention.is_stuff for entity, mention in things)


def _link_heat(works: list[_Work]) -> None:
    """Steps take turns at an appliance. Heat does not start before what will go on it is ready, or during a rest."""
    last_at: dict[str | None, int] = {}
    lit_by: list[set[int]] = []  # for each step, the latest that began the heat which it uses
    rests: set[int] = set()
    for at, work in enumerate(works):
        turns = {last_at[name] for name in work.appliances if name in last_at}
        (work.hosts if work.target else work.follows).update(turns)
        last_at |= dict.fromkeys(work.appliances, at)
        lit = set[int]().union(*(lit_by[k] for k in work.sources | work.follows))
        for start in lit:
            if not works[start].is_meanwhile:
                works[start].follows |= {k for k in work.sources if k < start and not works[k].is_hot}
        work.is_hot = bool(lit or work.verbs & _HEATING) or any(works[k].is_hot for k in work.sources)
        lit_by.append({at} if work.verbs & _LIGHTING and not lit else set(sorted(lit)[-2:]))
        if at in lit_by[at] and not work.is_meanwhile:
            work.follows |= rests
        if any(action.duration and action.duration[0] >= _LONG for action in work.actions):
            rests = {at}


def _with_additions_freed(works: list[_Work]) -> list[set[int]]:
    """Things that are added to a cold vessel, with nothing done between, may go in in any order."""
    batch_of: dict[int, list[int]] = {}
    bases: dict[int, set[int]] = {}  # for a batch that may still grow, by its first step: what the vessel waits for
    needs = []
    for at, work in enumerate(works):
        first = next((batch_of[k][0] for k in sorted(work.hosts) if k in batch_of and batch_of[k][0] in bases), None)
        joins = first is not None and not work.is_hot and not work.follows
        batch = batch_of[first] if joins and first is not None else []
        hosts = work.hosts.difference(batch) | (bases[batch[0]] if batch else set())
        needs.append({member for k in hosts | work.inputs | work.follows for member in batch_of.get(k, [k])})
        for closed in needs[at].difference(batch):
            bases.pop(closed, None)
        if work.target is not None:
            batch_of[at] = batch
            batch.append(at)
            bases.setdefault(batch[0], hosts)
    return needs
