"""HOT.TOTALS over the shards of a split board."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from fractions import Fraction

from .._results import Totals


def merged_totals(replies: Sequence[list[Totals]]) -> list[Totals]:
    """Wall clocks may stand in different periods. The rows are those of the latest clock."""
    parts = defaultdict[tuple[datetime | None, str], list[float]](list)
    for rows in replies:
        for start, sums in rows:
            for signal, part in sums.items():
                parts[start, signal].append(part)
    latest = max(replies, key=lambda rows: rows[-1].start or 0)
    return [
        Totals(start, {signal: _added_up(parts[start, signal]) for signal in sums})
        for start, sums in latest
    ]


def _added_up(parts: list[float]) -> float:
    if all(isinstance(part, int) for part in parts):
        return sum(parts)
    # A double's shortest spelling is the decimal that the shard has, so nothing is rounded twice.
    return float(sum(Fraction(str(part)) for part in parts))
