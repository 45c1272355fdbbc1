"""What the commands give back. The command reference explains each field."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, Generic, Literal, NamedTuple, TypeVar

T = TypeVar("T")

Outcome = Literal["counted", "duplicate", "limited", "blocked"]
Reason = Literal[
    "absent", "hidden", "unavailable", "early", "ended", "require", "score", "filter", "cap"
]


class Scored(NamedTuple):
    item: str
    score: float


class Bin(NamedTuple):
    rating: float
    raters: int


@dataclass(slots=True)
class Details:
    item: str
    score: float
    rank: int | None
    tier: int | None
    values: dict[str, float]
    standing: dict[str, int]
    visible: bool
    tags: list[str]
    data: Any
    mine: dict[str, float | None] | None
    """With a `viewer`, and after an event."""
    means: dict[str, float | None]
    previous: int | None
    """With `moves`."""
    outcome: Outcome | None
    """After an event."""
    at: datetime | None
    """From `items_with_details`."""
    filled: int | None
    """With `fill`: 0, or the number of the window that the item came from."""
    people: dict[str, int]
    """By each name in the definition's `people`, how many different actors."""
    histograms: dict[str, list[Bin]]
    """By each rating signal that has a `histogram`."""


@dataclass(slots=True)
class ItemSettings:
    available: bool
    hidden: bool
    visible_from: datetime | None
    visible_until: datetime | None
    version: int | None
    feeds: dict[str, int]


@dataclass(slots=True)
class Explanation:
    details: Details
    settings: ItemSettings
    terms: dict[str, float]
    reasons: list[Reason]
    advice: str


@dataclass(slots=True)
class Group(Generic[T]):
    group: T
    score: float
    items: int
    top: list[str]


@dataclass(slots=True)
class Update(Generic[T]):
    etag: str
    items: list[T]


class Point(NamedTuple):
    start: datetime
    score: float


class Totals(NamedTuple):
    start: datetime | None
    """None in a total window."""
    sums: dict[str, float]


class ActorState(NamedTuple):
    actor: str
    state: float
    """1 for a toggle, the rating, or the sum of a count."""
    at: datetime | None


class Retracted(NamedTuple):
    events: int
    states: int


class CountChange(NamedTuple):
    signal: str
    item: str
    delta: int | Decimal


class StateChange(NamedTuple):
    signal: str
    item: str
    actor: str
    state: float | None


@dataclass(slots=True)
class Batch:
    id: int
    counts: list[CountChange]
    states: list[StateChange]
    after: str | None = None
    """The cursor that it was drained after. Commit it only if that is still the stored one."""
    cursor: str | None = None
    """The cursor to store with its rows, even if it has none."""


@dataclass(slots=True)
class DryRun:
    definition: dict[str, Any]
    losses: list[str]


@dataclass(slots=True)
class Info:
    definition: dict[str, Any]
    defined: bool
    """False for a board that a write created."""
    now: datetime
    pending: int
    pending_imports: int
    blocked_actors: int
    version: str
    items: int
    actors: int
    memory: int
    memory_by: dict[str, int]
    ahead: timedelta
    counted: int
    duplicates: int
    limited: int
    blocked: int
    warnings: list[str]
