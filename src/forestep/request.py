"""What is to be done to a document, apart from who asks: a function, a command, a Ray actor or the server."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from forestep.anticipation.plan import Horizon
from forestep.document import Document
from forestep.errors import InputError
from forestep.progress import Progress, silent
from forestep.quality import quality_of
from forestep.storage import cache_folder, cache_limit

if TYPE_CHECKING:
    from forestep.models import Models

Stage = Literal["transcribe", "align", "parse", "resolve", "ground", "forecast"]
NOT_IN_GRAPH: tuple[Stage, ...] = ("align", "ground", "forecast")
NOT_IN_NEXT: tuple[Stage, ...] = ("align", "ground")


@dataclass(frozen=True)
class Request:
    skip: tuple[str, ...] = ()
    horizon: Horizon = field(default_factory=Horizon)
    models: tuple[Path, ...] = ()
    device: str = "auto"
    quality: str = "balanced"
    needs_graph: bool = True  # false where a forecast is worth having even without one
    each_step: bool = False

    def __post_init__(self) -> None:
        quality_of(self.quality)
        if unknown := sorted(set(self.skip) - set(get_args(Stage))):
            raise InputError(f"there is no stage called {unknown[0]!r}; the stages are {', '.join(get_args(Stage))}")

    @classmethod
    def for_next(cls, horizon: Horizon, models: Iterable[Path], device: str) -> "Request":
        return cls(NOT_IN_NEXT, horizon, tuple(models), device, needs_graph=horizon.done is not None)

    def fulfil(self, document: Document, progress: Progress = silent) -> Document:
        """Fills that very document."""
        from forestep.pipeline import run  # PyTorch takes seconds to import, and a bad input should not wait for it

        stages = set(get_args(Stage)) - set(self.skip)
        models = self.loaded_models()
        run(document, models, stages, self.horizon, progress, needs_graph=self.needs_graph, each_step=self.each_step)
        return document

    def loaded_models(self) -> "Models":
        """Models stay in memory between calls, until other ones are asked for or their files change."""
        changed = tuple(path.stat().st_mtime_ns if path.exists() else None for path in self.models)
        return _loaded_models(self.models, changed, self.device, self.quality, cache_folder(), cache_limit())


@lru_cache(1)
def _loaded_models(
    paths: tuple[Path, ...], changed: tuple[int | None, ...], device: str, quality: str, cache: Path, limit: int
) -> "Models":
    from forestep.models import Models
    from forestep.vision.cache import FeatureCache

    return Models(paths, device, FeatureCache(cache if limit else None, limit), quality)
