"""A recipe as a file to download, from a job or from a dish."""

import base64
from typing import Annotated, Literal

from fastapi import Depends, Query, Response

from forestep.document import Document
from forestep.outputs.cooklang import render_cooklang
from forestep.outputs.markdown import render_markdown
from forestep.outputs.recipe import render_recipe
from forestep.server.names import as_download
from forestep.text.scaling import Scale
from forestep.text.units import System

RecipeKind = Literal["recipe", "markdown", "cooklang"]


def _scale(
    factor: Annotated[float | None, Query(description="Multiplies a recipe's amounts.")] = None,
    servings: Annotated[float | None, Query(description="Scales a recipe to serve this many.")] = None,
    units: Annotated[System | None, Query(description="Converts a recipe's amounts.")] = None,
) -> Scale:
    return Scale(factor, servings, units)


Scaled = Annotated[Scale, Depends(_scale)]


def recipe_download(document: Document, kind: RecipeKind, name: str) -> Response:
    if kind == "recipe":
        text = render_recipe(document, lambda _, jpeg: "data:image/jpeg;base64," + base64.b64encode(jpeg).decode())
        media, ending = "application/ld+json", ".recipe.json"
    elif kind == "markdown":
        text, media, ending = render_markdown(document), "text/markdown", ".md"
    else:
        text, media, ending = render_cooklang(document), "text/plain", ".cook"
    return Response(text, media_type=media, headers=as_download(name, ending))
