"""Where given actions and entities stand in their step, when they came without spans or with outdated ones."""

import difflib
import re

from forestep.document import Action, Entity, Span, Step
from forestep.text.words import split_words, stem


def verb_spans(step: Step) -> list[Span | None]:
    """The place of each action's verb, if it can be found."""
    text, spans, after = step.text or "", list[Span | None](), 0
    words = split_words(text)
    for action in step.actions or []:
        wanted = (action.verb.lower().split() or [""])[0]
        span = action.span if action.span and stem(wanted) in map(stem, text[slice(*action.span)].split()) else None
        if span is None:
            free = [word for word in words if word.start >= after]
            misspelt = difflib.get_close_matches(wanted, [word.text.lower() for word in free], 1, 0.75)
            found = [word for word in free if word.text.lower() == wanted]
            found = found or [word for word in free if stem(word.text) == stem(wanted) or [word.text] == misspelt]
            span = (found[0].start, found[0].end) if found else None
        spans.append(span)
        after = span[1] if span else after
    return spans


def entity_spans(text: str, action: Action, verb: Span | None) -> list[Span | None]:
    """The place of each of an action's entities: the nearest mention, by preference after the verb."""
    spans: list[Span | None] = []
    for entity in action.entities or []:
        free = [span for span in _mentions(text, entity) if span not in spans and span != verb]
        anchor = verb[0] if verb else 0
        spans.append(min(free, key=lambda span: (span[0] < anchor, abs(span[0] - anchor)), default=None))
    return spans


def _mentions(text: str, entity: Entity) -> list[Span]:
    if not entity.text.strip():
        return []
    if entity.span and text[slice(*entity.span)] == entity.text:
        return [entity.span]
    pattern = r"\s+".join(map(re.escape, entity.text.split()))
    return [match.span() for match in re.finditer(rf"(?<!\w){pattern}(?!\w)", text, re.IGNORECASE)]
