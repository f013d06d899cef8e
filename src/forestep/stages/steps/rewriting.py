"""Puts an instruction model's commands in place of the small writer's, where they pass the check and lose nothing."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from forestep.backbones.language_model import Chat
from forestep.errors import ModelError, warn
from forestep.progress import Progress
from forestep.stages.steps.chat_writer import commands_for
from forestep.stages.steps.check import check, dropped_settings
from forestep.stages.steps.draft import Draft, Passage
from forestep.stages.steps.optional import with_options
from forestep.stages.steps.source import Source, words
from forestep.stages.steps.writing import CUT, NOT_WORK, Written
from forestep.text.measures import find_amounts, find_quantity
from forestep.text.numbers import numbers_meant, numerals
from forestep.text.vocabulary import vocabulary
from forestep.text.words import content_stems, sentences, stem

# A short video is read whole.
_STRETCH_WORDS = 350
_LONGEST_SPAN = 4
# In shared words, for each further passage that a command is said to tell.
_FOR_LENGTH = 0.75
# The share of the small writer's content words that new wording may do without.
_SPARE = 0.4
_DEFINITE = re.compile(r"(?:\bthe |\()(\w+(?: \w+)?)")
_VERB = re.compile(r"(?:^|(?<=, )|(?<=and )|(?<=then ))\w+|\w+(?:ed|ing)\b")
_LINKS = frozenset("then once when while before after as remaining desired".split())
_NOT_AN_AMOUNT = re.compile(r" ?(?:sec|min|hour|degree|°|[FC]\b|more\b)|\W*$")


@dataclass(frozen=True)
class _Placed:
    command: str
    span: range  # of the passages that it tells


def rewrite(
    written: Sequence[Written], passages: Sequence[Passage], chat: Chat, given: str, progress: Progress
) -> tuple[list[Written], bool]:
    """And whether the model could be reached throughout. Each of `written` is of one of `passages`."""
    found = list(written)
    for stretch in _stretches(passages):
        progress("Rewriting the steps", stretch.start, len(passages))
        try:
            commands = commands_for(passages[stretch.start : stretch.stop], chat)
        except ModelError as error:
            warn(f"{error}; the small writer's steps are kept")
            return found, False
        traced = [own for placed in _place(commands, passages, stretch) if (own := _traced(placed, passages, given))]
        if not traced and any(found[at].draft.commands for at in stretch):
            warn("the language model's answer could not be traced to the video; the small writer's steps are kept")
        for block in _blocks(traced):
            _take(block, found)
    return found, True


def _stretches(passages: Sequence[Passage]) -> Iterator[range]:
    first, count = 0, 0
    for at, passage in enumerate(passages):
        if (count := count + len(passage.text.split())) > _STRETCH_WORDS and at > first:
            yield range(first, at)
            first, count = at, len(passage.text.split())
    if passages:
        yield range(first, len(passages))


def _place(commands: Sequence[str], passages: Sequence[Passage], stretch: range) -> list[_Placed]:
    """In order, so that they share the most words with their passages, and rare ones above all. Some fit nowhere."""
    said = {at: set(content_stems(Source(passages[at].text).text)) for at in stretch}
    spread = Counter(root for stems in said.values() for root in stems)
    # The best placing so far, among those that end by each passage.
    best: dict[int, tuple[float, list[_Placed]]] = {at: (0, []) for at in stretch}
    for command in commands:
        stems, before = set(content_stems(command)), dict(best)
        for last in stretch:
            options = [before[last], best[max(stretch.start, last - 1)]]
            for first in range(max(stretch.start, last - _LONGEST_SPAN + 1), last + 1):
                span, (total, placed) = range(first, last + 1), before[first]
                shared = sum(spread[root] ** -0.5 for root in stems if any(root in said[at] for at in span))
                # One word from the last command's passage is only the name of "it".
                cost = _FOR_LENGTH * (last - first) + 0.5 * (first < last and bool(placed) and first in placed[-1].span)
                options.append((total + shared - cost, [*placed, _Placed(command, span)]))
            best[last] = max(options, key=lambda option: option[0])
    return best[stretch[-1]][1]


def _traced(placed: _Placed, passages: Sequence[Passage], given: str) -> _Placed | None:
    """It may choose its own verbs, and call "it" by what was named before. Any other new word is a guess."""
    own = passages[placed.span.start : placed.span.stop]
    passage = Passage(" ".join(each.text for each in own), own[0].before, own[-1].after)
    earlier = Source(" ".join(each.text for each in passages[: placed.span.start][-30:]))
    recalled = [word for phrase in _DEFINITE.findall(placed.command) for word in words(phrase) if earlier.has(word)]
    draft = Draft(_without_unsaid_amounts(placed.command, Source(passage.text)))
    allowed = set(map(stem, [*vocabulary("verbs"), *words(placed.command)[:1]]))
    verbs = allowed.intersection(map(stem, _VERB.findall(placed.command.lower())))
    known = Source(" ".join([given, *recalled]))
    verdict = check(draft, passage, known.text)
    kept = with_options(verdict.kept.commands, passage.text)
    guessed = [word for word in verdict.reworded if not (word in _LINKS or stem(word) in verbs or known.has(word))]
    return replace(placed, command=kept) if kept and not guessed else None


def _without_unsaid_amounts(command: str, said: Source) -> str:
    """Such a model measures whatever the cook did not."""
    for amount in reversed(find_amounts(command)):
        rest = command[amount.end :]
        if not _NOT_AN_AMOUNT.match(rest) and said.untraced(command[amount.start : amount.end]):
            command = command[: amount.start] + rest.lstrip().removeprefix("of ")
    return command


def _blocks(traced: Sequence[_Placed]) -> list[list[_Placed]]:
    """Commands that share a passage stand or fall together."""
    blocks: list[list[_Placed]] = []
    for placed in traced:
        if not blocks or placed.span.start >= blocks[-1][-1].span.stop:
            blocks.append([])
        blocks[-1].append(placed)
    return blocks


def _take(block: Sequence[_Placed], found: list[Written]) -> None:
    span, new = range(block[0].span.start, block[-1].span.stop), " ".join(placed.command for placed in block)
    earlier = " ".join(part.draft.commands for part in found[: span.start][-30:])
    old = {at: sentences(found[at].draft.commands) for at in span}
    if _loses(" ".join(own for at in span for own in old[at] if not own.startswith(NOT_WORK)), new, earlier):
        return
    host = span.start
    for at in span:
        commands = [placed.command for placed in block if placed.span.start == at]
        commands += [own for own in old[at] if own.startswith(NOT_WORK) and _is_still_needed(own, new)]
        draft, dropped = found[at].draft, set(words(found[at].draft.commands)) - set(words(" ".join([new, *commands])))
        # What only the small writer took for a food leaves the list too.
        listed = [line for line in draft.ingredients if line not in dropped - vocabulary("foods")]
        found[at] = replace(found[at], draft=replace(draft, commands=" ".join(commands), ingredients=listed))
        if commands:
            host = at
        else:  # its words are the evidence of the command that took them in
            found[host] = replace(found[host], pieces=found[host].pieces + found[at].pieces)


def _loses(old: str, new: str, earlier: str) -> bool:
    """Whether `new` lacks a new food, an amount, a setting, a cut or a verb of `old`, or much of the rest."""
    was, now, before = Source(old), Source(new), Source(earlier)
    due = [food for food in was.foods() if not before.has(food)] + was.verbs() + CUT.findall(was.text)
    stems = set(content_stems(old))
    return (
        not all(map(now.may_mean, due))
        or bool(dropped_settings(new, old))
        or not (set(numerals(old)) <= numbers_meant(new) and _units(old) <= _units(new))
        or len(stems.difference(content_stems(new))) > max(1, _SPARE * len(stems))
    )


def _units(text: str) -> set[str]:
    parts = text.lower().split()
    amounts = (find_quantity(" ".join(parts[at : at + 4])) for at in range(len(parts)))
    return {amount.unit for amount in amounts if amount and amount.unit}


def _is_still_needed(aside: str, new: str) -> bool:
    """A warning or another way stays unless it is there word for word, and a quotation if it has more to tell."""
    if not aside.startswith("“"):
        return not any(own.startswith(aside.removesuffix(".")) for own in sentences(new))
    return bool(dropped_settings(new, aside)) or not all(map(Source(new).has, Source(aside).foods()))
