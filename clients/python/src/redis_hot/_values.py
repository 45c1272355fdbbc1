"""Ids, times and JSON, to and from the wire."""

import json
import operator
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

Id = str | bytes | int
Time = datetime | int
Number = int | float | Decimal
Argument = str | bytes | int | float

_EPOCH = datetime.fromtimestamp(0, UTC)
_MILLISECOND = timedelta(milliseconds=1)


def to_bytes(value: Id) -> bytes:
    if isinstance(value, str):
        return value.encode("utf-8", "surrogateescape")
    return value if isinstance(value, bytes) else b"%d" % operator.index(value)


def each_to_bytes(values: Iterable[Id]) -> list[bytes]:
    if isinstance(values, str | bytes):
        raise TypeError(f"expected several ids, such as [{values!r}], not one")
    return [to_bytes(value) for value in values]


def to_text(value: bytes) -> str:
    """Loses nothing: `to_bytes` gives the same bytes back, UTF-8 or not."""
    return value.decode("utf-8", "surrogateescape")


def to_milliseconds(time: Time) -> int:
    if not isinstance(time, datetime):
        return time
    if time.utcoffset() is None:
        raise ValueError(f"{time} is ambiguous: give it a time zone")
    return (time - _EPOCH) // _MILLISECOND


def to_datetime(milliseconds: int) -> datetime:
    return _EPOCH + milliseconds * _MILLISECOND


def to_json(value: object) -> bytes:
    return _encoder.encode(value).encode()


def _as_json_value(value: object) -> Any:
    if isinstance(value, datetime):
        return to_milliseconds(value)
    if isinstance(value, Decimal):
        # A double would round a large whole number.
        return int(value) if value.is_finite() and value == int(value) else float(value)
    if isinstance(value, set | frozenset):
        # In order, since equal parameters share a cached list.
        return sorted(value)
    raise TypeError(f"{type(value).__name__} has no form in JSON")


_encoder = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_as_json_value
)
