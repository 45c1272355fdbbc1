"""The methods that are one command each."""

import binascii
import os
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from functools import partial
from typing import Any, TypeVar, Unpack

from . import _replies as replies
from ._errors import HotError
from ._options import (
    NO_ID,
    SETTINGS,
    EventOptions,
    ItemsOptions,
    ListOptions,
    Segment,
    Settings,
    TopOptions,
    TotalsOptions,
    spell,
)
from ._plans import Call, Unsent, command
from ._replies import Decoder, each, nothing, optional
from ._results import (
    ActorState,
    Batch,
    Details,
    DryRun,
    Explanation,
    Group,
    Info,
    Outcome,
    Point,
    Scored,
    Totals,
)
from ._values import (
    Argument,
    Id,
    Number,
    Time,
    each_to_bytes,
    to_bytes,
    to_datetime,
    to_json,
    to_milliseconds,
    to_text,
)

T = TypeVar("T")
Key = str | bytes
Definition = Mapping[str, Any] | str

# These come from the system for each token, so forked processes share no random state.
_TOKEN_BYTES = 9
_ITEMS = each(to_text)
_DETAILS = each(replies.details)


class ItemCommands:
    """The commands about one item, which a split board has too."""

    def _key_of(self, item: bytes) -> Key:
        raise NotImplementedError

    def _check_all_items(self) -> None:
        """Refuse `actors` of all items, on a board that can't give them."""

    def _about(
        self, name: str, before: Iterable[str], item: Id, *after: Argument
    ) -> list[Argument]:
        item = to_bytes(item)
        return [name, self._key_of(item), *before, item, *after]

    @command
    def view(self, item: Id, actor: Id, **options: Unpack[EventOptions]) -> Call[bool]:
        """Record a view, and say whether it counted."""
        return Call(self._about("HOT.VIEW", (), item, to_bytes(actor), *_event(options)), bool)

    @command
    def like(self, item: Id, actor: Id, **options: Unpack[EventOptions]) -> Call[bool]:
        """Switch a like on, and say whether it was off."""
        return Call(self._about("HOT.LIKE", (), item, to_bytes(actor), *_event(options)), bool)

    @command
    def unlike(self, item: Id, actor: Id, **options: Unpack[EventOptions]) -> Call[bool]:
        """Switch a like off, and say whether it was on."""
        return Call(self._about("HOT.UNLIKE", (), item, to_bytes(actor), *_event(options)), bool)

    @command
    def rate(
        self, item: Id, actor: Id, value: Number, **options: Unpack[EventOptions]
    ) -> Call[bool]:
        """Set the actor's rating, and say whether it changed."""
        words = to_bytes(actor), str(value), *_event(options)
        return Call(self._about("HOT.RATE", (), item, *words), bool)

    @command
    def add(
        self,
        signal: str,
        item: Id,
        actor: Id,
        value: Number | None = None,
        **options: Unpack[EventOptions],
    ) -> Call[bool]:
        """Record an event of any signal, and say whether it counted."""
        words = _event({**options, "value": value})
        return Call(self._about("HOT.ADD", [signal], item, to_bytes(actor), *words), bool)

    @command
    def undo(self, signal: str, item: Id, actor: Id, **options: Unpack[EventOptions]) -> Call[bool]:
        """Switch a toggle off or withdraw a rating, and say whether there was one."""
        words = _event(options)
        return Call(self._about("HOT.UNDO", [signal], item, to_bytes(actor), *words), bool)

    @command
    def set(self, item: Id, **settings: Unpack[Settings]) -> Call[bool]:
        """Update an item's settings. False if `version` stopped it."""
        return Call(self._about("HOT.SET", (), item, *spell(settings, SETTINGS)), bool)

    @command
    def history(
        self, item: Id, *, window: str | None = None, segment: Segment | None = None
    ) -> Call[list[Point]]:
        """The item's score in each kept period or step."""
        words = spell({"window": window, "segment": segment})
        return Call(self._about("HOT.HISTORY", (), item, *words), each(replies.point))

    @command
    def actors(
        self,
        signal: str,
        item: Id,
        count: int,
        *,
        offset: int | None = None,
        since: Time | None = None,
    ) -> Call[list[ActorState]]:
        """Who has this toggle or rating on the item, newest first.

        For a count, whose journaled events add up to the most. The item "" is then all items.
        """
        if not to_bytes(item):
            self._check_all_items()
        words = count, *spell({"offset": offset, "since": since})
        return Call(self._about("HOT.ACTORS", [signal], item, *words), each(replies.actor_state))

    @command
    def import_value(
        self,
        window: str,
        signal: str,
        item: Id,
        value: Number,
        *,
        at: Time | None = None,
        segment: Segment | None = None,
    ) -> Call[bool]:
        """Set an item's value in one window, and say whether it changed."""
        words = str(value), *spell({"at": at, "segment": segment})
        return Call(self._about("HOT.IMPORT", [window, signal], item, *words), bool)

    @command
    def add_person(self, people: str, item: Id, actor: Id, time: Time) -> Call[bool]:
        """Count an actor among the item's people, with no event. False if nothing changed."""
        words = to_bytes(actor), to_milliseconds(time)
        return Call(self._about("HOT.ADDPERSON", [people], item, *words), bool)


class Commands(ItemCommands):
    key: Key

    def _key_of(self, item: bytes) -> Key:
        return self.key

    def _on_each(self, name: str, ids: Iterable[Id], decode: Decoder[T]) -> Call[T]:
        words = each_to_bytes(ids)
        return Call([name, self.key, *words], decode) if words else _constant(decode(0))

    @command
    def define(self, definition: Definition, *, force: bool = False) -> Call[None]:
        """Create or update the board, from a mapping or JSON. Safe at every start-up."""
        words = spell({"force": force})
        return Call(["HOT.DEFINE", self.key, _definition(definition), *words], nothing)

    @command
    def dry_run(self, definition: Definition) -> Call[DryRun]:
        """What `define` would make of the definition, and what it would lose."""
        return Call(["HOT.DEFINE", self.key, _definition(definition), "DRYRUN"], replies.dry_run)

    @command
    def info(self) -> Call[Info]:
        """The board's definition, size and counters."""
        return Call(["HOT.INFO", self.key, "JSON"], replies.info)

    @command
    def tick(self, time: Time | None = None, *, force: bool = False) -> Call[datetime]:
        """Advance an event clock, and give the board's time."""
        words = [] if time is None else [to_milliseconds(time)]
        return Call(["HOT.TICK", self.key, *words, *spell({"force": force})], to_datetime)

    @command
    def clear(
        self,
        window: str,
        *,
        ago: int | None = None,
        date: date | None = None,
        signal: str | None = None,
        marks: bool = False,
    ) -> Call[None]:
        """Wipe a window, or one period or signal of it."""
        words = spell({"ago": ago, "date": date, "signal": signal, "marks": marks})
        return Call(["HOT.CLEAR", self.key, window, *words], nothing)

    @command
    def add_with_details(
        self,
        signal: str,
        item: Id,
        actor: Id,
        value: Number | None = None,
        *,
        window: str | None = None,
        **options: Unpack[EventOptions],
    ) -> Call[Details]:
        """`add`, giving the item's details after the event."""
        words = to_bytes(actor), "DETAILS", *_event({**options, "value": value, "window": window})
        return Call(self._about("HOT.ADD", [signal], item, *words), replies.details)

    @command
    def undo_with_details(
        self,
        signal: str,
        item: Id,
        actor: Id,
        *,
        window: str | None = None,
        **options: Unpack[EventOptions],
    ) -> Call[Details]:
        """`undo`, giving the item's details after the event."""
        words = to_bytes(actor), "DETAILS", *_event({**options, "window": window})
        return Call(self._about("HOT.UNDO", [signal], item, *words), replies.details)

    @command
    def madd(
        self, signal: str, events: Iterable[tuple[Id, Id]], **options: Unpack[EventOptions]
    ) -> Call[list[Outcome | HotError]]:
        """Record (item, actor) pairs, each with its outcome or error."""
        ids = [to_bytes(id_) for item, actor in events for id_ in (item, actor)]
        words = signal, len(ids) // 2, *ids, "OUTCOMES", *_event(options)
        return Call(["HOT.MADD", self.key, *words], each(replies.outcome)) if ids else _constant([])

    @command
    def top(self, count: int, **options: Unpack[TopOptions]) -> Call[list[str]]:
        """The first items of a list."""
        # With FOR, the server sends details whatever was asked for.
        decode = _ITEMS if options.get("viewer") is None else each(replies.item_from_details)
        return Call(["HOT.TOP", self.key, count, *spell(options)], decode)

    @command
    def top_with_scores(self, count: int, **options: Unpack[TopOptions]) -> Call[list[Scored]]:
        """The first items of a list, and their scores."""
        words: list[Argument] = ["HOT.TOP", self.key, count, *spell(options)]
        # FOR brings details in any case, and FILL gives scores only among them.
        if options.get("viewer") is None and not options.get("fill"):
            return Call([*words, "WITHSCORES"], replies.scores)
        return Call([*words, "DETAILS"], each(replies.scored_from_details))

    @command
    def top_with_details(
        self, count: int, *, moves: bool = False, **options: Unpack[TopOptions]
    ) -> Call[list[Details]]:
        """The first items of a list, with all that a page shows of them."""
        words = spell({**options, "moves": moves})
        return Call(["HOT.TOP", self.key, count, "DETAILS", *words], _DETAILS)

    @command
    def get(
        self, item: Id, *, moves: bool = False, **options: Unpack[ListOptions]
    ) -> Call[Details | None]:
        """One item, listed or not. None only if the board is missing."""
        words = spell({**options, "moves": moves})
        return Call(self._about("HOT.GET", (), item, *words), optional(replies.details))

    @command
    def mget(
        self, items: Iterable[Id], *, moves: bool = False, **options: Unpack[ListOptions]
    ) -> Call[list[Details | None]]:
        """`get` for each item."""
        ids = each_to_bytes(items)
        words = len(ids), *ids, *spell({**options, "moves": moves})
        decode = each(optional(replies.details))
        return Call(["HOT.MGET", self.key, *words], decode) if ids else _constant([])

    @command
    def card(self, **options: Unpack[ListOptions]) -> Call[int]:
        """The length of a list."""
        return Call(["HOT.CARD", self.key, *spell(options)], int)

    @command
    def groups(
        self,
        field: str,
        count: int,
        *,
        offset: int | None = None,
        top: int | None = None,
        **options: Unpack[ListOptions],
    ) -> Call[list[Group[str]]]:
        """A list rolled up by `tags`, a text field or a segment, with each group's `top` items."""
        words = field, count, *spell({**options, "offset": offset, "top": top})
        return Call(["HOT.GROUPS", self.key, *words], each(replies.group(replies.group_value)))

    @command
    def number_groups(
        self,
        field: str,
        count: int,
        *,
        offset: int | None = None,
        top: int | None = None,
        **options: Unpack[ListOptions],
    ) -> Call[list[Group[float]]]:
        """`groups` for a number, boolean or time field."""
        words = field, count, *spell({**options, "offset": offset, "top": top})
        return Call(["HOT.GROUPS", self.key, *words], each(replies.group(float)))

    @command
    def explain(self, item: Id, **options: Unpack[ListOptions]) -> Call[Explanation]:
        """Why an item stands where it does."""
        return Call(self._about("HOT.EXPLAIN", (), item, *spell(options)), replies.explanation)

    @command
    def totals(self, **options: Unpack[TotalsOptions]) -> Call[list[Totals]]:
        """The sums of counts and toggles in each kept period or step, oldest first."""
        return Call(["HOT.TOTALS", self.key, *spell(options)], each(replies.totals))

    @command
    def hide(self, items: Iterable[Id]) -> Call[int]:
        """Take items off all lists, and count those newly hidden."""
        return self._on_each("HOT.HIDE", items, int)

    @command
    def show(self, items: Iterable[Id]) -> Call[int]:
        """Reverse `hide`, and count the items that were hidden."""
        return self._on_each("HOT.SHOW", items, int)

    @command
    def delete(self, items: Iterable[Id]) -> Call[None]:
        """Delete items, with their counts and settings."""
        return self._on_each("HOT.DEL", items, nothing)

    @command
    def items(
        self,
        signal: str,
        actor: Id,
        count: int,
        *,
        offset: int | None = None,
        **options: Unpack[ItemsOptions],
    ) -> Call[list[str]]:
        """The items on which the actor has this signal, newest first."""
        words = signal, to_bytes(actor), count, *spell({**options, "offset": offset})
        return Call(["HOT.ITEMS", self.key, *words], _ITEMS)

    @command
    def items_with_details(
        self,
        signal: str,
        actor: Id,
        count: int,
        *,
        offset: int | None = None,
        **options: Unpack[ItemsOptions],
    ) -> Call[list[Details]]:
        """`items`, with their details."""
        words = signal, to_bytes(actor), count, *spell({**options, "offset": offset})
        return Call(["HOT.ITEMS", self.key, *words, "DETAILS"], _DETAILS)

    @command
    def merge(self, source: Id, target: Id) -> Call[int]:
        """Give one actor what another has, and count the toggles and ratings moved."""
        return Call(["HOT.MERGE", self.key, to_bytes(source), to_bytes(target)], int)

    @command
    def block(self, actors: Iterable[Id]) -> Call[int]:
        """Keep actors' events from counting, and count those newly blocked."""
        return self._on_each("HOT.BLOCK", actors, int)

    @command
    def unblock(self, actors: Iterable[Id]) -> Call[int]:
        """Reverse `block`, and count the actors that were blocked."""
        return self._on_each("HOT.UNBLOCK", actors, int)

    @command
    def forget(self, actor: Id, *, signal: str | None = None) -> Call[int]:
        """Erase an actor, and count the toggles and ratings undone."""
        return Call(["HOT.FORGET", self.key, to_bytes(actor), *spell({"signal": signal})], int)

    @command
    def drain(self, count: int | None = None, *, after: str | None = None) -> Call[Batch | None]:
        """The open batch of changes, or a new one. `batches` is the whole loop.

        `after` is the cursor that your database has. All that it covers is acknowledged.
        """
        words = *(() if after is None else ("AFTER", after)), *spell({"count": count})
        return Call(["HOT.DRAIN", self.key, *words], optional(partial(replies.batch, after)))

    @command
    def ack(self, batch: int) -> Call[bool]:
        """Close a batch, and say whether it was the open one."""
        return Call(["HOT.ACK", self.key, batch], bool)


class Calls(Commands, Unsent):
    def __init__(self, key: Key) -> None:
        self.key = key


def _event(options: Mapping[str, object]) -> list[Argument]:
    words = spell(options)
    # An import takes no token, and needs none: it sets a total rather than adding to it.
    if options.get("id") in NO_ID and not options.get("imported"):
        words += b"RETRY", binascii.b2a_base64(os.urandom(_TOKEN_BYTES), newline=False)
    return words


def _definition(definition: Definition) -> bytes:
    return definition.encode() if isinstance(definition, str) else to_json(dict(definition))


def _constant(value: T) -> Call[T]:
    return Call((), lambda _reply: value)
