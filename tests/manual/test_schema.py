"""docs/definition.schema.json accepts and refuses what HOT.DEFINE does."""

import copy
import json

import pytest
import redis
from jsonschema import Draft7Validator

from manual_pages import DOCS, PAGES, fences

SCHEMA = json.loads((DOCS / "definition.schema.json").read_text())
VALIDATOR = Draft7Validator(SCHEMA)

# A definition with every field. No signal is named by a window, so each can be changed alone.
LIMIT = {"events": 5, "per": "1m", "scope": "shard"}
SIGNALS = {
    "count": {"kind": "count", "dedup": "day", "limit": LIMIT},
    "rough": {"kind": "count", "dedup": "forever", "approximate": 0.001},
    "plays": {"kind": "count", "dedup": "none", "limit": LIMIT | {"scope": "item"}},
    "stars": {"kind": "rating", "histogram": 0.5},
    "money": {"kind": "count", "dedup": "none", "decimals": 2},
    "vote": {"kind": "toggle", "group": "vote", "actors": True},
    "toggle": {"kind": "toggle", "timing": "first", "weight": -2, "floor": False},
    "rating": {"kind": "rating", "min": -1e12, "max": 1e12, "prior": {"mean": 3, "count": 5}},
}
WINDOWS = {
    "calendar": {"kind": "calendar", "period": "week", "keep": 4, "log": ["view"]},
    "sliding": {"kind": "sliding", "length": "2h", "step": "1h", "require": {"view": 2}},
    "decay": {"kind": "decay", "half_life": "3h", "weights": {"view": 0.5}},
    "rising": {"kind": "rising", "length": "1h", "baseline": "1d", "step": "1h"},
    "total": {"kind": "total", "tiers": {"by": "percentile", "bounds": [50]}},
    "scored": {"kind": "total", "score": "view * 2", "all": True, "ranks": "shared"},
}
FULL = {
    "version": 3,
    "timezone": "Asia/Seoul",
    "day_starts": "04:30",
    "week_starts": "sunday",
    "clock": "event",
    "lateness": "2d",
    "journal": "7d",
    "drain": True,
    "shard": {"index": 0, "of": 1},
    "signals": {"view": {"kind": "count", "dedup": "none"}, **SIGNALS},
    "windows": {"main": {"kind": "total"}, **WINDOWS},
    "default_window": "main",
    "fields": {"price": "number"},
    "segments": ["country", "device"],
    "people": {"week": {"of": "view", "length": "7d", "step": "1h"}},
    "expire_items": "7d",
}

SETTINGS = ["version", "day_starts", "week_starts", "clock", "lateness", "journal", "drain"]
ABSENT = object()
NUMBERS = [
    -1e13,
    -1e9 - 1,
    -1e9,
    -1,
    0,
    1e-7,
    1e-6,
    0.05,
    0.5,
    1,
    5.0,
    6,
    7,
    100,
    101,
    400,
    401,
    1e9 + 0.5,
    10**13,
]
DURATIONS = ["1h", "60m", "01h", "0h", "1.5h", "-1h", "1H", "1y", "1h30m", "1", " 1h"]
DURATIONS += ["24 hours", "30min", "PT1H", "P7D", "P1M", "1 month", "PT0S"]
WORDS = ["", "hour", "month", "none", "forever", "wall", "event", "first", "score", "percentile"]
WORDS += ["Hour", "NONE", "Event", "SCORE", "Percentile", "COUNT", "Total"]
WORDS += ["number", "Text", "time", "BOOLEAN", "string"]
WORDS += ["year", "YEAR", "unique", "Shared", "Monday", "sun", "board", "Shard", "item", "ITEM"]
TIMES = ["00:00", "23:59", "24:00", "4:30", "12:60"]
SHAPES = [True, [], {}, ["view"], [1], [1, 1], [101], {"view": 1}, {"view": "1"}, {"a b": 1}]
VALUES = [ABSENT, *NUMBERS, *DURATIONS, *WORDS, *TIMES, *SHAPES, *SIGNALS, *WINDOWS]


def changed(path, value):
    definition = inner = copy.deepcopy(FULL)
    for name in path[:-1]:
        inner = inner[name]
    if value is ABSENT:
        inner.pop(path[-1], None)
    else:
        inner[path[-1]] = value
    return definition


def paths(value, path):
    """The path of every field within `value`, and of one unknown field in each object."""
    if isinstance(value, dict):
        for name, inner in (value | {"unknown": None}).items():
            yield (*path, name)
            yield from paths(inner, (*path, name))


def one_field_changed():
    for field in [*SETTINGS, "segments", "expire_items", "$schema", "unknown"]:
        yield from (((field,), value) for value in VALUES)
    yield from ((path, value) for path in [("fields",), ("fields", "price")] for value in VALUES)
    for group in ["shard", "people"]:
        for path in [(group,), *paths(FULL[group], (group,))]:
            yield from ((path, value) for value in VALUES)
    for names in ["abcd", "abcde", ["a-b"], ["a b"]]:
        yield ("people",), dict.fromkeys(names, FULL["people"]["week"])
    for events in [10**6, 10**6 + 1]:
        yield ("signals", "plays", "limit", "events"), events
    for name in ["_9", "x" * 32, "x" * 33, "", "9a", "a-b", "tags", "Tags"]:
        yield ("fields", name), "text"
        yield ("segments",), [name]
    yield from ((("segments",), [f"s{n}" for n in range(count)]) for count in [8, 9])
    yield ("segments",), ["country", "country"]
    yield from ((("fields",), {f"f{n}": "time" for n in range(count)}) for count in [16, 17])
    for group, members in [("signals", SIGNALS), ("windows", WINDOWS)]:
        every_field = {name: value for one in members.values() for name, value in one.items()}
        for member, fields in members.items():
            yield from (((group, member, name), value) for name, value in every_field.items())
            for path in [(group, member), *paths(fields, (group, member))]:
                yield from ((path, value) for value in VALUES)


@pytest.fixture
def refusal(server):
    """The module's error for a definition, or None if it accepts it."""

    def define(definition):
        server.call("DEL", "board")
        try:
            server.call("HOT.DEFINE", "board", json.dumps(definition))
        except redis.ResponseError as error:
            return str(error)
        return None

    return define


def test_the_schema_is_a_valid_schema():
    Draft7Validator.check_schema(SCHEMA)


def test_both_accept_the_manuals_definitions_and_their_resolved_forms(server, refusal):
    files = [fence for page in PAGES for fence in fences(page) if fence.file]
    printed = [json.loads(fence.text) for fence in files if fence.language == "json"]
    assert printed
    for definition in [{}, FULL, *printed]:
        VALIDATOR.validate(definition)
        assert refusal(definition) is None
        VALIDATOR.validate(json.loads(server.call("HOT.INFO", "board", "JSON"))["definition"])


def test_both_agree_when_any_one_field_is_changed(refusal):
    verdicts, disagreements = set(), []
    for path, value in one_field_changed():
        definition = changed(path, value)
        error = refusal(definition)
        verdicts.add(error is None)
        # Comparing one field with another is beyond a schema, and so is reading an expression.
        causes = ["is above max", "unknown signal 'unknown'", "does not divide", "score: at pos"]
        causes += ["index must be from 0 to", "bins; the limit is", "of: unknown signal"]
        causes += ["of: must be a count"]
        compares = any(cause in str(error) for cause in causes)
        if VALIDATOR.is_valid(definition) != (error is None) and not compares:
            disagreements.append((path, value, error))
    assert not disagreements, "\n".join(map(str, disagreements))
    assert verdicts == {True, False}


def test_both_agree_on_names_and_their_number(refusal):
    for group, member in [("signals", {"kind": "toggle"}), ("windows", {"kind": "total"})]:
        for names, good in [
            (["A-z_0", "x" * 32], True),
            ([f"n{n}" for n in range(16)], True),
            ([f"n{n}" for n in range(17)], False),
            ([], False),
            *(([name], False) for name in ["", "x" * 33, "a b", "é"]),
        ]:
            definition = {group: dict.fromkeys(names, member)}
            if group == "windows" and len(names) > 1:
                assert not VALIDATOR.is_valid(definition)
                assert refusal(definition)
                definition["default_window"] = names[0]
            assert VALIDATOR.is_valid(definition) == good, definition
            assert (refusal(definition) is None) == good, definition


def test_the_module_names_the_place_of_what_a_schema_cannot_see(refusal):
    for path, value in [
        (("timezone",), "Mars/Olympus"),
        (("default_window",), "other"),
        (("segments",), ["price"]),
        (("people", "week", "of"), "other"),
        (("people", "week", "of"), "vote"),
        (("people", "week", "step"), "5h"),
        (("signals", "stars", "histogram"), 0.1),
        (("shard",), {"index": 1, "of": 1}),
        (("signals", "rating"), {"kind": "rating", "min": 6}),
        (("windows", "decay", "weights"), {"other": 1}),
        (("windows", "scored", "score"), "view + other"),
        (("windows", "sliding", "step"), "7m"),
        (("windows", "sliding", "step"), "1s"),
        (("windows", "total", "tiers", "bounds"), [50, 10]),
    ]:
        definition = changed(path, value)
        VALIDATOR.validate(definition)
        assert ".".join(path) in refusal(definition)
