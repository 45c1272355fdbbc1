"""One list, read from the shards of a split board as a single board would give it.

An item's score depends on that item alone, so the list is the shards' lists merged. A shard that
applies CAP drops only items that the whole list drops too, so its capped list is enough.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from .._commands import Calls
from .._errors import HotError
from .._plans import Call, Plan
from .._results import Details, Scored
from .._values import Argument
from .reading import Answer, Question, Reading
from .shards import deal, gather

T = TypeVar("T")
Entry = TypeVar("Entry", Scored, Details)

MOST_ROWS = 10_000
LARGEST_PAGE = 1000


@dataclass(slots=True)
class Row(Generic[T]):
    """An entry of a shard's reply, and what the shard says about merging it."""

    entry: T
    place: bytes
    """The whole list is in ascending order of this."""
    tie: bytes
    """Rows that share a rank have the same."""
    cap: bytes | None
    """Rows that count toward one cap have the same."""
    skip: int
    """1 if the row is not below the caller's `after`."""
    groups: list[Any]


def in_order(answers: Mapping[Calls, Answer[list[T]]]) -> list[Row[T]]:
    rows = (
        Row(entry, *row)
        for answer in answers.values()
        for row, entry in zip(*answer, strict=True)
        if row
    )
    return sorted(rows, key=lambda row: row.place)


def check_page(count: int, offset: int, width: int = 1) -> None:
    """The shards are asked for other pages than the caller's, so they can't check it."""
    if min(count, offset, width) < 0 or count * max(width, 1) > MOST_ROWS:
        raise HotError(f"a page has 0 to {MOST_ROWS} rows, and its offset can't be negative")


class MergedList:
    def __init__(self, reading: Reading, options: Mapping[str, Any]) -> None:
        self.reading, self.options = reading, dict(options)
        self.cap: tuple[str, int] | None = options.get("cap")
        self._offset: int | None = self.options.pop("offset", None)
        self._after: Scored | None = self.options.pop("after", None)

    def scores(self, count: int) -> Plan[list[Scored]]:
        _, page = yield from self._page(self._read_scores, count)
        return [row.entry for row in page]

    def details(self, count: int) -> Plan[list[Details]]:
        rows, page = yield from self._page(self._read_details, count)
        ranks = _ranks_from_top(rows)
        if rows and self._after and not self.cap:
            # A tie may have begun above the page. The ranks after that tie follow one another.
            tied = ranks.count(1)
            first, *second = yield from self._count_ranks([rows[0], *rows[tied : tied + 1]])
            ranks = [first] * tied + [second[0] + rank - ranks[tied] for rank in ranks[tied:]]
        for row, rank in zip(rows, ranks, strict=True):
            row.entry.rank = rank
        return [row.entry for row in page]

    def look_up(self, items: Sequence[bytes]) -> Plan[list[Details | None]]:
        shares = deal(self.reading.shards, items, bytes)

        def read(shard: Calls) -> Call[list[Any]]:
            if shard in shares:
                return shard.mget(shares[shard], **self.options)
            return shard.top(0, **self.options)

        answers = yield from self.reading.ask(read)
        listed: list[Row[Details]] = in_order(answers)
        if listed:
            ranks = yield from (self._find_ranks if self.cap else self._count_ranks)(listed)
            for row, rank in zip(listed, ranks, strict=True):
                row.entry.rank = rank
        return gather(self.reading.shards, items, {it: answers[it].reply for it in shares})

    def length(self) -> Plan[int]:
        if self.cap:
            return len((yield from self.whole()))
        answers = yield from self.reading.ask(lambda shard: shard.card(**self.options))
        return sum(answer.reply for answer in answers.values())

    def whole(self, words: Sequence[Argument] = ()) -> Plan[list[Row[Scored]]]:
        return self._walk(self._read_scores, LARGEST_PAGE, lambda *_: False, words)

    def _read_scores(self, count: int) -> Question[list[Scored]]:
        return lambda shard: shard.top_with_scores(count, after=self._after, **self.options)

    def _read_details(self, count: int) -> Question[list[Details]]:
        return lambda shard: shard.top_with_details(count, after=self._after, **self.options)

    def _page(
        self, read: Callable[[int], Question[list[Entry]]], count: int
    ) -> Plan[tuple[list[Row[Entry]], list[Row[Entry]]]]:
        """All the rows that had to be read, and the page among them."""
        if self._after and self._offset is not None:
            raise HotError("a page starts either after an item or at an offset")
        start = self._offset or 0
        check_page(count, start)

        def page(rows: list[Row[Entry]]) -> list[Row[Entry]]:
            return [row for row in rows if not row.skip][start : start + count]

        size = max(1, start + count)
        rows = yield from self._walk(read, size, lambda rows, _: len(page(rows)) == count)
        return rows, page(rows)

    def _walk(
        self,
        read: Callable[[int], Question[list[Entry]]],
        size: int,
        is_enough: Callable[[list[Row[Entry]], bytes], bool],
        words: Sequence[Argument] = (),
    ) -> Plan[list[Row[Entry]]]:
        """Read on until `is_enough` accepts the rows, which are complete down to a place."""
        # An item whose score falls between two rounds is read twice, and must be listed once.
        rows: dict[str, Row[Entry]] = {}
        taken = Counter[bytes]()
        past: list[Argument] = []
        while True:
            size = min(size, LARGEST_PAGE)
            answers = yield from self.reading.ask(read(size), [*words, *past])
            # Below the highest end of a full page, that shard may have more.
            ends = (it.rows[-1][0] for it in answers.values() if len(it.rows) == size)
            end: bytes | None = min(ends, default=None)
            for row in in_order(answers):
                if (end and row.place > end) or row.entry.item in rows:
                    continue
                if self.cap and row.cap is not None:
                    taken[row.cap] += 1
                    if taken[row.cap] > self.cap[1]:
                        continue
                rows[row.entry.item] = row
            if not end or is_enough(list(rows.values()), end):
                return list(rows.values())
            past, size = ["PAST", end], size * 4

    def _count_ranks(self, rows: Sequence[Row[Details]]) -> Plan[list[int]]:
        above = [word for row in rows for word in (b"ABOVE", row.place)]
        answers = yield from self.reading.ask(lambda shard: shard.card(**self.options), above)
        return [1 + sum(it) for it in zip(*(it.rows for it in answers.values()), strict=True)]

    def _find_ranks(self, rows: Sequence[Row[Details]]) -> Plan[list[int | None]]:
        """What a cap lets in depends on all that is above, so the list is read from its top."""
        above = yield from self._walk(self._read_scores, 100, lambda _, end: end >= rows[-1].place)
        ranks = dict(zip((row.entry.item for row in above), _ranks_from_top(above), strict=True))
        return [ranks.get(row.entry.item) for row in rows]


def _ranks_from_top(rows: Sequence[Row[Any]]) -> list[int]:
    first_with: dict[bytes, int] = {}
    return [first_with.setdefault(row.tie, position) for position, row in enumerate(rows, 1)]
