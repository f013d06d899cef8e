"""Numbers as they are spoken in a kitchen: "three fifty", "one and a half", "a third of a cup"."""

import re

from forestep.text.measures import number

_DIGIT = "one|two|three|four|five|six|seven|eight|nine"
_TEEN = "ten|eleven|twelve|thirteen|fourteen|fifteen|sixteen|seventeen|eighteen|nineteen"
_TENS = rf"(?:twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety)(?:[- ](?:{_DIGIT}))?"
_SPOKEN = re.compile(
    rf"\b(?:(?P<hundreds>{_DIGIT}|a) hundred(?:(?: and)? (?P<rest>{_TENS}|{_TEEN}|{_DIGIT}))?"
    rf"|(?P<short>one|two|three|four|five)[- ](?P<tens>{_TENS})"
    rf"|(?P<above>one|two|three)[- ](?P<below>half|thirds?|quarters?|fourths?|eighths?)"
    rf"|(?P<plain>{_TENS}|{_TEEN}|{_DIGIT}))\b",
    re.IGNORECASE,
)
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "eighth": 8}
_WORTH: dict[str, float] = {word: 1 / parts for word, parts in _PARTS.items()} | {"dozen": 12, "couple": 2, "twice": 2}
_ONE = {"a", "an", "one", "another", "single", "once"}
_FRACTIONS = {"¼": " 1/4", "½": " 1/2", "¾": " 3/4", "⅓": " 1/3", "⅔": " 2/3", "⅛": " 1/8"}


def in_digits(text: str) -> str:
    """A lone "one" stays a word, since it is so often a pronoun."""
    text = _SPOKEN.sub(_digits, text.translate(str.maketrans(_FRACTIONS)))
    text = re.sub(r"\b(one|\d{1,3}) and (?:a )?half\b", lambda m: f"{number(m[1]):g} 1/2", text, flags=re.IGNORECASE)
    return " ".join(text.split())


def _digits(match: re.Match[str]) -> str:
    if match["above"]:
        return f"{number(match['above']):g}/{_PARTS[match['below'].lower().rstrip('s')]}"
    if match["plain"]:
        return match[0] if match[0].lower() == "one" else f"{number(match[0]):g}"
    return f"{100 * number(match['hundreds'] or match['short']) + number(match['rest'] or match['tens'] or ''):g}"


def numerals(text: str) -> list[float]:
    """The values of what is written in digits. "1 1/2" gives both its parts."""
    return [round(number(found), 2) for found in re.findall(r"\d{1,2}/[1-9]\d?(?!\d)|\d{1,6}(?:\.\d{1,3})?", text)]


def numbers_meant(text: str) -> set[float]:
    """Also those that words such as "an" and "half" stand for."""
    words = re.findall(r"[a-z]+", re.sub(r"\bhalf an?\b", "half", text.lower()))
    meant = {round(_WORTH[word], 2) for word in words if word in _WORTH}
    return meant | set(numerals(in_digits(text))) | ({1.0} if _ONE.intersection(words) else set())
