"""The words by which a recipe names its parts, and those that a page or a channel puts around it."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

Section = Literal["ingredients", "steps", "tools", "notes"]

_PARTS = (
    r"sauce|dough|batter|filling|topping|dressing|marinade|glaze|frosting|icing|crust|base|garnish(?:e)?|sponge"
    r"|streusel|coating|assembly|decoration|optional|extra|dry|wet"
)
_NOTES = (
    r"notes?|tips?|tricks|hints?|variations?|substitut\w+|storage|storing|reheating|freezing|leftovers|make ahead"
    r"|suggestions?|pairings?|faqs?|troubleshooting"
)
_SECTIONS: dict[Section, str] = {
    "ingredients": rf"(?:(?:the|main|other|key|additional|list of|recipe|{_PARTS}) )?ingred\w+(?: list| needed| used)?"
    r"|(?:heres )?(?:what |all |things )?(?:you|we)(?:ll| will)? need|materials|supplies|parts|shopping list",
    "steps": r"(?:(?:the|cooking|baking|recipe|preparation|step by step) )?"
    r"(?:steps|method|directions?|instructions?|preparation|procedure|process)|step by step|what (?:to|you) do"
    r"|(?:heres )?how(?: to| i| its)?(?: (?:make|made|cook|prepare|do)(?: \w+){0,6})?|to make|lets cook",
    "tools": r"(?:(?:special|kitchen|recommended|my) )?(?:tools|equipment|utensils|gear|cookware)(?: \w+){0,3}",
    "notes": rf"(?:(?:recipe|cooks|chefs|bakers|authors|editors|my|top|pro|expert|serving|wine|cooking|storage) )?"
    rf"(?:{_NOTES})(?: (?:and )?(?:{_NOTES}))?|nutrition(?:al)?(?: \w+){{0,3}}|macros|sources?|credits?|references"
    r"|comments|reviews|(?:related|more|similar) (?:recipes|videos|posts)|you m\w+ also like"
    r"|about(?: (?:this|the) \w+)?|description|intro(?:duction)?|why (?:you|this|it)\w* .*"
    r"|how to (?:store|freeze|reheat).*|chapters|timestamps|frequently asked questions|what to serve.*|see also|ps",
}
_HEADINGS = {name: re.compile(rf"(?:{words})(?: for [\w ]{{1,30}})?") for name, words in _SECTIONS.items()}
_GROUP = re.compile(
    rf"[Ff]or (?:the )?[^\W\d]+(?: [^\W\d]+){{0,3}}|To (?:serve|finish|season|\w+ the \w+)|(?:The )?(?i:{_PARTS})s?"
)
CLUTTER = re.compile(
    r"\W*(?:advert(?:isement)?|ad|sponsored|continue reading below|(?:jump|skip) to \w+(?: \w+)?|copy|share"
    r"|(?:print|pin|save|rate|share|email)(?: this)? recipe|print|(?:(?:1/2|0\.5|\d)x ?){2,4}|cook(?:ing)? mode.{0,60}"
    r"|prevent your screen.{0,30}|(?:(?:us|us customary|metric|imperial)\W*){1,2}|add to (?:shopping )?list"
    r"|[\d.]{1,4}\W{1,3}(?:from |stars? \W?)?(?:\d[\d,]* )?(?:ratings?|votes?|reviews?)"
    r"|\[[^]]{1,50}\]: \S+|toc)\W*",
    re.IGNORECASE,
)
ADDRESS = re.compile(r"(?:https?://|www\.)\S+|\b[\w-]{1,30}\.(?:com|ly|to|co|ee|net|org)/\S*")
PROMOTION = re.compile(
    r"^\W{0,5}(?:[#@][^\W\d]|\d{1,2}:\d\d\b)|\b(?:subscribe|follow (?:me|us|for)|(?:use|promo|discount) code|affiliate"
    r"|sponsor\w*|link in (?:my )?bio|patreon|instagram|tiktok|facebook|merch|my (?:cook)?book|check out"
    r"|music (?:by|from)|thanks? (?:you )?for (?:watching|reading)|tag (?:me|us|a friend)|in the comments"
    r"|save this (?:recipe|post|for later)|full recipe)\b|\d% off"
    r"|^\W{0,5}(?:music|song|business|contact|e-?mail|website|camera)\w{0,10} ?:|©|^sent from my",
    re.IGNORECASE,
)


@lru_cache(256)
def section_of(heading: str) -> Section | None:
    if len(heading) > 80:
        return None
    plain = unicodedata.normalize("NFKC", heading).lower()  # social media's bold letters are other characters
    label = " ".join(re.sub(r"\(.*\)|[^\w ]|_", " ", re.sub("['’]", "", plain)).split())
    return next((name for name, words in _HEADINGS.items() if words.fullmatch(label)), None)


def names_a_group(text: str) -> bool:
    """As "For the sauce" and "Topping" do."""
    if len(text) > 50:
        return False
    label = " ".join(re.findall(r"[\w'’-]+", re.sub(r"\(.*\)", "", text)))
    return "," not in text and bool(_GROUP.fullmatch(label.capitalize() if label.isupper() else label))
