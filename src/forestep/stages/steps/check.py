"""Traces a draft to its evidence: each food, each number, and whether a thing is to be done or avoided."""

import re
from dataclasses import dataclass, field

from forestep.stages.steps.draft import Draft, Passage
from forestep.stages.steps.source import RETRACTED, Source, words
from forestep.text.numbers import numerals
from forestep.text.words import DETERMINERS, PREPOSITIONS, PRONOUNS, sentences

_FUNCTION = PREPOSITIONS | DETERMINERS | PRONOUNS | {"and", "or"}
# Words that a command may need, however the thing was said.
_GENERIC = _FUNCTION | set(
    "add put cook heat serve remove top season cover let turn cut chop return pour leave mix stir take use place set "
    "do not is are minute minutes degrees tbsp tsp lb oz g kg ml per more pieces together if you like well".split()
)
_FORBIDS = re.compile(r"\b(?:not|never|avoid|don't)\b", re.IGNORECASE)
_NEGATIVE = re.compile(
    r"\b(?:no|not|nothing|never|dont|\w+n't|avoid\w*|resist|refrain|without|stop|careful|beware|worst|last thing"
    r"|mistake|instead|rather than|watch out|keep \w+(?: \w+)? (?:away|from))\b"
)
# These leave the cook free, or tell of a lack. They forbid nothing.
_NO_BAN = re.compile(
    r"(?:n't|\bnot|\bdont) (?:really |even )?(?:have|need|worry|know|mind|matter|require|necessary|forget|be afraid)\b"
    r"|\bno (?:need|worries|problem)\b|\bif (?:you|we|i) (?:do not|don't|dont)\b"
)
_SETTING = re.compile(
    r"(\d[\d./]{0,8}|\bone)(?: (?:more|full|good))?[ -]?(?:min|hour|hr|second|degree|°|f\b|fahrenheit|celsius|internal)"
)
# Each of these changes what a time means.
_APPLIANCE = re.compile(
    r"\b(smoker|air ?fryer|instant ?pot|(?:pressure|slow|rice) cooker|crock ?pot|microwave|steamer)"
)
_LOOP = re.compile(r"( \w[\w ]{2,40}?)\1\1")
_DANGLING = re.compile(r",? (?:and|or|the|a)\.$")
_STUTTER = re.compile(r"\b(\w[\w/ ]{2,40})(?:,| and) \1(?=,| and |\.)", re.IGNORECASE)


@dataclass
class Verdict:
    kept: Draft
    untraced: list[str] = field(default_factory=list)  # foods and numbers, as the draft has them
    reworded: list[str] = field(default_factory=list)  # other words that were not said: allowed, but not liked
    is_command_lost: bool = False


def check(draft: Draft, passage: Passage, given: str = "") -> Verdict:
    """`given` has the maker's own words, such as the title, by which a food may be named."""
    retraction = RETRACTED.search(passage.after.lower())
    said = passage.text.partition("(picture:")[0] + (f" {retraction[0]}" if retraction else "")
    own, near = Source(_lead(passage.before) + said), Source(f"{passage.before} {passage.text}")
    named = Source(f"{passage.before} {passage.text} {' '.join(words(given))}")
    verdict, commands = Verdict(Draft()), []
    for command in dict.fromkeys(sentences(_STUTTER.sub(r"\1", draft.commands))):
        if _LOOP.search(command := _DANGLING.sub(".", command)):
            continue
        forbids, untraced = _FORBIDS.search(command), named.untraced(command) + own.misplaced(command)
        untraced += _unsaid_settings(command, own)
        is_warning = forbids and forbids.start() < len("Be careful not ")
        if forbids and not _NEGATIVE.search(own.text):
            untraced.append(forbids[0])
        elif is_warning and not _NEGATIVE.search(_NO_BAN.sub(" ", own.text)):
            continue  # and it is not written again, since without its "not" it would be an order
        if not is_warning and own.advises_against(command):
            verdict.is_command_lost |= not RETRACTED.search(own.text)
        elif untraced or (own.is_another_way(command) and not re.search(r"^Or |\bif\b", command)):
            verdict.untraced += untraced
            verdict.is_command_lost = True
        else:
            implied = {"bake"} if re.search(r"oven|\b[1-4]\d\d\b", near.text) else set()
            particular = [word for word in words(command) if word not in _GENERIC | implied]
            verdict.reworded += (unsaid := [word for word in particular if not near.may_mean(word)])
            is_anchored = any(map(own.may_mean, set(words(command)) - _FUNCTION))
            is_made_up = len(unsaid) > 1 and 2 * len(unsaid) > len(particular)
            commands += [command] * bool(numerals(command) or (is_anchored and not is_made_up))
    verdict.kept.commands = " ".join(commands)
    for line in dict.fromkeys(draft.ingredients):
        verdict.untraced += (untraced := named.untraced(line) + own.misplaced(line))
        name = words(line)[-2:]
        is_used = any(map(near.may_mean, name)) and not near.only_offers(name[-1])
        verdict.kept.ingredients += [line] * (is_used and not untraced)
    verdict.kept.dish = draft.dish if all(map(named.may_mean, set(words(draft.dish)) - _FUNCTION)) else ""
    verdict.kept.serves = "" if own.untraced(draft.serves) else draft.serves
    return verdict


def _unsaid_settings(command: str, own: Source) -> list[str]:
    """A time is never borrowed from the context, and the heat inside a roast is not that of its oven."""
    found = own.untraced(" ".join(re.findall(r"\d[\d./]* (?:second|minute|hour)", command)))
    inside = (
        re.findall(r"(\d+)(?: degrees)? internal", own.text) if not re.search(r"until|reach|internal", command) else []
    )
    return found + [figure for figure in inside if figure in command]


def _lead(before: str) -> str:
    """A cut may fall between "don't" and its verb."""
    last = " ".join(before.split()[-5:])
    return f"{last} " if re.search(r"(?:n['’]t|\b(?:not|never|ever|to|wanna|you'll)),?$", last, re.IGNORECASE) else ""


def dropped_settings(commands: str, text: str) -> list[re.Match[str]]:
    """The times, temperatures and appliances of `text`, in digits, that the commands lack."""
    commands, text = commands.lower(), text.lower()
    written = set(numerals(commands.replace("one ", "1 ")))
    found = [match for match in _SETTING.finditer(text) if not set(numerals(match[1]) or [1]) <= written]
    found += [match for match in _APPLIANCE.finditer(text) if match[1][:5] not in commands]
    return sorted(found, key=re.Match.start)
