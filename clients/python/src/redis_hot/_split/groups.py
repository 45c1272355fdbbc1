"""HOT.GROUPS over the shards of a split board."""

import math
from collections import defaultdict
from typing import Generic, NamedTuple, TypeVar

from .._commands import Calls
from .._options import spell
from .._plans import Call, Plan
from .._replies import Decoder, each, group
from .._results import Group
from .lists import LARGEST_PAGE, MOST_ROWS, MergedList, check_page
from .reading import Question

T = TypeVar("T")


class _Part(NamedTuple, Generic[T]):
    """Some of a group's items."""

    order: bytes
    """Identifies the group, and breaks ties between groups."""
    value: T
    score: float
    items: int
    top: list[tuple[bytes, str]]
    """The best items, each after its place."""


def merged_groups(
    merged: MergedList, value: Decoder[T], field: str, count: int, offset: int, top: int
) -> Plan[list[Group[T]]]:
    check_page(count, offset, top)
    parts = yield from (
        _of_each_item(merged, value, field)
        if merged.cap
        else _of_each_shard(merged, value, field, top)
    )
    by_order = defaultdict[bytes, list[_Part[T]]](list)
    for part in parts:
        by_order[part.order].append(part)
    groups = [_added_up(by_order[order], top) for order in sorted(by_order)]
    return sorted(groups, key=lambda it: -it.score)[offset : offset + count]


def _of_each_shard(
    merged: MergedList, value: Decoder[T], field: str, top: int
) -> Plan[list[_Part[T]]]:
    """Read all groups, since one that is low on every shard can still be first overall."""
    size = min(LARGEST_PAGE, max(1, MOST_ROWS // max(top, 1)))

    def page_at(offset: int) -> Question[list[Group[T]]]:
        words = field, size, *spell(merged.options | {"offset": offset, "top": top or None})
        return lambda shard: Call(["HOT.GROUPS", shard.key, *words], each(group(value)))

    # A group that moves between two pages must not count twice.
    parts: dict[tuple[Calls, bytes], _Part[T]] = {}
    unfinished, offset = merged.reading.shards, 0
    while unfinished:
        answers = yield from merged.reading.ask(page_at(offset), shards=unfinished)
        for shard, answer in answers.items():
            for (order, score, places), own in zip(*answer, strict=True):
                best = list(zip(places, own.top, strict=True))
                parts[shard, order] = _Part(order, own.group, float(score), own.items, best)
        unfinished = [shard for shard, answer in answers.items() if len(answer.rows) == size]
        offset += size
    return list(parts.values())


def _of_each_item(merged: MergedList, value: Decoder[T], field: str) -> Plan[list[_Part[T]]]:
    """Read all items, since no shard knows which of its own the whole list's cap lets in."""
    rows = yield from merged.whole(["GROUPBY", field])
    return [
        _Part(order, value(raw), float(score), 1, [(row.place, row.entry.item)])
        for row in rows
        for order, raw, score in row.groups
    ]


def _added_up(parts: list[_Part[T]], top: int) -> Group[T]:
    score = round(math.fsum(part.score for part in parts), 6)
    best = [item for _, item in sorted(it for part in parts for it in part.top)[:top]]
    return Group(parts[0].value, score, sum(part.items for part in parts), best)
