"""Adds, removes, moves, splits and merges steps. Corrections, evidence and `after` follow their steps."""

from collections import Counter
from collections.abc import Sequence

from forestep.document import Action, Document, Evidence, Seconds, Step
from forestep.errors import InputError
from forestep.provenance import clear, copy_field, is_given, is_inferred
from forestep.server.editing.corrections import Correction, Sentence, give, give_times, given_box_time, rewrite, step_of
from forestep.stages.timing import is_to_be_timed
from forestep.text.spans import entity_spans, verb_spans
from forestep.text.waiting import has_usable_after, waits_of
from forestep.text.words import content_stems, split_words, stem


class NewStep(Correction):
    text: Sentence
    number: int | None = None
    """Its place, counted from 1. Without it, the step goes last."""
    start: Seconds | None = None
    end: Seconds | None = None
    """Without times, it is looked for in the video."""


class Move(Correction):
    to: int
    """The number that the step will have."""


class Split(Correction):
    first: Sentence
    second: Sentence
    time: Seconds | None = None
    """When the second starts. Without it, that is when it was said, or else in proportion to the words."""


def add_step(document: Document, new: NewStep) -> None:
    steps, step = list(document.steps), Step(text=new.text)
    if (new.start, new.end) != (None, None):
        give_times(document, step, new.start, new.end)
    steps.insert(len(steps) if new.number is None else _place(new.number, len(steps) + 1), step)
    _rearrange(document, steps)


def remove_step(document: Document, number: int) -> None:
    """Whatever waited for it now waits for what it waited for."""
    gone = step_of(document, number)
    awaited = [document.steps[at] for at in waits_of(gone, number - 1)]
    _rearrange(document, [step for step in document.steps if step is not gone], {number - 1: awaited})


def move_step(document: Document, number: int, move: Move) -> None:
    moved = step_of(document, number)
    steps = [step for step in document.steps if step is not moved]
    steps.insert(_place(move.to, len(document.steps)), moved)
    _rearrange(document, steps)


def merge_steps(document: Document, number: int) -> None:
    first, second = pair = step_of(document, number), step_of(document, number + 1)
    is_parse_given = any(is_given(step, "actions") for step in pair)
    if is_parse_given and any(step.text and step.actions is None for step in pair):
        raise InputError("one of the two steps has not been read yet; try again when the job is done")
    merged = Step.model_validate((second.model_extra or {}) | (first.model_extra or {}))

    def join(field: str, value: object) -> None:
        if any(getattr(step, field) is not None for step in pair):
            rewrite(merged, field, value, not any(is_given(step, field) for step in pair))

    texts = [step.text.strip() for step in pair if step.text and step.text.strip()]
    join("text", " ".join([text + "." * text[-1].isalnum() for text in texts[:-1]] + texts[-1:]))
    join("said", " ".join(dict.fromkeys(step.said for step in pair if step.said)))
    join("guessed", any(step.guessed for step in pair))
    join("images", list(dict.fromkeys(image for step in pair for image in step.images or [])))
    evidence = {own.model_dump_json(): own for step in pair for own in step.evidence or []}
    join("evidence", sorted(evidence.values(), key=lambda own: own.start or 0))
    if any(map(_keeps_its_times, pair)):
        times = [time for step in pair for time in (step.start, step.end) if time is not None]
        give(merged, "start", min(times, default=None))
        give(merged, "end", max(times, default=None))
        join("shown", bool(times))
    if any(map(_has_given_waits, pair)):
        merged.after = sorted({*waits_of(first, number - 1), *waits_of(second, number)} - {number - 1})
    _adopt(merged, [action for step in pair for action in step.actions or []], is_parse_given)
    steps = [*document.steps[: number - 1], merged, *document.steps[number + 1 :]]
    _rearrange(document, steps, {number - 1: [merged], number: [merged]})


def split_step(document: Document, number: int, split: Split) -> None:
    whole = step_of(document, number)
    first, second = halves = Step(text=split.first, **whole.model_extra or {}), Step(text=split.second)
    actions, cut = whole.actions or [], _first_of_second(whole.actions or [], split)
    is_parse_given = is_given(whole, "actions")  # asked before any span moves
    for half, own, evidence in zip(halves, (actions[:cut], actions[cut:]), _shares(whole, split), strict=True):
        _adopt(half, own, is_parse_given)
        if evidence:
            rewrite(half, "evidence", evidence, is_inferred(whole, "evidence"))
        for field in ("said", "images", "shown"):
            copy_field(whole, half, field)
    if split.time is not None or _keeps_its_times(whole):
        _share_time(document, whole, first, second, split.time)
    if _has_given_waits(whole):
        first.after = whole.after
    steps = [*document.steps[: number - 1], first, second, *document.steps[number:]]
    _rearrange(document, steps, {number - 1: [second]})


def _keeps_its_times(step: Step) -> bool:
    """Or else the steps that are made from it are looked for in the video again."""
    return not is_to_be_timed(step) or any(given_box_time(entity) is not None for entity in step.entities)


def _first_of_second(actions: Sequence[Action], split: Split) -> int:
    """The cut through the actions that leaves the most verbs in a half that has them."""
    verbs = [stem(action.verb.partition(" ")[0]) for action in actions]
    before, after = (Counter(stem(word.text) for word in split_words(text)) for text in (split.first, split.second))
    found = [
        (Counter(verbs[:k]) & before).total() + (Counter(verbs[k:]) & after).total() for k in range(len(verbs) + 1)
    ]
    return found.index(max(found))


def _shares(whole: Step, split: Split) -> tuple[list[Evidence], list[Evidence]]:
    """A half has the evidence with any word that only it has. What tells neither from the other is of both."""
    words = [set(content_stems(text)) for text in (split.first, split.second)]
    shares: tuple[list[Evidence], list[Evidence]] = ([], [])
    for evidence in whole.evidence or []:
        telling = set(content_stems(evidence.text)) & (words[0] ^ words[1])
        for share, own in zip(shares, words, strict=True):
            if not telling or telling & own:
                share.append(evidence)
    return shares


def _share_time(document: Document, whole: Step, first: Step, second: Step, time: float | None) -> None:
    """The halves overlap where that keeps a person's box inside its step."""
    known = [edge for edge in (whole.start, whole.end) if edge is not None]
    if time is not None and not (known and known[0] <= time <= known[-1]):
        stretch = f"is from {known[0]:g} to {known[-1]:g} s" if known else "has no times"
        raise InputError(f"{time:g} s is outside the step, which {stretch}")
    if not known:
        return
    start, end = known[0], known[-1]
    if time is None:
        said = [own.start for own in second.evidence or [] if own.start and own not in (first.evidence or [])]
        share = len(first.text or "") / len(f"{first.text}{second.text}")
        time = next((moment for moment in said if start < moment < end), start + round(share * (end - start), 2))
    early, late = ([at for at in map(given_box_time, half.entities) if at is not None] for half in (first, second))
    give_times(document, first, start, min(end, max([time, *early])))
    give_times(document, second, max(start, min([time, *late, end])), end)


def _adopt(step: Step, actions: list[Action], is_parse_given: bool) -> None:
    """A model's actions are there for the next parse to take their ids and corrections from."""
    if not actions:
        return
    step.actions = actions
    for action in actions:
        action.span = None
    for action, verb in zip(actions, verb_spans(step), strict=True):
        action.span = verb
        for entity, span in zip(action.entities or [], entity_spans(step.text or "", action, verb), strict=True):
            entity.span = span
    rewrite(step, "actions", actions, not is_parse_given)


def _rearrange(document: Document, steps: list[Step], heirs: dict[int, list[Step]] | None = None) -> None:
    """`after` still counts the old steps. `heirs` are those that stand in for the old positions that are gone.

    A model's `after` is left to the document, which forgets it once the steps before it have changed.
    """
    successors = {at: [step] for at, step in enumerate(document.steps)} | (heirs or {})
    places, made = {id(step): at for at, step in enumerate(steps)}, set[int]()
    old_places = {id(step): at for at, step in enumerate(document.steps)}
    for at, step in enumerate(steps):
        if _has_given_waits(step) and has_usable_after(step, old_places.get(id(step), at)):
            awaited = [heir for old in step.after or [] for heir in successors.get(old, [])]
            if late := [heir for heir in awaited if places[id(heir)] > at]:
                raise InputError(f"the document says that {step.text!r} waits for {late[0].text!r}, so it must follow")
            step.after = sorted({places[id(heir)] for heir in awaited} - {at})
        for action in step.actions or []:
            for entity in action.entities or []:
                if is_given(entity, "reference") and not made.issuperset(entity.origins):
                    raise InputError(
                        f"you said where {entity.text or 'it'!r} in {step.text!r} comes from, "
                        "and that step would not come before it; change that first"
                    )
            made.add(action.id)
    if steps and is_inferred(steps[-1], "forecast"):  # the document's own takes its place
        clear(steps[-1], "forecast")
    document.steps = steps


def _has_given_waits(step: Step) -> bool:
    return step.after is not None and is_given(step, "after")


def _place(number: int, count: int) -> int:
    if not 1 <= number <= count:
        raise InputError(f"a step cannot be number {number}; choose from 1 to {count}")
    return number - 1
