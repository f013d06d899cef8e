"""What a model of your own must have. Give an instance as `model=`, or its class as `--model package.module:Class`.

A class is made with no arguments. A model may have a `version`, which makes its stored results stale when it changes,
and `trained_on`, the ids of its training documents, so that `forestep eval` reports any overlap with the test.
"""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from forestep.document import Document


@runtime_checkable
class Forecaster(Protocol):
    def forecast(self, document: Document, ahead: int) -> Sequence[str]:
        """Up to `ahead` sentences that follow the document's steps."""


@runtime_checkable
class Resolver(Protocol):
    def resolve(self, document: Document) -> Sequence[int | None]:
        """For each of `document.entities`, the id of the action that produced it, or None if it is fresh."""


@runtime_checkable
class Grounder(Protocol):
    def ground(self, document: Document) -> Sequence[Sequence[float] | None]:
        """For each of `document.entities`, its box as x0, y0, x1, y1 in fractions of the picture, or None."""
