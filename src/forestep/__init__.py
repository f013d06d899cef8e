"""Understand how-to video: what was done to what, where it is in the frame, and what comes next.

The names in `__all__` are the public interface. Every module below this one may change.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from forestep.errors import ForestepError, ForestepWarning, InputError, ModelError, OutputError

if TYPE_CHECKING:
    from forestep.api import analyze, check, download, graph, load, next
    from forestep.cooking.dish import Dish
    from forestep.cooking.view import DishView
    from forestep.document import (
        Action,
        Document,
        Entity,
        Forecast,
        Grounding,
        Problem,
        Quantity,
        Reference,
        Step,
        Temperature,
        Video,
    )
    from forestep.live.events import Event
    from forestep.live.follower import Follower
    from forestep.outputs.chapters import write_chapters
    from forestep.outputs.cooklang import write_cooklang
    from forestep.outputs.graph import to_dot, to_mermaid, to_networkx
    from forestep.outputs.markdown import write_markdown
    from forestep.outputs.recipe import write_recipe
    from forestep.outputs.report import write_report
    from forestep.outputs.video import write_video
    from forestep.text.scaling import scale
    from forestep.text.schedule import Schedule, schedule

# ONNX Runtime would report its use to its makers. Only this stops all of that, and only before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__version__ = "0.1.0"
__all__ = [
    "Action",
    "Dish",
    "DishView",
    "Document",
    "Entity",
    "Event",
    "Follower",
    "Forecast",
    "ForestepError",
    "ForestepWarning",
    "Grounding",
    "InputError",
    "ModelError",
    "OutputError",
    "Problem",
    "Quantity",
    "Reference",
    "Schedule",
    "Step",
    "Temperature",
    "Video",
    "analyze",
    "check",
    "download",
    "graph",
    "load",
    "next",
    "scale",
    "schedule",
    "to_dot",
    "to_mermaid",
    "to_networkx",
    "write_chapters",
    "write_cooklang",
    "write_markdown",
    "write_recipe",
    "write_report",
    "write_video",
]


def __getattr__(name: str) -> Any:
    """Import on first use, which keeps `forestep --help` quick."""
    if name in __all__:
        kinds = ("graph", "report", "chapters", "recipe", "markdown", "cooklang", "video")
        outputs = (f"outputs.{kind}" for kind in kinds)
        for module in (
            "document",
            "api",
            "text.scaling",
            "text.schedule",
            *outputs,
            "cooking.dish",
            "live.events",
            "live.follower",
        ):
            if (found := getattr(import_module(f"forestep.{module}"), name, None)) is not None:
                return found
    raise AttributeError(f"module 'forestep' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
