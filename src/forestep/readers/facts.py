"""How much a recipe makes and how long it takes, from lines such as "Serves 4 | Prep: 10 min"."""

import re
from itertools import pairwise
from typing import Any

from forestep.text.measures import find_duration, find_quantity

_WORK = r"cook|bak|rest|chill|ris|proof|prov|marinat|cool|wait|soak|additional|inactive|passive"
_LABEL = re.compile(
    r"\b(?:(?P<other>serving size|(?:calories|cuisine|course|category|author|difficulty|keywords?|tags|rating)(?= ?:))"
    r"|(?P<servings>(?:number of )?servings?(?= ?:| \d)|serves|yields?|makes|feeds|portions(?= ?:| \d))"
    r"|(?P<total>total(?: time)?|ready in|takes|time(?: required| needed)?(?= ?:)|duration)"
    r"|(?P<prep>(?:prep|preparation|active|hands[- ]on)(?:[ _]time)?)"
    rf"|(?P<work>(?:{_WORK})(?:e|ing)?[ _]time)|(?P<verb>(?:{_WORK})(?:e|ing)?))(?![a-z])",
    re.IGNORECASE,
)
_TIME = re.compile(
    r"(?:(?:about|approx|around|under|over(?:night)?|less than|up to|to|and|an?|half|h(?:ours?|rs?)?|days?"
    r"|m(?:in(?:ute)?s?)?)(?![a-z])|[\d\s.,/¼½¾~+–-]|\(.*\)|plus .*)++",
    re.IGNORECASE,
)
_PEOPLE = r"servings?|serves|people|persons?|portions?"
_COUNTED = re.compile(rf"(?:for )?(?:\b\d+(?: ?(?:[-–]|to) ?\d+)?|two|four|six|eight) (?:{_PEOPLE})\b", re.IGNORECASE)
_ISO = re.compile(r"P(?:0Y)?(?:0M(?=.))?T?(?:(\d+)D)?T?(?:([\d.]+)H)?(?:([\d.]+)M)?(?:([\d.]+)S)?")
_EDGES = " :|·•,;/-–—=.*"

Facts = dict[str, str]


def facts_in(line: str, *, follows_fact: bool = False) -> Facts:
    """None at all, unless the line has nothing else. "Cook 20 minutes" is a step, except among other facts."""
    if len(line) > 200:
        return {}
    line = re.sub(r"[^\w\s!-~¼½¾–]", " ", line).strip(_EDGES + "(")
    if _COUNTED.fullmatch(line.rstrip(")")):
        return {"servings": line.rstrip(")")}
    labels = [label for label in _LABEL.finditer(line) if not re.search(r"\bplus [^|,]*$", line[: label.start()])]
    if not labels or labels[0].start() or (labels[0]["verb"] and not follows_fact):
        return {}
    found = {}
    for label, following in pairwise([*labels, None]):
        assert label
        kind, value = str(label.lastgroup), line[label.end() : following.start() if following else None].strip(_EDGES)
        if kind == "servings":
            if not (value and len(value) <= 50 and servings_of(value)):
                return {}
            value = f"{label[0]} {value}" if label[0].lower() in ("serves", "makes") else value
        elif kind != "other" and not (_TIME.fullmatch(value) and re.search(r"\d|hour|night", value)):
            return {}
        found[label[0].lower() if kind in ("work", "verb") else kind] = value
    return found


def servings_in(heading: str) -> Facts:
    """As in "Ingredients (serves 4)" and "Pancakes for 2 people"."""
    found = re.search(r"\b(?:serves|makes|yields?):? \d[^()]{0,30}", heading, re.IGNORECASE) or _COUNTED.search(heading)
    return {"servings": found[0]} if found else {}


def fact_fields(facts: Facts) -> dict[str, Any]:
    """The fields of a document. Without a total, the time to prepare and the other times are added up."""
    times = {kind: seconds_of(text) for kind, text in facts.items() if kind not in ("servings", "other")}
    known = {kind: seconds for kind, seconds in times.items() if seconds}
    total = known.get("total") or ("prep" in known and len(known) > 1 and sum(known.values()))
    fields = {"servings": servings_of(facts.get("servings", "")), "total_time": total}
    return {name: value for name, value in fields.items() if value}


def servings_of(text: str) -> dict[str, Any] | None:
    """The amount is the lower end of a range. Servings have no unit."""
    text = " ".join(text[:200].replace("(s)", "s").split()).strip(_EDGES)
    opening = r"(?:(?:serves|servings?|makes|yields?|feeds|for|about|around|approx\w*|up to|roughly)\b\W*|~ ?)*"
    quantity = find_quantity(re.sub(f"^{opening}", "", text, flags=re.IGNORECASE))
    if not (quantity and quantity.amount):
        return None
    return {"text": text, "amount": quantity.amount} | ({"unit": quantity.unit} if quantity.unit else {})


def seconds_of(text: str) -> float | None:
    """From words, from ISO 8601 as sites really write it, or from a bare count of minutes. The longer of a range."""
    text = text.strip()[:100]
    try:
        if iso := _ISO.fullmatch(text.upper()):
            return sum(float(part or 0) * unit for part, unit in zip(iso.groups(), (86_400, 3600, 60, 1), strict=True))
    except ValueError:
        return None
    if text.isdecimal():
        return 60.0 * int(text)
    found = find_duration(re.sub(r"(?<=\d) ?m\b", " min", text.removeprefix("PT")))
    return found[1] if found and not text.startswith("PT-") else None
