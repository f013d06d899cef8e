"""Which values a model filled in, and whether they still hold.

A model's value carries a stamp with two fingerprints: one of the value as the model wrote it, and one of
everything that it was worked out from. A person can so correct a file in any editor and touch no stamp:
the first fingerprint stops matching, which makes the value theirs, and whatever was built on it goes stale.
"""

import hashlib
import json
from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import to_jsonable_python


def fingerprint(*values: Any) -> str:
    plain = to_jsonable_python(values, exclude_none=True)
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:10]


class Record(BaseModel):
    """Keeps fields that it does not know."""

    model_config = ConfigDict(extra="allow", allow_inf_nan=False, use_attribute_docstrings=True)


class Stamp(Record):
    """The mark that a model leaves beside a value."""

    by: str
    """The model's name."""
    value: str
    """A fingerprint of the value as the model wrote it."""
    basis: str
    """A fingerprint of what the value was worked out from."""


class Stamped(Record):
    inferred: dict[str, Stamp] = Field(default_factory=dict)
    """A stamp for each field that a model filled in. A field without one was given."""

    def _essence(self, field: str) -> Any:
        """The part of a field that its stamp answers for. Stored stamps depend on this: never change it."""
        return getattr(self, field)


def is_inferred(record: Stamped, field: str) -> bool:
    """Whether the field holds what a model wrote, unchanged."""
    stamp = record.inferred.get(field)
    return stamp is not None and stamp.value == fingerprint(record._essence(field))


def is_given(record: Stamped, field: str) -> bool:
    """Whether a person gave or corrected the field. To replace a model's value with null is a correction."""
    if getattr(record, field) is None:
        return field in record.model_fields_set and field in record.inferred
    return not is_inferred(record, field)


def needs_work(record: Stamped, field: str, by: str, basis: str) -> bool:
    """Whether the field is missing, or is a model's and stale."""
    if is_given(record, field):
        return False
    return getattr(record, field) is None or (record.inferred[field].by, record.inferred[field].basis) != (by, basis)


def fill(record: Stamped, field: str, value: Any, by: str, basis: str) -> None:
    """Write a model's value with its stamp. None leaves the field absent."""
    if value is None:
        clear(record, field)
        return
    setattr(record, field, value)
    stamp = Stamp(by=by, value=fingerprint(record._essence(field)), basis=basis)
    record.inferred = {**record.inferred, field: stamp}


def clear(record: Stamped, field: str) -> None:
    setattr(record, field, None)
    record.inferred.pop(field, None)
    record.model_fields_set.discard(field)
    if not record.inferred:
        record.model_fields_set.discard("inferred")


def copy_field(source: Stamped, target: Stamped, field: str) -> None:
    """Carry a value over with its stamp, if it has either."""
    if field in source.model_fields_set:
        setattr(target, field, getattr(source, field))
        if field in source.inferred:
            target.inferred = {**target.inferred, field: source.inferred[field]}
