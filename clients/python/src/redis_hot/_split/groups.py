"""HOT.GROUPS over the shards of a split board."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar

from .._commands import Calls
from .._plans import Call, Plan, one, together
from .._results import Group
from .._values import to_bytes
from .lists import LARGEST_PAGE, MOST_ROWS, MergedList, check_page, place

T = TypeVar("T")
Reader = Callable[[Calls], Callable[..., Call[list[Group[T]]]]]


def merged_groups(
    merged: MergedList, read: Reader[T], field: str, count: int, offset: int, top: int
) -> Plan[list[Group[T]]]:
    check_page(count, offset, top)
    is_capped = merged.options.get("cap") is not None
    parts = yield from (
        _of_each_item(merged, read, field)
        if is_capped
        else _of_each_shard(merged, read, field, top)
    )
    by_value = defaultdict[T, list[Group[T]]](list)
    for part in parts:
        by_value[part.group].append(part)
    page = sorted(map(_added_up, by_value.values()), key=_group_place)[offset : offset + count]

    if not is_capped:
        # The shards name their best items, but not their scores.
        rows = yield from merged.mget([*{to_bytes(item) for group in page for item in group.top}])
        places = {row.item: place(row) for row in rows if row}
        for group in page:
            group.top = sorted(places.keys() & group.top, key=places.__getitem__)
    for group in page:
        del group.top[top:]
    return page


def _of_each_shard(
    merged: MergedList, read: Reader[T], field: str, top: int
) -> Plan[list[Group[T]]]:
    """All of them, since a group that is low on every shard can still be first overall."""
    size = max(1, min(LARGEST_PAGE, MOST_ROWS // max(top, 1)))
    parts: dict[tuple[Calls, T], Group[T]] = {}
    unfinished, offset = list(merged.shards), 0
    while unfinished:
        pages = yield from together(
            read(shard)(field, size, offset=offset, top=top or None, **merged.options)
            for shard in unfinished
        )
        answers = list(zip(unfinished, pages, strict=True))
        parts |= {(shard, part.group): part for shard, page in answers for part in page}
        unfinished = [shard for shard, page in answers if len(page) == size]
        offset += size
    return list(parts.values())


def _of_each_item(merged: MergedList, read: Reader[T], field: str) -> Plan[list[Group[T]]]:
    """In the list's order. No shard knows which of its items the whole list's cap lets in."""
    # The server checks the field.
    yield from one(read(merged.shards[0])(field, 0, **merged.options))
    rows = yield from merged.whole()
    return [
        Group(value, row.score, 1, [row.item])
        for row in rows
        for value in merged.values_of(row, field)
    ]


def _added_up(parts: list[Group[T]]) -> Group[T]:
    score = round(math.fsum(part.score for part in parts), 6)
    top = [item for part in parts for item in part.top]
    return Group(parts[0].group, score, sum(part.items for part in parts), top)


def _group_place(group: Group[Any]) -> tuple[float, Any]:
    return -group.score, to_bytes(group.group) if isinstance(group.group, str) else group.group
