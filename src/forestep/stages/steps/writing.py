"""Has passages written as commands: tries again where the check finds a flaw, and at last quotes the speaker."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from forestep.progress import Progress
from forestep.stages.steps.check import Verdict, check, dropped_settings
from forestep.stages.steps.draft import Draft, Passage, Writer
from forestep.stages.steps.evidence import Piece
from forestep.stages.steps.optional import with_options
from forestep.stages.steps.passages import SHORT, Excerpt, Thresholds, is_condition, is_label, last_words
from forestep.stages.steps.source import Source
from forestep.text.vocabulary import vocabulary
from forestep.text.words import sentences

_FILLERS = re.compile(r"^(?:(?:and|so|then|now|okay),? )+|\b(?:um+|uh+|you know|go ahead and)\b,? ?|[][]", re.I)
_JOINTS = re.compile(r"(?<=[.!?,]) (?!\[)|(?<=\]) (?=[\w[])| (?=and then )")
_SHORTEST_PART = 5
CUT = re.compile(r"\b(?:chopped|diced|minced|sliced|cubed|grated|shredded|crushed|peeled|halved|quartered)\b")
# How a warning, another way and a quotation open.
NOT_WORK = ("Do not", "Or ", "“")


@dataclass
class Written:
    places: range  # of its clauses
    pieces: list[Piece]
    draft: Draft
    picture: str | None = None


@dataclass
class _Attempt:
    excerpt: Excerpt
    verdict: Verdict
    due: tuple[str, ...] = ()  # words that its commands should have

    def lacking(self, verdict: Verdict) -> list[str]:
        """A spoken shopping list has its foods, and needs no command."""
        written = Source(verdict.kept.commands or " ".join(verdict.kept.ingredients))
        return [word for word in self.due if not (word in written.text or (word.isalpha() and written.may_mean(word)))]

    @property
    def is_short_of_something(self) -> bool:
        return self.verdict.is_command_lost or bool(self.lacking(self.verdict))

    def flaws(self, verdict: Verdict) -> float:
        is_lost = verdict.is_command_lost or bool(self.verdict.kept.commands and not verdict.kept.commands)
        reworded = sum(0.9 if word in vocabulary("openers") else 0.4 for word in verdict.reworded)
        return 3 * is_lost + len(verdict.untraced) + len(self.lacking(verdict)) + reworded

    def consider(self, verdict: Verdict) -> None:
        old, new = self.verdict.kept, verdict.kept
        self.verdict = min(self.verdict, verdict, key=self.flaws)
        if not old.commands and new.commands.split()[:1] == old.dish.split()[:1]:  # a command was taken for a title
            old.dish = ""
        self.verdict.kept.dish, self.verdict.kept.serves = old.dish or new.dish, old.serves or new.serves


def write(
    excerpts: Sequence[Excerpt], least: Thresholds, writer: Writer, given: str, progress: Progress
) -> list[Written]:
    drafts = writer.write([excerpt.passage for excerpt in excerpts], progress)
    attempts = [_Attempt(e, check(draft, e.passage, given)) for e, draft in zip(excerpts, drafts, strict=True)]
    for at, attempt in enumerate(attempts):
        earlier = " ".join(other.verdict.kept.commands for other in attempts[max(0, at - 30) : at])
        # An introduction names foods and times, but has no verb of work.
        has_begun = earlier.strip() or attempt.verdict.kept.commands or attempt.verdict.is_command_lost
        is_labelled = all(map(is_label, attempt.excerpt.pieces)) and not attempt.verdict.kept.dish
        if has_begun or is_labelled or Source(" ".join(attempt.excerpt.texts(least.pressed))).verbs():
            attempt.due = _due(attempt.excerpt, Source("" if least is SHORT else earlier), least)

    cut = [(a, parts) for a in attempts if a.is_short_of_something and len(parts := _parts(a.excerpt.passage)) > 1]
    rest = iter(writer.write([part for _, parts in cut for part in parts], progress))
    for attempt, parts in cut:
        attempt.consider(check(Draft.joined([next(rest) for _ in parts]), attempt.excerpt.passage, given))

    # "Serve with" is the writer's guess at a food with no verb, and a wrong one while there is work to come.
    for attempt in [a for a in attempts if a.verdict.kept.commands][:-2]:
        if "Serve with" in attempt.verdict.kept.commands and not Source(attempt.excerpt.passage.text).has("serve"):
            attempt.verdict.reworded.append("serve")
    flawed = [a for a in attempts if a.verdict.untraced or (least is SHORT and a.flaws(a.verdict))]
    bans = [tuple(dict.fromkeys(a.verdict.untraced + a.verdict.reworded)) for a in flawed]
    steered = [replace(a.excerpt.passage, banned=ban, wanted=a.due) for a, ban in zip(flawed, bans, strict=True)]
    for attempt, draft in zip(flawed, writer.write(steered, progress), strict=True):
        attempt.consider(check(draft, attempt.excerpt.passage, given))
    return _with_quotations(attempts, least)


def _due(excerpt: Excerpt, earlier: Source, least: Thresholds) -> tuple[str, ...]:
    """New foods, times, temperatures and appliances, and in a short video the verbs and how things are cut."""
    work = Source(" ".join(excerpt.texts(least.pressed)))
    due = [food for food in work.foods() if not earlier.has(food)]
    due += [*work.verbs(), *CUT.findall(work.text)] if least is SHORT else []
    settings = dropped_settings("", " ".join(excerpt.texts(least.pressed / 2)))
    return tuple(dict.fromkeys(due + [match[1].replace("one", "1") for match in settings]))


def _parts(passage: Passage) -> list[Passage]:
    """The writer leaves less out of a shorter passage."""
    texts: list[str] = []
    for text in _JOINTS.split(passage.text):
        if texts and (is_condition(texts[-1]) or min(len(texts[-1].split()), len(text.split()) + 2) < _SHORTEST_PART):
            texts[-1] += f" {text}"
        else:
            texts.append(text)
    return [Passage(text, last_words(" ".join([passage.before, *texts[:at]]))) for at, text in enumerate(texts)]


def _with_quotations(attempts: Sequence[_Attempt], least: Thresholds) -> list[Written]:
    told, has_begun, found = " ".join(attempt.verdict.kept.commands for attempt in attempts), False, []
    for attempt in attempts:
        excerpt, kept = attempt.excerpt, attempt.verdict.kept
        said = excerpt.texts(least.pressed) if attempt.verdict.is_command_lost else []
        quoted = [max(said, key=lambda text: len({*text.lower().split()} - {*kept.commands.split()}))] if said else []
        if least is SHORT and kept.commands and not quoted:
            foods = [word for word in attempt.due if word in vocabulary("foods") and word not in told.lower()]
            quoted = [part.text for part in _parts(excerpt.passage) if any(map(Source(part.text).has, foods))]
            kept.ingredients += foods
        elif least is SHORT and has_begun and not quoted:  # something was cut, under a name that nobody knows
            cuts = [word for word in attempt.due if CUT.fullmatch(word)] * (not kept.ingredients)
            quoted = [part for part in sentences(excerpt.passage.text) if any(map(Source(part).has, cuts))]
        if not has_begun and kept.commands.startswith("Serve"):  # the finished dish, shown first
            kept.commands, quoted = "", []
        # A time before any work is the whole dish's: "done in 30 minutes".
        if has_begun := has_begun or bool(kept.commands):
            quoted += _round_settings(excerpt.texts(least.timed), " ".join([told, *quoted]))
        text = " ".join([with_options(kept.commands, excerpt.passage.text), *map(_quotation, quoted)]).strip()
        found.append(Written(excerpt.places, excerpt.pieces, replace(kept, commands=text), excerpt.picture))
    return found


def _round_settings(texts: Sequence[str], commands: str) -> list[str]:
    """The words round each time, temperature or appliance that no command has."""
    found = []
    for text in texts:
        if dropped := dropped_settings(commands, text):
            first, last = (len(text[: match.start()].split()) for match in (dropped[0], dropped[-1]))
            found.append(" ".join(text.split()[max(0, first - 18) : last + 8]))
    return found


def _quotation(said: str) -> str:
    """In quotation marks, because cut to a command a warning or a joke could change its meaning."""
    text = " ".join(_FILLERS.sub("", said.partition("(picture:")[0]).split()).strip(" ,.")
    return f"“{text[:1].upper()}{text[1:]}.”"
