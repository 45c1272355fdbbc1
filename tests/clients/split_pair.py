"""A split board beside a single one, and the catalog and events that both are given."""

import random
from itertools import pairwise

DEFINITION = {
    "clock": "event",
    "journal": "7d",
    "lateness": "7d",
    "fields": {"price": "number", "seller": "text", "new": "boolean", "listed": "time"},
    "signals": {
        "view": {"kind": "count", "dedup": "day", "weight": 0.1},
        "like": {"kind": "toggle", "weight": 0.7, "actors": True},
    },
    "windows": {
        "today": {"kind": "calendar", "period": "day", "keep": 2},
        "shared": {"kind": "total", "ranks": "shared", "tiers": {"by": "score", "bounds": [1]}},
        "rising": {"kind": "rising", "length": "1d", "baseline": "1d", "step": "1d"},
        "trend": {"kind": "decay", "half_life": "1h"},
    },
    "default_window": "today",
}
NOON, MINUTE, DAY, SHARDS = 1_750_075_200_000, 60_000, 86_400_000, 5
SPLIT = {"board": "split", "shards": SHARDS}
# In UTF-16 the last two are in the other order.
ITEMS = [str(number) for number in range(120)] + ["\0", "Z", "é", "\uff5e", "\U0001f600"]
SELLERS = ["ann", "bob", "12", "\uff5e", "\U0001f600", None]
# The first three are one instant.
TIMES = [NOON, "2025-06-16T12:00Z", "2025-06-16T21:00+09:00", "2025-06-16", NOON + 1, None]
DECAYING_LISTS = [
    {"window": "trend"},
    {"window": "trend", "tags": ["sale"], "filter": "not mine.like", "viewer": "u1"},
    {"window": "trend", "cap": ["seller", 5]},
    {"window": "trend", "cap": ["listed", 4]},
]


class Pair:
    """A split board and a single one, given the same calls."""

    def __init__(self, driver):
        self.driver, self.random = driver, random.Random(8)

    def answer(self, call, **arguments):
        single = self.driver.ask(call, board="single", **arguments)
        split = self.driver.ask(call, **SPLIT, **arguments)
        assert split == single, (call, arguments)
        return single

    def __call__(self, call, **arguments):
        answer = self.answer(call, **arguments)
        assert "result" in answer, (call, arguments, answer)
        return answer["result"]

    def stock(self):
        choice = self.random.choice
        for item in ITEMS:
            data = {"price": choice([0, -0.0, 9.5, 10, 10.0, 25, 40, None])}
            data |= {"seller": choice(SELLERS), "new": choice([True, 1, False, 0, None])}
            data |= {"listed": choice(TIMES)}
            tags = self.random.sample(["sale", "é", "Z"], choice([0, 1, 2]))
            self("set", item=item, tags=tags, data=choice([data] * 9 + [[1]]))

    def send_events(self, count, **options):
        for signal, share in [("view", count), ("like", count // 8)]:
            events = [
                [self.random.choice(ITEMS), f"u{self.random.randrange(6)}"] for _ in range(share)
            ]
            self("madd", signal=signal, events=events, **options)

    def compare(self, options):
        whole = self("top_with_scores", count=1000, **options)
        ties = [at for at, (a, b) in enumerate(pairwise(whole), 1) if a["score"] == b["score"]]
        cut = self.random.choice(ties[:-1])
        self("top", count=cut, **options)
        self("top_with_details", count=7, offset=cut, **options)
        after = self.answer("top_with_details", count=9, after=whole[cut - 1], **options)
        assert after == {"error": "ERR"} if options.get("window") == "trend" else "result" in after
        self("mget", items=[*self.random.sample(ITEMS, 8), whole[-1]["item"], "none"], **options)
        assert self("card", **options) == len(whole)
        assert self("groups", field="seller", count=4, offset=1, top=3, **options)
        self("groups", field="tags", count=9, **options)
        self("number_groups", field="price", count=9, top=1, **options)
        assert self("number_groups", field="listed", count=9, top=2, **options)

    def send_fading_events(self, now):
        for minutes in (200, 45, 7):
            self.send_events(120, at=now - minutes * MINUTE)
        # These tie, although each is on a shard with another history.
        twins = [[f"twin{number}", f"u{actor}"] for number in range(9) for actor in (2, 3, 4)]
        for item, _ in twins[::3]:
            self("set", item=item, tags=["sale"])
        self("madd", signal="like", events=twins, at=now - MINUTE)

    def compare_decaying_lists(self):
        for options in DECAYING_LISTS:
            self.compare(options)
            self("top_iter_with_details", page_size=17, **options)
