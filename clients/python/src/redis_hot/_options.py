"""The keyword arguments that commands share, and their words on the wire."""

import datetime
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, LiteralString, TypedDict

from ._results import Scored
from ._values import Argument, Id, Time, each_to_bytes, to_bytes, to_json, to_milliseconds

Segment = tuple[str, Id | None]
"""A segment's name and value. With no value, it is the whole board."""


class EventOptions(TypedDict, total=False):
    at: Time | None
    imported: bool
    backfill: bool
    id: Id | None
    """Your own token, for an event that you may send again. An empty one is the same as none."""
    segments: Mapping[str, Id | None] | None
    """IN: the visitor's value in each segment, such as {"country": "KR"}."""
    stands_in: Mapping[str, Id | None] | None
    """For `like` and `add`: the segments in which an imported toggle stands."""


class FilterOptions(TypedDict, total=False):
    window: str | None
    filter: LiteralString | None
    params: Mapping[str, object] | None
    """The `$name`s of `filter` and `by`. Whatever a visitor chose belongs here."""


class ItemsOptions(FilterOptions, total=False):
    invisible: bool
    """Also the items that are left out because they are not visible."""


class TotalsOptions(FilterOptions, total=False):
    item: Id | None
    """Only this item. It excludes `tags` and `filter`."""
    segment: Segment | None
    tags: Sequence[Id] | None


class ListOptions(ItemsOptions, total=False):
    ago: int | None
    date: datetime.date | None
    span: int | None
    segment: Segment | None
    """IN: the list of one segment, such as ("country", "KR")."""
    by: LiteralString | None
    all: bool
    tags: Sequence[Id] | None
    cap: tuple[str, int] | None
    viewer: Id | None
    """FOR: the actor whose `mine` it is."""


class PageOptions(ListOptions, total=False):
    offset: int | None
    after: Scored | None
    fill: Sequence[str] | None
    """The windows whose lists continue this one when it has ended."""


class TopOptions(PageOptions, total=False):
    around: Id | None


class Settings(TypedDict, total=False):
    """What is left out stays as it is. None clears `data`, `visible_from` and `visible_until`."""

    tags: Sequence[Id] | None
    data: object
    patch: Mapping[str, object] | None
    available: bool | None
    visible_from: Time | None
    visible_until: Time | None
    version: int | None
    feed: str | None


NO_ID = (None, "", b"")

_Spelling = Callable[[Any], Iterable[Argument]]


def _word(word: bytes, convert: Callable[[Any], Argument] = to_bytes) -> _Spelling:
    return lambda value: () if value is None else (word, convert(value))


def _flag(word: bytes) -> _Spelling:
    return lambda is_on: (word,) if is_on else ()


def _unless_none(spell: _Spelling) -> _Spelling:
    return lambda value: () if value is None else spell(value)


def _bound(word: bytes) -> _Spelling:
    return lambda time: (word, b"-" if time is None else to_milliseconds(time))


def _each(word: bytes) -> _Spelling:
    return _unless_none(lambda values: [w for it in each_to_bytes(values) for w in (word, it)])


def _segment(word: bytes, name: str, value: Id | None) -> list[Argument]:
    # To the server an empty value is none, and it still checks the name.
    return [word, name, b"" if value is None else to_bytes(value)]


def _segments(word: bytes) -> _Spelling:
    return _unless_none(lambda values: [w for it in values.items() for w in _segment(word, *it)])


def _params(params: Mapping[str, object]) -> list[Argument]:
    return [word for name, value in params.items() for word in (b"PARAM", name, to_json(value))]


OPTIONS: Mapping[str, _Spelling] = {
    "after": _unless_none(lambda last: (b"AFTER", last.score, to_bytes(last.item))),
    "ago": _word(b"AGO"),
    "all": _flag(b"ALL"),
    "around": _word(b"AROUND"),
    "at": _word(b"AT", to_milliseconds),
    "backfill": _flag(b"BACKFILL"),
    "by": _word(b"BY"),
    "cap": _unless_none(lambda cap: (b"CAP", *cap)),
    "count": _word(b"COUNT"),
    "date": _word(b"DATE", str),
    "fill": _each(b"FILL"),
    "filter": _word(b"FILTER"),
    "force": _flag(b"FORCE"),
    "id": lambda token: () if token in NO_ID else (b"ID", to_bytes(token)),
    "imported": _flag(b"IMPORT"),
    "invisible": _flag(b"INVISIBLE"),
    "item": _word(b"ITEM"),
    "marks": _flag(b"MARKS"),
    "moves": _flag(b"MOVES"),
    "offset": _word(b"OFFSET"),
    "params": _unless_none(_params),
    "segment": _unless_none(lambda segment: _segment(b"IN", *segment)),
    "segments": _segments(b"IN"),
    "signal": _word(b"SIGNAL"),
    "since": _word(b"SINCE", to_milliseconds),
    "span": _word(b"SPAN"),
    "stands_in": _segments(b"STANDSIN"),
    "tags": _each(b"TAG"),
    "top": _word(b"TOP"),
    "value": _word(b"VALUE", str),
    "viewer": _word(b"FOR"),
    "window": _word(b"WINDOW"),
}

SETTINGS: Mapping[str, _Spelling] = {
    "available": _word(b"AVAILABLE", int),
    "data": lambda data: (b"DATA", to_json(data)),
    "feed": _word(b"FEED"),
    "patch": _word(b"PATCH", to_json),
    "tags": _unless_none(lambda tags: (b"TAGS", len(tags), *each_to_bytes(tags))),
    "version": _word(b"VERSION"),
    "visible_from": _bound(b"FROM"),
    "visible_until": _bound(b"UNTIL"),
}


def spell(
    options: Mapping[str, object], known: Mapping[str, _Spelling] = OPTIONS
) -> list[Argument]:
    words: list[Argument] = []
    for name, value in options.items():
        if name not in known:
            raise TypeError(f"unexpected keyword argument {name!r}")
        words += known[name](value)
    return words
