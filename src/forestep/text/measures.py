"""Durations, temperatures and quantities, as people write them."""

import re
import unicodedata
from typing import NamedTuple

from forestep.document import Entity, Quantity, Temperature

_NAMES = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
_SMALL = {name: value for value, name in enumerate([*_NAMES.split(), "eighteen", "nineteen"], 1)}
_TENS = {name: 10 * k for k, name in enumerate("twenty thirty forty fifty sixty seventy eighty ninety".split(), 2)}
_WORDS: dict[str, float] = {**_SMALL, **_TENS, "half": 0.5, "quarter": 0.25, "third": 1 / 3, "a": 1, "an": 1}
_FRACTION = r"(?:[¼½¾⅓⅔⅛⅜⅝⅞]|\d{1,2}[/⁄][1-9]\d?(?!\d))"
_SPELLED = rf"(?:(?:{'|'.join(_TENS)})(?:[- ](?:{'|'.join(list(_SMALL)[:9])}))?|{'|'.join(_SMALL)})\b"
_DIGITS = r"(?:\d{1,3}(?:,\d{3})+|\d{1,6}(?:[.,]\d{1,3})?|\.\d{1,3})"
_NUMBER = (
    rf"(?:(?:\d{{1,3}}(?: and |[ -])?)?{_FRACTION}|(?:{_DIGITS}|{_SPELLED})(?: and a half\b)?"
    r"|(?:a )?(?:half|quarter|third)\b)"
)
_EDGE = r"(?<![\w./])"
_RANGE = rf"{_EDGE}(?P<low>{_NUMBER})(?:(?: ?[-‐‑–—] ?| to | or |(?<=\d) and (?=\d))(?P<high>{_NUMBER}))?"

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800, "mo": 30 * 86_400}
_TIME_UNIT = (
    r"(?P<unit>seconds?|secs?|minutes?|mins?|hours?|hrs?|h|days?|weeks?|months?|(?<=\d )s|(?<=\d)m(?=\d|$))(?![a-z])"
)
_DURATION = re.compile(
    rf"(?:{_RANGE}(?: of)?(?: an?)?|\b(?P<vague>an?|another|a couple(?: of)?|a few|few|several))"
    rf"(?: more| additional| further| full| extra)?[ -]?{_TIME_UNIT}(?P<half> and a half)?(?P<or_two> or two)?",
    re.IGNORECASE,
)
_VAGUE = {"a couple": (2, 3), "a couple of": (2, 3), "a few": (2, 5), "few": (2, 5), "several": (3, 7)}
_OVERNIGHT = (8 * 3600.0, 12 * 3600.0)
_NOT_A_LENGTH = re.compile(r"\b(?:every|after|last|first|within|than)(?: about| the)? $", re.IGNORECASE)

_DEGREES = re.compile(
    r"(?<![\w./])(?P<value>(?:(?<![\d ])[-−]|(?<=[a-z] )[-−])?\d{1,3}(?:\.\d)?)(?: ?(?:[-–]|to) ?\d{2,3})? ?"
    r"(?:(?P<sign>[°º˚]|degrees?\b|deg\b\.?) ?)?(?P<scale>fahrenheit|celsius|centigrade|[fc℉℃])?(?![\w°º˚])",
    re.IGNORECASE,
)
_AT = re.compile(r"\b(?:at|to) $", re.IGNORECASE)
_BARE_END = re.compile(r" ?(?:$|[.,;](?!\d)|(?:for|until|and)\b)")  # "at 350 for an hour", but not "at 300 rpm"
_LEVEL = r"(?:very )?(?:medium|moderate|med|low|high|gentle)"
_SETTING = re.compile(
    rf"\b{_LEVEL}(?:(?:[- ]| to ){_LEVEL})? (?:heat|flame)\b|\b(?:(?<=heat to )|(?<=\bon )){_LEVEL}(?:[- ]{_LEVEL})?\b"
    r"|\broom temperature\b|\bgas(?: mark)? \d\b",
    re.IGNORECASE,
)

_UNITS = {
    "cup": "cups?|c", "tablespoon": "tablespoons?|tbsps?|tbs|tbl", "teaspoon": "teaspoons?|tsps?",
    "g": "grams?|gr?|gms?", "kg": "kilo(?:gram)?s?|kgs?", "mg": "milligrams?|mg", "µg": "[µμu]g",
    "ml": "millilit(?:re|er)s?|mls?", "l": "lit(?:re|er)s?|l", "µl": "microlit(?:re|er)s?|[µμu]l",
    "fl oz": r"fl\.? ?oz|fluid ounces?", "oz": "ounces?|oz", "lb": "pounds?|lbs?",
    **{name: f"{name}(?:e?s)?" for name in (
        "pint quart gallon pinch dash splash drop handful clove slice piece stick sprig bunch can tin jar packet "
        "package spoon spoonful scoop sheet coat knob"
    ).split()},
}  # fmt: skip
_UNIT = "|".join(f"(?P<u{index}>{pattern})" for index, pattern in enumerate(_UNITS.values()))
_AMOUNT = re.compile(
    rf"(?:(?:the|about|remaining|another|other) )*(?P<all>(?:{_RANGE}(?: an?\b)?|(?P<one>an?\b))"
    rf"(?P<dozen> dozen\b)?(?:(?: (?:heaped|heaping|level|large|small|more))? ?(?:{_UNIT})(?![\w-]))?)",
    re.IGNORECASE,
)
_ANY_AMOUNT = re.compile(
    rf"(?<![a-z]-)(?P<figures>\b(?P<parts>one|two|three)[- ](?P<part>half|third|quarter)s?\b|{_RANGE}|\ban?\b)"
    rf"(?:(?: of)? an?\b)?(?:(?P<gap>(?: (?:heaped|heaping|level|rounded|scant|more))?[ -]?)(?P<unit>{_UNIT})(?![\w-])"
    r"(?:\.(?= (?-i:[a-z(])))?(?P<half> and a half\b)?)?",
    re.IGNORECASE,
)
_SETTINGS = re.compile(r"\b(?:heat|flame|temperature|speed|batches|half|taste|time|together|over)$", re.IGNORECASE)
_MANNER = re.compile(rf"{_LEVEL}(?:[- ]{_LEVEL})?|a half|side|a time", re.IGNORECASE)
_SIZE = re.compile(r"""[-x×%°"”]|\d|\.\d| ?(?:mm|cm|inch|x\b|percent|degrees?|m?M\b)""")


def number(text: str) -> float:
    """The value of anything that `_NUMBER` matches."""
    text = re.sub(r"\ba (?=half|quarter|third)", "", text.lower())
    text = re.sub(r",(?=\d{3})", "", text).replace(",", ".").replace("⁄", "/")
    total = 0.0
    for part in re.findall(r"\d+/\d+|[\d.]+|[a-z]+|[^\s-]", text):
        if "/" in part:
            above, below = part.split("/")
            total += int(above) / int(below)
        elif part.isascii():
            total += _WORDS.get(part, 0) if part.isalpha() else float(part)
        else:
            total += float(part) if part[0].isdecimal() or len(part) > 1 else unicodedata.numeric(part, 0)
    return total


def find_duration(text: str) -> tuple[float, float] | None:
    """The first length of time in a clause, in seconds: "1 hour 15 minutes", "10-12 min", "45 minutes to an hour"."""
    found: tuple[float, float] | None = None
    end, larger = 0, 0
    text = re.sub(r"(?<=\dh)([0-5]\d)(?:m(?:in)?)?\b", r" \1 min", text)  # "1h30"
    for match in _DURATION.finditer(text):
        if _NOT_A_LENGTH.search(text, max(0, match.start() - 20), match.start()) or (
            match[0].lower() == "a second" and match.end() < len(text)
        ):
            continue
        unit = _SECONDS.get(match["unit"][:2].lower()) or _SECONDS[match["unit"][0].lower()]
        low, high = _VAGUE.get((match["vague"] or "").lower(), (1.0, 2.0 if match["or_two"] else 1.0))
        if match["low"]:
            low, high = number(match["low"]), number(match["high"] or match["low"])
        low, high = (unit * (value + 0.5 * bool(match["half"])) for value in sorted((low, high)))
        joint = text[end : match.start()].strip(" ,").lower()
        if found is None:
            found = (low, high)
        elif joint in ("", "and") and unit < larger:
            found = (found[0] + low * (found[0] == found[1]), found[1] + high)
        elif joint in ("to", "-", "–", "or", "or up to", "and up to"):
            found = (min(found[0], low), max(found[1], high))
        else:
            break
        end, larger = match.end(), unit
    if re.search(r"\bovernight\b", text, re.IGNORECASE):
        return (min(found[0], _OVERNIGHT[0]), max(found[1], _OVERNIGHT[1])) if found else _OVERNIGHT
    return found


def find_temperature(text: str) -> Temperature | None:
    for match in _DEGREES.finditer(text):
        value = float(match["value"].replace("−", "-"))
        scale = unicodedata.normalize("NFKC", match["scale"] or "").lstrip("°")[:1].lower()
        after_at = _AT.search(text, max(0, match.start() - 3), match.start())
        is_angle = text.startswith(("angle", " angle"), match.end()) or not after_at
        is_oven = after_at and 275 <= value <= 550 and _BARE_END.match(text, match.start() + len(match[0].rstrip()))
        if (scale and (match["sign"] or after_at or value > 20)) or (match["sign"] and not is_angle) or is_oven:
            written = match[0].strip()
            if scale == "c":
                return Temperature(text=written, celsius=value)
            if scale == "f" or value >= 275:  # no kitchen oven is set that high in Celsius
                return Temperature(text=written, celsius=round((value - 32) * 5 / 9))
            return Temperature(text=written)
    setting = _SETTING.search(text)
    return Temperature(text=setting[0]) if setting else None


def find_quantity(phrase: str) -> Quantity | None:
    """The amount that a phrase opens with. A size, as in "3 mm screws", is not one."""
    match = _AMOUNT.match(phrase)
    if match is None:
        return None
    unit = next((name for index, name in enumerate(_UNITS) if match[f"u{index}"]), None)
    if unit is None and not match["dozen"] and (match["one"] or _SIZE.match(phrase, match.end())):
        return None
    quantity = Quantity(text=match["all"], amount=round(number(match["low"] or "a"), 3))
    if match["dozen"]:
        quantity.amount = 12 * (quantity.amount or 1)
    if unit:
        quantity.unit = unit
    return quantity


class Amount(NamedTuple):
    """A number or a range in a text, with any unit. It may yet be a size, a time or a temperature."""

    start: int
    end: int
    low: float
    high: float
    unit: str | None
    spelling: str  # of the unit
    gap: str  # what stands between the number and the unit


def find_amounts(text: str) -> list[Amount]:
    amounts = []
    for match in _ANY_AMOUNT.finditer(_without_slashes(text)):
        low = number(match["parts"]) * number(match["part"]) if match["parts"] else number(match["low"] or "a")
        high, half = number(match["high"]) if match["high"] else low, 0.5 * bool(match["half"])
        unit = next((name for index, name in enumerate(_UNITS) if match[f"u{index}"]), None)
        if match["unit"] in ("c", "C") and low > 20:  # degrees, and not cups
            continue
        amounts.append(Amount(*match.span(), low + half, high + half, unit, match["unit"] or "", match["gap"] or ""))
    return amounts


def find_degrees(text: str) -> list[tuple[int, int, float, str]]:
    """Each temperature that names its scale: where it starts and ends, its lower value, and C or F."""
    matches = _DEGREES.finditer(_without_slashes(text))
    scales = [(match, unicodedata.normalize("NFKC", match["scale"] or "").lstrip("°")[:1]) for match in matches]
    found = [(m, float(m["value"].replace("−", "-")), scale.upper()) for m, scale in scales if scale]
    return [(*match.span(), value, scale) for match, value, scale in found if match["sign"] or value > 20]


def _without_slashes(text: str) -> str:
    """ "200g/7oz" is two amounts, and "1/2" is one."""
    return re.sub(r"(?<=[A-Za-z.])/", " ", text)


def without_quantity(phrase: str) -> str:
    """ "2 cups of flour" gives "flour"."""
    rest = phrase.strip()
    for _ in range(2):  # "1 (14 oz) can tomatoes", "200 g / 7 oz sugar"
        match = _AMOUNT.match(rest)
        if match and find_quantity(rest):
            rest = re.sub(r"^[\s./]*(?:\([^)]*\)\s*)?(?:of )?", "", rest[match.end() :])
    return rest or phrase


def names_a_thing(entity: Entity) -> bool:
    """False for "ten minutes", "high heat" and "into strips", and for an implicit entity."""
    if not entity.text or _MANNER.fullmatch(entity.text):
        return False
    if entity.kind != "other":
        return True
    if find_duration(entity.text) or find_temperature(entity.text) or _SETTINGS.search(entity.text):
        return False
    return entity.role == "object" or entity.preposition not in ("into", "to", "for", "until", "at", "while")
