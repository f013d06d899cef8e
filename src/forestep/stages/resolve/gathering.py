"""Gives "everything" and "these" their further origins, once the rest of the graph is known."""

from forestep.document import Document, Entity, Reference, Step
from forestep.provenance import is_given
from forestep.text.pronouns import means_everything
from forestep.text.state import Mention

_PUT_AWAY = frozenset({"discard", "remove", "reserve", "save", "set", "store", "preheat"})


def gather(document: Document, references: list[Reference]) -> None:
    """ "Everything" also takes each earlier result that nothing else ever takes; "these", only those just prepared.

    So the bacon that a later step puts on top is not tossed with the salad.
    """
    taken = {origin for reference in references for origin in _origins(reference)}
    own, loose, prepared = iter(references), list[int](), list[int]()
    for step, action in [(s, a) for s in document.steps for a in s.actions or []]:
        has_contents = False
        for entity, reference in zip(action.entities or [], own, strict=False):
            is_plural = entity.text.lower() in ("these", "those")
            others = loose if _is_everything(entity, step) else prepared if is_plural else []
            if others and not action.negated and not is_given(entity, "reference"):
                origins = sorted({*others, *_origins(reference)})
                reference.action = origins[-1] if reference.action is None else reference.action
                if len(origins) > 1:
                    reference.all = origins
                loose, prepared = [k for k in loose if k not in origins], []
            has_contents |= Mention.of(entity).is_stuff or (reference.action is not None and entity.kind != "other")
        if action.id not in taken and has_contents and not action.negated and action.verb not in _PUT_AWAY:
            loose.append(action.id)
            prepared.append(action.id)
        if any(Mention.of(entity).is_vessel for entity in action.entities or []):
            prepared = []


def _origins(reference: Reference) -> list[int]:
    return reference.all or ([] if reference.action is None else [reference.action])


def _is_everything(entity: Entity, step: Step) -> bool:
    end = entity.span[1] if entity.span else None
    return means_everything(entity.text, "" if end is None else (step.text or "")[end : end + 20])
