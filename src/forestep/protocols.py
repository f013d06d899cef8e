"""What `forestep eval --model package.module:Class` asks of your model. The class is made with no arguments.

It may have `trained_on`, the ids of its training documents, so that any overlap with the test is reported.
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
