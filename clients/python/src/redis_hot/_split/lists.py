"""One list, read from the shards of a split board as a single board would give it.

An item's score depends on that item alone, so the list is the shards' lists merged. A shard that
applies CAP drops only items that the whole list drops too, so its capped list is enough.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, TypeVar

from .._commands import Calls
from .._errors import HotError, UnsupportedError
from .._plans import Call, Plan, together
from .._results import Details, Scored
from .._values import to_bytes
from .shards import by_shard, shard_of

Row = TypeVar("Row", Scored, Details)

MOST_ROWS = 10_000
LARGEST_PAGE = 1000
_LONGEST_TEXT = 512
_USES_TIER = re.compile(r"(?<![\w.$])tier\b")


def check_page(count: int, offset: int, width: int = 1) -> None:
    if min(count, offset, width) < 0 or count * max(width, 1) > MOST_ROWS:
        raise HotError(f"a page has 0 to {MOST_ROWS} rows, and its offset can't be negative")


def window_of(definition: Mapping[str, Any], options: Mapping[str, Any]) -> Mapping[str, Any]:
    """Empty if it is unknown, which the server will say."""
    name = options.get("window") or definition["default_window"]
    window: Mapping[str, Any] = definition["windows"].get(name, {})
    if _has_relative_tiers(window) and _USES_TIER.search(options.get("filter") or ""):
        raise UnsupportedError(
            "a percentile tier is relative to one shard, so no filter may use it"
        )
    return window


def _has_relative_tiers(window: Mapping[str, Any]) -> bool:
    return (window.get("tiers") or {}).get("by") == "percentile"


def place(row: Scored | Details) -> tuple[float, bytes]:
    return -row.score, to_bytes(row.item)


class MergedList:
    def __init__(
        self, shards: Sequence[Calls], definition: Mapping[str, Any], options: Mapping[str, Any]
    ) -> None:
        self.shards, self.options = shards, options
        self._window = window_of(definition, options)
        self._fields: Mapping[str, str] = definition.get("fields") or {}
        self._cap: tuple[str, int] | None = options.get("cap")
        self._shares_ranks = self._window.get("ranks") == "shared"
        if self._window.get("kind") == "decay":
            raise UnsupportedError("decay scores are rounded and moving, so shards can't be merged")
        if options.get("around") is not None or options.get("moves"):
            raise UnsupportedError("a split board has no `around` or `moves`")

    def scores(self, count: int, offset: int | None, after: Scored | None) -> Plan[list[Scored]]:
        if self._cap:
            rows = yield from self._page(self._read_details, count, offset, after)
            return [Scored(row.item, row.score) for row in rows]
        return (yield from self._page(self._read_scores, count, offset, after))

    def details(self, count: int, offset: int | None, after: Scored | None) -> Plan[list[Details]]:
        self._check_tiers()
        rows = yield from self._page(self._read_details, count, offset, after)
        if after and not self._cap and rows:
            # Unique ranks follow on from the first.
            yield from self._rank_by_counting(rows if self._shares_ranks else rows[:1])
            if not self._shares_ranks:
                self._number(rows, rows[0].rank or 1)
        return rows

    def look_up(self, items: Sequence[bytes]) -> Plan[list[Details | None]]:
        self._check_tiers()
        rows = yield from self.mget(items)
        listed = [row for row in rows if row and row.rank]
        if not self._cap:
            yield from self._rank_by_counting(listed)
        elif listed:
            last = max(map(place, listed))
            above = yield from self._walk(self._read_details, lambda _, end: place(end) >= last)
            ranks = {row.item: row.rank for row in above}
            for row in listed:
                row.rank = ranks.get(row.item)
        return rows

    def length(self) -> Plan[int]:
        if self._cap:
            return len((yield from self.whole()))
        return sum((yield from together(shard.card(**self.options) for shard in self.shards)))

    def whole(self) -> Plan[list[Details]]:
        return self._walk(self._read_details, lambda *_: False)

    def _check_tiers(self) -> None:
        if _has_relative_tiers(self._window):
            raise UnsupportedError("a percentile tier is relative to one shard, so ask for scores")

    def _read_scores(self, shard: Calls, count: int, after: Scored | None) -> Call[list[Scored]]:
        return shard.top_with_scores(count, **self.options, after=after)

    def _read_details(self, shard: Calls, count: int, after: Scored | None) -> Call[list[Details]]:
        return shard.top_with_details(count, **self.options, after=after)

    def mget(self, items: Sequence[bytes]) -> Plan[list[Details | None]]:
        def ask(shard: Calls, indexes: list[int]) -> Call[list[Details | None]]:
            return shard.mget([items[index] for index in indexes], **self.options)

        return by_shard(self.shards, items, ask)

    def _page(
        self,
        read: Callable[[Calls, int, Scored | None], Call[list[Row]]],
        count: int,
        offset: int | None,
        after: Scored | None,
    ) -> Plan[list[Row]]:
        if after and offset is not None:
            raise HotError("a page starts either after an item or at an offset")
        start = offset or 0
        check_page(count, start)

        def wanted(rows: list[Row]) -> list[Row]:
            return [row for row in rows if place(row) > place(after)] if after else rows[start:]

        # What a cap lets in depends on all that is above.
        begin = None if self._cap else after
        size = max(1, start + count)
        rows = yield from self._walk(read, lambda rows, _: len(wanted(rows)) >= count, begin, size)
        return wanted(rows)[:count]

    def _walk(
        self,
        read: Callable[[Calls, int, Scored | None], Call[list[Row]]],
        is_enough: Callable[[list[Row], Scored], bool],
        after: Scored | None = None,
        size: int = 100,
    ) -> Plan[list[Row]]:
        """The list, down to where `is_enough` says. From the top, details get their ranks."""
        is_from_top = after is None
        rows: dict[str, Row] = {}
        taken = Counter[Any]()
        while True:
            size = min(size, LARGEST_PAGE)
            pages = yield from together(read(shard, size, after) for shard in self.shards)
            # Below the highest end of a full page, that shard may have more.
            end = min((page[-1] for page in pages if len(page) == size), key=place, default=None)
            for row in sorted(chain(*pages), key=place):
                if end and place(row) > place(end):
                    break
                if row.item not in rows and self._passes_cap(row, taken):
                    rows[row.item] = row
            after = Scored(end.item, end.score) if end else None
            if not after or is_enough(list(rows.values()), after):
                break
            size *= 4
        if is_from_top:
            self._number(rows.values(), 1)
        return list(rows.values())

    def _passes_cap(self, row: Scored | Details, taken: Counter[Any]) -> bool:
        if not self._cap or not isinstance(row, Details):
            return True
        field, most = self._cap
        values = self.values_of(row, field)
        taken.update(values)
        return all(taken[value] <= most for value in values)

    def values_of(self, row: Details, field: str) -> list[Any]:
        """As the server reads them: none where DATA does not fit the field."""
        if field == "tags":
            return row.tags
        value = row.data.get(field) if isinstance(row.data, dict) else None
        match self._fields.get(field):
            case "text" if isinstance(value, str) and len(value.encode()) <= _LONGEST_TEXT:
                return [value]
            case "number" if isinstance(value, int | float) and not isinstance(value, bool):
                return [float(value)]
            case "boolean" if value in (0, 1):
                return [float(value)]
            case "time":
                raise UnsupportedError(
                    "a split board can't cap by a time, or group a capped list so"
                )
        return []

    def _number(self, rows: Iterable[Scored | Details], first: int) -> None:
        above = None
        for rank, row in enumerate((row for row in rows if isinstance(row, Details)), first):
            is_tied = self._shares_ranks and above and above.score == row.score
            row.rank, above = above.rank if above and is_tied else rank, row

    def _rank_by_counting(self, rows: Sequence[Details]) -> Plan[None]:
        """Add to each rank within a shard the items that other shards have above it."""
        if not rows:
            return

        def probe(row: Details) -> Scored:
            # Just above a shared score, so that the items that have it are not counted.
            if self._shares_ranks:
                return Scored("-", math.nextafter(row.score, math.inf))
            return Scored(row.item, row.score)

        probes = list({(shard, probe(row)) for row in rows for shard in self._others(row)})
        below = yield from together(self._read_details(shard, 1, at) for shard, at in probes)
        ended = list({shard for (shard, _), page in zip(probes, below, strict=True) if not page})
        lengths = yield from together(shard.card(**self.options) for shard in ended)
        length = dict(zip(ended, lengths, strict=True))
        above = {
            (shard, at): (page[0].rank or 1) - 1 if page else length[shard]
            for (shard, at), page in zip(probes, below, strict=True)
        }
        for row in rows:
            row.rank = (row.rank or 1) + sum(above[it, probe(row)] for it in self._others(row))

    def _others(self, row: Details) -> list[Calls]:
        own = shard_of(to_bytes(row.item), self.shards)
        return [shard for shard in self.shards if shard is not own]
