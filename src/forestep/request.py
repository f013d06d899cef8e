"""What is to be done to a document, apart from who asks: a function, a command, a Ray actor or the server."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from forestep.config import Config
from forestep.document import Document
from forestep.errors import InputError, ModelError, warn
from forestep.horizon import Horizon
from forestep.progress import Progress, silent
from forestep.quality import quality_of
from forestep.stages import StageName
from forestep.storage import cache_folder, cache_limit

if TYPE_CHECKING:
    from forestep.models import Models

NOT_IN_CHECK = (StageName.align, StageName.ground, StageName.forecast)
NOT_IN_GRAPH = (*NOT_IN_CHECK, StageName.check)
NOT_IN_NEXT = (StageName.align, StageName.ground, StageName.check)
_loaded: list[tuple[object, "Models"]] = []


@dataclass(frozen=True)
class Request:
    skip: tuple[str, ...] = ()
    horizon: Horizon = field(default_factory=Horizon)
    models: tuple[Path | object, ...] = ()
    device: str = "auto"
    quality: str = "balanced"
    needs_graph: bool = True  # false where a forecast is worth having even without one
    each_step: bool = False
    config: Config = field(default_factory=Config)

    def __post_init__(self) -> None:
        quality_of(self.quality)
        if unknown := sorted(set(self.skip) - set(StageName)):
            raise InputError(f"there is no stage called {unknown[0]!r}; the stages are {', '.join(StageName)}")

    def for_next(self, horizon: Horizon) -> "Request":
        return replace(self, skip=NOT_IN_NEXT, horizon=horizon, needs_graph=horizon.done is not None, each_step=False)

    def fulfil(self, document: Document, progress: Progress = silent) -> Document:
        """Fills that very document."""
        from forestep.pipeline import run  # PyTorch takes seconds to import, and a bad input should not wait for it

        models, stages = self.loaded_models(), set(StageName) - set(self.skip)
        if not self.needs_graph:
            encoder = models.parser.encoder
            try:
                encoder.load()
            except ModelError as error:
                warn(f"the forecast comes unparsed: {error}")
                stages -= {StageName.parse, StageName.resolve}
        run(document, models, stages, self.horizon, progress, each_step=self.each_step)
        return document

    def modification_times(self) -> list[int]:
        return [path.stat().st_mtime_ns for path in self.models if isinstance(path, Path) and path.exists()]

    def loaded_models(self) -> "Models":
        """Models stay in memory between calls, until other ones are asked for or their files change."""
        from forestep.cache import FeatureCache
        from forestep.models import Models

        folder, limit = cache_folder(), cache_limit()
        chosen = [
            model if isinstance(model, Path) else (id(model), getattr(model, "version", "")) for model in self.models
        ]
        key = (chosen, self.modification_times(), self.device, self.quality, self.config, folder, limit)
        models = next((models for known, models in _loaded if known == key), None)
        if models is None:
            cache = FeatureCache(folder if limit else None, limit)
            models = Models(self.models, self.device, cache, self.quality, self.config)
            _loaded[:] = [(key, models)]
        return models
