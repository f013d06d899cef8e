"""Gives each step its actions, and each action its entities, where they are missing or stale."""

import warnings
from dataclasses import dataclass
from itertools import count

from forestep.document import Document, Step
from forestep.errors import ForestepWarning
from forestep.progress import pulse
from forestep.provenance import clear, fill, fingerprint, is_given, is_inferred, needs_work
from forestep.stages.base import Context
from forestep.stages.parse.details import add_details
from forestep.stages.parse.parser import Parser
from forestep.stages.parse.revision import revise, revise_entities
from forestep.text.spans import verb_spans


@dataclass
class Parse:
    parser: Parser

    def run(self, document: Document, context: Context) -> None:
        context.progress("Reading the steps", 0, 1)
        parse_document(document, self.parser)
        add_details(document)
        context.progress("Reading the steps", 1, 1)


def parse_document(document: Document, parser: Parser) -> None:
    name = parser.name
    stale = [step for step in document.steps if _needs_parsing(step, name)]
    if stale:
        unused_ids = count(max((action.id for action in document.actions), default=-1) + 1)
        cited = {origin for e in document.entities if is_given(e, "reference") for origin in e.origins}
        for step, actions in zip(stale, parser.parse([step.text or "" for step in stale]), strict=True):
            pulse()
            fill(step, "actions", revise(step.actions or [], actions, unused_ids, cited), name, fingerprint(step.text))
    for number, step in enumerate(document.steps, 1):
        if not is_given(step, "actions"):
            continue
        _complete_given_actions(step, name, parser)
        if "actions" in step.inferred and step.inferred["actions"].basis != fingerprint(step.text):
            advice = 'delete its "actions" and "inferred" to have it parsed again'
            message = f"step {number} has new text, but its actions were corrected and so are kept; {advice}"
            warnings.warn(message, ForestepWarning, stacklevel=2)
    existing = {action.id for action in document.actions}
    for entity in document.entities:
        if is_inferred(entity, "reference") and not existing.issuperset(entity.origins):
            clear(entity, "reference")


def _needs_parsing(step: Step, name: str) -> bool:
    return (step.text is not None or step.actions is not None) and needs_work(
        step, "actions", name, fingerprint(step.text)
    )


def _complete_given_actions(step: Step, name: str, parser: Parser) -> None:
    """Find the entities of actions that were given as a verb alone."""
    actions = step.actions or []
    bases = [fingerprint(step.text, action.verb) for action in actions]
    wanted = [needs_work(action, "entities", name, basis) for action, basis in zip(actions, bases, strict=True)]
    if not step.text or not any(wanted):
        return
    spans = verb_spans(step)
    parsed = parser.parse([step.text], [[span for span in spans if span]])[0]
    found = {action.span[0]: action.entities or [] for action in parsed if action.span}
    for action, span, basis, needed in zip(actions, spans, bases, wanted, strict=True):
        if needed:
            entities = revise_entities(action.entities or [], found.get(span[0], []) if span else [])
            fill(action, "entities", entities, name, basis)
