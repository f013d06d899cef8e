"""The timers that a step offers, from its actions' durations."""

import re
from collections.abc import Iterator

from forestep.cooking.view import Timer
from forestep.document import Action, Step
from forestep.text.spans import verb_spans
from forestep.text.state import Mention
from forestep.wording import length_of_time

_EACH_SIDE = re.compile(
    r"\b(?:min\w*|sec\w*|hours?)\.?,? (?:more )?(?:per|a|(?:on |for )?(?:each|either)|on both) sides?\b"
    r"|\b(?:each|either) side,? for\b",
    re.IGNORECASE,
)
_LONGEST_NAME = 30
_WAITS = "simmer|boil|bake|roast|cook|fry|saut[eé]|sear|grill|steam|cool|chill|rest|rise|soak|marinate"
_WAIT = re.compile(rf"\b(?:{_WAITS})\b", re.IGNORECASE)
# The parser gives a time to the nearest verb, which may not be the work: "cook and stir for ten minutes".
_LIGHT_VERBS = frozenset("add stir season put place pour let leave allow continue return turn flip set".split())


def timers_of(step: Step, number: int) -> list[Timer]:
    timers: list[Timer] = []
    for action, (low, high), verb, words in _timed(step):
        name = (
            f"{verb.capitalize()} {thing}" if (thing := _thing(action, step)) else f"{verb.capitalize()}, step {number}"
        )
        for side in (", first side", ", second side") if _EACH_SIDE.search(words) else ("",):
            own, length = f"{number}.{len(timers) + 1}", length_of_time(low, high)
            timers.append(Timer(id=own, step=number, name=name + side, seconds=low or high, length=length))
    return timers


def meanwhile(step: Step) -> str:
    """A heading for what can be done while that step's timer runs."""
    verb = next((verb for _, _, verb, _ in _timed(step) if _WAIT.fullmatch(verb)), None)
    return f"While that {'fries' if verb == 'fry' else verb + 's'}" if verb else "Meanwhile"


def _timed(step: Step) -> Iterator[tuple[Action, tuple[float, float], str, str]]:
    """Each action that takes a time, that time, the verb for the work, and the words from its own verb to the next."""
    text, spans = step.text or "", verb_spans(step)
    for at, (action, span) in enumerate(zip(step.actions or [], spans, strict=True)):
        if action.duration and action.duration[1] and not action.negated:
            start, end = span[0] if span else 0, next((later[0] for later in spans[at + 1 :] if later), len(text))
            verb, clause = action.verb.lower(), re.split(r"[.;] ", text[:start])[-1] + text[start:end]
            if verb in _LIGHT_VERBS or verb.endswith("ing"):
                verb = [verb, *_WAIT.findall(clause)][-1].lower()
            yield action, action.duration, verb, text[start:end]


def _thing(action: Action, step: Step) -> str | None:
    """Its own object or, where it says only "it", what the step began by putting in: "add the peas, and cook"."""
    first = (step.actions or [])[0]
    for source in (action, first) if first.verb.lower() in ("add", "put", "place") else (action,):
        objects = [Mention.of(entity) for entity in source.entities or [] if entity.role != "oblique"]
        if names := [own.name for own in objects if own.is_stuff and not own.is_pronoun]:
            return names[0] if len(names[0]) <= _LONGEST_NAME else None
    return None
