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
from forestep.files import write_atomically
from forestep.readers.pictures import Pictures, Still
from forestep.text.card import Card, has_amount, marked_text, whole_minutes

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
    card = Card.to_export(document)
    instructions: list[dict[str, Any]] = []
    with Pictures(document) as pictures:
        for number, step in card.steps:
            instructions.append({"@type": "HowToStep", "text": marked_text(step)})
            if still := _clearest(step, pictures):
                image = pictures.read(still)
                image.thumbnail((_STILL_SIDE, _STILL_SIDE))
                image.save(encoded := io.BytesIO(), "JPEG", quality=85)
                instructions[-1]["image"] = keep(number, encoded.getvalue())
    unmeasured = [line for line in card.ingredients if not has_amount(line)]
    recipe = {
        "@context": "https://schema.org",
        "@type": "Recipe",
        "name": card.title,
        # The lines stay bare, as importers parse them for a shopping list.
        "description": f"No amount was given for: {'; '.join(unmeasured)}." if unmeasured else None,
        "recipeYield": card.servings,
        "totalTime": _iso_duration(card.total_time) if card.total_time else None,
        "image": next((step["image"] for step in instructions[::-1] if "image" in step), None),
        "recipeIngredient": card.ingredients,
        "recipeInstructions": instructions,
    }
    text = json.dumps({key: value for key, value in recipe.items() if value is not None}, indent=1, ensure_ascii=False)
    return text.replace("<", "\\u003c") + "\n"  # it is made to be pasted into a page's <script>


def _iso_duration(seconds: float) -> str:
    hours, minutes = divmod(whole_minutes(seconds), 60)
    return "PT" + f"{hours}H" * bool(hours) + f"{minutes}M" * bool(minutes)


def _clearest(step: Step, pictures: Pictures) -> Still | None:
    """The picture in which most of the step's things were seen."""
    stills = pictures.of(step)
    seen = [pictures.still_of(e.grounding, step) for e in step.entities if e.grounding and e.grounding.visible]
    return Counter(seen).most_common(1)[0][0] if seen else stills[len(stills) // 2] if stills else None
