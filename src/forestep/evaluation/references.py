"""Reference F1, with actions and entities given. An edge counts when its origin is exactly right."""

from collections.abc import Sequence

from forestep.document import Document
from forestep.evaluation.figures import Tally
from forestep.provenance import clear
from forestep.stages.parse.details import add_details
from forestep.text.state import Mention


def unanswered(gold: Document) -> Document:
    """A copy with its actions and entities, and neither references nor boxes."""
    question = gold.model_copy(deep=True)
    for entity in question.entities:
        clear(entity, "reference")
        clear(entity, "grounding")
    add_details(question)
    return question


def edge_tally(gold: Document, origins: Sequence[int | None]) -> Tally:
    """`origins` has an action's id, or None, for each entity. Entities without a label are not scored."""
    pairs = [(entity.origin, origin) for entity, origin in zip(gold.entities, origins, strict=True) if entity.reference]
    right = sum(truth is not None and truth == origin for truth, origin in pairs)
    return 2 * right, sum((truth is not None) + (origin is not None) for truth, origin in pairs)


def previous_action_tally(gold: Document) -> Tally:
    """No model: a pronoun or an implicit entity is the action just before, and any other the latest of its name."""
    origins: list[int | None] = []
    latest: dict[str, int] = {}
    previous = None
    for action in gold.actions:
        mentions = [Mention.of(entity) for entity in action.entities or []]
        origins += [previous if mention.is_pronoun else latest.get(mention.head) for mention in mentions]
        latest |= {mention.head: action.id for mention in mentions if mention.head}
        previous = action.id
    return edge_tally(gold, origins)
