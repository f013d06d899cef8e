"""Brings the public graph corpora as near to the contract's conventions as their labels allow.

What a corpus does not label stays absent. A document from any other source is taken as it is.
"""

import re
from itertools import pairwise

from forestep.document import Action, Document, Entity, Reference, Step
from forestep.text.spans import entity_spans, verb_spans
from forestep.text.words import PREPOSITIONS, preposition_before, split_words

_SOURCES = {
    "YiweiJiang2015/RISeC": "risec",
    "interactive-cookbook/tagger-parser": "flow-graphs",
    "OguzCennet/mmar": "mmar",
}
_HELPING_VERBS = {"let", "allow", "continue", "keep", "start", "begin", "leave"}
_PARTICIPLE = re.compile(r"\w{2,}[^e]ed|(?!bring|string|wring)\w{2,}ing|ground|beaten|frozen|done|torn", re.IGNORECASE)
_SUBORDINATE = re.compile(r"\b(until|till|if|when|once|so that)\b[^,;.]*$", re.IGNORECASE)
_HELPED = re.compile(r"allow(?: \w+){0,3}? to \w+|let(?: it| them)? (?!the\b|it\b|them\b|your\b)\w+", re.IGNORECASE)
_CLAUSES = {"CONDITION_CLAUSE", "PURPOSE_CLAUSE"}


def convention_of(document: Document) -> str:
    return _SOURCES.get(str((document.model_extra or {}).get("source")), "contract")


def harmonise(document: Document) -> Document:
    """A copy in which verbs are one word, everything has its span, and only instructions are actions."""
    document = document.model_copy(deep=True)
    convention = convention_of(document)
    for step in document.steps:
        for action, verb in zip(step.actions or [], verb_spans(step), strict=True):
            action.span = verb
            for entity, span in zip(action.entities or [], entity_spans(step.text or "", action, verb), strict=True):
                entity.span = span
            _narrow_verb(step, action)
            if convention != "contract":
                _conform_entities(step, action, convention)
    if convention != "contract":
        _drop_descriptions(document)
    if convention == "mmar":
        _chain_additions(document)
        _rejoin_captions(document)
    return document


def _narrow_verb(step: Step, action: Action) -> None:
    """From "stir in" to "stir", from "allow to cool" to "cool", and from "boil" to the "bring" before it."""
    if action.span is None:
        return
    words = split_words(step.text or "")
    inside = [word for word in words if action.span[0] <= word.start < action.span[1]]
    if not inside:
        return
    verb, parts = inside[0], action.verb.lower().split()
    if len(parts) > 1 and parts[0] in _HELPING_VERBS and parts[-1] not in PREPOSITIONS | {"aside", "warm"}:
        verb = next((word for word in words if word.start > verb.start and word.text.lower() == parts[-1]), verb)
    text = step.text or ""
    if helped := _HELPED.match(text, verb.start):
        verb = next((word for word in words if word.end == helped.end()), verb)
    brought = re.search(r"\b(bring)\b[^.;]* to ((?:a|the) (?:\w+ )?(?:boil|simmer))\b", text, re.IGNORECASE)
    if brought and (verb.start == brought.start(1) or verb.end == brought.end(2)):
        verb = next(word for word in words if word.start == brought.start(1))
        others = [e for e in action.entities or [] if not e.span or e.span[1] != brought.end(2)]
        action.entities = [*others, Entity(text=brought[2], span=brought.span(2), role="oblique", kind="other")]
    action.verb, action.span = verb.text.lower(), (verb.start, verb.end)


def _conform_entities(step: Step, action: Action, convention: str) -> None:
    kept: list[Entity] = []
    for entity in action.entities or []:
        if (entity.model_extra or {}).get("type") in _CLAUSES:
            continue
        if entity.span and entity.role != "object":
            entity.preposition = preposition_before(step.text or "", entity.span[0])
        if convention == "mmar" and entity.text:
            listed = bool(kept) and kept[-1].role == "oblique" and kept[-1].span is not None
            listed = listed and bool(action.span and kept[-1].span and kept[-1].span[0] > action.span[0])
            entity.role = "oblique" if entity.preposition or listed else "object"
        if not entity.text:
            entity.kind = "material"
            if any(not other.text and other.role == entity.role for other in kept):
                continue
        kept.append(entity)
    for entity in kept:
        if entity.role is None and not entity.text:
            entity.role = "oblique" if any(other.role == "object" for other in kept) else "object"
    # The contract's order: objects, then obliques, with an implicit one last.
    action.entities = sorted(kept, key=lambda e: (e.role != "object", not e.text, e.span or (0, 0)))


def _drop_descriptions(document: Document) -> None:
    """Remove "chopped", "stirring often" and "until it melts", and pass their references on to their own origins."""
    replaced: dict[int, int | None] = {}
    for step in document.steps:
        kept = []
        for action in step.actions or []:
            for entity in action.entities or []:
                if entity.reference and entity.origins:
                    origins = {replaced.get(origin, origin) for origin in entity.origins}
                    known = sorted(origin for origin in origins if origin is not None)
                    entity.reference = Reference(action=max(known, default=None), all=known)
            before = (step.text or "")[: action.span[0]] if action.span else ""
            helped = before.lower().split()[-1:] in [[verb] for verb in _HELPING_VERBS]
            in_clause = bool(_SUBORDINATE.search(before)) and not re.search(
                r"\b(and|then) $|^(once|when|if) ", before.lower()
            )
            if (_PARTICIPLE.fullmatch(action.verb) and not helped) or in_clause:
                replaced[action.id] = max((o for e in action.entities or [] for o in e.origins), default=None)
            else:
                kept.append(action)
        step.actions = kept


def _chain_additions(document: Document) -> None:
    """mmar leaves "add salt" without a target, and later lists it among the origins of "stir". We chain them."""
    actions = {action.id: action for action in document.actions}
    for entity in document.entities:
        origins = sorted(entity.origins)
        for earlier, later in pairwise(origins):
            entities = actions[later].entities or []
            if all(other.role == "object" and other.text for other in entities):
                target = Entity(text="", role="oblique", kind="material", reference=Reference(action=earlier))
                actions[later].entities = [*entities, target]


def _rejoin_captions(document: Document) -> None:
    """mmar cuts a caption into one step for each action. Users' captions come whole."""
    steps: list[Step] = []
    for step in document.steps:
        step.text = (step.text or "").removesuffix(" .")
        if steps and "_" in str((step.model_extra or {}).get("id")):
            offset = len(steps[-1].text or "") + len(" and ")
            for node in [*(step.actions or []), *step.entities]:
                assert isinstance(node, Action | Entity)
                node.span = node.span and (node.span[0] + offset, node.span[1] + offset)
            steps[-1].text = f"{steps[-1].text} and {step.text}"
            steps[-1].actions = (steps[-1].actions or []) + (step.actions or [])
        else:
            steps.append(step)
    document.steps = steps
