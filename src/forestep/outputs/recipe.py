"""A schema.org Recipe, as Mealie, Tandoor and search engines read it."""

import io
import json
import os
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from forestep.document import Document, Step
from forestep.errors import InputError
from forestep.files import write_atomically
from forestep.readers.pictures import Pictures, Still
from forestep.text.measures import names_a_thing
from forestep.text.state import MIXTURES, Mention

_STILL_SIDE = 1024


def write_recipe(document: Document, path: str | os.PathLike[str]) -> None:
    """The steps' stills go in a folder beside it, named after it."""
    target = Path(path)

    def keep(number: int, jpeg: bytes) -> str:
        name = f"{target.stem}-stills/step-{number}.jpg"
        write_atomically(target.parent / name, jpeg)
        return quote(name)

    write_atomically(target, render_recipe(document, keep))


def render_recipe(document: Document, keep: Callable[[int, bytes], str]) -> str:
    """`keep` stores a step's still, and gives its address."""
    steps = [(number, step) for number, step in enumerate(document.steps, 1) if step.text]
    if document.shows_cooking is False:
        raise InputError("there is no recipe, because the video does not look like cooking")
    if all(step.guessed for _, step in steps):
        raise InputError(f"there is no recipe, because {'its steps are only guesses' if steps else 'it has no steps'}")
    instructions: list[dict[str, Any]] = []
    with Pictures(document) as pictures:
        for number, step in steps:
            instructions.append({"@type": "HowToStep", "text": f"{step.text} (guessed)" if step.guessed else step.text})
            if still := _clearest(step, pictures):
                image = pictures.read(still)
                image.thumbnail((_STILL_SIDE, _STILL_SIDE))
                image.save(encoded := io.BytesIO(), "JPEG", quality=85)
                instructions[-1]["image"] = keep(number, encoded.getvalue())
    recipe = {
        "@context": "https://schema.org",
        "@type": "Recipe",
        "name": document.title or str(document.id or "Recipe"),
        "image": next((step["image"] for step in instructions[::-1] if "image" in step), None),
        "recipeIngredient": document.ingredients or ingredients_of(document),
        "recipeInstructions": instructions,
    }
    text = json.dumps({key: value for key, value in recipe.items() if value is not None}, indent=1, ensure_ascii=False)
    return text.replace("<", "\\u003c") + "\n"  # it is made to be pasted into a page's <script>


def ingredients_of(document: Document) -> list[str]:
    """The materials that no earlier action made, each once, with any amount that was said."""
    lines: list[str] = []
    named: list[frozenset[str]] = []
    for entity in (entity for action in document.actions if not action.negated for entity in action.entities or []):
        mention = Mention.of(entity)
        if not (names_a_thing(entity) and mention.is_stuff) or mention.is_pronoun or mention.head in MIXTURES:
            continue
        is_new = not any(mention.stems <= earlier for earlier in named)
        if not entity.origins and (is_new or entity.quantity):
            lines.append(entity.text if entity.quantity else mention.name)
        named.append(mention.stems)
    return lines


def _clearest(step: Step, pictures: Pictures) -> Still | None:
    """The picture in which most of the step's things were seen."""
    stills = pictures.of(step)
    seen = [pictures.still_of(e.grounding, step) for e in step.entities if e.grounding and e.grounding.visible]
    return Counter(seen).most_common(1)[0][0] if seen else stills[len(stills) // 2] if stills else None
