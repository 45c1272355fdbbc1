"""Replies into results. RESP2 sends a map as a flat array, and a double as bytes."""

import json
from collections.abc import Callable
from dataclasses import fields
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, TypeVar, cast

from ._errors import HotError, from_message
from ._results import (
    ActorState,
    Batch,
    Bin,
    CountChange,
    Details,
    DryRun,
    Explanation,
    Group,
    Info,
    ItemSettings,
    Outcome,
    Point,
    Scored,
    StateChange,
    Totals,
)
from ._values import to_datetime, to_text

T = TypeVar("T")
Decoder = Callable[[Any], T]


def each(decode: Decoder[T]) -> Decoder[list[T]]:
    return lambda reply: list(map(decode, reply))


def optional(decode: Decoder[T]) -> Decoder[T | None]:
    return lambda reply: None if reply is None else decode(reply)


def nothing(_reply: Any) -> None:
    return None


def by_name(reply: Any) -> dict[bytes, Any]:
    if isinstance(reply, dict):
        return reply
    flat = iter(reply)
    return dict(zip(flat, flat, strict=True))


def _numbers(reply: Any) -> dict[str, Any]:
    return {
        name.decode(): float(value) if isinstance(value, bytes) else value
        for name, value in by_name(reply).items()
    }


def _time(milliseconds: int | None) -> datetime | None:
    return None if milliseconds is None else to_datetime(milliseconds)


def _histograms(reply: Any) -> dict[str, list[Bin]]:
    return {
        signal.decode(): [Bin(float(rating), raters) for rating, raters in bins]
        for signal, bins in by_name(reply).items()
    }


def details(reply: Any) -> Details:
    row = by_name(reply)
    data, mine, outcome = row[b"data"], row.get(b"mine"), row.get(b"outcome")
    return Details(
        to_text(row[b"item"]),
        float(row[b"score"]),
        row[b"rank"],
        row[b"tier"],
        _numbers(row[b"values"]),
        _numbers(row[b"standing"]),
        row[b"visible"] == 1,
        list(map(to_text, row[b"tags"])),
        None if data is None else json.loads(data),
        None if mine is None else _numbers(mine),
        _numbers(row[b"means"]),
        row.get(b"previous"),
        None if outcome is None else outcome.decode(),
        _time(row.get(b"at")),
        row.get(b"filled"),
        _numbers(row[b"people"]) if b"people" in row else {},
        _histograms(row[b"histograms"]) if b"histograms" in row else {},
    )


def scores(flat: Any) -> list[Scored]:
    return list(map(Scored, map(to_text, flat[::2]), map(float, flat[1::2])))


def scored_from_details(reply: Any) -> Scored:
    row = by_name(reply)
    return Scored(to_text(row[b"item"]), float(row[b"score"]))


def item_from_details(reply: Any) -> str:
    return to_text(by_name(reply)[b"item"])


def explanation(reply: Any) -> Explanation:
    row = by_name(reply)
    settings = by_name(row[b"settings"])
    return Explanation(
        details(row),
        ItemSettings(
            available=settings[b"available"] == 1,
            hidden=settings[b"hidden"] == 1,
            visible_from=_time(settings[b"from"]),
            visible_until=_time(settings[b"until"]),
            version=settings[b"version"],
            feeds=_numbers(settings[b"feeds"]),
        ),
        terms=_numbers(row[b"terms"]),
        reasons=[reason.decode() for reason in row[b"reasons"]],
        advice=to_text(row[b"advice"]),
    )


def group_value(value: bytes | float) -> str:
    return to_text(value) if isinstance(value, bytes) else f"{value:.17g}"


def group(value: Decoder[T]) -> Decoder[Group[T]]:
    def decode(reply: Any) -> Group[T]:
        row = by_name(reply)
        top = list(map(to_text, row[b"top"]))
        return Group(value(row[b"group"]), float(row[b"score"]), row[b"items"], top)

    return decode


def outcome(reply: bytes) -> Outcome | HotError:
    text = to_text(reply)
    return from_message(text) if " " in text else cast(Outcome, text)


def point(reply: Any) -> Point:
    start, score = reply
    return Point(to_datetime(start), float(score))


def totals(reply: Any) -> Totals:
    start, sums = reply
    return Totals(_time(start), _numbers(sums))


def actor_state(reply: Any) -> ActorState:
    actor, state, at = reply
    return ActorState(to_text(actor), float(state), _time(at))


def batch(after: str | None, reply: Any) -> Batch:
    def delta(value: int | bytes) -> int | Decimal:
        return Decimal(value.decode()) if isinstance(value, bytes) else value

    row = by_name(reply)
    counts = [
        CountChange(signal.decode(), to_text(item), delta(change))
        for signal, item, change in row[b"counts"]
    ]
    states = [
        StateChange(signal.decode(), to_text(item), to_text(actor), optional(float)(state))
        for signal, item, actor, state in row[b"states"]
    ]
    return Batch(row[b"batch"], counts, states, after, optional(to_text)(row.get(b"cursor")))


def dry_run(reply: Any) -> DryRun:
    row = by_name(reply)
    return DryRun(json.loads(row[b"definition"]), list(map(to_text, row[b"losses"])))


def info(reply: bytes) -> Info:
    row = json.loads(reply)
    row |= {"now": to_datetime(row["now"]), "ahead": timedelta(milliseconds=row["ahead"])}
    row["defined"] = row["defined"] == 1
    return Info(**{field.name: row[field.name] for field in fields(Info)})
