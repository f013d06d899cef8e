"""Which values a model filled in, and whether they still hold.

A model's value carries a stamp with two fingerprints: one of the value as the model wrote it, and one of
everything that it was worked out from. A person can so correct a file in any editor and touch no stamp:
the first fingerprint stops matching, which makes the value theirs, and whatever was built on it goes stale.
"""

import hashlib
import json
from functools import cache
from typing import Any, ClassVar, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ModelWrapValidatorHandler,
    TypeAdapter,
    ValidationError,
    model_validator,
)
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


class Extended(Record):
    # Fields that the first release did not know, and whose names its users were so free to take for their own.
    _added_later: ClassVar[tuple[str, ...]] = ()

    @model_validator(mode="wrap")
    @classmethod
    def _keep_namesakes(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        """A user's own field that has the name of a later one of ours, but not its type, stays an unknown field."""
        if not isinstance(given, dict) or given.keys().isdisjoint(cls._added_later):
            return validate(given)
        stamps = given.get("inferred")
        theirs = {
            field: given[field]
            for field in cls._added_later
            if field in given and not (isinstance(stamps, dict) and field in stamps)
            if not _has_type(given[field], cls.model_fields[field].annotation)
        }
        record = validate({field: value for field, value in given.items() if field not in theirs})
        assert record.model_extra is not None
        record.model_extra.update(theirs)
        record.model_fields_set.update(theirs)
        return record


class Stamped(Extended):
    inferred: dict[str, Stamp] = Field(default_factory=dict)
    """A stamp for each field that a model filled in. A field without one was given."""

    def _essence(self, field: str) -> Any:
        """The part of a field that its stamp answers for. Stored stamps depend on this: never change it."""
        return getattr(self, field)


def _has_type(value: Any, annotation: Any) -> bool:
    try:
        _adapter(annotation).validate_python(value, strict=isinstance(value, str | int | float) or None)
    except ValidationError:
        return False
    return True


_adapter = cache(TypeAdapter)


def is_inferred(record: Stamped, field: str) -> bool:
    """Whether the field holds what a model wrote, unchanged."""
    stamp = record.inferred.get(field)
    return stamp is not None and stamp.value == fingerprint(record._essence(field))


def is_given(record: Stamped, field: str) -> bool:
    """Whether a person gave or corrected the field. To replace a model's value with null is a correction."""
    if field in (record.model_extra or {}):
        return True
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


def refill(record: Stamped, field: str, value: Any, by: str, basis: str) -> None:
    """`fill`, unless a person gave the field."""
    if not is_given(record, field):
        fill(record, field, value, by, basis)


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
