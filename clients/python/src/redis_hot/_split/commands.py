"""A split board's methods. Each gives what the same method of a single board would."""

from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime
from typing import Any, TypeVar, Unpack

from .._commands import Calls, Definition, ItemCommands, Key
from .._errors import HotError, UnsupportedError
from .._loops import cursor_over, pages, retraction
from .._options import EventOptions, ItemsOptions, ListOptions, PageOptions, TotalsOptions
from .._plans import Call, Plan, Stream, planned, streamed, together
from .._replies import group_value
from .._results import Details, Group, Outcome, Retracted, Scored, Totals
from .._values import Id, Time, each_to_bytes, to_bytes, to_text
from .groups import merged_groups
from .layout import Layout
from .lists import MergedList, check_page, in_order
from .reading import Reading
from .shards import deal, gather, shard_of
from .totals import merged_totals

T = TypeVar("T")


class SplitCommands(ItemCommands):
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._shards = [Calls(key) for key in layout.keys]

    def _key_of(self, item: bytes) -> Key:
        return shard_of(item, self._shards).key

    def _check_all_items(self) -> None:
        raise UnsupportedError("a split board can't rank actors over all items; ask each shard")

    def _on_all(self, ask: Callable[[Calls], Call[T]]) -> Plan[list[T]]:
        return together(map(ask, self._shards))

    def _on_own(
        self, items: Iterable[Id], ask: Callable[[Calls, list[bytes]], Call[T]]
    ) -> Plan[list[T]]:
        shares = deal(self._shards, each_to_bytes(items), bytes)
        return together(ask(*share) for share in shares.items())

    def _reading(self) -> Reading:
        return Reading(self._layout, self._shards)

    def _list(self, options: Mapping[str, Any]) -> MergedList:
        return MergedList(self._reading(), options)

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
        yield from self._reading().align_clocks()
        yield from self._on_all(
            lambda shard: shard.clear(window, ago=ago, date=date, signal=signal, marks=marks)
        )

    @planned
    def madd(
        self, signal: str, events: Iterable[tuple[Id, Id]], **options: Unpack[EventOptions]
    ) -> Plan[list[Outcome | HotError]]:
        pairs = [(to_bytes(item), actor) for item, actor in events]
        shares = deal(self._shards, pairs, lambda pair: pair[0])
        outcomes = yield from together(it.madd(signal, shares[it], **options) for it in shares)
        answers = dict(zip(shares, outcomes, strict=True))
        return gather(self._shards, (item for item, _ in pairs), answers)

    @planned
    def top(self, count: int, **options: Unpack[PageOptions]) -> Plan[list[str]]:
        return [row.item for row in (yield from self._list(options).scores(count))]

    @planned
    def top_with_scores(self, count: int, **options: Unpack[PageOptions]) -> Plan[list[Scored]]:
        return self._list(options).scores(count)

    @planned
    def top_with_details(self, count: int, **options: Unpack[PageOptions]) -> Plan[list[Details]]:
        return self._list(options).details(count)

    @streamed
    def top_iter(self, *, page_size: int = 100, **options: Unpack[ListOptions]) -> Stream[Scored]:
        return pages(page_size, lambda at: self._list(options | at).scores(page_size))

    @streamed
    def top_iter_with_details(
        self, *, page_size: int = 100, **options: Unpack[ListOptions]
    ) -> Stream[Details]:
        return pages(page_size, lambda at: self._list(options | at).details(page_size))

    @planned
    def get(self, item: Id, **options: Unpack[ListOptions]) -> Plan[Details | None]:
        [row] = yield from self._list(options).look_up([to_bytes(item)])
        return row

    @planned
    def mget(
        self, items: Iterable[Id], **options: Unpack[ListOptions]
    ) -> Plan[list[Details | None]]:
        return self._list(options).look_up(each_to_bytes(items))

    @planned
    def card(self, **options: Unpack[ListOptions]) -> Plan[int]:
        return self._list(options).length()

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
        return merged_groups(self._list(options), group_value, field, count, offset, top)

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
        return merged_groups(self._list(options), float, field, count, offset, top)

    @planned
    def totals(self, **options: Unpack[TotalsOptions]) -> Plan[list[Totals]]:
        item, reading = options.get("item"), self._reading()
        own = None if item is None else [shard_of(to_bytes(item), self._shards)]
        answers = yield from reading.ask(lambda shard: shard.totals(**options), shards=own)
        if own and reading.has_event_clock:
            # Another shard's events may have begun a period that this shard has not seen.
            answers = yield from self._reading().ask(lambda shard: shard.totals(**options))
        return merged_totals([answer.reply for answer in answers.values()])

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
        check_page(count, offset)
        answers = yield from self._reading().ask(
            lambda shard: shard.items(signal, actor, offset + count, **options)
        )
        return [row.entry for row in in_order(answers)[offset : offset + count]]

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
        yield from self._reading().align_clocks()
        return sum((yield from self._on_all(lambda shard: shard.forget(actor, signal=signal))))
