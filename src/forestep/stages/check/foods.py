"""The kinds of food that safety and diets turn on. A phrase is judged whole, since almond milk is not milk."""

import re
from dataclasses import dataclass
from functools import cached_property


def any_of(words: str) -> re.Pattern[str]:
    """Each may be plural, and `_` stands for a space or a hyphen."""
    return re.compile(rf"\b(?:{'|'.join(words.split()).replace('_', '[ ‐-]?')})(?:e?s)?\b", re.IGNORECASE)


@dataclass(frozen=True)
class Food:
    words: str
    unless: str

    @cached_property
    def _patterns(self) -> tuple[re.Pattern[str], re.Pattern[str]]:
        return any_of(self.words), any_of(self.unless)

    def is_in(self, phrase: str) -> bool:
        named, excepted = self._patterns
        return bool(named.search(phrase)) and not excepted.search(phrase)


_MEATS = """chicken turkey duck goose quail hen drumstick wing beef steak sirloin brisket chuck rib_eye oxtail veal lamb
mutton goat_meat pork tenderloin (?:back|spare|short|prime)_rib sausage bratwurst bacon venison rabbit bison liver meat
mince(?!_[a-z]) hamburger"""
_FISH = """fish salmon cod tilapia halibut haddock trout bass snapper tuna mackerel catfish swordfish monkfish mahi sole
flounder shrimp prawn scallop mussel clam lobster squid calamari octopus crawfish seafood"""
_PASTAS = "pasta spaghetti penne macaroni fettuccine linguine rigatoni fusilli orzo ziti farfalle rotini"
_IMITATION = "vegan vegetarian veggie plant_based meatless imitation substitute replacer [a-z]+_free mock"
_MADE_FROM = """broth stock bouillon sauce seasoning powder paste bun roll noodle wrapper fat grease dripping juice rub
soup gravy base flake cube(?=$) marinade spice dressing cracker tomato mushroom cauliflower"""
_READY = """cooked pre_cooked rotisserie leftover smoked cured canned can tin tinned jar deli roasted grilled fried
baked boiled poached steamed pulled corned jerky bits? pasteuri[sz]ed sushi_grade sashimi instant ready_to_eat"""
_NOT_RAW = f"{_IMITATION} {_MADE_FROM} {_READY}"
_BEANS = "(?:bean|chickpea|garbanzo)"


@dataclass(frozen=True)
class Raw:
    """A food that must be cooked."""

    food: Food
    is_flesh: bool = False
    least_seconds: float = 0  # less heat than this cannot be enough, however thin it is cut
    is_slow: bool = False  # its looks say nothing, so a stated time counts even beside "until done"
    dishes: str = "raw"  # in which it is meant to stay raw


DRIED_BEANS = Food(
    rf"(?:dried|dry|raw|soaked)_(?:\w+_){{0,3}}{_BEANS} {_BEANS}s?,?_(?:dried|dry|soaked)", "vanilla coffee cocoa flour"
)
_NOT_DRY = f"""{_READY} vinegar wine paper sauce water cereal krispie crispy puffed chip mashed cauliflower starch milk
flour bun roll bread cake syrup noodle day_old"""
DRY_PASTA, DRY_GRAIN = Food(_PASTAS, f"{_NOT_DRY} squash"), Food("rice quinoa lentil", _NOT_DRY)
_RAW_DISHES = "raw tartare carpaccio ceviche crudo sashimi sushi poke gravlax cured"
WHOLE_BIRD = Food(r"whole_(?:\w+_)?(?:chicken|turkey)", f"{_NOT_RAW} breast thigh leg wing piece cut jointed")
MUST_COOK_THROUGH = Food(
    "chicken turkey hen drumstick (?:ground|minced)_(?:beef|pork|lamb|veal|meat) mince(?!_[a-z])",
    f"{_NOT_RAW} shredded",
)
RAW = (
    Raw(WHOLE_BIRD, True, 1800, is_slow=True),
    Raw(Food("chicken turkey hen drumstick wing pork sausage", f"{_NOT_RAW} shredded"), True, 180),
    Raw(Food(_MEATS, f"{_NOT_RAW} shredded roast_beef crab coconut"), True, dishes=_RAW_DISHES),
    Raw(Food(_FISH, _NOT_RAW), True, dishes=_RAW_DISHES),
    Raw(
        Food("egg yolk", f"{_NOT_RAW} flax chia chocolate candy scrambled"),
        dishes="raw tartare mayo mayonnaise aioli mousse tiramisu eggnog royal_icing caesar sour fizz carbonara",
    ),
    Raw(DRIED_BEANS, least_seconds=1800, is_slow=True, dishes="raw falafel"),
    Raw(Food("flour wheat_gluten", f"almond coconut oat tortilla toasted heat_treated dusting {_READY}")),
    Raw(Food(f"{_PASTAS} rice quinoa lentil potato puff_pastry (?:pizza|biscuit)_dough", _NOT_DRY)),
)


def raw_kind(line: str, title: str) -> Raw | None:
    """None where the food needs no cooking, or the dish means it raw."""
    kind = next((kind for kind in RAW if kind.food.is_in(line)), None)
    return kind if kind and not any_of(kind.dishes).search(title) else None


_PLANTS = "almond soy oat coconut cashew rice hemp peanut nut sunflower"
MEAT = Food(
    f"{_MEATS} {_FISH} ham prosciutto pancetta pepperoni salami chorizo anchov(?:y|ie) crab oyster lard gelatine?",
    f"{_IMITATION} mushroom cauliflower tofu tempeh seitan jackfruit coconut seasoning bun",
)
DAIRY = Food(
    "milk butter buttermilk cream cheese yogh?urt parmesan mozzarella cheddar ricotta feta mascarpone ghee",
    f"{_IMITATION} {_PLANTS} non_dairy scoop cocoa apple tartar bean lettuce",
)
EGG = Food("egg yolk mayo mayonnaise", f"{_IMITATION} flax chia")
HONEY = Food("honey", _IMITATION)
GLUTEN = Food(
    f"{_PASTAS} flour(?:ed)? wheat bread bread_crumb panko couscous barley rye semolina pastry beer",
    f"{_IMITATION} {_PLANTS} corn chickpea tapioca potato cassava buckwheat sorghum quinoa lentil squash cauliflower",
)
NUT = Food("nut almond walnut pecan cashew hazelnut pistachio peanut macadamia", _IMITATION)
SUGAR = Food("sugar honey", f"{_IMITATION} snap")

# What a title may promise, and the foods that would break it.
DIETS = {
    any_of("vegan plant_based"): (MEAT, DAIRY, EGG, HONEY),
    any_of("vegetarian meatless meat_free"): (MEAT,),
    any_of("dairy_free non_dairy"): (DAIRY,),
    any_of("egg_free eggless no_egg"): (EGG,),
    any_of("gluten_free flourless"): (GLUTEN,),
    any_of("nut_free"): (NUT,),
    any_of("sugar_free"): (SUGAR,),
}

_VEGETABLES = """onion carrot celery pepper broccoli cauliflower zucchini squash potato tomato mushroom asparagus
eggplant cabbage corn pea bean spinach kale cucumber leek sprout beet radish parsnip"""
# What a step may say in place of a line's own name.
KINDS = {
    any_of(general): any_of(members)
    for general, members in {
        "vegetable veggie veg": _VEGETABLES,
        "greens salad": "lettuce romaine spinach kale arugula cabbage",
        "herb": "basil parsley cilantro thyme rosemary oregano sage dill mint chive tarragon",
        "spice seasoning": """powder seasoning salt pepper cumin paprika cayenne cinnamon nutmeg ginger clove allspice
            cardamom turmeric coriander oregano thyme flake seed anise masala""",
        "fruit": r"\w*berr(?:y|ie) apple banana mango peach pear pineapple kiwi orange grape melon cherr(?:y|ie) plum",
        "nut": "almond walnut pecan cashew hazelnut pistachio peanut",
        "pasta noodle": f"{_PASTAS} noodle ramen",
        "meat": f"{_MEATS} ham",
        "beef steak": "beef steak sirloin chuck brisket rib_eye tenderloin",
        "fish seafood": _FISH,
        "cheese": "parmesan mozzarella cheddar gruy[eè]re feta ricotta provolone brie",
        "bread toast": "bread baguette brioche ciabatta loaf bun sourdough",
        "dough": "pastry crust biscuit crescent",
    }.items()
}
