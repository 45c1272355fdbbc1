"""The methods that repeat a command."""

import json
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar, Unpack

from ._commands import Calls, Commands, Key
from ._drain import Drain
from ._errors import HotError
from ._options import ListOptions, TopOptions, spell
from ._plans import Call, Give, Plan, Stream, one, planned, streamed, together
from ._replies import Decoder, by_name
from ._results import Batch, Details, Retracted, Scored, Update
from ._values import Id, to_bytes, to_text
from ._watch import updates

T = TypeVar("T")
Row = TypeVar("Row", Scored, Details)


class WatchOptions(TopOptions, total=False):
    etag: str
    """That of the last update seen. Without it, the first update comes at once."""
    timeout: float | None
    """End after so many seconds with no update."""
    poll: float
    """The seconds that each HOT.BTOP waits: 10. After twice that, the connection is given up."""


class Loops(Commands):
    @streamed
    def top_iter(self, *, page_size: int = 100, **options: Unpack[ListOptions]) -> Stream[Scored]:
        """A whole list, read a page at a time."""
        read = Calls(self.key).top_with_scores
        return pages(page_size, lambda start: one(read(page_size, **options, **start)))

    @streamed
    def top_iter_with_details(
        self, *, page_size: int = 100, moves: bool = False, **options: Unpack[ListOptions]
    ) -> Stream[Details]:
        """`top_iter`, with details."""
        read = Calls(self.key).top_with_details
        return pages(page_size, lambda start: one(read(page_size, moves=moves, **options, **start)))

    @streamed
    def scan(self, *, page_size: int = 100) -> Stream[str]:
        """Every item that the board knows, at least once."""
        return cursor_over("HOT.SCAN", self.key, page_size, to_text)

    @streamed
    def export(self, *, page_size: int = 100) -> Stream[dict[str, Any]]:
        """The rows of HOT.EXPORT."""
        return cursor_over("HOT.EXPORT", self.key, page_size, json.loads)

    @planned
    def retract(self, actor: Id, *, signal: str | None = None) -> Plan[Retracted]:
        """Undo all that an actor did, however many calls it takes."""
        return retraction([self.key], actor, signal)

    @streamed
    def watch(self, count: int, **options: Unpack[WatchOptions]) -> Stream[Update[str]]:
        """`top`, each time that it changes."""
        return updates(self.key, Calls(self.key).top, count, **options)

    @streamed
    def watch_with_scores(
        self, count: int, **options: Unpack[WatchOptions]
    ) -> Stream[Update[Scored]]:
        """`top_with_scores`, each time that it changes."""
        return updates(self.key, Calls(self.key).top_with_scores, count, **options)

    @streamed
    def watch_with_details(
        self, count: int, *, moves: bool = False, **options: Unpack[WatchOptions]
    ) -> Stream[Update[Details]]:
        """`top_with_details`, each time that it changes."""
        read = Calls(self.key).top_with_details
        return updates(self.key, read, count, moves=moves, **options)

    @streamed
    def batches(
        self,
        count: int = 1000,
        *,
        cursor: Callable[[], str | Awaitable[str]] | None = None,
        interval: float = 1,
        replicas: int = 0,
        until_empty: bool = False,
    ) -> Stream[Batch]:
        """The board's changes, for a database.

        `cursor` reads the cursor that your database has, "0" at first. It is called before each
        drain, and only what it covers is acknowledged. Commit each batch's rows with its `cursor`,
        provided that the stored one is still its `after`.

        Without `cursor`, asking for a batch acknowledges the one before, and a batch can come
        again. None comes until that many `replicas` have it. The pause after one that is not full
        is `interval` seconds.
        """
        if cursor is not None and not callable(cursor):
            raise TypeError("cursor must be a function that reads the stored cursor")
        return Drain(self.key, count, interval, replicas, until_empty).batches(cursor)


def pages(size: int, read: Callable[[Any], Plan[list[Row]]]) -> Stream[Row]:
    """`read` is given the options that say where its page starts."""
    if size < 1:
        raise ValueError("page_size must be at least 1")
    page = yield from read({})
    offset, takes_after = 0, True
    while len(page) == size:
        offset, last = offset + size, Scored(page[-1].item, page[-1].score)
        yield Give(page)
        if takes_after:
            try:
                page = yield from read({"after": last})
                continue
            except HotError as error:
                # A decay window has no AFTER. Any other mistake comes up again with OFFSET.
                if error.code != "ERR":
                    raise
                takes_after = False
        page = yield from read({"offset": offset})
    yield Give(page)


def cursor_over(name: str, key: Key, page_size: int, decode: Decoder[T]) -> Stream[T]:
    cursor = b"0"
    while True:
        cursor, rows = yield from one(Call([name, key, cursor, "COUNT", page_size], tuple))
        yield Give(map(decode, rows))
        if cursor == b"0":
            return


def retraction(keys: Sequence[Key], actor: Id, signal: str | None) -> Plan[Retracted]:
    words = to_bytes(actor), *spell({"signal": signal})
    events = states = 0
    while keys:
        rows = yield from together(Call(["HOT.RETRACT", key, *words], by_name) for key in keys)
        events += sum(row[b"events"] for row in rows)
        states += sum(row[b"states"] for row in rows)
        keys = [key for key, row in zip(keys, rows, strict=True) if row[b"more"]]
    return Retracted(events, states)
