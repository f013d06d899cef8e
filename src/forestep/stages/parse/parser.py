"""Sentences in, actions and their entities out."""

from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor

from forestep.backbones import hub
from forestep.backbones.text import TextEncoder
from forestep.checkpoints import Checkpoint
from forestep.document import Action, Entity, Span
from forestep.progress import pulse
from forestep.stages.parse.tagger import LABELS, LONGEST_ENTITY, Tagger, TaggerSettings
from forestep.text.pronouns import in_plain_words
from forestep.text.words import Word, passages, preposition_before

_READING_VERSION = 2
_WORDS_A_BATCH = 600
_NEVER_AT_AN_EDGE = {",", ";", ":", ".", "!", "?", "(", "-", "and", "or", "&"}


class Parser:
    def __init__(self, checkpoint: Checkpoint, encoder: TextEncoder) -> None:
        self._checkpoint, self.encoder = checkpoint, encoder
        self.name = hub.stamped(f"{checkpoint.name}.{_READING_VERSION}", encoder.name)

    @cached_property
    def _tagger(self) -> Tagger:
        return self._checkpoint.load_into(
            Tagger(self.encoder, TaggerSettings(**self._checkpoint.description.settings)).eval()
        )

    @torch.no_grad()
    def parse(self, texts: Sequence[str], verbs: Sequence[Sequence[Span]] | None = None) -> list[list[Action]]:
        """The actions of each text, without ids. `verbs` gives the places of any that are known to be actions."""
        sentences = [(index, words) for index, text in enumerate(texts) for words in passages(text)]
        sentences.sort(key=lambda sentence: -len(sentence[1]))
        found: list[list[Action]] = [[] for _ in texts]
        while sentences:
            pulse()
            longest = len(sentences[0][1])
            size = min(_WORDS_A_BATCH // longest, sum(len(words) * 1.6 >= longest for _, words in sentences[:99]))
            batch, sentences = sentences[:size], sentences[size:]
            plain = [in_plain_words([word.text for word in words]) for _, words in batch]
            read, lengths = self._tagger.read(plain, [0] * size)
            is_verb = self._tagger.verbs(read) > 0
            for row, (index, words) in enumerate(batch):
                known = {start for start, _ in verbs[index]} if verbs else set()
                guesses = zip(words, is_verb[row].tolist(), strict=False)
                marks = [word.start in known or (guess and word.text[0].isalpha()) for word, guess in guesses]
                is_verb[row] = torch.tensor(marks + [False] * (longest - len(words)))
            if not is_verb.any():
                continue
            labels, implicit = self._tagger.entities(read, lengths, is_verb)
            starts = self._tagger.starts(read).cpu()
            for (row, at), chances, absent in zip(
                is_verb.nonzero().tolist(), labels.softmax(-1), implicit, strict=True
            ):
                index, words = batch[row]
                entities = _entities(texts[index], words, is_verb[row].tolist(), chances.cpu(), starts[row])
                found[index].append(_action(words[at], entities, absent.tolist()))
        return [sorted(actions, key=lambda action: action.span or (0, 0)) for actions in found]


def _entities(text: str, words: list[Word], is_verb: list[bool], chances: Tensor, starts: Tensor) -> list[Entity]:
    """The likeliest first, and then any that do not overlap it. None contains a verb."""
    taken, entities = list(is_verb), []
    belief = 1 - chances[: len(words), 0]
    for last in belief.argsort(descending=True, stable=True).tolist():
        if belief[last] < 0.45:
            break
        if taken[last] or words[last].text.lower() in _NEVER_AT_AN_EDGE:
            continue
        room = 1
        while room < LONGEST_ENTITY and last >= room and not taken[last - room] and belief[last - room] < 0.8:
            room += 1
        first = last - int(starts[last, :room].argmax())
        marks = [word.text for word in words[first:last]]
        if ")" in marks and "(" not in marks:  # it began inside "(120 ml) of milk"
            first += marks.index(")") + 1
            first += first < last and words[first].text == "of"
        while words[first].text.lower() in _NEVER_AT_AN_EDGE:
            first += 1
        taken[first : last + 1] = [True] * (last + 1 - first)
        role, kind = LABELS[int(chances[last, 1:].argmax())]
        span = (words[first].start, words[last].end)
        entities.append(Entity(text=text[slice(*span)], span=span, role=role, kind=kind))
    entities.sort(key=lambda entity: entity.span or (0, 0))
    previous: Entity | None = None
    for entity in entities:
        assert entity.span
        entity.preposition = None
        if entity.role == "oblique":
            entity.preposition = preposition_before(text, entity.span[0])
            between = text[previous.span[1] : entity.span[0]] if previous and previous.span else "?"
            if previous and between.replace(",", " ").split() in ([], ["and"], ["or"]):  # "with salt and pepper"
                entity.preposition = previous.preposition
        previous = entity
    return entities


def _action(verb: Word, entities: list[Entity], implicit_logits: list[float]) -> Action:
    objects = [entity for entity in entities if entity.role == "object"]
    obliques = [entity for entity in entities if entity.role == "oblique"]
    if not objects and implicit_logits[0] > -2:
        objects.append(Entity(text="", role="object", preposition=None, kind="material"))
    has_target = any(e.kind == "material" and e.preposition in ("to", "in", "into", "on", "onto") for e in obliques)
    if implicit_logits[1] > 0 and not has_target:
        obliques.append(Entity(text="", role="oblique", preposition=None, kind="material"))
    return Action(verb=verb.text.lower(), span=(verb.start, verb.end), entities=objects + obliques)
