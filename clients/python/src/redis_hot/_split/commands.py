"""A split board's methods. Each gives what the same method of a single board would."""

import math
from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime
from itertools import chain
from typing import Any, TypeVar, Unpack

from .._commands import Calls, Definition, ItemCommands, Key
from .._errors import HotError
from .._loops import cursor_over, pages, retraction
from .._options import EventOptions, ItemsOptions, ListOptions, PageOptions
from .._plans import Call, Plan, Stream, planned, streamed, together
from .._results import Details, Group, Outcome, Retracted, Scored
from .._values import Id, Time, each_to_bytes, to_bytes, to_text
from .groups import merged_groups
from .layout import Layout
from .lists import MergedList, check_page, window_of
from .shards import by_shard, settle, shard_of

T = TypeVar("T")


class SplitCommands(ItemCommands):
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._shards = [Calls(key) for key in layout.keys]

    def _key_of(self, item: bytes) -> Key:
        return shard_of(item, self._shards).key

    def _on_all(self, ask: Callable[[Calls], Call[T]]) -> Plan[list[T]]:
        return together(map(ask, self._shards))

    def _on_own(
        self, items: Iterable[Id], ask: Callable[[Calls, list[bytes]], Call[T]]
    ) -> Plan[list[T]]:
        shares: dict[Calls, list[bytes]] = {}
        for item in each_to_bytes(items):
            shares.setdefault(shard_of(item, self._shards), []).append(item)
        return together(ask(*share) for share in shares.items())

    def _list(self, options: Mapping[str, Any]) -> Plan[MergedList]:
        return MergedList(self._shards, (yield from settle(self._layout, self._shards)), options)

    def _page(
        self, read: Callable[..., Plan[list[T]]], count: int, options: Mapping[str, Any]
    ) -> Plan[list[T]]:
        rest = dict(options)
        offset, after = rest.pop("offset", None), rest.pop("after", None)
        return (yield from read((yield from self._list(rest)), count, offset, after))

    @planned
    def define(self, definition: Definition, *, force: bool = False) -> Plan[None]:
        """Create or update every shard."""
        return self._layout.define(definition, force)

    @planned
    def tick(self, time: Time | None = None, *, force: bool = False) -> Plan[datetime]:
        return max((yield from self._on_all(lambda shard: shard.tick(time, force=force))))

    @planned
    def clear(
        self,
        window: str,
        *,
        ago: int | None = None,
        date: date | None = None,
        signal: str | None = None,
        marks: bool = False,
    ) -> Plan[None]:
        yield from settle(self._layout, self._shards)
        yield from self._on_all(
            lambda shard: shard.clear(window, ago=ago, date=date, signal=signal, marks=marks)
        )

    @planned
    def madd(
        self, signal: str, events: Iterable[tuple[Id, Id]], **options: Unpack[EventOptions]
    ) -> Plan[list[Outcome | HotError]]:
        pairs = list(events)
        return by_shard(
            self._shards,
            [to_bytes(item) for item, _ in pairs],
            lambda shard, indexes: shard.madd(signal, [pairs[at] for at in indexes], **options),
        )

    @planned
    def top(self, count: int, **options: Unpack[PageOptions]) -> Plan[list[str]]:
        return [row.item for row in (yield from self._page(MergedList.scores, count, options))]

    @planned
    def top_with_scores(self, count: int, **options: Unpack[PageOptions]) -> Plan[list[Scored]]:
        return self._page(MergedList.scores, count, options)

    @planned
    def top_with_details(self, count: int, **options: Unpack[PageOptions]) -> Plan[list[Details]]:
        return self._page(MergedList.details, count, options)

    @streamed
    def top_iter(self, *, page_size: int = 100, **options: Unpack[ListOptions]) -> Stream[Scored]:
        return pages(page_size, lambda at: self._page(MergedList.scores, page_size, options | at))

    @streamed
    def top_iter_with_details(
        self, *, page_size: int = 100, **options: Unpack[ListOptions]
    ) -> Stream[Details]:
        return pages(page_size, lambda at: self._page(MergedList.details, page_size, options | at))

    @planned
    def get(self, item: Id, **options: Unpack[ListOptions]) -> Plan[Details | None]:
        [row] = yield from (yield from self._list(options)).look_up([to_bytes(item)])
        return row

    @planned
    def mget(
        self, items: Iterable[Id], **options: Unpack[ListOptions]
    ) -> Plan[list[Details | None]]:
        return (yield from (yield from self._list(options)).look_up(each_to_bytes(items)))

    @planned
    def card(self, **options: Unpack[ListOptions]) -> Plan[int]:
        return (yield from (yield from self._list(options)).length())

    @planned
    def groups(
        self,
        field: str,
        count: int,
        *,
        offset: int = 0,
        top: int = 0,
        **options: Unpack[ListOptions],
    ) -> Plan[list[Group[str]]]:
        merged = yield from self._list(options)
        return (yield from merged_groups(merged, lambda it: it.groups, field, count, offset, top))

    @planned
    def number_groups(
        self,
        field: str,
        count: int,
        *,
        offset: int = 0,
        top: int = 0,
        **options: Unpack[ListOptions],
    ) -> Plan[list[Group[float]]]:
        merged = yield from self._list(options)
        return (
            yield from merged_groups(merged, lambda it: it.number_groups, field, count, offset, top)
        )

    @streamed
    def scan(self, *, page_size: int = 100) -> Stream[str]:
        for shard in self._shards:
            yield from cursor_over("HOT.SCAN", shard.key, page_size, to_text)

    @planned
    def hide(self, items: Iterable[Id]) -> Plan[int]:
        return sum((yield from self._on_own(items, lambda shard, own: shard.hide(own))))

    @planned
    def show(self, items: Iterable[Id]) -> Plan[int]:
        return sum((yield from self._on_own(items, lambda shard, own: shard.show(own))))

    @planned
    def delete(self, items: Iterable[Id]) -> Plan[None]:
        yield from self._on_own(items, lambda shard, own: shard.delete(own))

    @planned
    def items(
        self,
        signal: str,
        actor: Id,
        count: int,
        *,
        offset: int = 0,
        **options: Unpack[ItemsOptions],
    ) -> Plan[list[str]]:
        def newest_first(row: Details) -> tuple[float, bytes]:
            return -row.at.timestamp() if row.at else math.inf, to_bytes(row.item)

        check_page(count, offset)
        window_of((yield from settle(self._layout, self._shards)), options)
        shares = yield from self._on_all(
            lambda shard: shard.items_with_details(signal, actor, offset + count, **options)
        )
        rows = sorted(chain(*shares), key=newest_first)
        return [row.item for row in rows[offset : offset + count]]

    @planned
    def merge(self, source: Id, target: Id) -> Plan[int]:
        return sum((yield from self._on_all(lambda shard: shard.merge(source, target))))

    @planned
    def block(self, actors: Iterable[Id]) -> Plan[int]:
        ids = each_to_bytes(actors)
        return max((yield from self._on_all(lambda shard: shard.block(ids))))

    @planned
    def unblock(self, actors: Iterable[Id]) -> Plan[int]:
        ids = each_to_bytes(actors)
        return max((yield from self._on_all(lambda shard: shard.unblock(ids))))

    @planned
    def retract(self, actor: Id, *, signal: str | None = None) -> Plan[Retracted]:
        return retraction([shard.key for shard in self._shards], actor, signal)

    @planned
    def forget(self, actor: Id, *, signal: str | None = None) -> Plan[int]:
        yield from settle(self._layout, self._shards)
        return sum((yield from self._on_all(lambda shard: shard.forget(actor, signal=signal))))
