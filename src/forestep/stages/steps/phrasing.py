"""Turns the words that were kept into a command: "adding my garlic," becomes "Add the garlic."."""

import re
from collections.abc import Collection, Sequence

_FILLERS = {"um", "uh", "er", "erm", "hmm"}
_LOOSE_ENDS = {"and", "then", "so", "but", "or", "just", "now", "the", "a", "to"}
_GOES_FIRST = re.compile(r"(?:in|on) (?:go|goes) (.+)", re.IGNORECASE)
_GOES_LAST = re.compile(r"(.+?) (?:go|goes)(?: in| on)?(?: ((?:in|into|on|onto|over) .+))?", re.IGNORECASE)


def bare(word: str) -> str:
    return re.sub(r"^\W+|\W+$", "", word).lower()


def plain_form(word: str, verbs: Collection[str]) -> str:
    """ "slice" for "slicing". Any other word, such as "bring" or "pudding", is returned as it is."""
    root = word.lower().removesuffix("ing")
    if root == word.lower() or word.lower() in verbs or not re.search("[aeiouy]", root):
        return word
    doubled = len(root) > 3 and root[-1] == root[-2] and root[-1] not in "lsfz"
    # A short root that had no "e" would have doubled its last letter: "taping" is not "tapping".
    lost_e = re.fullmatch(r"[^aeiou]*[aeiou][^aeiouwxy]|.*(?:[cuvz]|[^aeiourl]l|[^s]s)", root)
    forms = [root[:-1], root] if doubled else [root + "e", root] if lost_e else [root, root + "e"]
    return next((form for form in forms if form in verbs), forms[0])


def command(runs: Sequence[Sequence[str]], verbs: Collection[str]) -> str:
    """`runs` are the unbroken stretches of an instruction's words."""
    words: list[str] = []
    is_progressive = False
    for run in runs:
        for at, word in enumerate(run):
            plain = plain_form(word, verbs) if word.isalpha() else word
            follows_and = is_progressive and words[-1] == "and"
            if plain != word and (not words or ((at == 0 or follows_and) and plain in verbs)):
                word, is_progressive = plain, True
            if bare(word) not in _FILLERS and (not words or word.lower() != words[-1].lower()):
                words.append("the" if word.lower() in ("my", "our") else word)
    while words and bare(words[-1]) in _LOOSE_ENDS:
        words.pop()
    while words and bare(words[0]) in _LOOSE_ENDS - {"the", "a", "to"}:
        words.pop(0)
    text = " ".join(words).strip(" ,.;:!?…-")
    text = _as_order(text.lower() if text.isupper() else text, verbs)
    return text and text[0].upper() + text[1:] + "."


def _as_order(text: str, verbs: Collection[str]) -> str:
    """ "In goes the butter" and "the eggs go into the pan" have no verb to keep."""
    if match := _GOES_FIRST.fullmatch(text):
        return f"Add {match[1]}"
    match = _GOES_LAST.fullmatch(text)
    if not match or bare(text.split()[0]) in verbs:
        return text
    thing = {"they": "them"}.get(match[1].lower(), match[1][0].lower() + match[1][1:])
    return f"Put {thing} {match[2]}" if match[2] else f"Add {thing}"
