"""Asks the shards for replies that can be merged, all as of one time."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from .._commands import Calls
from .._errors import HotError, UnsupportedError, from_message
from .._plans import Call, Plan, together
from .._values import Argument, to_text
from .layout import Layout

T = TypeVar("T")
Question = Callable[[Calls], Call[T]]


class Answer(NamedTuple, Generic[T]):
    rows: list[Any]
    """What merging needs to know of each row of the reply."""
    reply: T


class _Envelope(NamedTuple):
    now: int
    rule: bytes
    error: bytes | None
    rows: list[Any]
    reply: Any


class Reading:
    """One read of a split board, which may take several rounds of commands."""

    def __init__(self, layout: Layout, shards: Sequence[Calls]) -> None:
        self._layout, self.shards = layout, shards
        self._time: int | None = None
        self.has_event_clock = False
        """This is known after the first round."""

    def ask(
        self,
        question: Question[T],
        words: Sequence[Argument] = (),
        shards: Iterable[Calls] | None = None,
    ) -> Plan[dict[Calls, Answer[T]]]:
        """Send one round. The first round fixes the time of the shards that it goes to."""
        calls = {shard: question(shard) for shard in shards or self.shards}
        try:
            envelopes = yield from self._send(calls, words)
            if self._time is None:
                self.has_event_clock = any(it.rule == b"tick" for it in envelopes.values())
                self._time = latest = max(it.now for it in envelopes.values())
                rules = {shard: it.rule for shard, it in envelopes.items() if it.now < latest}
                if to_tick := [shard for shard, rule in rules.items() if rule == b"tick"]:
                    yield from together(shard.tick(latest) for shard in to_tick)
                if again := {it: calls[it] for it, rule in rules.items() if rule != b"none"}:
                    envelopes |= yield from self._send(again, words)
            for envelope in envelopes.values():
                if envelope.error:
                    # redis-py takes this code off every other error too.
                    raise from_message(to_text(envelope.error).removeprefix("ERR "))
        except HotError as error:
            if str(error).startswith("a split board"):
                raise UnsupportedError(str(error)) from None
            raise
        return {
            shard: Answer(it.rows, calls[shard].decode(it.reply)) for shard, it in envelopes.items()
        }

    def align_clocks(self) -> Plan[None]:
        """Bring event clocks to the latest among them, for a write that depends on the time."""
        yield from self.ask(lambda shard: shard.top(0))

    def _send(
        self, calls: dict[Calls, Call[T]], words: Sequence[Argument]
    ) -> Plan[dict[Calls, _Envelope]]:
        words = [*words, "MERGEABLE", self._time or 0]
        if self._layout.is_checked():
            # A default board has then taken the place of a lost shard, which must be restored.
            words.append("NOMKBOARD")
        envelopes = yield from together(
            Call([*call.arguments, *words], _Envelope._make) for call in calls.values()
        )
        return dict(zip(calls, envelopes, strict=True))
